import numpy as np
import pytest
from scipy.io import savemat

from benchmarks.datasets import BENCHMARKS
from metricscope.errors import InputError


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_missing_file_is_named(name, tmp_path):
    with pytest.raises(InputError, match=r"\.npz does not exist"):
        BENCHMARKS[name](tmp_path)


def test_lfw_hides_its_labels(tmp_path):
    images = np.random.default_rng(100).integers(0, 256, (3, 48, 48), dtype=np.uint8)
    pairs = {"pairs": [[0, 1], [0, 2]], "same": [True, False], "fold": [0, 1]}
    np.savez(tmp_path / "lfw_pairs.npz", images=images, labels=[0, 0, 1], **pairs)
    data = BENCHMARKS["lfw"](tmp_path)
    assert data.y is None and data.folds.tolist() == [0, 1] and len(data.X) == 3


def test_msr_keeps_the_usable_sequences_only(tmp_path):
    joints = np.random.default_rng(100).normal(size=(30, 20, 3))
    np.savez(
        tmp_path / "msr_action3d.npz",
        joints=joints,
        offsets=[0, 8, 18, 30],
        labels=[0, 0, 1],
        class_names=["wave", "kick"],
        in_cvpr12_list=[True, False, True],
    )
    data = BENCHMARKS["msr_action3d"](tmp_path)
    assert data.y.tolist() == ["wave", "kick"] and data.X.shape == (2, 121, 121)
    np.testing.assert_array_equal(data.items[1], joints[18:])


def test_a_download_is_found_below_the_folder_and_kept_as_arrays(tmp_path):
    frames = np.random.default_rng(100).normal(size=(4, 9, 3))
    covariances, download = frames.mT @ frames, tmp_path / "toolbox" / "MotorImagery.mat"
    download.parent.mkdir()
    struct = {"data": covariances.T, "labels": [4, 1, 2, 3], "idxTest": [3, 4]}
    savemat(download, {"data": struct})
    built = BENCHMARKS["eeg"](tmp_path)
    download.unlink()
    for data in built, BENCHMARKS["eeg"](tmp_path):
        assert data.y.tolist() == [3, 0, 1, 2] and data.groups.tolist() == [0, 0, 1, 1]
        np.testing.assert_allclose(data.X, covariances)


def test_a_partial_download_is_refused(tmp_path):
    (tmp_path / "apple1-000-000.png").touch()
    with pytest.raises(InputError, match="where the data set has 3,280"):
        BENCHMARKS["eth80"](tmp_path)
