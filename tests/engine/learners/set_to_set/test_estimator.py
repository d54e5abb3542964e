import numpy as np
import pytest
from scipy.linalg import sqrtm

from metricscope.data.pairs import sample_pairs
from metricscope.data.samples import load_sample
from metricscope.errors import InputError
from metricscope.geometry.manifolds.spd import SPDPoint
from metricscope.geometry.manifolds.stiefel import orthonormalize
from metricscope.learners.inputs import check_training
from metricscope.learners.set_to_set.estimator import SetToSet
from metricscope.learners.set_to_set.setup import draw_pairs
from metricscope.learners.spd_distance import SPDDistance
from tests.support.spd_data import covariances, fixed


def sources(count, seed=0):
    """Eight mixed sources: the power of two tells the class, and the rest vary wildly."""
    rng, y = np.random.default_rng(seed), np.arange(count) % 3
    powers = np.exp(0.6 * rng.standard_normal((count, 8)))
    powers[:, :2] = np.array([[1, 1], [2, 1], [1, 2]])[y]
    mixing = orthonormalize(np.random.default_rng(99).standard_normal((8, 8))) * powers[:, None]
    return mixing @ covariances(count, 8, seed, length=100) @ mixing.mT, y


def test_the_default_beats_the_plain_distance():
    train, test = sources(90), sources(150, seed=1)
    plain = SPDDistance("log-euclidean").fit(*train).score(*test)
    assert SetToSet().fit(*train).score(*test) > plain + 0.1


def test_it_learns_from_pairs_alone():
    (X, y), (new, labels) = sources(60), sources(90, seed=1)
    pairs, same = sample_pairs(y, 600, np.random.default_rng(0))
    D = fixed(max_iter=25).fit(X, pairs=pairs, same=same).pairwise_distances(new, X)
    plain = SPDDistance("log-euclidean").fit(X, y).score(new, labels)
    assert np.mean(y[D.argmin(axis=1)] == labels) > plain + 0.1


def test_steps_stay_on_the_manifolds_and_explain_their_cost():
    X, y = sources(30)
    steps = list(fixed(sampling="random", whitening=1.0).steps(X, y))
    assert [step.iteration for step in steps] == list(range(13))
    assert np.all(np.diff([step.cost for step in steps]) <= 1e-6)  # one batch holds all pairs
    last, (items, same) = steps[-1], sample_pairs(y, 1000, np.random.default_rng(0))
    W, A, M = (last.parameters[name] for name in "WAM")
    assert np.allclose(W.T @ W, np.eye(6), atol=1e-9)
    assert A.shape == (3, 2) and A.min() > 0 and np.linalg.eigvalsh(M)[0] > 0
    assert sum(last.terms.values()) == pytest.approx(last.cost)
    D = last.metric.pairwise(X, X)[*items.T]
    assert last.pair_cost(D, same) == pytest.approx(last.cost, rel=1e-4)


@pytest.mark.parametrize("frozen", ["w", "a", "m", "wam"])
def test_each_parameter_can_be_frozen(frozen):
    model = fixed(max_iter=3, alpha=0.3, **{f"freeze_{name}": True for name in frozen})
    steps = list(model.steps(*sources(30)))
    assert steps[0].parameters["A"][0] == pytest.approx([0.3, 0.5])
    for name in "WAM":
        unchanged = np.array_equal(steps[0].parameters[name], steps[-1].parameters[name])
        assert unchanged == (name.lower() in frozen)


def test_too_large_a_learning_rate_cannot_overflow():
    steps = list(SetToSet.published(2, 3, learning_rate=100.0, max_iter=30).steps(*sources(30)))
    assert max(step.step_size for step in steps) == pytest.approx(1)


@pytest.mark.parametrize("scale", [1e-40, 1e40])
def test_units_change_nothing(scale):
    X, y = sources(30)
    D = [fixed(max_iter=3).fit(s * X, y).pairwise_distances(s * X[:5]) for s in (1, scale)]
    assert D[1] == pytest.approx(D[0], rel=1e-2, abs=1e-12)


@pytest.mark.parametrize("denoising", [0.0, 0.9])
@pytest.mark.parametrize("whitening", [0.0, 1.0])
@pytest.mark.parametrize("flaw", ["average reference", "few frames", "twins", "scales"])
def test_awkward_matrices_give_finite_distances(flaw, whitening, denoising):
    (X, y), centring = sources(24), np.eye(8) - 1 / 8
    X = {
        "average reference": (1e-12 * centring @ X @ centring).astype(np.float32),
        "few frames": covariances(24, 8, length=2),
        "twins": X[y],
        "scales": X * np.logspace(-20, 20, 24)[:, None, None],
    }[flaw]
    model = fixed(n_components=4, n_manifolds=2, max_iter=4, whitening=whitening)
    model.set_params(denoising=denoising).fit(X, y)
    D = model.pairwise_distances(X)
    assert np.isfinite(D).all() and D.min() >= 0


def test_too_many_columns_are_refused_with_both_numbers():
    X, y = sources(12)
    with pytest.raises(InputError, match=r"3 × 4 = 12.*n = 8"):
        SetToSet(4, 3).steps(X, y)
    model = SetToSet(3, 2)
    declared = model.policy.settings_for(check_training(model, X, y)[0])
    assert (declared["n_components"].limits, declared["n_manifolds"].limits) == ((1, 4), (1, 2))


def test_shares_and_lengths():
    X, y = sources(12)
    model = fixed(max_iter=0).fit(X, y)
    metric, embeddings = model.metric_, model.encode(X)
    d = metric.divergences(embeddings[0], embeddings[1])
    assert metric.shares(embeddings[0], embeddings[1]) == pytest.approx(d**2 / (d @ d))
    near, far = metric.lengths(model.pairwise_distances(X[:1], [1.01 * X[0], 1.01**2 * X[0]]))[0]
    assert far == pytest.approx(2 * near, rel=1e-3)


def test_batches_are_bounded_and_neighbours_come_from_other_groups():
    (X, y), groups = sources(120), np.arange(120) // 40
    training = check_training(SetToSet(), X, y, groups=groups)[0]
    point, rng = (np.eye(8), np.ones((2, 2)), SPDPoint.of(np.eye(2))), np.random.default_rng(0)
    first, second = (draw_pairs(training, X, point, "neighbours", 80, rng) for _ in range(2))
    i, j = first.items.T
    assert len(i) == 80 and not np.array_equal(first.items, second.items)
    assert np.array_equal(first.same, y[i] == y[j]) and (groups[i] != groups[j]).all()


def test_a_matrix_power_is_the_same_as_raising_the_matrices_beforehand():
    data = load_sample("vowels")
    X, y = data.X[::8], data.y[::8]
    roots = np.stack([sqrtm(matrix) for matrix in X])
    inside, outside = (fixed(power=power, max_iter=2, precision="double") for power in (0.5, 1.0))
    expected = outside.fit(roots, y).pairwise_distances(roots[:9])
    assert inside.fit(X, y).pairwise_distances(X[:9]) == pytest.approx(expected, rel=1e-5, abs=1e-9)
