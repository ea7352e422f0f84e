"""Opening a user's media file, and listing its frames without decoding them."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from locans import limits
from locans.errors import InputError
from locans.spans import clock

# Only containers that hold their own data. A playlist could name other files, or URLs.
CONTAINERS = "mov,matroska,avi,flv,mpegts,mpeg,asf,ogg,gif,apng,mxf,dv,rm,ivf,yuv4mpegpipe,nut"
SOUND_FILES = "mp3,wav,flac,aac,aiff,caf"  # opened only to say that they have no picture
SLACK = 1.0  # seconds by which timestamps may disagree before it means something
UNEXPLAINED_BYTES = 4096  # more than a container puts between two packets
MISSING_FRAMES = 2  # that may be listed and not there, or skipped in time, without meaning damage
USUAL_FRAME = 1 / 25  # seconds, for a lone frame that states no length
START_CODES = {"mpeg4": b"\0\0\1", "mpeg2video": b"\0\0\1", "mjpeg": b"\xff\xd8", "prores": b"icpf"}
SHORT_PACKET = 32  # bytes, within which a start code stands; a shorter packet only repeats a frame


def open_container(path: Path) -> InputContainer:
    options = {"format_whitelist": f"{CONTAINERS},{SOUND_FILES}", "protocol_whitelist": "file"}
    try:
        return av.open(str(path.absolute()), container_options=options, metadata_errors="ignore")
    except PermissionError:
        raise InputError(f"There is no permission to read {path.name}.") from None
    except av.FFmpegError:
        with path.open("rb") as file:
            began_as_mp4 = file.read(8)[4:] == b"ftyp"
        if began_as_mp4:
            raise InputError(f"{path.name} is incomplete or damaged: its index is missing.") from None
        raise InputError(f"{path.name} is not a video file.") from None


def picture_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The stream that a player shows, which cover art is not."""
    moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not moving:
        raise InputError(f"{name} has {'only sound and ' if container.streams.audio else ''}no picture.")
    best = container.streams.best("video")
    stream = next((s for s in moving if s is best), moving[0])
    if stream.codec_context is None:
        raise InputError(f"{name} uses a video codec that cannot be decoded.")
    return stream


def stamp(packet: av.Packet) -> int | None:
    """When a packet is shown, in its stream's ticks. AVI gives only the time of decoding."""
    return packet.dts if packet.pts is None else packet.pts


def damaged(name: str, time: float) -> InputError:
    return InputError(f"{name} is damaged at about {clock(max(time, 0))}.")


@dataclass(frozen=True, eq=False)
class FrameIndex:
    """When each frame is shown, from the packets themselves: headers misstate counts and durations."""

    stamps: np.ndarray  # ticks of every frame that is shown, ascending
    keys: np.ndarray  # ticks of the frames that decoding can start from, ascending
    tick: float  # seconds
    duration: float
    stated_duration: float

    def seconds(self, stamps: np.ndarray | int) -> np.ndarray:
        return np.asarray((stamps - self.stamps[0]) * self.tick)

    def shown_at(self, times: np.ndarray) -> np.ndarray:
        """The stamps of the frames on screen at these times."""
        positions = np.searchsorted(self.seconds(self.stamps), times + 1e-6, side="right") - 1
        return self.stamps[positions.clip(0)]

    def key_before(self, stamps: np.ndarray) -> np.ndarray:
        return self.keys[(np.searchsorted(self.keys, stamps, side="right") - 1).clip(0)]


def index_frames(container: InputContainer, stream: av.VideoStream, name: str) -> FrameIndex:
    tick = float(stream.time_base or 1)
    stamps: list[int] = []
    keys: list[int] = []
    first = end = 0
    longest = limits.DURATION.value * 60
    for packet, at in _intact_packets(container, stream, name):
        if packet.is_keyframe:
            keys.append(at)
        if keys and at >= keys[0] and not packet.is_discard:  # others are cut off, or edited out
            first = first if stamps else at
            stamps.append(at)
            end = max(end, at + (packet.duration or 0))
            if (at - first) * tick > longest:
                limits.DURATION.check((at - first) * tick / 60, name)
    if not stamps:
        raise InputError(f"{name} has no frames that can be read.")
    shown = np.unique(stamps)
    duration = float((end - shown[0]) * tick)
    if end <= shown[-1]:
        duration += float(np.median(np.diff(shown))) * tick if len(shown) > 1 else USUAL_FRAME
    return FrameIndex(shown, np.unique(keys), tick, duration, _stated_duration(container, stream))


def _stated_duration(container: InputContainer, stream: av.VideoStream) -> float:
    if container.format.name == "avi" and stream.time_base:  # FFmpeg shortens a cut-off AVI's own duration
        return float(stream.frames * stream.time_base)
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base


def _opening_check(stream: av.VideoStream, indexed: bool) -> Callable[[memoryview], bool]:
    """Whether a packet begins as its codec's packets do, for the codecs where that is known."""
    context = stream.codec_context
    if context.name in ("h264", "hevc") and (context.extradata or b"")[:1] == b"\1":
        return lambda data: 0 < int.from_bytes(data[:4]) < len(data)  # the length of its first unit
    start = START_CODES.get(context.name, b"") if indexed else b""
    return lambda data: len(data) < SHORT_PACKET or start in bytes(data[:SHORT_PACKET])


def _intact_packets(
    container: InputContainer, stream: av.VideoStream, name: str
) -> Iterator[tuple[av.Packet, int]]:
    """The stream's packets with their stamps, refusing the damage that shows without decoding."""
    tick, origin, context = float(stream.time_base or 1), stream.start_time or 0, stream.codec_context
    indexed = container.format.name.startswith("mov")  # any other skips what it cannot parse, silently
    opens_well = _opening_check(stream, indexed)
    # Matroska's decoding times are made up from earlier packets, so a jump shows that many packets late.
    holes: deque[bool] = deque(maxlen=context.reorder_depth + 1)
    listed, count = len(stream.index_entries), 0
    latest, step, position, skipped, broken = origin, 0, 0, 0, False
    try:
        for packet in container.demux():
            if packet.size and packet.pos is not None:
                skipped, position = skipped + packet.pos - position, packet.pos + packet.size
            count += packet.stream_index == stream.index
            if not packet.size or packet.stream_index != stream.index or (at := stamp(packet)) is None:
                continue
            now = at if packet.dts is None else packet.dts
            jumped = step and now - latest > (MISSING_FRAMES + 1) * step
            holes.append(count > 1 and skipped > UNEXPLAINED_BYTES + packet.size / 4)
            if broken or (jumped and not indexed and any(holes)):
                raise damaged(name, (latest - origin) * tick)
            if packet.is_keyframe and (latest - at) * tick > SLACK:
                raise InputError(
                    f"{name} is several recordings joined, and its clock restarts: re-encode it."
                )
            broken = not opens_well(memoryview(packet))  # the last one may be, as when a recording is stopped
            latest, step, skipped = now, max(now - latest, 0) if count > 1 else 0, 0
            yield packet, at
    except av.FFmpegError:
        raise damaged(name, (latest - origin) * tick) from None
    if count + MISSING_FRAMES < listed:
        raise InputError(f"{name} is incomplete or damaged: {listed - count} of its frames are missing.")
