"""Opening a user's media file, and listing its packets without decoding them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from locans import limits
from locans.errors import InputError

# Only formats that hold their own data. A playlist could name other files, or URLs.
CONTAINERS = "mov,matroska,avi,flv,mpegts,mpeg,asf,ogg,gif,apng,mxf,dv,rm,ivf,yuv4mpegpipe,nut,wtv"
BARE_STREAMS = "h264,hevc,m4v,mpegvideo,mjpeg,obu"
SOUND_FILES = "mp3,wav,flac,aac,aiff,caf"  # opened only to say that they have no picture
USUAL_RATE = 25  # frames a second, where a file states none
# How a key frame of H.264 or HEVC begins if no frame stored after it is shown before it.
CLOSED_KEY = re.compile(rb"\x00\x00\x01[\x25\x45\x65\x28]")

# Times are seconds on the file's own clock, and `due` is when a packet is decoded.
PACKET = np.dtype(
    [(name, float) for name in ("start", "due", "length")]
    + [(name, int) for name in ("position", "size")]
    + [(name, bool) for name in ("key", "hidden", "corrupt", "closed")]
)


def open_container(path: Path) -> InputContainer:
    options = {
        "format_whitelist": f"{CONTAINERS},{BARE_STREAMS},{SOUND_FILES}",
        "protocol_whitelist": "file",
        "fflags": "+sortdts",  # reads AVI by its index, so that frames after a hole keep their times
    }
    try:
        return av.open(str(path.absolute()), container_options=options, metadata_errors="ignore")
    except PermissionError:
        raise InputError(f"There is no permission to read {path.name}.") from None
    except FileNotFoundError:
        raise InputError(f"{path.name} is no longer there.") from None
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


def packets_of(container: InputContainer, *streams: av.stream.Stream) -> Iterator[av.Packet]:
    """The packets that hold something, as far as the file can be read."""
    with suppress(av.FFmpegError):
        yield from filter(attrgetter("size"), container.demux(*streams))


def list_packets(container: InputContainer, picture: av.VideoStream, name: str) -> list[np.ndarray]:
    """Tables of `PACKET`: for the picture, for all the sound, and for everything else."""
    rows: dict[int, list[tuple]] = {stream.index: [] for stream in container.streams}
    ticks = {stream.index: float(stream.time_base or 0) for stream in container.streams}
    usual, longest = 1 / float(picture.guessed_rate or USUAL_RATE), limits.DURATION.value * 60
    shown, played = rows[picture.index], 0.0
    for packet in packets_of(container):
        table, tick = rows[packet.stream_index], ticks[packet.stream_index]
        length = (packet.duration or 0) * tick or (usual if table is shown else 0.0)
        stamp = packet.pts if packet.dts is None else packet.dts
        due = stamp * tick if stamp is not None else table[-1][1] + table[-1][2] if table else 0.0
        start = due if packet.pts is None else packet.pts * tick
        position = packet.pos if packet.pos is not None else table[-1][3] if table else 0
        closed = table is shown and packet.is_keyframe and bool(CLOSED_KEY.search(memoryview(packet)[:4096]))
        flags = packet.is_keyframe, packet.is_discard, packet.is_corrupt, closed
        table.append((start, min(due, start), length, position, packet.size, *flags))
        if table is shown and not packet.is_discard and (played := played + min(length, usual)) > 2 * longest:
            limits.DURATION.check(played / 60, name)  # without reading on
    if not shown:
        raise InputError(f"{name} has no picture that can be decoded.")
    sound = [row for stream in container.streams.audio for row in rows.pop(stream.index)]
    return [np.array(table, PACKET) for table in (rows.pop(picture.index), sound, [*chain(*rows.values())])]


def stated_duration(container: InputContainer, picture: av.VideoStream) -> float:
    """Seconds, by the header. Zero where FFmpeg only estimates it, or every listed frame is there."""
    if container.format.name == "avi":  # FFmpeg shortens a cut-off AVI's own duration
        return float(picture.frames * (picture.time_base or 0))
    listed = picture.index_entries
    whole = len(listed) and listed[-1].pos + listed[-1].size <= (container.size or 0)
    if (whole and "mov" in container.format.name) or container.format.name in (
        "mpegts",
        "mpeg",
        *BARE_STREAMS.split(","),
    ):
        return 0.0
    return (container.duration or 0) / av.time_base
