"""Photos as phones save them, upright and in RGB."""

import hashlib
import io
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps

from locans import limits
from locans.errors import InputError
from locans.media import files

FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "BMP", "GIF")  # none that runs another program
LONGEST = 3200  # pixels kept along the longer side; nothing here sees more
SHORTEST = 32  # pixels
NARROWEST = 25  # times as long as it is wide


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: np.ndarray  # (height, width, 3) uint8 RGB, upright, and shrunk if the photo is large
    size: tuple[int, int]  # width and height of the upright photo, in which boxes are given
    name: str = "panel.jpg"

    @classmethod
    def open(cls, path: str | Path) -> "Photo":
        path = files.existing(path)
        pillow_heif.register_heif_opener()
        try:
            with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
                stored = image.size
                limits.PHOTO.check(stored[0] * stored[1] / 1e6, path.name)
                if min(stored) < max(SHORTEST, max(stored) / NARROWEST):
                    raise InputError(f"{path.name} is too small or too narrow to show a panel.")
                image.draft("RGB", _fitted(stored, LONGEST))  # a JPEG shrinks as it decodes
                upright = _opaque(ImageOps.exif_transpose(image))
        except InputError:
            raise
        except Image.DecompressionBombError:
            raise InputError(f"{path.name} has too many pixels to open.") from None
        except Image.UnidentifiedImageError:
            raise InputError(f"{path.name} is not a photo: use JPEG, HEIC, PNG or WebP.") from None
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
            raise InputError(f"{path.name} is incomplete or damaged.") from None
        turned = (upright.width > upright.height) != (stored[0] > stored[1])
        size = (stored[1], stored[0]) if turned else stored
        return cls(
            np.asarray(upright.resize(_fitted(size, LONGEST), Image.Resampling.BICUBIC)), size, path.name
        )

    @classmethod
    def of(cls, pixels: np.ndarray, name: str = "panel.jpg") -> "Photo":
        """A video's frame, or any RGB array, as a photo."""
        return cls(pixels, (pixels.shape[1], pixels.shape[0]), name)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.size).encode() + self.pixels.tobytes()).hexdigest()

    def fit(self, longest: int) -> np.ndarray:
        """The pixels, shrunk until no side is over `longest`."""
        size = _fitted((self.pixels.shape[1], self.pixels.shape[0]), longest)
        return np.asarray(Image.fromarray(self.pixels).resize(size, Image.Resampling.BICUBIC))

    def jpeg(self, longest: int = LONGEST) -> bytes:
        """For a browser, without the original's metadata, such as where it was taken."""
        file = io.BytesIO()
        Image.fromarray(self.fit(longest)).save(file, "JPEG", quality=85)
        return file.getvalue()


def _fitted(size: tuple[int, int], longest: int) -> tuple[int, int]:
    scale = min(1.0, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
