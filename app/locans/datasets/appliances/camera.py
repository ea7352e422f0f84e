"""Photographs and films of a painted front, by a hand-held pinhole camera."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from locans.datasets.appliances.design import Appliance, Control, Rect
from locans.datasets.appliances.drawing import Front
from locans.datasets.appliances.hand import SKINS, draw_hand
from locans.media.video import Size
from locans.spans import Span

DISTANCE = 1.5  # from the camera to the panel, in widths of its view
REACH = 0.55  # seconds for the hand to come or go
HOVER = 70  # design units between a moving fingertip and the panel


class Pose(NamedTuple):
    """The camera looks at (x, y) and sees `width` design units across. Angles are in degrees."""

    x: float
    y: float
    width: float
    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0

    def homography(self, size: Size) -> np.ndarray:
        """From design units to the pixels of a picture of this size."""
        rotation, _ = cv2.Rodrigues(np.radians([self.pitch, self.yaw, self.roll]))
        position = np.array([0, 0, DISTANCE * self.width]) - rotation @ (self.x, self.y, 0)
        lens = np.array(
            [[DISTANCE * size[0], 0, size[0] / 2], [0, DISTANCE * size[0], size[1] / 2], [0, 0, 1]]
        )
        return lens @ np.column_stack([rotation[:, :2], position])


@dataclass(frozen=True)
class Touch:
    control: Control
    span: Span  # while the finger is on it
    readout: str = ""  # what the display shows afterwards, and a knob's new value


def framing(appliance: Appliance, size: Size, margin: float) -> Pose:
    """Straight on, with the whole panel in view and `margin` times its size across the picture."""
    panel = appliance.panel
    return Pose(*panel.centre, margin * max(panel.width, panel.height * size[0] / size[1]))


def photograph(front: Front, pose: Pose, size: Size, readout: str = "") -> tuple[np.ndarray, list[Rect]]:
    """An RGB picture, and the box in it of each of the appliance's controls."""
    homography = pose.homography(size)
    boxes = []
    for control in front.appliance.controls:
        x, y, width, height = control.box
        edges = [
            (x, y + height / 2),
            (x + width, y + height / 2),
            (x + width / 2, y),
            (x + width / 2, y + height),
        ]
        points = _project(homography, edges)
        boxes.append(Rect(*points.min(0).round().tolist(), *np.ptp(points, axis=0).round().tolist()))
    return _expose(front.showing(readout, {}), homography @ front.to_design, size), boxes


def film(
    front: Front, touches: Sequence[Touch], duration: float, size: Size, fps: int, rng: random.Random
) -> Iterator[np.ndarray]:
    """RGB frames. The camera opens on the whole panel, then follows the hand from control to control."""
    wide = framing(front.appliance, size, 1.2)
    poses = [(0.0, wide._replace(width=wide.width * 1.2, yaw=rng.uniform(-12, 12), pitch=6))]
    for touch in touches:
        x, y = (0.62 * at + 0.38 * to for at, to in zip(wide[:2], touch.control.box.centre, strict=True))
        angles = rng.uniform(-11, 11), rng.uniform(-3, 9), rng.uniform(-2, 2)
        poses.append((touch.span.middle, Pose(x, y, wide.width * rng.uniform(0.8, 0.92), *angles)))
    poses.append((duration, wide))
    skin, tilt, phases = rng.choice(SKINS), rng.uniform(14, 30), np.array([rng.uniform(0, 7) for _ in wide])
    tremor = np.array([5, 4, 4, 0.6, 0.5, 0.35])  # of each of a pose's numbers
    fingertip = _fingertip_path(touches, wide.width)

    picture, done = front.showing("", {}), 0
    for time in np.arange(math.ceil(duration * fps)) / fps:
        if (now := sum(touch.span.middle <= time for touch in touches)) > done:
            done, readouts = now, {t.control: t.readout for t in touches[:now] if t.readout}
            picture = front.showing(
                next((t.readout for t in touches[done - 1 :: -1] if t.readout), ""), readouts
            )
        shake = tremor * (np.sin(1.3 * time + phases) + 0.4 * np.sin(3.1 * time + 2 * phases))
        pose = Pose(*(_eased(poses, time) + shake))
        homography = pose.homography(size)
        frame = _expose(picture, homography @ front.to_design, size)
        x, y, lift = _eased(fingertip, time)
        if lift < 2 * HOVER:
            draw_hand(frame, skin, _project(homography, [(x, y)])[0], size[0] / pose.width, tilt, lift)
        yield frame


def save_video(
    path: Path,
    frames: Iterable[np.ndarray],
    size: Size,
    fps: int,
    options: dict[str, str],
    sound: tuple[np.ndarray, int] | None = None,
) -> None:
    """Write H.264 with the encoder's `options`, and AAC if there is `sound`: mono floats and their rate."""
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        video = container.add_stream("libx264", rate=fps, options=options)
        video.width, video.height, video.pix_fmt = *size, "yuv420p"
        if sound:
            audio = container.add_stream("aac", rate=sound[1], layout="mono")
            audio.bit_rate = 40_000
            samples = av.AudioFrame.from_ndarray(sound[0][None].astype(np.float32), "fltp", "mono")
            samples.sample_rate, samples.pts = sound[1], 0
            container.mux([*audio.encode(samples), *audio.encode()])
        for frame in frames:
            container.mux(video.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(video.encode())


def _fingertip_path(touches: Sequence[Touch], view: float) -> list[tuple[float, Sequence[float]]]:
    """Times with the fingertip's (x, y, lift). Between touches that are far apart, it leaves the picture."""
    path: list[tuple[float, Sequence[float]]] = []
    for touch, following in zip(touches, [*touches[1:], None], strict=True):
        (x, y), (start, end) = touch.control.box.centre, touch.span
        away = (x + 0.25 * view, y + 0.7 * view, 2 * HOVER)
        if not path or path[-1][1][2] > HOVER:
            path.append((start - REACH, away))
        path += [(start, (x, y, 0)), (end, (x, y, 0))]
        if following is None or following.span.start - end > 2 * REACH:
            path.append((end + REACH, away))
        else:
            next_x, next_y = following.control.box.centre
            path.append(
                ((end + following.span.start) / 2, ((x + next_x) / 2 + 8, (y + next_y) / 2 + 20, HOVER))
            )
    return path


def _eased(keys: Sequence[tuple[float, Sequence[float]]], time: float) -> np.ndarray:
    """The values at `time`, moving smoothly from rest to rest between timed keys."""
    position = float(np.interp(time, [at for at, _ in keys], range(len(keys))))
    index = min(int(position), len(keys) - 2)
    part = position - index
    before, after = np.array(keys[index][1]), np.array(keys[index + 1][1])
    return before + (after - before) * part * part * (3 - 2 * part)


def _project(homography: np.ndarray, points: Sequence[tuple[float, float]]) -> np.ndarray:
    return cv2.perspectiveTransform(np.array([points], dtype=float), homography)[0]


def _expose(picture: np.ndarray, homography: np.ndarray, size: Size) -> np.ndarray:
    view = cv2.warpPerspective(picture, homography, size, borderMode=cv2.BORDER_REPLICATE)
    return cv2.multiply(view, _light(size), scale=1 / 240)


@lru_cache(maxsize=4)
def _light(size: Size) -> np.ndarray:
    """A warm lamp above and to the right, and a lens that darkens its corners."""
    x, y = np.meshgrid(np.linspace(-1.3, 0.7, size[0]), np.linspace(-0.6, 1.4, size[1]))
    return ((1 - 0.065 * (x * x + y * y))[..., None] * (252, 248, 242)).astype(np.uint8)
