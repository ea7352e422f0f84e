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


def write_video(
    path, draw=scene_frame, *, seconds=20, fps=10, times=None, codec="libx264", pix_fmt="yuv420p",
    offset=0, options=None, container=None, container_options=None, configure=None,
):  # fmt: skip
    """Write `draw(time)` at each time. `configure(stream)` can set anything else before encoding starts."""
    times = [i / fps for i in range(round(seconds * fps))] if times is None else times
    with av.open(str(path), "w", format=container, container_options=container_options or {}) as out:
        stream = out.add_stream(codec, rate=fps, options=options or {})
        stream.height, stream.width = draw(0).shape[:2]
        stream.pix_fmt = pix_fmt
        if configure:
            configure(stream)
        for time in times:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(draw(time)), "rgb24")
            frame.pts, frame.time_base = round((time + offset) * fps), Fraction(1, fps)
            out.mux(stream.encode(frame))
        out.mux(stream.encode())
    return path
