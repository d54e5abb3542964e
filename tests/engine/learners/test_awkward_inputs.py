"""Every vector method, with default settings, on the inputs that break metric learners."""

from functools import cache

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import metricscope as ms
from tests.support.catalogue_data import VECTOR_METHODS, all_pairs, hidden_classes

LEARNING = [name for name in VECTOR_METHODS if ms.methods()[name].learner.needs != "nothing"]
KERNEL = [name for name in VECTOR_METHODS if "kernel" in ms.methods()[name].settings]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# The first 72 items train, and the rest are held out.
X, Y = hidden_classes(162)
TRAIN, TEST = slice(72), slice(72, None)


def build(name, **settings):
    return ms.methods()[name].build(settings, seed=100)


@pytest.mark.parametrize("name", VECTOR_METHODS)
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "inf"), (-np.inf, "inf")])
def test_values_that_are_not_finite_are_located(name, value, word):
    spoiled = X.copy()
    spoiled[7, 2] = value
    with pytest.raises(ms.InputError, match=f"{word}.* at item 7, feature 2"):
        build(name).steps(spoiled, Y)


@pytest.mark.parametrize("name", LEARNING)
def test_supervision_without_both_kinds_of_pair_is_refused(name):
    with pytest.raises(ms.InputError, match="only one class"):
        build(name).steps(X, np.zeros(len(X)))
    with pytest.raises(ms.InputError, match="no similar pairs"):
        build(name).steps(X, np.arange(len(X)))
    if build(name).needs == "pairs":
        learner = build(name)
        if name == "drml":  # by default it learns from such marks
            learner.set_params(loss="softmax")
        with pytest.raises(ms.InputError, match="no similar pairs"):
            learner.steps(X, pairs=[[0, 1], [1, 2]], same=[False, False])


@pytest.mark.parametrize("name", VECTOR_METHODS)
def test_identical_items_are_refused(name):
    with pytest.raises(ms.InputError, match="same features"):
        build(name).steps(np.full_like(X, 0.1), Y)


@pytest.mark.parametrize("name", VECTOR_METHODS)
def test_p_above_the_dimension_is_refused(name):
    p = len(X) if build(name).get_params().get("kernel") else X.shape[1] + 1
    with pytest.raises(ms.InputError, match=rf"n_components \(p\) is {p}, .* Use {p - 1} or less"):
        build(name, n_components=p).steps(X, Y)


@pytest.mark.parametrize("name", KERNEL)
@pytest.mark.parametrize("kernel", ["chi2", "exp-chi2"])
def test_negative_input_to_chi2_is_refused(name, kernel):
    with pytest.raises(ms.InputError, match="negative"):
        build(name, kernel=kernel).steps(X, Y)


def with_singletons():
    y = Y.copy()
    y[:4] = 10, 11, 12, 13
    return X, y


def with_duplicates():
    """Ten copies of one item, two of several, and one copy under another label."""
    rows = np.arange(len(X))
    rows[:30:3], rows[30:39], rows[40] = 0, rows[42:51], 41
    return X[rows], Y


def wide():
    rng = np.random.default_rng(101)
    return X @ rng.standard_normal((8, 200)) + rng.standard_normal((len(X), 200)), Y


AWKWARD = {
    "constant features": lambda: (np.column_stack([X, np.zeros(len(X)), np.full(len(X), 0.1)]), Y),
    "collinear features": lambda: (np.column_stack([X, X[:, 2], X[:, 0] - 2 * X[:, 3]]), Y),
    "duplicate rows": with_duplicates,
    "singleton classes": with_singletons,
    "text labels": lambda: (X, np.array(["ash", "élm", "1"])[Y]),
    "more features than samples": wide,
}


def held_out_auc(model, X, y):
    pairs, same = all_pairs(y[TEST])
    model.fit(X[TRAIN], y[TRAIN])
    return roc_auc_score(~same, model.pairwise_distances(X[TEST])[tuple(pairs.T)])


@pytest.mark.parametrize("name", LEARNING)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_are_learned_from(name, case):
    X, y = AWKWARD[case]()
    model = build(name)
    assert held_out_auc(model, X, y) > held_out_auc(ms.Euclidean(), X, y) + 0.03
    assert model.score(X[TEST], y[TEST]) > 0.75


BYTES = np.round(128 + 5 * X).clip(0, 255)
STORED = {
    "times 1e8": BYTES * 1e8,
    "times 1e-8": BYTES * 1e-8,
    "plus 1e6": BYTES + 1e6,
    "uint8": BYTES.astype(np.uint8),
}


@cache
def distances(name, case=None):
    X = STORED.get(case, BYTES)
    return build(name).fit(X[TRAIN], Y[TRAIN]).pairwise_distances(X[TEST], X[TRAIN])


@pytest.mark.parametrize(
    ("name", "case"),
    # An angle at the origin is meant to change when the data move away from it.
    [(n, case) for n in VECTOR_METHODS for case in STORED if (n, case) != ("cosine", "plus 1e6")],
)
def test_units_and_storage_leave_the_neighbours_alone(name, case):
    clean, neighbours = distances(name), np.argsort(distances(name, case))[:, :5]
    # Whole-number data have exact ties, so neighbours are compared by their clean distances.
    found = np.take_along_axis(clean, neighbours, axis=1)
    np.testing.assert_allclose(found, np.sort(clean)[:, :5], rtol=1e-9)
