from importlib import resources

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import metricscope as ms
from metricscope.data.descriptors.pixels import Pixels
from metricscope.data.readers.matching import some_items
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
    assert data.kind == "texts" or not data.items[0].flags.writeable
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
    archives = [path for path in folder.iterdir() if path.name.endswith((".npz", ".zip"))]
    assert 0 < sum(len(path.read_bytes()) for path in archives) < 25e6
    credits = (folder / "CREDITS.md").read_text(encoding="utf-8")
    assert all(path.name in credits for path in archives)


@pytest.mark.parametrize("seed", [0, 1, 100])
def test_no_grocery_query_has_a_match_from_its_own_part_of_the_source(seed):
    study = ms.Study(ms.Spec("groceries", seed=seed))
    y = study.dataset.y
    parts, products, _ = np.array([file.name.split("/") for file in study.dataset.items.files]).T
    assert (np.char.replace(products, "-", " ") == y).all()
    for split in study.validation, study.test:
        assert set(parts[split.held_out]) == {"test"} and len(split.held_out) == 320
        matches = split.train[np.isin(y[split.train], y[split.held_out])]
        assert set(parts[matches]) == {"train"} and set(y[matches]) == set(y[split.held_out])
    assert set(parts[study.validation.train]) == {"train"}


@pytest.mark.parametrize("name", ["groceries", "banking"])
def test_shipped_embeddings_follow_their_items_and_their_descriptor(name):
    data = load_sample(name)
    assert data.described_by(ms.Pretrained(size=data.descriptor.size)).X is data.X
    assert data.described_by(ms.Pretrained(size=56)).features is None
    np.testing.assert_array_equal(some_items(data, np.array([9, 2])).X, data.X[[9, 2]])


def test_the_groceries_are_in_colour_and_take_other_descriptors():
    data = some_items(load_sample("groceries"), np.arange(3))
    assert data.items[0].shape == (140, 140, 3) and np.ptp(data.items[0], axis=2).any()
    assert ms.load(data, descriptor=Pixels(height=4, width=4)).X.shape == (3, 16)


@pytest.mark.pretrained
@pytest.mark.parametrize("name", ["groceries", "banking"])
def test_the_descriptor_gives_the_shipped_embeddings(name):
    data, chosen = load_sample(name), [0, 777, -1]
    fresh = data.descriptor([data.items[i] for i in chosen])
    errors = np.linalg.norm(fresh - data.X[chosen], axis=1) / np.linalg.norm(fresh, axis=1)
    assert errors.max() < 0.01
