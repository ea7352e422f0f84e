"""Which button a hand touches: frames are laid over the photo, and the hand is what was not there before."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

import cv2
import numpy as np

from locans.guide.panel.views import FRAME_SIDE, View, homography, panel_area, skin
from locans.media.buttons import Box, Button
from locans.media.cache import Cache
from locans.media.photo import Photo
from locans.media.video import VideoFile, sample_times
from locans.progress import Progress, silent
from locans.spans import Span

CANVAS = 400  # pixels along the longer side of the panel, as it is compared
RATE, MOST_FRAMES = 3.0, 16  # frames a second that are looked at for a sentence, and in all
LAG = 0.8  # seconds after the words in which the press may still come
BACKGROUND_FRAMES = 9
DIFFERENT = 16.0  # distance in Lab from the empty panel at which a pixel is covered
SHADE = 0.3  # how much darkening counts, as it may be only the hand's shadow

Tip = tuple[float, float, bool]
"""x and y in the photo's pixels, and whether it is a hand's and not only a spot that changed."""


class Hands:
    def __init__(
        self,
        video: VideoFile,
        photo: Photo,
        buttons: Sequence[Button],
        cache: Cache,
        progress: Progress = silent,
    ) -> None:
        self._video, self._photo, self._cache = video, photo, cache
        self._progress = progress
        self._boxes = {button: button.box for button in buttons if button.box}
        self._area = panel_area(buttons, photo.size)
        self._zoom = CANVAS / max(self._area.w, self._area.h, 1)
        self._size = (max(8, round(self._area.w * self._zoom)), max(8, round(self._area.h * self._zoom)))
        self._key = float(np.median([min(box[2:]) for box in self._boxes.values()] or [max(photo.size) / 16]))

    def touched(self, span: Span, count: int) -> list[Button]:
        """Up to `count` buttons on which a fingertip rests longest during `span`, in order."""
        window = Span(span.start, span.end + LAG).within(self._video.whole)
        if not window.length:
            return []
        self._progress("Watching the hand", window.start / self._video.duration)
        times = sample_times(window, min(MOST_FRAMES, max(4, round(window.length * RATE))))
        key = (
            "fingertips",
            self._video.digest,
            self._photo.digest,
            tuple(self._area),
            self._key,
            tuple(times),
        )
        tips = json.loads(self._cache.remember(key, lambda: json.dumps(self._fingertips(times)).encode()))
        rests = []
        for button, group in groupby(zip(times, self._under(tips), strict=True), key=lambda pair: pair[1]):
            held = [time for time, _ in group]
            # Early on, the hand may still be on the last sentence's button, and late, on the next one's.
            weight = sum(1.0 if span.start + span.length / 3 <= time <= span.end else 0.5 for time in held)
            if button and (len(held) > 1 or button in self._boxes):
                rests.append((weight, held[0], button))
        longest = {button: time for _, time, button in sorted(rests, key=lambda rest: rest[0])[::-1][:count]}
        return sorted(longest, key=longest.__getitem__)

    def _under(self, tips: list[Tip | None]) -> Iterator[Button | None]:
        """The button at each tip. Where the photo showed none, the place itself becomes one."""
        boxes = dict(self._boxes)
        for tip in tips:
            if tip is None:
                yield None
                continue
            x, y, is_hand = tip
            near = [b for b, box in boxes.items() if box.grown(0.4 * self._key * is_hand).holds(x, y)]
            if not near and is_hand:
                box = Box(x, y, 0, 0).grown(self._key / 2).rounded()
                near = [Button("the button in the video", box)]
                boxes[near[0]] = box
            yield min(near, key=lambda b: np.hypot(*np.subtract(boxes[b].centre, (x, y))), default=None)

    def _fingertips(self, times: Sequence[float]) -> list[Tip | None]:
        frames = list(self._laid(times))
        tips = [frame and self._tip(*frame, self._empty) for frame in frames]
        if not any(tip and tip[2] for tip in tips):  # the hand may stay all through the video
            tips = [
                (frame and self._tip(*frame, self._still)) or tip
                for frame, tip in zip(frames, tips, strict=True)
            ]
        return tips

    def _laid(self, times: Sequence[float]) -> Iterator[tuple[np.ndarray, np.ndarray] | None]:
        """Each frame as the photo sees the panel, and where it has pixels. None if it shows no panel."""
        for frame in self._video.read(times, self._video.fit(FRAME_SIDE)):
            if (
                not isinstance(frame, np.ndarray)
                or (matrix := homography(View.of(frame), self._view)[0]) is None
            ):
                yield None
                continue
            warp = self._to_canvas @ matrix
            seen = cv2.warpPerspective(
                np.ones(frame.shape[:2], np.uint8), warp, self._size, flags=cv2.INTER_NEAREST
            )
            yield cv2.warpPerspective(frame, warp, self._size, borderMode=cv2.BORDER_REPLICATE), seen > 0

    @cached_property
    def _view(self) -> View:
        return View.of_photo(self._photo, self._area.grown(self._key))

    @cached_property
    def _to_canvas(self) -> np.ndarray:
        zoom = self._zoom
        return np.array([[zoom, 0, -self._area.x * zoom], [0, zoom, -self._area.y * zoom], [0, 0, 1]])

    @cached_property
    def _still(self) -> np.ndarray:
        pixels = self._photo.fit(2 * CANVAS)
        scale = self._photo.size[0] / pixels.shape[1]
        return cv2.warpPerspective(
            pixels, self._to_canvas @ np.diag([scale, scale, 1]), self._size, borderMode=cv2.BORDER_REPLICATE
        )

    @cached_property
    def _empty(self) -> np.ndarray:
        """The panel in the video's own light, without the hand: the median of frames from all through it."""
        spacing = self._video.duration / BACKGROUND_FRAMES
        laid = self._laid(self._video.snap(sample_times(self._video.whole, BACKGROUND_FRAMES), spacing / 4))
        layers = [np.where(seen[..., None], frame, self._still) for frame, seen in filter(None, laid)]
        return np.median([self._still, *layers], axis=0).astype(np.uint8)

    def _tip(self, frame: np.ndarray, seen: np.ndarray, empty: np.ndarray) -> Tip | None:
        """The fingertip in the photo's pixels, or failing a hand, the middle of a spot that lit up."""
        key = self._key * self._zoom
        width = max(3, round(key / 5)) | 1
        brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
        covered = (_difference(frame, empty, seen) > DIFFERENT) & seen
        covered = cv2.morphologyEx(
            cv2.morphologyEx(covered.astype(np.uint8), cv2.MORPH_OPEN, brush), cv2.MORPH_CLOSE, brush
        )
        count, parts, stats, middles = cv2.connectedComponentsWithStats(covered)
        inner = cv2.erode(seen.astype(np.uint8), np.ones((5, 5), np.uint8), borderValue=0) > 0
        skinned = skin(frame)
        best, tip = 0.0, None
        for part in range(1, count):
            area = stats[part, cv2.CC_STAT_AREA]
            if not 0.2 * key**2 < area < 0.7 * seen.sum():
                continue
            mask = parts == part
            wrist = np.argwhere(mask & ~inner)
            score = area * (1 + 4 * skinned[mask].mean()) * (1 if len(wrist) else 0.05)
            if score > best:
                x, y = _farthest(mask, wrist.mean(0), key) if len(wrist) else middles[part].tolist()
                best, tip = (
                    score,
                    (x / self._zoom + self._area.x, y / self._zoom + self._area.y, len(wrist) > 0),
                )
        return tip


def _difference(frame: np.ndarray, empty: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """How far each pixel is from the empty panel, once the camera's exposure and colour are allowed for."""
    now, then = (
        cv2.cvtColor(cv2.GaussianBlur(p, (0, 0), 1.5), cv2.COLOR_RGB2LAB).astype(np.float32)
        for p in (frame, empty)
    )
    if not seen.any():
        return np.zeros(seen.shape)
    change = now - then
    change[..., 0] = now[..., 0] - then[..., 0] * np.median((now[..., 0] / (then[..., 0] + 1))[seen])
    change[..., 1:] -= np.median(change[seen][:, 1:], axis=0)
    change[..., 0] *= np.where(change[..., 0] < 0, SHADE, 0.5)
    return np.linalg.norm(change * (1, 1.5, 1.5), axis=-1)


def _farthest(mask: np.ndarray, wrist: np.ndarray, key: float) -> tuple[float, float]:
    """The pad of the finger: the middle of the end that is farthest from where the hand comes in."""
    points = np.argwhere(mask)
    reach = np.linalg.norm(points - wrist, axis=1)
    end = points[np.linalg.norm(points - points[reach.argmax()], axis=1) < 0.6 * key]
    return float(end[:, 1].mean()), float(end[:, 0].mean())
