import numpy as np
import pytest
from pyriemann.classification import MDM
from pyriemann.geometry.distance import distance_logdet, distance_riemann
from pyriemann.tangentspace import TangentSpace
from scipy import linalg
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from metricscope.errors import InputError
from metricscope.experiment.model_file import load_model, model_bytes
from metricscope.geometry.manifolds.base import dot
from metricscope.geometry.matrices import half_vectorize, logm
from metricscope.learners.baselines.spd.alpha_cml import AlphaCML
from metricscope.learners.baselines.spd.cdl import CDL
from metricscope.learners.baselines.spd.leml import LEML
from metricscope.learners.baselines.spd.nearest_mean import NearestMean
from metricscope.learners.baselines.spd.rsr import RSR
from metricscope.learners.baselines.spd.spddr import SPDDR
from metricscope.learners.baselines.spd.tangent_logistic import LogisticProblem, TangentLogistic
from metricscope.learners.inputs import check_training
from metricscope.learners.spd_distance import SPDDistance

LEARNERS = [
    SPDDR("aim"),
    SPDDR("stein"),
    CDL(),
    RSR(),
    LEML(),
    AlphaCML(),
    NearestMean(),
    TangentLogistic(),
]
each_learner = pytest.mark.parametrize("learner", LEARNERS, ids=repr)


def covariances(count=36, classes=3, frames=40, seed=100):
    """The class sets the strength of the weakest channel, and the strongest two vary at random."""
    rng, y = np.random.default_rng(seed), np.arange(count) % classes
    logs = np.tile([-3.0, -0.5, 0, 2.5, 3], (count, 1))
    logs[:, 0] += 0.6 * y
    logs[:, 3:] += rng.normal(0, 0.8, (count, 2))
    signals = rng.normal(size=(count, frames, 5)) * np.exp(logs)[:, None]
    signals = signals @ np.linalg.qr(np.random.default_rng(0).normal(size=(5, 5)))[0]
    return signals.mT @ signals / frames, y


X, Y = covariances()
NEW, NEW_Y = covariances(150, seed=101)
PAIRS = np.random.default_rng(100).permutation(np.transpose(np.triu_indices(len(X), 1)))[:80]
SAME = Y[PAIRS[:, 0]] == Y[PAIRS[:, 1]]


def training_of(learner, X=X):
    if learner.needs == "labels":
        return check_training(learner, X, Y)[0]
    return check_training(learner, X, None, pairs=PAIRS, same=SAME)[0]


def assert_gradient_matches_differences(problem, rng):
    manifold = problem.manifold
    point = manifold.random_point(rng)
    direction = manifold.random_tangent_vector(point, rng)
    ahead, behind = (problem.evaluate(manifold.curve(point, direction)(t)) for t in (1e-5, -1e-5))
    slope = dot(problem.evaluate(point).euclidean_gradient(), direction)
    assert slope == pytest.approx((ahead.cost - behind.cost) / 2e-5, rel=1e-4)


@pytest.mark.parametrize("repeated", [False, True])
@pytest.mark.parametrize("learner", [SPDDR("aim"), SPDDR("stein"), LEML(), AlphaCML()], ids=repr)
def test_gradients_match_finite_differences(learner, repeated):
    items = X.copy()
    if repeated:  # repeated eigenvalues, and a pair of equal matrices
        items = covariances(frames=2)[0] + np.eye(5)
        items[PAIRS[~SAME][0, 0]] = items[PAIRS[~SAME][0, 1]]
    problem = learner.problem(training_of(learner, items))
    problem = problem[0] if isinstance(problem, tuple) else problem
    assert_gradient_matches_differences(problem, np.random.default_rng(100))


def test_the_logistic_gradient_matches_finite_differences():
    rng = np.random.default_rng(100)
    problem = LogisticProblem(rng.normal(size=(36, 4)), Y, rng.random(4))
    assert_gradient_matches_differences(problem, rng)


