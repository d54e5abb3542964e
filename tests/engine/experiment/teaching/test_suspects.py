"""Lists of mislabelled items and of near duplicates, on planted errors."""

import numpy as np
import pytest

import metricscope as ms
from metricscope.experiment.teaching import suspects
from tests.support.marking import hidden_classes

X, Y = hidden_classes()


@pytest.mark.parametrize("name", ["digits", "groceries"])
def test_planted_wrong_labels_are_found_with_the_right_ones(name):
    data, rng = ms.load(name), np.random.default_rng(100)
    planted, y = rng.permutation(len(data))[:80], data.y.copy()
    y[planted] = [rng.choice(data.y[data.y != label]) for label in y[planted]]
    found = ms.mislabelled(data, y)
    items, others = found.positions.T
    is_planted = np.isin(items, planted)
    assert is_planted.sum() >= 70 and is_planted.mean() > 0.75
    assert (found.columns["suggested label"] == data.y[items])[is_planted].mean() > 0.9
    assert (y[others] == found.columns["suggested label"]).all()


def test_all_of_very_many_items_are_judged_by_a_part_that_keeps_small_classes(monkeypatch):
    monkeypatch.setattr(suspects, "_MOST_CANDIDATES", 300)
    items, y = hidden_classes(n_items=3000, n_features=100, n_classes=4)
    items[:6], y[:6] = items[:6] + 5, 9
    planted = np.arange(100, 3000, 100)
    y[planted] = (y[planted] + 1) % 4
    found = ms.mislabelled(items, y)
    assert set(found.positions[:, 0]) <= set(planted) and len(found) >= 23  # 23 if all vote
    kept = suspects._thinned(np.arange(3000), y)
    assert len(kept) < 400 and set(range(6)) <= set(kept)


def test_a_wide_table_cannot_learn_its_wrong_labels_by_heart():
    items, y = hidden_classes(n_items=120, n_features=400, n_classes=4)
    y[:4] = y[1:5].copy()
    assert sorted(ms.mislabelled(items, y).positions[:, 0]) == [0, 1, 2, 3]


def test_copies_do_not_vouch_for_each_other():
    items, y = hidden_classes(n_features=100)
    items, y = np.vstack([items, items[[0, 0, 0]]]), np.append(y, [1, 1, 1])
    y[0] = 1
    assert {0, 360, 361, 362} <= set(ms.mislabelled(items, y).positions[:, 0])


def test_small_classes_and_unlabelled_items_are_not_accused():
    items, y = hidden_classes(n_items=200, n_features=100, n_classes=4)
    items[:3] += 5
    y[:3], y[3], y[4:8] = 10, 11, -1
    assert len(ms.mislabelled(items, y)) == 0


def test_items_without_classes_are_refused():
    for y in None, X[:, 0]:
        with pytest.raises(ms.InputError, match="no classes"):
            ms.mislabelled(X, y)
    with pytest.raises(ms.InputError, match="one label for each"):
        ms.mislabelled(X, Y[:50])


def test_planted_duplicates_are_listed_nearest_first():
    assert len(ms.near_duplicates(X)) == 0
    noise = np.random.default_rng(100).normal(size=(3, X.shape[1])) * [[0.1], [0], [0.03]]
    data = ms.load(np.vstack([X, X[[5, 6, 5]] + noise]), y=np.append(Y, [5, 0, 5]))
    found = ms.near_duplicates(data)
    assert found.positions.tolist() == [[361, 6], [362, 5], [360, 5]]
    assert found.to_csv().decode("utf-8-sig").splitlines()[1] == "361,6,0.0,0,6"
