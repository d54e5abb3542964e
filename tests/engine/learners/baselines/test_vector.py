"""The vector baselines against peers, plain formulas and finite differences."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import linalg, optimize
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA
from sklearn.neighbors import NeighborhoodComponentsAnalysis

import metricscope as ms
from harness import baseline_oracles as plain
from metricscope.data.pairs import sample_pairs
from metricscope.learners.baselines.vector import lfda
from metricscope.learners.baselines.vector import neighbourhoods as near
from metricscope.learners.baselines.vector.itml import ITMLCost
from metricscope.learners.baselines.vector.ldml import LDMLCost
from metricscope.learners.baselines.vector.lmnn import LMNNCost
from metricscope.learners.baselines.vector.nca import NCACost
from metricscope.learners.inputs import check_training
from metricscope.learners.preprocessing.precision import LEAST_WORK
from tests.support.catalogue_data import all_pairs, classes_in_noise

X, Y = classes_in_noise(90, 6, 3, separation=1.0)
Y[:3] = 3, 4, 4  # a singleton class, and one with too few target neighbours
PAIRS, SAME = all_pairs(Y)
BASELINES = (ms.NCA, ms.LMNN, ms.ITML, ms.LDML, ms.KISSME, ms.GMML, ms.LFDA)
COSTS = {
    "nca": lambda space, training: NCACost(space, training.labels, 0.3),
    "lmnn": lambda space, training: LMNNCost(space, training.labels, 3, 0.4, 0.3),
    "itml": lambda space, training: ITMLCost(space, training.pairs(), 5.0, 0.3),
    "ldml": lambda space, training: LDMLCost(space, training.pairs(), 0.3),
}


def cost_of(name, X, y, p=None):
    model = ms.NCA(p)
    training = check_training(model, X, y)[0]
    return COSTS[name](model.space(training), training)


def matrix_of(model):
    return model.components_.T @ model.components_


def assert_proportional(A, B, tolerance):
    np.testing.assert_allclose(A / np.abs(A).max(), B / np.abs(B).max(), atol=tolerance)


@pytest.mark.parametrize("p", [None, 2])
@pytest.mark.parametrize("name", COSTS)
def test_gradient_matches_finite_differences(name, p):
    cost, rng = cost_of(name, X, Y, p), np.random.default_rng(100)
    L = cost.start + 0.1 * rng.standard_normal(cost.start.shape)
    gradient = cost.evaluate(L).euclidean_gradient()
    for direction in rng.standard_normal((3, *L.shape)):
        ahead, behind = (cost.evaluate(L + t * direction).cost for t in (1e-7, -1e-7))
        assert np.vdot(gradient, direction) == pytest.approx((ahead - behind) / 2e-7, rel=1e-4)


@pytest.mark.parametrize("name", ["nca", "lmnn", "ldml"])
def test_single_precision_blocks_agree_with_double_precision(name, monkeypatch):
    X, y = classes_in_noise(700, 8, 5)
    cost = cost_of(name, 1e6 + 1e-3 * X, y)
    single = cost.evaluate(cost.start)
    for unit in LEAST_WORK:
        monkeypatch.setitem(LEAST_WORK, unit, np.inf)
    double = cost.evaluate(cost.start)
    assert 0 < abs(single.cost - double.cost) < 1e-5 * double.cost
    assert_proportional(single.euclidean_gradient(), double.euclidean_gradient(), 1e-3)


@pytest.mark.parametrize("data", [(X, Y), classes_in_noise(600, 6, 7)], ids=["one", "blocks"])
def test_nca_and_lmnn_costs_are_the_plain_ones(data):
    X, y = data
    nca = ms.NCA(3, regularization=0.0, max_iter=3).fit(X, y)
    assert nca.cost_ == pytest.approx(plain.nca_error(nca.transform(X), y), rel=1e-4)
    lmnn = ms.LMNN(3, n_neighbors=2, push=0.3, regularization=0.0, max_iter=3).fit(X, y)
    assert lmnn.cost_ == pytest.approx(plain.lmnn_cost(X, lmnn.transform(X), y, 2, 0.3), rel=1e-4)


@pytest.mark.parametrize("kept", [0, 2**23])
@pytest.mark.parametrize("stretch", [1, 6, 100])
@pytest.mark.parametrize(("n_classes", "p"), [(2, None), (7, 2), (60, None)])
def test_nca_is_exact_for_items_far_from_all_others(n_classes, p, stretch, kept, monkeypatch):
    monkeypatch.setattr("metricscope.learners.baselines.vector.nca._MOST_KEPT", kept)
    X, y = classes_in_noise(240, 6, n_classes)
    X[::40] *= 8
    cost, rng = cost_of("nca", X, y, p), np.random.default_rng(100)
    L, direction = stretch * cost.start, rng.standard_normal(cost.start.shape)
    here = cost.misfit(L)
    error, ahead, behind = (
        plain.nca_error(cost.space.X @ (L + t * direction), np.sort(y)) for t in (0, 1e-6, -1e-6)
    )
    assert here.terms["error"] == pytest.approx(error, rel=1e-8)
    slope = (ahead - behind) / 2e-6
    assert np.vdot(here.gradient, direction) == pytest.approx(slope, rel=1e-4, abs=1e-8)


def test_nca_finds_thin_rods_beside_louder_noise():
    data, rng = ms.load("rods"), np.random.default_rng(100)
    X = np.column_stack([data.X / data.X.std(), 2 * rng.standard_normal((len(data.X), 3))])
    assert ms.NCA().fit(X[::2], data.y[::2]).score(X[1::2], data.y[1::2]) > 0.9


@pytest.mark.parametrize("n_classes", [2, 7, 200])
def test_impostors_are_each_pair_within_either_reach_once(n_classes, monkeypatch):
    monkeypatch.setattr(near, "_BATCH", 500)
    rng = np.random.default_rng(100)
    Z, reach = rng.standard_normal((240, 3)), rng.uniform(-1, 2, 240)
    labels, D = np.sort(rng.integers(n_classes, size=240)), cdist(Z, Z, "sqeuclidean")
    batches = list(near.impostors(near.working_embeddings(Z), labels, reach))
    i, j, squared = map(np.concatenate, zip(*batches, strict=True))
    expected = (labels[:, None] < labels) & (np.maximum.outer(reach, reach) > D)
    assert len(batches) > 1
    np.testing.assert_array_equal((i, j), np.nonzero(expected))
    np.testing.assert_allclose(squared, D[expected], atol=1e-12)


def test_nca_reaches_scikit_learns_objective():
    X, y = classes_in_noise(300, 12, 6)
    peer = NeighborhoodComponentsAnalysis().fit_transform(X, y)
    ours = ms.NCA(regularization=0.0, tolerance=1e-5).fit_transform(X, y)
    assert plain.nca_error(ours, y) <= plain.nca_error(peer, y) < plain.nca_error(X, y)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_lmnn_finds_metric_learns_optimum():
    X, y = classes_in_noise(90, 6, 3, separation=1.0)
    with plain.running_metric_learn() as metric_learn:
        L = metric_learn.LMNN(n_neighbors=3, learn_rate=1e-4, max_iter=300).fit(X, y).components_
    ours = ms.LMNN(regularization=0.0, max_iter=200, tolerance=1e-9).fit(X, y)
    assert ours.cost_ <= plain.lmnn_cost(X, X @ L.T, y)
    assert_proportional(matrix_of(ours), L.T @ L, 0.02)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_itml_finds_the_optimum_of_metric_learns_projections():
    (pairs, same), gamma = sample_pairs(Y, 100, np.random.default_rng(100)), 0.7
    deltas = plain.differences(X, pairs)
    bounds = np.percentile(np.sum(deltas**2, axis=1), [5, 95])
    with plain.running_metric_learn() as metric_learn:
        peer = metric_learn.ITML(gamma, tol=1e-7).fit(X[pairs], 2 * same - 1, bounds=bounds)
    A = peer.get_mahalanobis_matrix()
    model = ms.ITML(regularization=6 / (gamma * len(same)), tolerance=1e-12)
    model.fit(X, pairs=pairs, same=same)
    assert_proportional(matrix_of(model), A, 1e-4)
    peer_cost = plain.itml_cost(A, deltas, same, bounds, gamma)
    assert model.cost_ * gamma * len(same) == pytest.approx(peer_cost)


def test_ldml_maximises_the_plain_likelihood():
    model = ms.LDML(regularization=0.0, max_iter=300, tolerance=1e-12)
    *_, last = model.steps(X, pairs=PAIRS, same=SAME)
    deltas = plain.differences(X, PAIRS)

    def cost(flat):
        value, grad_L, grad_b = plain.ldml_cost(flat[1:].reshape(6, 6), flat[0], deltas, SAME)
        return value, np.append(grad_b, grad_L)

    assert cost(np.append(last.parameters["b"], model.components_.T))[0] == pytest.approx(last.cost)
    best = optimize.minimize(cost, np.append(0, np.eye(6)), jac=True, method="L-BFGS-B")
    assert last.cost == pytest.approx(best.fun, rel=1e-5)


@pytest.mark.parametrize("known", [{"y": Y}, {"pairs": PAIRS, "same": SAME}], ids=["y", "pairs"])
def test_kissme_and_gmml_are_their_formulas(known):
    kissme = ms.KISSME(regularization=0.02, plain_weight=0).fit(X, **known)
    assert_proportional(matrix_of(kissme), plain.kissme_matrix(X, PAIRS, SAME, 0.02), 1e-9)
    for t in 0.0, 0.3, 0.5:
        gmml = ms.GMML(balance=t, regularization=0.02).fit(X, **known)
        assert_proportional(matrix_of(gmml), plain.gmml_matrix(X, PAIRS, SAME, 0.02, t), 1e-9)


def test_gmml_cost_is_the_weighted_distance_to_both_ends():
    unit = (X - X.mean(axis=0)) / X.var(axis=0).mean() ** 0.5
    S, D = plain.ridged_covariances(unit, PAIRS, SAME, 0.1)
    for step in ms.GMML(balance=0.3).steps(unit, Y):
        M = step.metric.L @ step.metric.L.T
        to_S, to_D = (np.sum(np.log(linalg.eigvalsh(M, C)) ** 2) for C in (np.linalg.inv(S), D))
        assert step.cost == pytest.approx(0.7 * to_S + 0.3 * to_D)


@pytest.mark.parametrize("block", [2**22, 200])
def test_lfda_scatters_are_the_plain_ones(block, monkeypatch):
    monkeypatch.setattr(lfda, "_BLOCK", block)
    centred = X - X.mean(axis=0)
    laplacians = plain.lfda_laplacians(cdist(X, X, "sqeuclidean"), Y, 6)
    for ours, laplacian in zip(lfda.local_scatters(centred, Y, 6), laplacians, strict=True):
        np.testing.assert_allclose(ours, X.T @ laplacian @ X / len(X), atol=1e-6)


def test_lfda_scatter_survives_more_copies_than_neighbours():
    copied = X.copy()
    copied[np.flatnonzero(Y == 0)[:9]] = X[10]
    laplacian = plain.lfda_laplacians(cdist(copied, copied, "sqeuclidean"), Y, 6)[0]
    within = lfda.local_scatters(copied - copied.mean(axis=0), Y, 6)[0]
    np.testing.assert_allclose(within, copied.T @ laplacian @ copied / len(X), atol=1e-6)


def test_lfda_scatter_survives_a_wild_outlier():
    wild = X.copy()
    wild[10] *= 1e7
    laplacian = plain.lfda_laplacians(cdist(wild, wild, "sqeuclidean"), Y, 6)[0]
    within = lfda.local_scatters(wild - wild.mean(axis=0), Y, 6)[0]
    np.testing.assert_allclose(within, wild.T @ laplacian @ wild / len(X), atol=1e-3)


def test_lfda_finds_metric_learns_axes(monkeypatch):
    X, y = classes_in_noise(120, 8, 4)
    # metric-learn sorts each column of distances but then reads a column, not a row, as the kth
    # neighbours' distances. Sorting the rows gives the paper's scales.
    mended = SimpleNamespace(**{**vars(np), "partition": lambda D, k, axis: np.partition(D, k, 1)})
    with plain.running_metric_learn() as metric_learn:
        monkeypatch.setattr(metric_learn.lfda, "np", mended)
        peer = metric_learn.LFDA(3, k=6, embedding_type="plain").fit(X, y)
    ours = ms.LFDA(3, shrinkage=0.0, embedding="plain", plain_weight=0).fit(X, y)
    assert_proportional(matrix_of(ours), peer.get_mahalanobis_matrix(), 1e-4)


def test_klfda_solves_the_eigenproblem_of_the_kernel_matrix():
    model = ms.LFDA(3, kernel="rbf", plain_weight=0).fit(X, Y)
    K = np.exp(-model.metric_.stages[-1].kernel.gamma * cdist(X, X, "sqeuclidean"))
    within, between = plain.lfda_laplacians(2 - 2 * K, Y, 6)
    centring = np.eye(len(X)) - 1 / len(X)
    K = centring @ K @ centring
    sphere = np.trace(within @ K) / (len(X) - 1) * K + 1e-12 * np.eye(len(X))
    values, A = linalg.eigh(K @ between @ K, 0.99 * K @ within @ K + 0.01 * sphere)
    expected = K @ A[:, -3:] * np.sqrt(values[-3:])
    assert_proportional(pdist(model.transform(X)), pdist(expected), 1e-3)


@pytest.mark.parametrize("p", [None, 3])
def test_lfda_blends_its_axes_with_the_plain_distance(p):
    learned, covariance = matrix_of(ms.LFDA(p, plain_weight=0).fit(X, Y)), np.cov(X.T)
    c = np.vdot(learned, covariance) / np.trace(covariance)
    Z = X @ linalg.sqrtm(0.4 * learned + 0.6 * c * np.eye(6))
    blended = ms.LFDA(p, plain_weight=0.6).fit_transform(X, Y)
    assert_proportional(pdist(blended), pdist(PCA(p).fit_transform(Z)), 1e-9)


def test_lfda_scatters_in_single_precision_agree_with_double(monkeypatch):
    centred = X - X.mean(axis=0)
    double = lfda.local_scatters(centred, Y, 6)
    monkeypatch.setitem(LEAST_WORK, "entries", 0)
    errors = np.abs(np.subtract(lfda.local_scatters(centred, Y, 6), double))
    assert 0 < errors.max() < 1e-6


@pytest.mark.parametrize("learner", BASELINES)
def test_pca_first_is_pca_then_the_method(learner):
    ours = learner(pca=4).fit_transform(X, Y)
    piped = learner(pca=None).fit_transform(PCA(4).fit_transform(X), Y)
    assert ours.shape == (90, 4)
    assert_proportional(pdist(ours), pdist(piped), 1e-3)


@pytest.mark.parametrize("learner", BASELINES)
def test_a_run_of_dimension_p_starts_from_pca(learner):
    model = learner(2)
    first, *_ = model.steps(X, Y)
    assert_proportional(pdist(first.metric.encode(X)), pdist(PCA(2).fit_transform(X)), 1e-9)
    assert model.transform(X).shape == (90, 2)


def test_pca_if_needed_follows_the_shape_of_the_data():
    wide, y = classes_in_noise(104, 120, 4)
    assert ms.KISSME().fit_transform(wide, y).shape[1] == (104 - 4) // 4
    assert ms.KISSME(40).fit_transform(wide, y).shape[1] == 40
    assert ms.KISSME(pca=None).fit_transform(wide, y).shape[1] == 120
    assert ms.GMML().fit_transform(wide, y).shape[1] == 103
    assert len(ms.KISSME().fit(X, Y).metric_.stages) == 1


def test_p_above_pca_is_refused():
    with pytest.raises(ms.InputError, match="pca keeps only 3"):
        ms.LMNN(4, pca=3).steps(X, Y)


@pytest.mark.parametrize("learner", BASELINES)
def test_cosine_scoring_compares_the_same_embeddings_by_direction(learner):
    embeddings = learner().fit_transform(X, Y)
    distances = learner(scoring="cosine").fit(X, Y).pairwise_distances(X)
    np.testing.assert_allclose(distances**2 / 2, cdist(embeddings, embeddings, "cosine"), atol=1e-9)


@pytest.mark.parametrize("learner", [ms.ITML, ms.LDML, ms.KISSME])
def test_pair_cost_on_the_training_pairs_is_the_cost(learner):
    for step in learner().steps(X, pairs=PAIRS, same=SAME):
        assert step.pair_cost(pdist(step.metric.encode(X)), SAME) == pytest.approx(step.cost)


@pytest.mark.parametrize("learner", BASELINES)
def test_defaults_are_the_first_trials_and_a_search_tries_every_other(learner):
    declared = ms.methods()[learner.__name__.lower()].settings
    tuned = {name: entry for name, entry in declared.items() if entry.trials and name != "kernel"}
    assert all(entry.default == entry.trials[0] for entry in tuned.values())
    search = learner(**dict.fromkeys(tuned, "auto")).fit(X, Y).search_
    assert all(trial.verdict for trial in search.trials)
    for name in tuned.keys() - {"max_iter", "pca", "bandwidth"}:
        assert {trial.settings[name] for trial in search.trials} == set(tuned[name].trials)


@pytest.mark.parametrize("model", [ms.NCA(max_iter=0), ms.LMNN(max_iter=0), ms.KISSME()], ids=repr)
def test_no_array_of_all_pairs_is_held(model):
    X, y = classes_in_noise(6000, 8, 10)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2  # under one byte a pair


@pytest.mark.parametrize("learner", [ms.LFDA, ms.DRML.published])
@pytest.mark.parametrize(("kernel", "items"), [("linear", X), ("rbf", X[np.arange(90) % 6])])
def test_a_dimension_beyond_the_kernels_span_is_refused(learner, kernel, items):
    with pytest.raises(ms.InputError, match=r"n_components \(p\) is 7, but .* only [56] dim"):
        learner(7, kernel=kernel).fit(items, Y)
