"""RapidOCR: the words printed in a picture. Its models come inside its package, so nothing is downloaded."""

import os
import threading
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np

from locans.media.buttons import Box

LEAST_CONFIDENCE = 0.6
NARROWEST = 10  # times as long as wide. A narrower picture is padded, since its short side would be enlarged
SURE = 0.9  # for a key that may hold only a symbol, which would be read as some letter


@dataclass(frozen=True)
class Text:
    text: str
    box: Box


class Ocr:
    def __init__(self) -> None:
        self.key = version("rapidocr")  # for the cache
        self._lock = threading.Lock()  # the reader keeps the settings of its latest call

    def read(self, pixels: np.ndarray) -> list[Text]:
        """Each run of print in an RGB picture, with its box in that picture's pixels."""
        missing = [max(0, max(pixels.shape[:2]) // NARROWEST - side) for side in pixels.shape[:2]]
        found = self._run(np.pad(pixels, [(0, missing[0]), (0, missing[1]), (0, 0)]), search=True)
        if getattr(found, "txts", None) is None:
            return []
        return [
            Text(text.strip(), Box.between(*corners.min(0), *corners.max(0)))
            for text, corners in zip(found.txts, found.boxes, strict=True)
        ]

    def read_key(self, pixels: np.ndarray) -> str:
        """The print on one key. A search of the whole picture often passes over a lone digit."""
        found = self._run(pixels, search=False)
        return found.txts[0].strip() if found.txts and found.scores[0] >= SURE else ""

    def _run(self, pixels: np.ndarray, search: bool) -> Any:
        with self._lock:
            return self._reader(np.ascontiguousarray(pixels[..., ::-1]), use_det=search)

    @cached_property
    def _reader(self) -> Any:
        from rapidocr import RapidOCR

        return RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.text_score": LEAST_CONFIDENCE,
                "Global.use_cls": False,  # photos are upright, and it turns some short words over
                "Det.limit_side_len": 320,  # by default, a wide strip of panel is enlarged many times
                "Rec.rec_img_shape": [3, 48, 96],  # labels are short, and the default pads each to 320
                "EngineConfig.onnxruntime.intra_op_num_threads": _threads(),
            }
        )


def _threads() -> int:
    """As many as torch is given; -1 leaves it to ONNX Runtime."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    return int(setting) if setting.isdecimal() else -1
