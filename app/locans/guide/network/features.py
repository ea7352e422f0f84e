"""The frozen features that the context grounding network reads: section 2.1 of the AQTC paper."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from locans.errors import InputError
from locans.media.buttons import Box
from locans.media.cache import Cache, Key
from locans.media.photo import Photo
from locans.media.video import VideoFile
from locans.models.backbone import TimmBackbone
from locans.models.device import Runtime
from locans.models.tokens.bert import Bert
from locans.settings import BERT, VIT

LONGEST_WATCH = 600  # seconds that are sampled at the full rate; a longer video is sampled more thinly
CLOSE_UP_MARGIN = 0.6  # of a control's shorter side, so that a label beside it is in view


@dataclass(frozen=True)
class AqtcFeatureRecipe:
    """How features are made. A checkpoint holds the recipe that it was trained with."""

    backbone: str = VIT
    text: str = BERT
    fps: int = 1
    frame_size: int = 0  # pixels; 0 is the backbone's own
    mask_size: int = 0
    close_up_size: int = 0  # of a third picture of each control; 0 keeps to the paper's two

    def __post_init__(self) -> None:
        sides = self.frame_size, self.mask_size, self.close_up_size
        if self.fps < 1 or any(side and side < 32 for side in sides):
            raise InputError("Features need at least 1 frame a second, and pictures of at least 32 pixels.")


class Extractor:
    """Features as float16 arrays, each computed once and kept in the cache."""

    def __init__(
        self, recipe: AqtcFeatureRecipe, runtime: Runtime | None = None, cache: Cache | None = None
    ) -> None:
        self.recipe, self.cache = recipe, cache or Cache()
        self.runtime = runtime or Runtime.choose()
        self._backbone, self._bert = (
            TimmBackbone(recipe.backbone, self.runtime),
            Bert(recipe.text, self.runtime),
        )

    @property
    def widths(self) -> dict[str, int]:
        """Of a frame's, a text's and a control's features."""
        image = self._backbone.width
        pictures = 3 if self.recipe.close_up_size else 2
        return {"frame": image, "text": self._bert.width, "control": image * pictures}

    def frames(self, video: VideoFile | None) -> np.ndarray:
        """V: (frames, width). The frames of 1 fps are among those of 2 fps, and are not encoded again."""
        if video is None:
            return np.zeros((0, self._backbone.width), np.float16)
        stride, backbone = math.ceil(video.duration / LONGEST_WATCH), self._sized(self.recipe.frame_size)

        def series(offset: float) -> np.ndarray:
            times = np.arange(offset * stride, video.duration, stride).tolist()
            pictures = (frame for _, frame in video.readable(times, backbone.size))
            return self._embedded(backbone, ("frames", video.digest, offset, stride), pictures)

        return np.concatenate([series(part / self.recipe.fps) for part in range(self.recipe.fps)])

    def controls(self, photo: Photo, boxes: Sequence[Box]) -> np.ndarray:
        """I: (controls, pictures x width), less their mean, which is what the whole panel looks like."""
        where, backbone = (photo.digest, tuple(map(tuple, boxes))), self._sized(self.recipe.mask_size)
        parts = [
            self._embedded(
                backbone, ("masks", reverse, *where), masks(photo, boxes, backbone.size[0], reverse)
            )
            for reverse in (False, True)
        ]
        if side := self.recipe.close_up_size:
            parts.append(self._embedded(self._sized(side), ("close-ups", *where), close_ups(photo, boxes)))
        features = np.hstack(parts, dtype=np.float32)
        return (features - features.sum(0) / max(len(boxes), 1)).astype(np.float16)

    def tokens(self, texts: Sequence[str]) -> list[np.ndarray]:
        """(tokens, width) for each text."""
        return self.cache.remember_each(
            ("tokens", self._bert.key),
            texts,
            lambda missing: (states.astype(np.float16) for states in self._bert.embed_tokens(missing)),
        )

    def sentences(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width): the mean of each text's tokens."""
        return np.stack([states.mean(0) for states in self.tokens(texts)])

    def _sized(self, side: int) -> TimmBackbone:
        return self._backbone.resized(side) if side else self._backbone

    def _embedded(self, backbone: TimmBackbone, what: Key, pictures: Iterable[np.ndarray]) -> np.ndarray:
        return self.cache.remember_each(
            what, [backbone.key], lambda _: [backbone.embed_images(pictures).astype(np.float16)]
        )[0]


def close_ups(photo: Photo, boxes: Sequence[Box]) -> Iterator[np.ndarray]:
    """For each box, that control with its surroundings."""
    for box in boxes:
        yield photo.pixels[_region(box.grown(CLOSE_UP_MARGIN * min(box.w, box.h)), photo, photo.pixels)]


def masks(photo: Photo, boxes: Sequence[Box], side: int, reverse: bool) -> Iterator[np.ndarray]:
    """For each box, the panel with that control blacked out or, in `reverse`, with every other one."""
    panel = photo.fit(2 * side)
    regions = [_region(box, photo, panel) for box in boxes]
    background = panel.copy()
    for region in regions if reverse else ():
        background[region] = 0
    for region in regions:
        picture = background.copy()
        picture[region] = panel[region] if reverse else 0
        yield picture


def _region(box: Box, photo: Photo, pixels: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of a box in a smaller copy of the photo: at least one pixel."""
    box, (height, width) = box.scaled(pixels.shape[1] / photo.size[0]), pixels.shape[:2]
    top, left = min(max(int(box.y), 0), height - 1), min(max(int(box.x), 0), width - 1)
    return slice(top, max(math.ceil(box.bottom), top + 1)), slice(left, max(math.ceil(box.right), left + 1))
