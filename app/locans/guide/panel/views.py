"""One panel in two pictures: the homography between them, and the video's clearest view of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from locans.guide.panel.contents import crop
from locans.media.buttons import Box, Button
from locans.media.cache import Cache
from locans.media.photo import LONGEST, Photo
from locans.media.video import VideoFile, sample_times
from locans.models.ocr import Ocr

PHOTO_SIDE, FRAME_SIDE = 1200, 720  # pixels at which features are found
FRAME = "frame.jpg"  # the name of a frame that stands in for a photo
LOOKS_ALIKE = 0.4  # correlation between two pictures of one button
FEATURES = 2500
RATIO = 0.8  # Lowe's: a match must be this much nearer than the next
TOLERANCE = 3.0  # pixels
LEAST_INLIERS = 12
SURVEYED, SHORTLIST = 16, 3  # frames that are compared, and that are then read, to find the clearest
SKIN = ((30, 138, 85), (255, 178, 125))  # Y, Cr and Cb from and to, for every skin tone


@dataclass(frozen=True, eq=False)
class View:
    """A picture's local features."""

    points: np.ndarray  # (n, 2), in the pixels that boxes use
    descriptors: np.ndarray  # (n, 128)
    scale: float  # those pixels to one of the picture in which the features were found

    @classmethod
    def of(cls, pixels: np.ndarray, scale: float = 1.0, area: Box | None = None) -> "View":
        """Only inside `area`, if given: a homography fits the panel's plane, and not the room behind it."""
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        mask = None
        if area:
            mask = cv2.rectangle(np.zeros_like(grey), [round(side / scale) for side in area], 255, cv2.FILLED)
        points, descriptors = cv2.SIFT.create(FEATURES, contrastThreshold=0.025).detectAndCompute(grey, mask)
        if descriptors is None:
            return cls(np.zeros((0, 2)), np.zeros((0, 128), np.float32), scale)
        rooted = np.sqrt(descriptors / (descriptors.sum(1, keepdims=True) + 1e-6))  # RootSIFT: unit vectors
        return cls(np.array([point.pt for point in points]) * scale, rooted, scale)

    @classmethod
    def of_photo(cls, photo: Photo, area: Box | None = None) -> "View":
        pixels = photo.fit(PHOTO_SIDE)
        return cls.of(pixels, photo.size[0] / pixels.shape[1], area)


def homography(source: View, target: View) -> tuple[np.ndarray | None, int]:
    """From the source's pixels to the target's, and how many features agree. None without a match."""
    if min(len(source.points), len(target.points)) < LEAST_INLIERS:
        return None, 0
    cosines = source.descriptors @ target.descriptors.T
    rows, nearest = np.arange(len(cosines)), cosines.argmax(1)
    best, mutual = cosines[rows, nearest], cosines.argmax(0)[nearest] == rows
    cosines[rows, nearest] = -1
    good = mutual & (1 - best < RATIO**2 * (1 - cosines.max(1)))
    if good.sum() < LEAST_INLIERS:
        return None, 0
    points = source.points[good]
    matrix, agree = cv2.findHomography(
        points, target.points[nearest[good]], cv2.USAC_MAGSAC, TOLERANCE * target.scale
    )
    if matrix is None or agree.sum() < LEAST_INLIERS:
        return None, 0
    x, y, w, h = cv2.boundingRect(points[agree.ravel() > 0].astype(np.float32))
    corners = moved(np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)]), matrix).astype(np.float32)
    upright = cv2.isContourConvex(corners) and cv2.contourArea(corners, oriented=True) > 100 * target.scale**2
    return (matrix, int(agree.sum())) if upright else (None, 0)


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points[None].astype(float), matrix)[0]


def panel_area(buttons: Sequence[Button], size: tuple[int, int]) -> Box:
    """The part of a photo around its buttons."""
    boxes = [button.box for button in buttons if button.box]
    if len(boxes) < 2:
        return Box(0, 0, *size)
    area = Box.around(boxes)
    area = area.grown(max(1.5 * float(np.median([box.h for box in boxes])), 0.08 * max(area.w, area.h)))
    return area.within(size)


