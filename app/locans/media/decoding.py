"""Decoding chosen frames and little else, and finding out what is lost when one does not come."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.codec.context import Flags

from locans.media.container import open_container, packets_of, picture_stream
from locans.media.index import FrameIndex
from locans.spans import Span

SEEK_DISTANCE = 30.0  # seconds; over a shorter gap it is as quick to read on
SEEK_MARGIN = 5.0  # seconds; some containers land after the time asked for
BY_BYTE = ("mpegts", "mpeg", "h264", "hevc")  # formats whose clocks cannot be trusted to seek by
STEPS_BACK = (1, 8, 64)  # key frames; some are only marked as such, or take a while to give a whole picture


class Decoded(NamedTuple):
    frame: av.VideoFrame
    width: int  # with square pixels


def decode(
    path: Path, index: FrameIndex, numbers: Sequence[int], threads: int = 1
) -> Generator[Decoded | Span, None, None]:
    """Each of the frames with these ascending numbers, or else the unreadable stretch that it lies in."""
    with closing(_distinct(path, index, sorted(set(numbers)), threads)) as frames:
        for _, repeats in groupby(numbers):
            frame = next(frames)
            yield from (frame for _ in repeats)


def _distinct(
    path: Path, index: FrameIndex, numbers: list[int], threads: int
) -> Generator[Decoded | Span, None, None]:
    """Quickly for as long as all goes well, and with care for the group of pictures in which it does not."""
    done = 0
    while done < len(numbers):
        with closing(_Reader(path, index)) as reader, suppress(av.FFmpegError):
            reader.decoder.thread_count = threads
            for frame in _quickly(reader, index, numbers[done:]):
                done += 1
                yield frame
        group = [n for n in numbers[done:] if index.starts[n] == index.starts[numbers[done]]]
        yield from _carefully(path, index, group) if group else ()
        done += len(group)


def _quickly(reader: "_Reader", index: FrameIndex, numbers: list[int]) -> Iterator[Decoded]:
    """The frames, until one is damaged or does not come. Those that no other refers to are skipped."""
    packets = index.packets[numbers].tolist()
    # The first frame can name its encoder, whose quirks the decoder must know for all the others.
    runs = [[int(index.starts[0])] * 2]
    for first, last in zip(index.starts[numbers].tolist(), packets, strict=True):
        if first <= runs[-1][1] + index.reordered + 1:
            runs[-1][1] = max(runs[-1][1], last)
        else:
            runs.append([first, last])
    # With frames in threads of their own PyAV can drop an error, after which a count of frames would be off.
    reader.decoder.thread_type = "SLICE" if index.reordered else "AUTO"
    wanted, done = set(packets), 0
    ready: dict[int, Decoded] = {}
    for first, last in runs:
        for packet in reader.between(first, last):
            needed = packet is None or packet.pts in wanted or index.reordered
            reader.decoder.skip_frame = "DEFAULT" if needed else "NONREF"
            for frame in reader.decode(packet):
                if frame.is_corrupt or len(ready) > 2:  # a few come out of turn, in DivX
                    return
                if frame.pts is not None and frame.pts in wanted:
                    ready[frame.pts] = reader.measured(frame)
                while done < len(packets) and packets[done] in ready:
                    yield ready.pop(packets[done])
                    done += 1
        if done < len(packets) and packets[done] <= last:
            return


def _carefully(path: Path, index: FrameIndex, numbers: list[int]) -> Iterator[Decoded | Span]:
    """Frames of one group of pictures. Damage spoils the rest of the group, which refers back to it."""
    start, keys = int(index.starts[numbers[0]]), np.unique(index.starts)
    begin, end = np.searchsorted(index.starts, [start, start + 1]).tolist()
    group, shown = index.packets[begin:end], index.table["start"]
    number_of = dict(zip(group.tolist(), range(begin, end), strict=True))
    # A packet may rightly make no frame: a second field, or in MPEG-4 any number that say "no change".
    reach = end if index.codec == "mpeg4" else 1
    for steps in STEPS_BACK:
        first = int(keys[max(0, int(np.searchsorted(keys, start)) - steps)])
        spoilt, standing, due, done, working = end, None, begin, 0, False
        for packet, frame in _everything(path, index, first, int(group.max())):
            working |= frame is not None
            if frame is None and packet >= start and shown[packet] >= shown[start]:
                spoilt = min(spoilt, begin + int((group >= packet - index.reordered).argmax()))
            if frame is None or (number := number_of.get(packet, -1)) < due:
                continue
            spoilt = min(spoilt, due) if number > due + (reach if standing else 0) else spoilt
            while standing and done < len(numbers) and numbers[done] < min(number, spoilt):
                yield standing
                done += 1
            if done == len(numbers) or number >= spoilt:
                break
            standing, due = frame, number + 1
        else:
            spoilt = min(spoilt, due) if end > due + (reach if standing else 0) else spoilt
        if working or first == keys[0]:
            break
    for number in numbers[done:]:
        yield standing if standing and number < spoilt else index.span(spoilt, end)


def _everything(path: Path, index: FrameIndex, first: int, last: int) -> Iterator[tuple[int, Decoded | None]]:
    """Packets' numbers with their frames as these come out, and with None where decoding fails."""
    with closing(_Reader(path, index)) as reader:
        reader.decoder.thread_count = 1  # so that an error belongs to the packet that was just sent
        reader.decoder.options = {"err_detect": "explode"}
        reader.decoder.flags |= Flags.output_corrupt
        sent = first - 1
        for packet in reader.between(first, last):
            sent += packet is not None
            try:
                for frame in reader.decode(packet):
                    yield frame.pts or 0, None if frame.is_corrupt else reader.measured(frame)
            except av.FFmpegError:
                yield sent, None
        yield from ((unread, None) for unread in range(sent + 1, last + 1))


