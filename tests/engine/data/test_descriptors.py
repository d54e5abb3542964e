from collections.abc import Sequence

import numpy as np
import pytest
from skimage.feature import local_binary_pattern
from skimage.filters import gabor

from metricscope.data.descriptors.catalogue import (
    DESCRIPTORS,
    default_descriptor,
    descriptors_for,
    make_descriptor,
)
from metricscope.data.descriptors.histograms import BandedHistograms, GriddedLBP
from metricscope.data.descriptors.pixels import Pixels
from metricscope.data.descriptors.regions import RegionCovariance, gabor_features
from metricscope.data.descriptors.sets import Covariance, Gaussian, JointDifferences, Subspace
from metricscope.errors import InputError
from metricscope.records import Record


@pytest.fixture
def rng():
    return np.random.default_rng(100)


class Lazy(Sequence):
    """Hands out items by number only, and counts how often."""

    def __init__(self, items):
        self.items, self.reads = items, 0

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        item = self.items[int(index)]
        self.reads += 1
        return item


def picture(rng, *shape):
    return rng.integers(0, 256, shape, dtype=np.uint8)


def mixed_items(kind, rng):
    pictures = [picture(rng, *s) for s in [(30, 20), (41, 50, 3), (25, 25, 4), (64, 64, 1)]]
    return {
        "pictures": pictures,
        "picture sets": [
            Lazy([picture(rng, 9, 9 + i) for i in range(n)] + pictures) for n in (2, 5)
        ],
        "signals": [rng.normal(size=(time, 8)) for time in (6, 30, 200)],
        "skeletons": [rng.normal(size=(time, 4, 3)) for time in (5, 60)],
    }[kind]


BY_FORMULA = {name: entry for name, entry in DESCRIPTORS.items() if name != "pretrained"}
CASES = [(name, {}, kind) for name, entry in BY_FORMULA.items() for kind in entry.takes] + [
    ("region-covariance", {"features": features, "colour": True}, "pictures")
    for features in ("gradients", "gabor", "sift")
]


@pytest.mark.parametrize(("name", "settings", "kind"), CASES)
def test_each_item_is_described_by_itself_and_read_once(name, settings, kind, rng):
    descriptor, items = make_descriptor(name, settings), Lazy(mixed_items(kind, rng))
    X = descriptor(items)
    assert items.reads == len(items) == len(X)
    assert Record.known[type(descriptor).__name__] is type(descriptor)
    np.testing.assert_allclose(descriptor([items[1]])[0], X[1], rtol=1e-4, atol=1e-8)
    if descriptor.gives == "spd":
        assert np.array_equal(X, X.mT) and np.isfinite(np.linalg.cholesky(X)).all()
    elif descriptor.gives == "subspaces":
        assert np.allclose(X.mT @ X, np.eye(X.shape[2]))
    else:
        assert X.ndim == 2 and X.min() >= 0


@pytest.mark.parametrize("name", [n for n in descriptors_for("pictures") if n in BY_FORMULA])
def test_how_a_picture_is_stored_does_not_matter(name, rng):
    levels = picture(rng, 40, 30)
    rgb = np.dstack([levels] * 3)
    forms = [levels, levels / 255, levels.astype(int), levels.astype(">u2") * 257, rgb]
    X = make_descriptor(name)([*forms, np.dstack([rgb, np.full_like(levels, 255)])])
    np.testing.assert_allclose(X, np.broadcast_to(X[0], X.shape), atol=1e-6)


def test_pixels_are_the_levels_row_by_row(rng):
    pictures = picture(rng, 3, 4, 5, 3)
    np.testing.assert_allclose(Pixels(4, 5, True)(pictures), pictures.reshape(3, -1) / 255, 1e-6)
    expected = (pictures @ [0.299, 0.587, 0.114]).reshape(3, -1) / 255
    np.testing.assert_allclose(Pixels(4, 5)(pictures), expected, atol=1e-6)


