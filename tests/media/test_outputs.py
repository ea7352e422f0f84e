import pytest

from locans.errors import InputError
from locans.media.outputs import check_output


def test_an_input_is_refused_as_the_output_by_any_of_its_names(tmp_path):
    (photo := tmp_path / "photo.png").write_text("picture")
    (tmp_path / "link.png").symlink_to(photo)
    (tmp_path / "earlier.png").write_text("picture")
    for name in ("photo.png", "link.png", f"../{tmp_path.name}/photo.png"):
        with pytest.raises(InputError, match="would replace an input"):
            check_output(tmp_path / name, [None, tmp_path / "missing.png", photo])
    for name in ("earlier.png", "new.png"):
        check_output(tmp_path / name, [photo])
