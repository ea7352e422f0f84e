import h5py
import numpy as np
import pytest

from locans.datasets.feature_files import FeatureFiles
from locans.errors import InputError

VALUES = np.arange(2 * 16 * 6, dtype=np.float32).reshape(2, 16, 6)


def test_nextqas_h5_files_are_read_by_id(tmp_path):
    for split, ids in (("train", [3238737531, 8968804598]), ("val", [7, 4])):
        with h5py.File(tmp_path / f"app_mot_{split}.h5", "w") as file:
            file["ids"], file["feat"] = ids, VALUES + (split == "val")
    files = FeatureFiles(tmp_path)
    assert np.array_equal(files["8968804598"].rows, VALUES[1])
    assert np.array_equal(files["7"].rows, VALUES[0] + 1)
    assert "5" not in files and files.recipe is None


def test_c3d_groups_and_clips_of_frames(tmp_path):
    with h5py.File(tmp_path / "c3d.hdf5", "w") as file:
        file["v_a/c3d_features"], file["v_b"] = VALUES[0, :9], VALUES[1].reshape(4, 4, 6)
    files = FeatureFiles(tmp_path / "c3d.hdf5")
    assert np.array_equal(files["v_a"].rows, VALUES[0, :9]) and np.array_equal(files["v_b"].rows, VALUES[1])


def test_pickles_and_broken_features_are_refused(tmp_path):
    np.save(tmp_path / "pickled.npy", np.array([[1, 2]], dtype=object))
    np.save(tmp_path / "infinite.npy", np.full((2, 2), np.inf))
    for name in ("pickled", "infinite"):
        with pytest.raises(InputError, match=name):
            FeatureFiles(tmp_path)[name]
    (tmp_path / "cut.h5").write_bytes(b"not h5")
    with pytest.raises(InputError, match=r"cut\.h5 is damaged"):
        FeatureFiles(tmp_path)