def test_the_default_takes_size_and_colour_from_the_data(rng):
    def chosen(kind, items):
        descriptor = default_descriptor(kind, items)
        return descriptor.name, descriptor.height, descriptor.width, descriptor.colour

    assert chosen("pictures", picture(rng, 5, 28, 20)) == ("pixels", 28, 20, False)
    assert chosen("pictures", picture(rng, 2, 400, 100, 3)) == ("pixels", 128, 32, True)
    assert chosen("pictures", [np.dstack([picture(rng, 9, 9)] * 3)]) == ("pixels", 9, 9, False)
    assert chosen("picture sets", picture(rng, 2, 3, 50, 50)) == ("covariance", 20, 20, False)
    assert default_descriptor("signals", []).name == "covariance"
    assert default_descriptor("skeletons", []).name == "joint-differences"
    assert default_descriptor("spd", []) is None


def test_a_full_rank_covariance_is_untouched_whatever_its_units(rng):
    signal = rng.normal(size=(50, 4)) * [1, 1e-7, 1e3, 1] + [1e6, 0, 0, 0]
    C = np.cov(signal.T)
    np.testing.assert_allclose(Covariance()([signal])[0], C, rtol=1e-7)
    ridged = C + 0.001 * np.trace(C) * np.eye(4)
    np.testing.assert_allclose(Covariance(ridge=0.001)([signal])[0], ridged, rtol=1e-7)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
@pytest.mark.parametrize("cause", ["average reference", "few frames", "dead channel"])
def test_only_the_missing_directions_are_filled(cause, scale, rng):
    signal, missing = (scale * rng.normal(size=(300, 10))).astype(np.float32), 1
    if cause == "average reference":
        signal -= signal.mean(axis=1, keepdims=True)
    elif cause == "few frames":
        signal, missing = signal[:4], 7
    else:
        signal[:, 3] = 0.1 * scale
    repaired = Covariance(units="shared")([signal])[0]
    values, plain = (np.linalg.eigvalsh(C) for C in (repaired, np.cov(signal.T)))
    np.testing.assert_allclose(values[missing:], plain[missing:], rtol=1e-9)
    np.testing.assert_allclose(values[:missing], 1e-5 * plain.sum(), rtol=1e-6)


@pytest.mark.parametrize("cause", ["average reference", "few frames", "dead channel"])
@pytest.mark.parametrize("descriptor", [Covariance(), Covariance(ridge=1e-4, units="separate")])
def test_a_repair_respects_each_channels_unit(descriptor, cause, rng):
    signal, units = rng.normal(size=(100, 8)), np.array([1e-5] * 4 + [1e-13] * 4)
    if cause == "average reference":
        signal[:, :4] -= signal[:, :4].mean(axis=1, keepdims=True)
    elif cause == "few frames":
        signal = signal[:5]
    else:
        signal[:, 5] = 0
    C = descriptor([signal * units])[0] / np.outer(units, units)
    np.testing.assert_allclose(C, np.cov(signal.T), atol=2e-3)
    assert np.linalg.eigvalsh(C)[0] > 1e-6
    if cause != "dead channel":
        np.testing.assert_allclose(C, descriptor([signal])[0], atol=1e-10)


def test_the_default_ridge_of_skeletons_respects_each_axis(rng):
    poses, units = rng.normal(size=(30, 4, 3)), np.array([100, 100, 1e-4])
    X, plain = (JointDifferences()([poses * u])[0] for u in (units, [1, 1e3, 1]))
    scales = np.append(np.tile(units / [1, 1e3, 1], 8), 1)
    np.testing.assert_allclose(X / X[-1, -1] / np.outer(scales, scales), plain / plain[-1, -1])


def test_axes_of_a_similar_size_get_the_papers_ridge(rng):
    poses = [rng.normal(size=(30, 4, 3)) * [1, 3, 0.5]]
    usual, shared = (JointDifferences(units=units)(poses) for units in ("auto", "shared"))
    np.testing.assert_allclose(usual, shared)


