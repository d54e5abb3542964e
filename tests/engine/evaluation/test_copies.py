import numpy as np
import pytest

import metricscope as ms
from metricscope.evaluation.copies import CopyCount, find_copies, with_copies
from metricscope.evaluation.protocols import split
from metricscope.evaluation.supervision import Supervision
from metricscope.experiment.tables import scores_of

ORIGINAL = np.arange(600) // 3


@pytest.fixture
def rng():
    return np.random.default_rng(100)


def thrice(rng, width=10, noise=0.01):
    """Rows with random labels, each three times."""
    X = rng.normal(size=(200, width))[ORIGINAL] + noise * rng.normal(size=(600, width))
    return X, rng.integers(4, size=200)[ORIGINAL]


@pytest.mark.parametrize(("width", "noise"), [(2, 0), (5, 1e-3), (10, 0.03), (384, 0), (384, 0.1)])
def test_exact_and_near_copies_are_found_in_any_units(width, noise, rng):
    X, y = thrice(rng, width, noise)
    X[:, 0] = 1e4 * X[:, 0] + 1e7
    for dtype in np.float32, np.float64:
        codes = find_copies(X.astype(dtype), y)
        assert len(set(codes)) == len(set(zip(codes, ORIGINAL, strict=True))) == 200


@pytest.mark.parametrize(("count", "size"), [(12, 41), (12, 60), (20, 300)])
def test_large_sets_of_near_copies_are_found(count, size, rng):
    original = np.arange(count * size) // size
    X = rng.normal(size=(count, 20))[original] + 0.02 * rng.normal(size=(len(original), 20))
    codes = find_copies(X, original % 2)
    assert len(set(codes)) == len(set(zip(codes, original, strict=True))) == count
    assert find_copies(X, original) is None  # tight classes


def test_a_few_copies_are_found_among_many_items(rng):
    X = rng.standard_normal((6000, 64), dtype=np.float32)
    X[:20] = X[20:40] + 0.02 * rng.normal(size=(20, 64))
    codes = find_copies(X)
    assert (codes[:20] == codes[20:40]).all() and len(set(codes)) == 5980


def test_copies_of_whole_numbers_matrices_and_subspaces_are_found(rng):
    signals = rng.normal(size=(200, 30, 5))[ORIGINAL] + 1e-3 * rng.normal(size=(600, 30, 5))
    bases = np.linalg.qr(signals @ rng.normal(size=(600, 5, 5)))[0]
    for X in rng.integers(10, size=(200, 10))[ORIGINAL], signals.mT @ signals, bases:
        assert (find_copies(X) == ORIGINAL).all()


HONEST = {
    "dense plane": lambda rng, y: rng.random((len(y), 2)),
    "line": lambda rng, y: rng.normal(size=(len(y), 1)),
    "few distinct rows": lambda rng, y: rng.integers(3, size=(len(y), 3)),
    "rows that coincide now and then": lambda rng, y: rng.integers(5, size=(len(y), 6)),
    "few states": lambda rng, y: rng.integers(2, size=(8, 30))[rng.integers(8, size=len(y))],
    "categories": lambda rng, y: np.hstack(
        [np.eye(k)[rng.integers(k, size=len(y))] for k in (3, 5, 8, 12)]
    ),
    "categories and a number": lambda rng, y: np.column_stack(
        [rng.integers(4, size=(len(y), 4)), rng.normal(size=len(y))]
    ),
    "tight classes": lambda rng, y: rng.normal(size=(400, 20))[y] + rng.random((len(y), 20)) / 100,
}


@pytest.mark.parametrize("n_classes", [4, 400])
@pytest.mark.parametrize("name", HONEST)
def test_honest_data_have_no_copies(name, n_classes, rng):
    y = np.arange(1200) % n_classes
    assert find_copies(HONEST[name](rng, y), y) is None


@pytest.mark.parametrize("protocol", ["stratified", "identities", "grouped", "pairs"])
def test_copies_stay_on_one_side_of_each_split_that_we_make(protocol, rng):
    X = thrice(rng)[0]
    known = {"labels": rng.integers(8, size=600), "groups": rng.integers(4, size=600)}
    if protocol == "pairs":
        known = {"pairs": rng.integers(600, size=(900, 2)), "same": np.arange(900) % 9 == 0}
    supervision = with_copies(Supervision(600, **known), X)
    parts = split(supervision, protocol, 100, 0.25)
    seen = np.isin(ORIGINAL, ORIGINAL[parts.train])
    if protocol == "pairs":
        assert not seen[supervision.pairs[parts.held_out_pairs]].all(axis=1).any()
    else:
        assert not seen[parts.held_out].any()
        assert parts.copies == CopyCount(400, 0, 600 - len(parts.train) - len(parts.held_out))


def test_the_search_and_live_scores_are_not_flattered(rng):
    X, y = thrice(rng)
    search = ms.KISSME().set_params(regularization="auto").fit(X, y).search_
    assert search.best.verdict.scores["rank1"] < 0.45 and "400 copies" in search.summary
    spec = ms.Spec(method="euclidean", seed=100)
    validation, test = scores_of(ms.Run(spec, ms.Study(spec, ms.load(X, y=y))), test=True)
    assert max(validation.learned.scores["rank1"], test.learned.scores["rank1"]) < 0.45
    assert "copies of another item: 400." in test.caption
    assert test.to_dict()["copies"] == {"found": 400, "across": 0, "left_out": 0}


def test_a_query_of_a_new_class_does_not_find_its_own_copy(rng):
    spec = ms.Spec(method="euclidean", seed=100, protocol="identities")
    run = ms.Run(spec, ms.Study(spec, ms.load(thrice(rng)[0], y=ORIGINAL % 40)))
    assert run.score_on_test()[0].scores["mrr"] < 0.5


def test_a_given_split_is_kept_and_its_copies_are_counted(rng):
    X, y = thrice(rng)
    is_test = np.arange(600) % 6 == 0
    parts = ms.Study(ms.Spec(), ms.load(X, y=y, is_test=is_test)).test
    assert parts.held_out.tolist() == np.flatnonzero(is_test).tolist() and len(parts.train) == 500
    assert parts.copies.across == 100 and "100 of its held-out items" in str(parts.copies)
