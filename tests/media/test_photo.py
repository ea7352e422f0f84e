import numpy as np
import pillow_heif
import pytest
from PIL import Image

from locans.errors import InputError
from locans.media.photo import Photo

ORIENTATION, TURNED_RIGHT = 0x0112, 6


@pytest.mark.parametrize(
    ("name", "size"), [("a.jpg", (5000, 3000)), ("a.heic", (320, 200)), ("a.png", (320, 200))]
)
def test_a_photo_is_upright_with_its_own_size(tmp_path, name, size):
    pillow_heif.register_heif_opener()
    image, exif = Image.new("RGB", size, "blue"), Image.Exif()
    image.paste("red", (0, 0, size[0] // 4, size[1]))  # the left edge is the top once it is turned
    exif[ORIENTATION] = TURNED_RIGHT
    image.save(tmp_path / name, exif=exif.tobytes())
    photo = Photo.open(tmp_path / name)
    assert photo.size == size[::-1]
    assert (photo.pixels[5, 5].argmax(), photo.pixels[-5, 5].argmax()) == (0, 2)
    assert b"Exif" not in photo.jpeg(64)


def test_transparency_is_white_and_deep_grey_is_not(tmp_path):
    Image.new("RGBA", (64, 64)).save(tmp_path / "clear.png")
    Image.fromarray(np.full((64, 64), 2**15, np.uint16)).save(tmp_path / "deep.png")
    assert [Photo.open(tmp_path / name).pixels.mean() for name in ("clear.png", "deep.png")] == [255, 128]


def test_a_bad_photo_is_refused_with_its_cause(tmp_path, monkeypatch):
    Image.effect_noise((300, 300), 50).save(whole := tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes(whole.read_bytes()[:5000])
    (tmp_path / "text.jpg").write_text("hello")
    for name, message in (("cut.jpg", "incomplete"), ("text.jpg", "not a photo")):
        with pytest.raises(InputError, match=message):
            Photo.open(tmp_path / name)
    monkeypatch.setenv("LOCANS_MAX_PHOTO_MEGAPIXELS", "0.05")
    with pytest.raises(InputError, match="over the limit"):
        Photo.open(whole)


def test_a_sliver_is_refused(tmp_path):
    Image.new("L", (100_000, 40), 255).save(tmp_path / "sliver.png")
    with pytest.raises(InputError, match="too narrow"):
        Photo.open(tmp_path / "sliver.png")