def test_pixels_share_one_unit(rng):
    sets = rng.random((2, 4, 3, 3))
    usual, shared = (Covariance(3, 3, units=units)(sets) for units in ("auto", "shared"))
    np.testing.assert_array_equal(usual, shared)


def test_the_gaussian_embedding_follows_its_formula(rng):
    signal = rng.normal(size=(40, 3)) + 2
    C, mean = np.cov(signal.T), signal.mean(axis=0)[:, None]
    expected = np.linalg.det(C) ** (-1 / 4) * np.block([[C + mean @ mean.T, mean], [mean.T, 1]])
    np.testing.assert_allclose(Gaussian()([signal])[0], expected)


def test_joint_differences_skip_lost_poses_and_survive_a_tiny_determinant(rng):
    poses = 1e-3 * rng.normal(size=(30, 20, 3))
    flat = poses.reshape(30, 60)
    frames = [np.r_[flat[t] - flat[t - 1], flat[t + 1] - flat[t]] for t in range(1, 29)]
    X = JointDifferences(units="shared")([np.insert(poses, [0, 9], 0, axis=0)])
    np.testing.assert_allclose(X, Gaussian(ridge=0.001)([frames]))
    assert X.shape == (1, 121, 121) and abs(np.linalg.slogdet(X[0])[1]) < 1e-8


def test_a_subspace_spans_the_leading_directions(rng):
    frames = rng.normal(size=(12, 30))
    basis, leading = (
        Subspace(dimension=3)([frames])[0],
        np.linalg.eigh(frames.T @ frames)[1][:, -3:],
    )
    np.testing.assert_allclose(basis @ basis.T, leading @ leading.T, atol=1e-10)


def test_region_covariance_of_gradients_follows_its_formula(rng):
    levels = rng.random((9, 7))
    (dy, dx), (y, x) = np.gradient(levels), np.indices(levels.shape)
    second = abs(np.gradient(dx, axis=1)), abs(np.gradient(dy, axis=0))
    maps = np.array([x / 6, y / 8, levels, abs(dx), abs(dy), *second, np.hypot(dx, dy)])
    expected = np.cov(maps.reshape(8, -1))
    np.testing.assert_allclose(RegionCovariance(9, 7)([levels])[0], expected, atol=1e-7)


def test_gabor_features_agree_with_scikit_image(rng):
    levels = rng.random((30, 34))
    expected = np.hypot(*gabor(levels, 1 / 5, 3 * np.pi / 8))
    np.testing.assert_allclose(gabor_features(levels[None])[0, ..., 8 + 3], expected, atol=1e-6)


def test_sift_with_colour_has_the_papers_155_features(rng):
    X = RegionCovariance(41, 38, True, "sift", position=False)([picture(rng, 50, 50, 3)])
    assert X.shape == (1, 155, 155)


def test_plain_bands_hold_plain_histograms(rng):
    rgb = picture(rng, 12, 10, 3)
    plain = BandedHistograms(12, 10, bands=6, overlap=False, centred=False, texture_weight=1.0)
    X = plain([rgb])[0]
    assert X.shape == (2580,) and X.sum() == pytest.approx(6 * 10)
    by_channel = X[: 8 * 6 * 16].reshape(8, 6, 16)
    for channel, levels in (1, rgb[..., 1] / 255), (3, rgb @ [0.299, 0.587, 0.114] / 255):
        expected = np.histogram(levels[4:6], 16, (0, 1))[0] / 20
        np.testing.assert_allclose(by_channel[channel, 2], expected, atol=1e-6)


@pytest.mark.parametrize("overlap", [False, True])
def test_gridded_lbp_counts_each_cells_patterns(overlap, rng):
    pictures = picture(rng, 3, 12, 12)
    X = GriddedLBP(12, 12, grid=3, overlap=overlap)(pictures).reshape(3, 2, 3, 3, 59)
    codes = local_binary_pattern(np.pad(pictures[0], 3, "edge"), 8, 3, "nri_uniform")[3:-3, 3:-3]
    away = abs(np.arange(12) + 0.5 - [[6], [10]]) / 4
    rows, columns = np.maximum(1 - away, 0) if overlap else 1.0 * (away < 0.5)
    counts = np.bincount(codes.astype(int).ravel(), np.outer(rows, columns).ravel(), 59)
    np.testing.assert_allclose(X[0, 1, 1, 2] ** 2, counts / counts.sum(), atol=1e-6)


