"""Frames from many videos, read by decord in worker processes.

decord can hang or crash, so it is only ever imported in a worker, which can be killed. PyAV takes over
for a video that decord cannot read or would read differently, and wherever decord is not installed.
"""

import faulthandler
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from locans.errors import InputError
from locans.media.video import Size, VideoFile, sample_times

LONGEST_SIDE = 640  # pixels, as for an uploaded video
MOST_DIFFERENCE = 3.0  # mean levels of 255 between the two readers; more means another turn, tone or frame
LATEST_START = 0.001  # seconds; decord seeks to the wrong frames in a file whose clock starts later
STAND_INS = "{} of its {} frames cannot be decoded, so the nearest that can stand in for them."
GRACE = 10.0  # seconds past the time limit, after which a worker that has lost its parent ends itself


@dataclass(frozen=True)
class DecordVideo:
    """decord as a `FrameSource`. Times become frame numbers through the same index as for any video."""

    file: VideoFile

    @property
    def duration(self) -> float:
        return self.file.duration

    def frames(self, times: Sequence[float], size: Size | None = None) -> Iterator[np.ndarray]:
        import decord

        width, height = size or self.file.size
        reader = decord.VideoReader(str(self.file.path), width=width, height=height, num_threads=1)
        if len(reader) != len(self.file.frame_times):
            raise RuntimeError("decord counts other frames than the file shows")
        yield from reader.get_batch(self.file.numbers(times).tolist()).asnumpy()


@dataclass(frozen=True)
class Sample:
    """Frames from the middles of equal parts of a video."""

    frames: list[np.ndarray]
    times: list[float]
    duration: float
    digest: str
    reader: str  # decord or PyAV
    notes: tuple[str, ...]


def sample(path: Path, count: int, try_decord: bool) -> Sample:
    file = VideoFile.open(path)
    times, size = sample_times(file.whole, count), file.fit(LONGEST_SIDE)
    frames = _by_decord(file, times, size) if try_decord else None
    reader = "decord" if frames else "PyAV"
    read = dict(zip(times, frames, strict=True) if frames else file.readable(times, size))
    if not read:
        raise InputError(f"Too little of {path.name} can be decoded.")
    notes = file.notes + ((STAND_INS.format(count - len(read), count),) if len(read) < count else ())
    times = [time if time in read else min(read, key=lambda other: abs(other - time)) for time in times]
    return Sample([read[time] for time in times], times, file.duration, file.digest, reader, notes)


def _by_decord(file: VideoFile, times: list[float], size: Size) -> list[np.ndarray] | None:
    if abs(file.origin) > LATEST_START or file.missing or file.index.reordered or len(file.index.pieces) > 1:
        return None
    try:
        frames = list(DecordVideo(file).frames(times, size))
    except Exception:  # it is not installed, or raised one of its own several kinds
        return None
    busiest = max(range(len(frames)), key=lambda i: frames[i][::8, ::8].std())  # a black frame shows nothing
    expected = next(file.frames(times[busiest : busiest + 1], size)).astype(np.int16)
    alike = (
        expected.shape == frames[busiest].shape and abs(expected - frames[busiest]).mean() < MOST_DIFFERENCE
    )
    return frames if alike else None


def _serve(connection: Connection, timeout: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # decord's decoder writes there
    with suppress(EOFError, ConnectionError):
        connection.send(None)  # ready
        while job := connection.recv():
            faulthandler.dump_traceback_later(timeout + GRACE, exit=True)
            reply: Sample | str
            try:
                reply = sample(*job)
            except InputError as error:
                reply = str(error)
            faulthandler.cancel_dump_traceback_later()
            connection.send(reply)


class Worker:
    """One process, which is replaced when it hangs or dies."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.process: Any = None
        self._closed = False

    def read(self, path: Path, count: int) -> Sample | str:
        """The frames, or a sentence on why there are none."""
        for try_decord in (True, False):
            try:
                if self.process is None:
                    self._start()
                self._connection.send((path, count, try_decord))
                if self._connection.poll(self.timeout):
                    return self._connection.recv()
                fault = f"{path.name} was still being read after {self.timeout:g} s."
            except (EOFError, ConnectionError):
                fault = f"{path.name} made the decoder crash."
            self._stop()
            if self._closed:
                break
        return fault

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy CUDA's state
        self._connection, far_end = context.Pipe()
        process = context.Process(target=_serve, args=(far_end, self.timeout), daemon=True)
        with closing(far_end):
            process.start()
        self.process = process
        self._connection.recv()

    def _stop(self) -> None:
        process, self.process = self.process, None
        if process is not None:
            process.kill()
            process.join()


def read_videos(
    paths: Iterable[Path], count: int, workers: int, timeout: float
) -> Generator[tuple[Path, Sample | str], None, None]:
    """Each video's frames, or why it has none, in order. Reading runs a little ahead of the caller."""
    team = [Worker(timeout) for _ in range(workers)]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in team:
        idle.put(worker)

    def read(path: Path) -> tuple[Path, Sample | str]:
        worker = idle.get()
        try:
            return path, worker.read(path, count)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(workers)
    ahead: deque[Future[tuple[Path, Sample | str]]] = deque()
    try:
        for path in paths:
            ahead.append(threads.submit(read, path))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in team:
            worker.close()
