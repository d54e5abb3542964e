import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel

import metricscope as ms
from metricscope.data.pairs import sample_pairs
from metricscope.learners.drml.geometries import GEOMETRIES
from metricscope.learners.preprocessing.features import Centring, unit_weights

LEARNS = {"loss": "threshold", "beta": 3.0}


def halves(name):
    data = ms.load(name)
    order = np.random.default_rng(100).permutation(len(data))[:400]
    train, test = order[::2], order[1::2]
    return (data.X[train], data.y[train]), (data.X[test], data.y[test])


def test_step_0_is_pca_and_components_give_the_distances():
    (X, y), (T, _) = halves("digits")
    model = ms.DRML.published(5)
    first, *_ = model.steps(X, y)
    reduced = PCA(5, svd_solver="full").fit(X.astype(float)).transform(T)
    assert first.metric.pairwise(T, T) == pytest.approx(cdist(reduced, reduced), abs=1e-5)
    mapped = T @ model.components_.T
    assert model.pairwise_distances(T, T) == pytest.approx(cdist(mapped, mapped), abs=1e-5)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_only_a_moving_w_escapes_the_direction_that_pca_picks(geometry):
    train, test = halves("stripes")
    accuracy = ms.DRML.published(1, geometry=geometry, **LEARNS).fit(*train).score(*test)
    assert accuracy < 0.65 if geometry == "fixed-w" else accuracy > 0.8


@pytest.mark.parametrize("kernel", ["rbf", "polynomial", "exp-chi2", None])
def test_rings_need_a_kernel(kernel):
    (X, y), (T, supervision) = halves("rings")
    model = ms.DRML.published(1, kernel=kernel, n_landmarks=60, **LEARNS).fit(X + 20, y)
    accuracy = model.score(T + 20, supervision)
    assert accuracy > 0.9 if kernel else accuracy < 0.75


def test_the_linear_kernel_gives_drml():
    (X, y), (T, _) = halves("rods")
    plain, kernel = (ms.DRML.published(2, kernel=k, max_iter=8).fit(X, y) for k in (None, "linear"))
    assert kernel.pairwise_distances(T) == pytest.approx(plain.pairwise_distances(T), abs=1e-5)


def test_the_rbf_width_is_jaakkolas_and_a_precomputed_kernel_gives_the_same_model():
    (X, y), (T, _) = halves("digits")
    X, T = X.astype(float), T.astype(float)
    sigma = np.median(np.where(y[:, None] != y, cdist(X, X), np.inf).min(axis=1))
    K, new = (rbf_kernel(A, X, gamma=0.5 / sigma**2) for A in (X, T))
    ours = ms.DRML.published(4, kernel="rbf", max_iter=5).fit(X, y)
    given = ms.DRML.published(4, kernel="precomputed", max_iter=5).fit(K, y)
    assert given.pairwise_distances(new) == pytest.approx(ours.pairwise_distances(T), abs=1e-6)
    searched = ms.DRML(4, kernel="precomputed").fit(K, y)
    assert searched.search_.best.verdict.scores["rank1"] > 0.7
    with pytest.raises(ms.InputError, match="square and symmetric"):
        given.fit(K[:, 1:], y)
    with pytest.raises(ms.InputError, match="not positive definite"):
        given.fit(cdist(X, X), y)


def test_the_stein_kernel_takes_only_widths_that_keep_it_valid():
    (X, y), _ = halves("emg")
    for bandwidth in 0.5, 1.0, 10.0:
        model = ms.DRML.published(3, kernel="stein", bandwidth=bandwidth, max_iter=1).fit(X, y)
        kernel = model.metric_.stages[-1].kernel
        assert kernel.gamma in np.arange(0.5, 4, 0.5) or kernel.gamma > 3.5
        assert np.linalg.eigvalsh(kernel(X, X))[0] > -1e-9


def test_it_learns_from_pairs_alone():
    (X, y), (T, supervision) = halves("stripes")
    pairs, same = sample_pairs(y, 600, np.random.default_rng(0))
    model = ms.DRML(1).fit(X, pairs=pairs, same=same)
    nearest = model.pairwise_distances(T, X).argmin(axis=1)
    assert np.mean(y[nearest] == supervision) > 0.8
    with pytest.raises(ms.InputError, match="labels"):
        model.predict(T)


def test_a_strong_burg_term_holds_m_at_the_prior():
    train, _ = halves("digits")
    prior = np.diag([4.0, 1.0, 0.25])
    *_, last = ms.DRML.published(prior=prior, regularization=1e5).steps(*train)
    assert last.parameters["M"] == pytest.approx(prior, abs=1e-2)


def test_a_loss_of_ones_own():
    train, test = halves("stripes")
    own = ms.Loss(lambda z: np.sqrt(1 + z**2) + z, lambda z: z / np.sqrt(1 + z**2) + 1)
    assert ms.DRML.published(1, loss=own).fit(*train).score(*test) > 0.8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_components": 4}, "4.*3"),
        ({"beta": -1}, "beta"),
        ({"loss": "hinge"}, "'margin'"),
        ({"kernel": "chi2"}, "non-negative"),
        ({"kernel": "stein"}, "does not apply"),
        ({"init": np.ones((2, 2))}, "shape"),
        ({"prior": -np.eye(2)}, "positive definite"),
        ({"n_pairs": 10**8, "n_components": 10**6, "kernel": "rbf"}, "n_components"),
    ],
)
def test_bad_settings_are_refused_before_any_step(settings, message):
    with pytest.raises(ms.InputError, match=message):
        ms.DRML(**settings).steps(*halves("rods")[0])


def test_only_features_in_plainly_different_units_are_scaled():
    X = np.random.default_rng(0).standard_normal((100, 6))
    assert unit_weights(X * [1, 2, 3, 1, 0, 5], "if needed") is None
    assert unit_weights(ms.load("digits").X, "if needed") is None
    assert unit_weights(X * [29, 23, 14, 0.8, 0.8, 0.5], "if needed") is not None
    wild = X * [1e4, 1, 1e-3, 1, 0, 5] + 0.1
    assert (wild * unit_weights(wild, "if needed")).std(axis=0) == pytest.approx([1, 1, 1, 1, 0, 1])


@pytest.mark.parametrize("n_items", [24, 60])
def test_wide_features_that_hold_the_classes_are_not_scaled_down(n_items):
    y = np.arange(200) % 4
    X = np.random.default_rng(100).standard_normal((200, 60))
    X[:, :2] = 30 * X[:, :2] + 200 * np.column_stack([y % 2, y // 2])
    for model in ms.DRML(), ms.Euclidean(), ms.LFDA(kernel="rbf"):
        assert model.fit(X[:n_items], y[:n_items]).score(X[100:], y[100:]) > 0.9


@pytest.mark.parametrize(("shift", "copied"), [(0, False), (100, True)])
def test_large_float32_data_near_the_origin_need_no_copy(shift, copied, monkeypatch):
    (X, y), _ = halves("digits")
    X, model = X + shift, ms.DRML.published(5, max_iter=5, whitening=0.5, precision="single")
    expected = model.fit(X, y).pairwise_distances(X)
    monkeypatch.setattr("metricscope.learners.preprocessing.features._LEAST_BYTES_TO_BORROW", 0)
    assert model.fit(X, y).pairwise_distances(X) == pytest.approx(expected, abs=1e-3)
    assert isinstance(model.metric_.stages[0], Centring) == copied