def test_a_pictures_patterns_do_not_depend_on_its_place_in_the_batch(rng):
    blocky = 60 * rng.integers(0, 3, (48, 48)).astype(np.uint8)  # many ties between neighbours
    X = GriddedLBP()([blocky] * 20)
    np.testing.assert_array_equal(X, np.broadcast_to(X[0], X.shape))


SIGNAL = np.random.default_rng(100).normal(size=(20, 6))


@pytest.mark.parametrize(
    ("name", "settings", "items", "message"),
    [
        ("pixel", {}, [], "no descriptor 'pixel'"),
        ("pixels", {"size": 3}, [], "no setting 'size'"),
        ("pixels", {"height": 0}, [], "height cannot be 0"),
        ("pixels", {}, [], "no pictures"),
        ("pixels", {}, [SIGNAL, SIGNAL[0]], "Picture 1 is not a picture"),
        ("pixels", {}, [SIGNAL * np.nan], "Picture 0 has NaN"),
        ("gridded-lbp", {}, [np.full((9, 9), 200.0)], "floats from 0 to 1"),
        ("gridded-lbp", {"height": 4}, [np.eye(9)], "4 pixels cannot be cut into 6"),
        ("region-covariance", {"features": "sift", "width": 9}, [SIGNAL], "at least 17"),
        ("region-covariance", {"position": False}, [SIGNAL, np.ones((9, 9))], "Item 1 never"),
        ("covariance", {}, [], "no items"),
        ("covariance", {}, [SIGNAL, SIGNAL.T], "Item 1 has 20 values a frame"),
        ("covariance", {}, [SIGNAL, SIGNAL[:1]], "Item 1 never varies"),
        ("covariance", {}, [SIGNAL, []], "Item 1 has shape"),
        ("covariance", {}, [[[1, 2], [3]]], "differ in size"),
        ("covariance", {}, [SIGNAL * np.inf], "Item 0 has NaN or infinite"),
        ("covariance", {}, [np.zeros((3, 20_000))], r"\(time, channels\)"),
        ("covariance", {}, [[SIGNAL, "text"]], "Picture 1 of set 0"),
        ("subspace", {}, [SIGNAL, SIGNAL[:3]], "item 1 span only 3"),
        ("subspace", {"dimension": 6}, [SIGNAL], "below 6"),
        ("joint-differences", {}, [np.zeros((9, 4, 3))], "0 tracked poses"),
    ],
)
def test_bad_input_is_named(name, settings, items, message):
    with pytest.raises(InputError, match=message):
        make_descriptor(name, settings)(items)


@pytest.mark.parametrize("edges", [False, True])
@pytest.mark.parametrize("levels", ["standardised", "equalised"])
def test_levels_remove_each_views_lighting(levels, edges):
    rng = np.random.default_rng(100)
    views = rng.random((2, 30, 4, 4))
    lit = views * rng.uniform(0.5, 1, (2, 30, 1, 1)) + rng.uniform(0, 0.2, (2, 30, 1, 1))
    describe = make_descriptor(
        "covariance", {"height": 4, "width": 4, "levels": levels, "edges": edges}
    )
    np.testing.assert_allclose(describe(lit), describe(views), atol=1e-4)
    pixels = (np.hypot(*np.gradient(views[0], axis=(1, 2))) if edges else views[0]).reshape(30, 16)
    ranks = (pixels.argsort().argsort() + 1) / 16
    scores = (pixels - pixels.mean(1, keepdims=True)) / pixels.std(1, keepdims=True)
    expected = ranks if levels == "equalised" else scores
    np.testing.assert_allclose(describe.frames(views[0], 0), expected, atol=1e-4)
