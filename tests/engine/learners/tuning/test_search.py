import numpy as np
import pytest

import metricscope as ms
from metricscope.learners.inputs import check_training
from metricscope.learners.tuning.validation import Validator

rng = np.random.default_rng(100)
y = np.arange(150) % 3
X = rng.standard_normal((150, 6)) * [4, 4, 4, 1, 1, 1] + 3 * np.eye(6)[3 + y]


def test_the_search_is_stepwise_changes_nothing_and_gives_what_fit_uses():
    model = ms.DRML(2, beta=4.0)
    states = list(model.search(X, y))
    assert not hasattr(model, "metric_")
    assert len(states) > 3 * len(states[-1].trials)
    assert [state.done for state in states[-2:]] == [False, True]
    best = states[-1].best
    assert "beta" not in best.settings
    assert best.merit == max(trial.merit for trial in states[-1].trials)
    by_hand = ms.DRML(2, beta=4.0, **best.settings).fit(X, y)
    assert by_hand.search_ is None
    assert (model.fit(X, y).transform(X) == by_hand.transform(X)).all()


def test_the_plain_distance_wins_when_nothing_beats_it_and_says_so():
    apart = 50 * np.eye(6)[y] + rng.standard_normal((150, 6))
    model = ms.DRML().fit(apart, y)
    assert model.stop_reason_ is ms.StopReason.UNLEARNED
    assert "plain" in model.search_.summary
    assert model.pairwise_distances(apart) == pytest.approx(
        ms.Euclidean().fit(apart).pairwise_distances(apart)
    )


def test_tiny_training_sets_use_fixed_settings_and_still_learn():
    model = ms.DRML(2).fit(X[:24], y[:24])
    assert not model.search_.trials
    assert "too few" in model.search_.summary
    assert model.score(X[24:], y[24:]) > ms.Euclidean(2).fit(X[:24], y[:24]).score(X[24:], y[24:])


@pytest.mark.parametrize("score", ["auc", "rank1", "map"])
def test_the_user_chooses_the_score(score):
    search = ms.DRML(2, maximize=score).fit(X, y).search_
    scores = [trial.verdict.scores[score] for trial in search.trials]
    assert search.best.verdict.scores[score] == max(scores) > min(scores)


@pytest.mark.parametrize(
    ("known", "units"),
    [
        ({"y": y, "groups": np.arange(150) // 15}, np.arange(150) // 15),
        ({"y": np.arange(150) // 3}, np.arange(150) // 3),
    ],
    ids=["groups", "identities"],
)
def test_validation_keeps_groups_and_identities_apart(known, units):
    model = ms.DRML()
    fitted_on = Validator.of(model, check_training(model, X, **known)[0]).training.positions
    assert 0 < len(fitted_on) < 150
    assert not set(units[fitted_on]) & set(np.delete(units, fitted_on))


def test_the_plain_distance_does_not_win_against_candidates_that_failed():
    model = ms.DRML(35, kernel="rbf").fit(X[:40], y[:40])  # candidates get only 28 items
    assert model.stop_reason_ is not ms.StopReason.UNLEARNED
    assert "No candidate" in model.search_.summary
    with pytest.raises(ms.InputError, match="init has shape"):
        ms.DRML(kernel="rbf", init=np.eye(6, 2)).fit(X[:40], y[:40])


def test_a_winner_on_one_group_is_turned_down_if_it_harms_another():
    # Feature 0 tells the class in groups 0 and 1, and lies in group 2. The others tell it weakly.
    rng, labels, groups = np.random.default_rng(100), np.arange(360) % 2, np.arange(360) // 120
    items = rng.standard_normal((360, 6)) + 0.8 * labels[:, None]
    items[:, 0] = 0.02 * items[:, 0] + 0.2 * np.where(groups == 2, 1 - labels, labels)
    searches = [ms.DRML(random_state=s).fit(items, labels, groups=groups).search_ for s in range(3)]
    refused = [(s, t) for s in searches for t in s.trials if t.error]
    assert any(t.verdict.score > s.best.verdict.score for s, t in refused)
    assert all("another group" in t.error and t is not s.best for s, t in refused)
