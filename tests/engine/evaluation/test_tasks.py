import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier

from metricscope.errors import InputError
from metricscope.evaluation import report as report_module
from metricscope.evaluation.protocols import choose_protocol, split
from metricscope.evaluation.report import evaluate
from metricscope.evaluation.supervision import Supervision
from metricscope.evaluation.task import make_task
from metricscope.learners.metric import ItemDistances, VectorMetric
from metricscope.support.blocks import blocks

every_seed = pytest.mark.parametrize("seed", range(100, 104))


def items(n_classes, each, noise=1.0):
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat(np.arange(n_classes), each))
    centres = rng.standard_normal((n_classes, 4))
    return centres[labels] + noise * rng.standard_normal((len(labels), 4)), labels


def score(X, supervision, parts, limit=None):
    task = make_task(supervision, parts, 0, limit)
    return evaluate(task, ItemDistances(VectorMetric(), X[task.items]))


def random_pairs(n_items, count):
    pairs = np.random.default_rng(0).integers(n_items, size=(count, 2))
    return {"pairs": pairs, "same": np.arange(count) % 2 == 0}


@every_seed
def test_stratified_keeps_shares_and_trains_on_singletons(seed):
    labels = np.array([0] * 40 + [1] * 20 + [2, 3])
    parts = split(Supervision(62, labels), "stratified", seed, 0.25)
    assert np.bincount(labels[parts.held_out], minlength=4).tolist() == [10, 5, 0, 0]
    assert sorted([*parts.train, *parts.held_out]) == list(range(62))


def test_data_simulated_from_the_splits_own_seed_are_not_split_along_a_feature():
    feature = np.random.default_rng(100).random(400)
    parts = split(Supervision(400, np.arange(400) % 2), "stratified", 100, 0.25)
    assert feature[parts.held_out].mean() == pytest.approx(0.5, abs=0.1)


@every_seed
def test_identities_and_groups_stay_apart(seed):
    labels, groups = np.arange(120) % 12, np.arange(120) // 15
    for protocol, units in ("identities", labels), ("grouped", groups):
        parts = split(Supervision(120, labels, groups), protocol, seed, 0.25)
        assert not set(units[parts.train]) & set(units[parts.held_out])
        assert len(parts.held_out) == 30


def test_ten_seeds_hold_out_each_of_ten_folds():
    folds = np.arange(100) // 10
    supervision = Supervision(500, **random_pairs(500, 100), folds=folds)
    held = [set(folds[split(supervision, "auto", seed, 0.1).held_out_pairs]) for seed in range(10)]
    assert held == [{fold} for fold in range(10)]


@every_seed
def test_every_held_out_pair_has_an_unseen_item(seed):
    supervision = Supervision(200, **random_pairs(200, 900))
    parts = split(supervision, "auto", seed, 0.3)
    assert not np.isin(supervision.pairs[parts.held_out_pairs], parts.train).all(axis=1).any()
    assert len(parts.train_pairs) + len(parts.held_out_pairs) == 900


def test_auto_picks_the_strictest_protocol_and_a_wrong_one_is_refused():
    few, many = np.arange(100) % 4, np.arange(100) // 2
    assert choose_protocol(Supervision(100, few)) == "stratified"
    assert choose_protocol(Supervision(100, many)) == "identities"
    assert choose_protocol(Supervision(100, few, groups=many)) == "grouped"
    assert choose_protocol(Supervision(100, few, groups=many, is_test=few == 0)) == "given"
    with pytest.raises(InputError, match="Use stratified or identities"):
        choose_protocol(Supervision(100, few), "grouped")


def test_closed_scores_agree_with_scikit_learn():
    X, labels = items(2, 80)
    supervision = Supervision(160, labels, groups=np.arange(160) % 2)
    parts = split(supervision, "stratified", 100, 0.3)
    report, train, held = score(X, supervision, parts), parts.train, parts.held_out
    one, five = (KNeighborsClassifier(k).fit(X[train], labels[train]) for k in (1, 5))
    assert report.scores["rank1"] == report.scores["accuracy"] == one.score(X[held], labels[held])
    assert report.scores["knn"] == five.score(X[held], labels[held])
    same, D = labels[held, None] == labels[train], cdist(X[held], X[train])
    assert report.scores["auc"] == pytest.approx(metrics.roc_auc_score(same.ravel(), -D.ravel()))
    confusion = metrics.confusion_matrix(labels[held], one.predict(X[held]))
    assert (report.confusion()[1] == confusion).all()
    odd = held[held % 2 == 1]
    assert report.by_group()[1]["accuracy"] == one.score(X[odd], labels[odd])


def test_single_shot_cmc_equals_a_plain_loop():
    X, labels = items(20, 4, noise=0.6)
    supervision = Supervision(80, labels)
    report = score(X, supervision, split(supervision, "identities", 100, 0.5))
    task, ranks = report.task, []
    for shot in task.gallery[task.shots]:
        assert len(set(task.labels[shot])) == len(shot) == 10
        for query in np.setdiff1d(task.queries, shot):
            order = cdist(X[task.items[[query]]], X[task.items[shot]])[0].argsort()
            ranks.append(1 + list(task.labels[shot[order]]).index(task.labels[query]))
    assert report.cmc == pytest.approx([np.mean(np.array(ranks) <= r) for r in range(1, 21)])
    assert 0.1 < report.cmc[0] < 1


def test_other_people_from_the_querys_camera_count_as_wrong():
    labels, cameras = np.arange(80) // 2, np.arange(80) % 2
    cameras[:10] = 0  # five people whom one camera alone saw
    X = np.column_stack([labels, 1000 * cameras]).astype(float)
    supervision = Supervision(80, labels, cameras=cameras)
    parts = split(supervision, "auto", 100, 0.5)
    report = score(X, supervision, parts)
    assert report.scores["rank1"] == 0
    assert report.n_unmatched == np.count_nonzero(parts.held_out < 10) > 0
    # With one camera's items marked as the queries, as for VIPeR, they meet only the other's.
    marked = Supervision(80, labels, cameras=cameras, is_query=cameras == 1)
    assert score(X, marked, parts).scores["rank1"] == 1


@pytest.mark.parametrize("protocol", ["stratified", "identities"])
def test_blocks_change_nothing_and_subsets_keep_their_size(protocol, monkeypatch):
    X, labels = items(30, 20)
    supervision = Supervision(600, labels)
    parts = split(supervision, protocol, 100, 0.5)
    whole, subset = score(X, supervision, parts), score(X, supervision, parts, 5000)
    assert subset.task.subset and not whole.task.subset
    assert len(subset.task.queries) * len(subset.task.gallery) <= 5000
    monkeypatch.setattr(report_module, "blocks", lambda length, size: blocks(length, 7))
    assert score(X, supervision, parts).scores == pytest.approx(whole.scores)
