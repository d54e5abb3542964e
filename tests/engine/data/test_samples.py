from importlib import resources

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from metricscope.data.samples import SAMPLES, load_sample
from metricscope.errors import InputError


def accuracy(X, y):
    return cross_val_score(KNeighborsClassifier(1), X, y, cv=2).mean()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_ready_to_fit_and_cannot_be_changed(name):
    data = load_sample(name)
    assert data is load_sample(name)
    assert len(data.X) == len(data.y) == len(data)
    assert data.images is None or len(data.images) == len(data)
    assert data.X.dtype.kind == "f" and np.isfinite(data.X).all()
    assert not data.X.flags.writeable and not data.y.flags.writeable
    assert not data.items[0].flags.writeable
    assert (data.protocol == "grouped") == (data.groups is not None)
    assert (data.protocol == "given") == (data.is_test is not None)
    if data.descriptor is not None and data.descriptor.gives == "spd":
        values = np.linalg.eigvalsh(data.X)
        assert (values[:, 0] > 1e-9 * values[:, -1]).all()
        assert 8 <= data.X.shape[1] <= 40


def test_an_unknown_name_lists_the_samples():
    with pytest.raises(InputError, match="faces, clothes"):
        load_sample("face")


@pytest.mark.parametrize("name", ["stripes", "rods"])
def test_pca_keeps_the_useless_direction(name):
    data = load_sample(name)
    rotated = PCA().fit_transform(data.X)
    assert accuracy(rotated[:, :1], data.y) < 0.6
    assert accuracy(rotated[:, 1:], data.y) > 0.95


def test_rings_differ_by_radius_and_noise_by_nothing():
    rings, noise = load_sample("rings"), load_sample("noise")
    assert accuracy(np.linalg.norm(rings.X, axis=1)[:, None], rings.y) > 0.97
    assert accuracy(rings.X[:, :1], rings.y) < 0.7
    assert abs(accuracy(noise.X, noise.y) - 0.25) < 0.1


def test_no_picture_is_in_two_constructed_sets():
    pictures = load_sample("clothes-sets").items.reshape(-1, 28 * 28)
    assert len({picture.tobytes() for picture in pictures}) == len(pictures)


def test_texture_tiles_are_separate_parts_of_their_photograph():
    data = load_sample("textures")
    with (resources.files("metricscope_samples") / "textures.npz").open("rb") as file:
        grass = np.load(file)["images"][1]
    corners = [(top, left) for top in range(0, 512, 32) for left in range(0, 512, 32)]
    expected = [grass[top : top + 16, left : left + 16] for top, left in corners]
    np.testing.assert_array_equal(data.items[data.y == "grass"], expected)


def test_the_archives_are_small_and_credited():
    folder = resources.files("metricscope_samples")
    archives = [path for path in folder.iterdir() if path.name.endswith(".npz")]
    assert 0 < sum(len(path.read_bytes()) for path in archives) < 12e6
    credits = (folder / "CREDITS.md").read_text(encoding="utf-8")
    assert all(path.name in credits for path in archives)