@pytest.mark.parametrize(("name", "peer"), [("aim", distance_riemann), ("stein", distance_logdet)])
def test_spddr_follows_its_formula(name, peer):
    model = SPDDR(name, 3, n_similar=2, n_dissimilar=4, max_iter=3)
    *_, last = model.steps(X, Y)
    W, logs = last.parameters["W"], half_vectorize(logm(X))
    reduced, terms = W.T @ X @ W, []
    for i, order in enumerate(cdist(logs, logs).argsort(axis=1)[:, 1:]):
        for sign, near in (1, order[Y[order] == Y[i]][:2]), (-1, order[Y[order] != Y[i]][:4]):
            terms += [sign * peer(reduced[i], reduced[j]) ** 2 for j in near]
    assert last.cost == pytest.approx(np.mean(terms))
    assert model.pairwise_distances(X[:2])[0, 1] == pytest.approx(peer(*reduced[:2]))
    np.testing.assert_allclose(W.T @ W, np.eye(3), atol=1e-10)


def test_cdl_without_shrinkage_is_lda_on_the_logarithms():
    lda = LinearDiscriminantAnalysis(solver="eigen").fit(half_vectorize(logm(X)), Y)
    expected = lda.transform(half_vectorize(logm(NEW[:9])))
    found = CDL(1e-9, plain_weight=0).fit(X, Y).pairwise_distances(NEW[:9])
    np.testing.assert_allclose(found, cdist(expected, expected), atol=1e-4)


def test_rsr_solves_the_lasso_and_scores_each_class_by_its_residual():
    model = RSR(sparsity=0.05, distance="scores").fit(X, Y)
    metric = model.metric_
    k = np.exp(-metric.beta * np.array([distance_logdet(NEW[0], x) ** 2 for x in X]))
    k /= k.max()
    assert metric.K[0, 1] == pytest.approx(np.exp(-metric.beta * distance_logdet(*X[:2]) ** 2))
    a = metric.sparse_code(k)
    residual = k - metric.K @ a
    assert 1 < np.count_nonzero(a) < len(a) and abs(residual).max() < 0.05 + 1e-6
    np.testing.assert_allclose(residual[a != 0], 0.05 * np.sign(a[a != 0]), atol=1e-6)
    expected = [own @ metric.K @ own - 2 * own @ k for own in a * (np.arange(3)[:, None] == Y)]
    np.testing.assert_allclose(model.encode(NEW[:1])[0], expected, atol=1e-6)


def test_leml_follows_its_formula():
    model = LEML(0.3, margin=2.0, max_iter=3)
    *_, last = model.steps(X, pairs=PAIRS, same=SAME)
    Q, T = (
        last.parameters["W"] @ last.parameters["W"].T,
        logm(X[PAIRS[:, 0]]) - logm(X[PAIRS[:, 1]]),
    )
    squared, mean = np.linalg.trace(Q @ T @ Q @ T), np.linalg.trace(T @ T).mean()
    slacks = np.maximum(squared[SAME] / (mean / 2), 1), np.minimum(squared[~SAME] / (2 * mean), 1)
    burg = np.trace(Q) - np.log(np.linalg.det(Q)) - 5
    assert last.cost == pytest.approx(
        sum(np.mean(r - np.log(r) - 1) / 2 for r in slacks) + 0.06 * burg
    )
    np.testing.assert_allclose(model.pairwise_distances(X)[tuple(PAIRS.T)] ** 2, squared)


def test_alpha_cml_measures_between_powered_matrices():
    model = AlphaCML().fit(X, Y)
    values, vectors = np.linalg.eigh(NEW[:2] / np.exp(np.log(np.linalg.eigvalsh(X)).mean()))
    A, B = (U @ np.diag(v**model.metric_.alpha) @ U.T for v, U in zip(values, vectors, strict=True))
    expected = linalg.norm(linalg.logm(A) - linalg.logm(B))
    assert model.pairwise_distances(NEW[:2])[0, 1] == pytest.approx(expected)


def test_alpha_cml_ignores_the_basis_of_a_repeated_eigenvalue():
    ridged = covariances(frames=2)[0] + np.eye(5)
    R = np.linalg.qr(np.random.default_rng(100).normal(size=(5, 5)))[0]
    model = AlphaCML().fit(X, Y)
    plain, rotated = (model.pairwise_distances(Z) for Z in (ridged, R @ ridged @ R.T))
    np.testing.assert_allclose(rotated, plain, atol=1e-7)


