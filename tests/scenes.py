"""Videos with known contents, written with PyAV."""

from fractions import Fraction

import av
import numpy as np

BLUE, RED = (0, 0, 255), (255, 0, 0)
RED_SPAN = (12, 16)


def scene_frame(time, size=(320, 180)):
    """A white band along the top, and below it blue, except from 12 s to 16 s, when it is red."""
    frame = np.full((size[1], size[0], 3), RED if RED_SPAN[0] <= time < RED_SPAN[1] else BLUE, np.uint8)
    frame[: size[1] // 6] = 255
    return frame


def numbered(number):
    """A frame that shows a number in binary, above a row that is white only at its left."""
    cells = np.zeros((3, 12), np.uint8)
    cells[:2], cells[2, 0] = (number >> np.arange(12)) & 1, 1
    return np.kron(cells * 255, np.ones((16, 16), np.uint8))[..., None].repeat(3, 2)


def number_in(frame):
    """What `numbered` drew, at any size. None if the frame is not upright."""
    height, width = frame.shape[:2]
    cells = frame[height // 6 :: height // 3, width // 24 :: width // 12, 1][:3, :12] > 127
    upright = width > height and cells[2].tolist() == [True] + [False] * 11 and (cells[0] == cells[1]).all()
    return int(cells[0] @ (1 << np.arange(12))) if upright else None


def write_video(
    path, draw=scene_frame, *, seconds=20, fps=10, times=None, codec="libx264", pix_fmt="yuv420p",
    offset=0, options=None, container=None, container_options=None, configure=None, tones=(),
):  # fmt: skip
    """Write `draw(time)` at each time. `configure(stream)` can set anything else before encoding starts.

    Each of `tones` is a sound track, as a list of (seconds, hertz). 0 Hz is silence.
    """
    times = [i / fps for i in range(round(seconds * fps))] if times is None else times
    with av.open(str(path), "w", format=container, container_options=container_options or {}) as out:
        stream = out.add_stream(codec, rate=fps, options=options or {})
        stream.height, stream.width = draw(0).shape[:2]
        stream.pix_fmt = pix_fmt
        if configure:
            configure(stream)
        sound = [packet for track in [_tone(out, tone, offset) for tone in tones] for packet in track]
        sound.sort(key=lambda packet: -packet.pts * packet.time_base)
        for time in times:
            while sound and sound[-1].pts * sound[-1].time_base < time + offset:
                out.mux(sound.pop())
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(draw(time)), "rgb24")
            frame.pts, frame.time_base = round((time + offset) * fps), Fraction(1, fps)
            out.mux(stream.encode(frame))
        out.mux(stream.encode() + sound[::-1])
    return path


def _tone(out, parts, offset):
    codec = {"webm": "libopus", "mpeg": "mp2", "avi": "mp2"}.get(out.format.name, "aac")
    stream = out.add_stream(codec, rate=16000, layout="mono")
    wave = [np.sin(np.arange(round(seconds * 16000)) * 2 * np.pi * hertz / 16000) for seconds, hertz in parts]
    frame = av.AudioFrame.from_ndarray(np.concatenate(wave, dtype=np.float32)[None] / 4, "fltp", "mono")
    frame.sample_rate, frame.pts, frame.time_base = 16000, round(offset * 16000), Fraction(1, 16000)
    return stream.encode(frame) + stream.encode()