class _Reader:
    """An open file's picture, whose packets carry their numbers in place of times, and so do its frames."""

    def __init__(self, path: Path, index: FrameIndex) -> None:
        self._path, self._index = path, index
        self._container = open_container(path)
        self._stream = picture_stream(self._container, path.name)
        self.decoder = self._stream.codec_context
        self._stated = self.decoder.width, self.decoder.height, self._stream.sample_aspect_ratio
        self._packets, self._next = packets_of(self._container, self._stream), 0
        self._shown = -1
        self._spare: av.container.InputContainer | None = None

    def close(self) -> None:
        for container in filter(None, (self._spare, self._container)):
            container.close()

    def decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        frames = self.decoder.decode(packet)
        for frame in frames if self._index.reordered else ():  # count them, from each key frame
            if self._index.codec == "mpeg4":  # or as FFmpeg does, by the packet that brought them out
                frame.pts = self._shown = self._next - 1 - (packet is not None)
                continue
            keys = np.flatnonzero(self._index.table["key"][self._shown + 1 : (frame.pts or 0) + 1])
            frame.pts = self._shown = self._shown + 1 + int(keys.max(initial=0))
        return frames

    def measured(self, frame: av.VideoFrame) -> Decoded:
        """The container's shape of a pixel overrides the codec's, until the picture changes size."""
        unchanged = self._stated[:2] == (frame.width, frame.height)
        stretch = self._stated[2] if unchanged else self.decoder.sample_aspect_ratio
        return Decoded(frame, max(1, round(frame.width * (stretch or 1))))

    def between(self, first: int, last: int) -> Iterator[av.Packet | None]:
        """The packets from `first` to `last`, then the None that makes a decoder give up what it holds."""
        due = self._index.table["due"]
        if self._next < first and due[first] - due[self._next] > SEEK_DISTANCE and not self._spare:
            self._seek(first)
        self._shown, last = first - 1, last + self._index.reordered
        while self._next <= last and (packet := next(self._packets, None)) is not None:
            packet.pts, packet.dts, self._next = self._next, None, self._next + 1
            if packet.pts >= first:
                yield packet
        yield None
        self.decoder.flush_buffers()

    def _seek(self, target: int) -> None:
        """Go to a packet at or before `target`. If seeking finds none, read on from the file's start."""
        table = self._index.table
        early = table[np.searchsorted(table["due"][:target], table["due"][target] - SEEK_MARGIN).clip(1) - 1]
        with suppress(av.FFmpegError):
            if self._container.format.name in BY_BYTE:
                self._container.seek(int(early["position"]), unsupported_byte_offset=True)
            else:
                time = early["due"] - self._index.pieces[0].shift
                self._container.seek(int(time / (self._stream.time_base or 1)), stream=self._stream)
            for packet in (packets := packets_of(self._container, self._stream)):
                same = np.flatnonzero((table["position"] == packet.pos) & (table["size"] == packet.size))
                if len(same) == 1 and same[0] <= target:
                    self._packets, self._next = chain([packet], packets), int(same[0])
                    return
                if len(same):
                    break
        self._spare = open_container(self._path)
        self._packets, self._next = packets_of(self._spare, self._spare.streams[self._stream.index]), 0