def test_nearest_mean_agrees_with_pyriemann():
    model, peer = NearestMean(distance="scores").fit(X, Y), MDM().fit(X, Y)
    np.testing.assert_allclose(model.encode(NEW), peer.transform(NEW), atol=1e-5)
    np.testing.assert_array_equal(model.predict(NEW), peer.predict(NEW))


@pytest.mark.parametrize(("count", "classes"), [(36, 2), (36, 3), (9, 3)])
def test_tangent_logistic_agrees_with_pyriemann_and_scikit_learn(count, classes):
    items, y = covariances(count, classes)
    peer = make_pipeline(TangentSpace(), LogisticRegression(C=0.5, tol=1e-8, max_iter=1000))
    found = TangentLogistic(2.0).fit(items, y).predict_proba(NEW)
    expected = peer.fit(items, y).predict_proba(NEW)
    np.testing.assert_allclose(found, expected, atol=5e-3)


@each_learner
def test_learning_lowers_the_cost_and_beats_the_plain_distance(learner):
    model = clone(learner)
    steps = list(model.steps(X, Y))
    assert [step.iteration for step in steps] == list(range(len(steps)))
    assert [step.stop is not None for step in steps] == [False] * (len(steps) - 1) + [True]
    assert steps[-1].cost < steps[0].cost
    assert model.score(NEW, NEW_Y) > SPDDistance("log-euclidean").fit(X, Y).score(NEW, NEW_Y)


@each_learner
def test_units_and_label_names_do_not_matter(learner):
    names = np.array(["c", "a", "b"])
    expected = names[clone(learner).fit(X, Y).predict(NEW[:30])]
    found = clone(learner).fit(1e-12 * X, names[Y]).predict(1e-12 * NEW[:30])
    np.testing.assert_array_equal(found, expected)


@each_learner
def test_rank_deficient_float32_twins_and_a_singleton_class_are_learned(learner):
    def awkward(items):  # a sixth channel that makes the channels sum to zero
        A = np.vstack([np.eye(5), -np.ones(5)])
        return (A @ items @ A.T).astype(np.float32)

    model = clone(learner).fit(awkward(np.concatenate([X, X[:3], X[:1]])), [*Y, *Y[:3], 7])
    assert np.isfinite(model.pairwise_distances(awkward(NEW[:5]))).all()
    assert model.score(awkward(NEW), NEW_Y) > 0.5


@each_learner
def test_pca_first_equals_reducing_by_hand_and_survives_saving(learner):
    W = np.linalg.eigh(X.mean(axis=0))[1][:, :-5:-1]
    expected = clone(learner).fit(W.T @ X @ W, Y).pairwise_distances(W.T @ NEW[:5] @ W)
    model = clone(learner).set_params(pca=4).fit(X, Y)
    np.testing.assert_allclose(model.pairwise_distances(NEW[:5]), expected, rtol=1e-3, atol=1e-5)
    saved = load_model(model_bytes(model))
    np.testing.assert_allclose(saved.pairwise_distances(NEW[:5]), model.pairwise_distances(NEW[:5]))
    np.testing.assert_array_equal(saved.predict(NEW[:20]), model.predict(NEW[:20]))


@pytest.mark.parametrize(
    "learner",
    [SPDDR(n_components="auto", max_iter=3), CDL("auto"), RSR("auto"), TangentLogistic("auto")],
    ids=repr,
)
def test_auto_settings_are_searched(learner):
    trials = learner.fit(*covariances(48)).search_.trials
    assert len(trials) > 2 and all(trial.verdict for trial in trials)


@each_learner
def test_equal_matrices_and_vectors_are_refused(learner):
    with pytest.raises(InputError, match="same features"):
        clone(learner).steps(X[[0] * len(X)], Y)
    with pytest.raises(InputError, match="SPD matrices"):
        clone(learner).steps(X[:, 0], Y)


def test_spddr_refuses_to_enlarge():
    with pytest.raises(InputError, match="is 6, but the matrices are only 5×5"):
        SPDDR(n_components=6).steps(X, Y)


def test_alpha_cml_turns_down_powers_that_overflow():
    problem = AlphaCML().problem(check_training(AlphaCML(), X, Y)[0])[0]
    with np.errstate(over="ignore", invalid="ignore"):
        assert not problem.evaluate(np.full(X.shape[1], 1e200)).cost < np.inf