def carry(buttons: Sequence[Button], source: Photo, target: Photo) -> list[Button] | None:
    """The buttons on another photo of the same panel, without a box where they are out of view."""
    matrix, _ = homography(View.of_photo(source, panel_area(buttons, source.size)), View.of_photo(target))
    if matrix is None or _likeness(buttons, source, target, matrix) < LOOKS_ALIKE:
        return None
    carried = []
    for button in buttons:
        box = button.box
        if box:
            x, y = box.centre  # the middles of its sides, since a turned box's corners would swell it
            points = moved(np.array([(box.x, y), (box.right, y), (x, box.y), (x, box.bottom)]), matrix)
            box = Box.between(*points.min(0), *points.max(0)).rounded()
        carried.append(
            replace(button, box=box if box and Box(0, 0, *target.size).holds(*box.centre) else None)
        )
    return carried


def _likeness(buttons: Sequence[Button], source: Photo, target: Photo, matrix: np.ndarray) -> float:
    """How alike the buttons look in both photos. Two models of one make share a logo, but not their keys."""
    pictures = [cv2.cvtColor(photo.fit(PHOTO_SIDE), cv2.COLOR_RGB2GRAY) for photo in (source, target)]
    first, second = (p.shape[1] / photo.size[0] for p, photo in zip(pictures, (source, target), strict=True))
    warp = np.diag([second, second, 1]) @ matrix @ np.diag([1 / first, 1 / first, 1])
    back = cv2.warpPerspective(pictures[1], warp, pictures[0].shape[::-1], flags=cv2.WARP_INVERSE_MAP)
    scores = []
    for box in (button.box.grown(0.2 * button.box.h).scaled(first) for button in buttons if button.box):
        here, there = (
            cv2.GaussianBlur(p, (0, 0), 1) if p.size else p for p in (crop(pictures[0], box), crop(back, box))
        )
        if there.size and there.all():  # it is in view
            scores.append(float(cv2.matchTemplate(there, here, cv2.TM_CCOEFF_NORMED)[0, 0]))
    return float(np.median(scores)) if scores else 1.0


def skin(pixels: np.ndarray) -> np.ndarray:
    return cv2.inRange(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb), *map(np.array, SKIN)) > 0


def _print_in_view(frame: np.ndarray, ocr: Ocr) -> float:
    """How many labels a frame shows. One at its very edge suggests that others are cut off."""
    texts = [text for text in ocr.read(frame) if len(text.text) > 2]
    inner = Box(0, 0, frame.shape[1], frame.shape[0]).grown(-0.03 * frame.shape[1])
    return 1 + sum(
        1 if inner.overlap(text.box) > 0.95 * text.box.area else -1
        for text in texts
        if text.box.y < inner.bottom - text.box.h
    )


def clearest_view(video: VideoFile, ocr: Ocr, cache: Cache) -> Photo:
    """The sharp frame that shows most of the video's subject, with the most print and the least hand."""

    def choose() -> bytes:
        times = video.snap([0.0, *sample_times(video.whole, SURVEYED - 1)], video.duration / SURVEYED / 8)
        read = dict(video.readable(times, video.fit(FRAME_SIDE)))
        times, frames = list(read), list(read.values())
        views = [View.of(frame) for frame in frames]
        shared = np.ones(len(frames))
        for first in range(len(frames)):
            for second in range(first + 2, len(frames), 2):
                shared[[first, second]] += np.sqrt(homography(views[first], views[second])[1])
        sharpness = np.array([cv2.Laplacian(frame, cv2.CV_32F).std() for frame in frames])
        hands = np.array([skin(frame).mean() for frame in frames])
        clear = np.exp(-15 * (hands - hands.min()))
        scores = shared * np.sqrt(sharpness) * clear
        shortlist = np.argsort(-scores)[:SHORTLIST].tolist()
        return repr(times[max(shortlist, key=lambda n: _print_in_view(frames[n], ocr) * clear[n])]).encode()

    time = float(cache.remember(("clearest view", video.digest, ocr.key), choose))
    return Photo.of(next(video.frames([time], video.fit(LONGEST))), FRAME)
