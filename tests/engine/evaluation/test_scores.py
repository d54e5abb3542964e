import numpy as np
import pytest
import pytrec_eval
from sklearn import metrics

from metricscope.errors import InputError
from metricscope.evaluation.ranking import cmc_curve, first_match_ranks, ndcg, rank_matches, vote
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


def trec_eval(distances, grades, measure):
    """One of trec_eval's measures for each query."""
    run, judged = (
        {str(q): {str(d): v for d, v in enumerate(row)} for q, row in enumerate(table.tolist())}
        for table in (-distances, grades)
    )
    found = pytrec_eval.RelevanceEvaluator(judged, {measure}).evaluate(run)
    return np.array([found[query][measure.replace(".", "_")] for query in run])


@pytest.mark.parametrize("depth", [1, 10, 100])
def test_retrieval_scores_agree_with_trec_eval(depth):
    rng = np.random.default_rng(depth)
    grades = rng.integers(1, 5, (25, 60)) * (rng.random((25, 60)) < rng.random((25, 1)) / 2)
    grades[:, 0] = 2
    D, match = rng.random(grades.shape) + 0.3 * (grades == 0), (grades > 0).astype(int)
    ranking = rank_matches(D, match, depth=depth)
    assert ranking.recall == pytest.approx(trec_eval(D, match, f"recall.{depth}"))
    assert ranking.ndcg == pytest.approx(trec_eval(D, match, f"ndcg_cut.{depth}"))
    assert ndcg(D, grades, depth) == pytest.approx(trec_eval(D, grades, f"ndcg_cut.{depth}"))
    assert ranking.means()["mrr"] == pytest.approx(trec_eval(D, match, "recip_rank").mean())
    at_r = [trec_eval(D[[q]], match[[q]], f"map_cut.{match[q].sum()}")[0] for q in range(25)]
    assert ranking.average_precision_at_r == pytest.approx(at_r)


def test_graded_ties_count_against_the_method_and_infinite_distances_not_at_all():
    D, grades = np.array([[1, 1, 1, np.inf], [1, 2, 3, 4]]), np.array([[3, 0, 1, 9], [0, 0, 0, 0]])
    second = 1 / np.log2(3)
    assert ndcg(D, grades, 2) == pytest.approx([second / (3 + second), 0])
    assert ndcg(D, grades > 0, 2) == pytest.approx(rank_matches(D, grades, depth=2).ndcg)
    with pytest.raises(InputError, match="shape"):
        ndcg(D, grades.T)
