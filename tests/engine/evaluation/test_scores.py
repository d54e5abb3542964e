import numpy as np
import pytest
from sklearn import metrics

from metricscope.errors import InputError
from metricscope.evaluation.ranking import cmc_curve, first_match_ranks, rank_matches, vote
from metricscope.evaluation.verification import roc_curve


@pytest.mark.parametrize("decimals", [12, 1], ids=["distinct", "tied"])
@pytest.mark.parametrize("seed", range(3))
def test_roc_and_auc_agree_with_scikit_learn(seed, decimals):
    rng = np.random.default_rng(seed)
    same = rng.random(300) < 0.3
    distances = (rng.random(300) + 0.4 * ~same).round(decimals)
    roc = roc_curve(distances, same)
    false_positive, true_positive, _ = metrics.roc_curve(same, -distances, drop_intermediate=False)
    assert roc.false_positive == pytest.approx(false_positive)
    assert roc.true_positive == pytest.approx(true_positive)
    assert roc.auc == pytest.approx(metrics.roc_auc_score(same, -distances))
    accuracies = [metrics.balanced_accuracy_score(same, distances <= t) for t in distances[:20]]
    assert [roc.accuracy(t) for t in distances[:20]] == pytest.approx(accuracies)
    assert roc.accuracy(roc.best_threshold) == pytest.approx(
        (1 + (true_positive - false_positive).max()) / 2
    )


@pytest.mark.parametrize(
    ("distances", "eer"),
    [([1, 2, 3, 4], 0.0), ([1, 3, 2, 4], 0.5), ([4, 3, 2, 1], 1.0), ([1, 1, 1, 1], 0.5)],
)
def test_eer_by_hand(distances, eer):
    assert roc_curve(np.array(distances), np.array([1, 1, 0, 0])).eer == eer


def test_unusable_pairs_are_refused():
    with pytest.raises(InputError, match="similar and dissimilar"):
        roc_curve(np.ones(3), np.ones(3))
    with pytest.raises(InputError, match="NaN"):
        roc_curve(np.array([1, np.nan]), np.array([1, 0]))


@pytest.mark.parametrize("seed", range(3))
def test_ranking_agrees_with_sorting_and_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    D, match = rng.random((20, 30)), rng.random((20, 30)) < 0.2
    match[:, 0] = True
    ranking, ordered = rank_matches(D, match), np.take_along_axis(match, D.argsort(), axis=1)
    assert (ranking.first_rank == ordered.argmax(axis=1) + 1).all()
    assert (first_match_ranks(D, match) == ranking.first_rank).all()
    assert ranking.precision == pytest.approx(ordered[:, :5].mean(axis=1))
    expected = [metrics.average_precision_score(m, -d) for m, d in zip(match, D, strict=True)]
    assert ranking.average_precision == pytest.approx(expected)


@pytest.mark.parametrize("place", range(4))
def test_a_tie_counts_against_the_method_wherever_the_match_is_stored(place):
    D, match = np.ones((1, 4)), np.arange(4)[None] == place
    assert rank_matches(D, match).first_rank == first_match_ranks(D, match) == 4
    assert rank_matches(D, match).average_precision == 0.25


def test_queries_without_a_match_are_left_out():
    D = np.array([[1, 2, 3], [1, 2, 3], [np.inf, 2, 3], [1, 2, 3.0]])
    match = np.array([[0, 1, 0], [0, 0, 0], [1, 0, 0], [1, 0, 0]], dtype=bool)
    ranks = rank_matches(D, match).first_rank
    assert ranks.tolist() == first_match_ranks(D, match).tolist() == [2, 0, 0, 1]
    assert cmc_curve(ranks, 3).tolist() == [0.5, 1, 1]


def test_a_tied_vote_goes_to_the_nearer_label():
    assert vote(np.array([[1, 2, 2, 1, 0], [3, 0, 0, 4, 5]])).tolist() == [1, 0]


def test_matches_may_be_lists_of_ones_and_zeros():
    assert rank_matches([[3, 1, 2]], [[1, 0, 0]]).first_rank.tolist() == [3]
