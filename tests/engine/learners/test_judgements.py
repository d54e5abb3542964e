"""Similar pairs alone, triplets, grades, weights and sets of labels."""

import numpy as np
import pytest
from scipy import sparse

import metricscope as ms
from metricscope.evaluation.ranking import rank_matches
from metricscope.learners.inputs import check_training
from metricscope.learners.tuning.validation import Validator, Verdict, hold_out

RNG = np.random.default_rng(0)
LABELS = np.arange(240) % 12
#: Three features tell the class, and five louder ones are noise.
X = np.hstack([2 * RNG.normal(size=(12, 3))[LABELS], np.zeros((240, 5))])
X += RNG.normal(size=X.shape) * np.r_[[0.3] * 3, [4.0] * 5]
ANCHORS = RNG.integers(180, size=300)
SIMILAR = np.column_stack([ANCHORS, (ANCHORS + 12 * RNG.integers(1, 15, 300)) % 180])
OTHERS = (ANCHORS + RNG.integers(1, 12, 300)) % 180
FORMS = {
    "similar": {"pairs": SIMILAR},
    "triplets": {"triplets": np.column_stack([SIMILAR, OTHERS])},
    "graded": {"pairs": SIMILAR, "relevance": RNG.integers(1, 4, 300)},
    "weighted": {"pairs": SIMILAR, "pair_weights": RNG.uniform(1, 9, 300)},
    "several labels": {"y": [[f"class {label}", f"kind {label % 4}"] for label in LABELS[:180]]},
}


def quality(model):
    distances = model.pairwise_distances(X[180:], X[:180])
    return rank_matches(distances, LABELS[180:, None] == LABELS[:180]).means()["map"]


def training_of(y=None, n_items=180, **given):
    return check_training(ms.DRML(), X[:n_items], y, **given)[0]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "method", [ms.DRML(3), ms.KISSME(plain_weight=0.0, regularization=1e-3)], ids=["DRML", "KISSME"]
)
def test_each_form_teaches_the_distance(method, form):
    plain = quality(ms.Euclidean(scaling="none").fit(X[:180]))
    assert quality(method.fit(X[:180], **FORMS[form])) > plain + 0.4


@pytest.mark.parametrize("name", [n for n, m in ms.methods().items() if m.learner.needs == "pairs"])
def test_every_method_of_pairs_takes_similar_pairs_alone(name):
    learner = ms.Spec(method=name).learner()
    items = X[:60] if "vectors" in learner.kinds else np.exp(X[:60, :4, None] / 4) * np.eye(4)
    training = check_training(learner, items, None, pairs=SIMILAR % 60)[0]
    settings = learner.policy.fallback(training) | {"max_iter": 2}
    learner.set_params(**{k: v for k, v in settings.items() if k in learner.get_params()})
    assert np.isfinite(learner.fit(items, pairs=SIMILAR % 60).pairwise_distances(items)).all()


@pytest.mark.parametrize("form", FORMS)
def test_validation_ranks_for_queries_that_the_candidates_never_see(form):
    fitting, task = hold_out(training_of(**FORMS[form]), 10**6)
    assert not np.isin(task.items[task.queries], fitting.positions).any()
    assert len(task.gallery) == 180
    query, answer = np.nonzero(task.matches(task.queries[:, None], task.gallery))
    classes = 4 if form == "several labels" else 12
    assert ((task.queries[query] - answer) % classes == 0).all()
    assert set(query) == set(range(len(task.queries)))


def test_drawn_pairs_are_never_linked_by_similar_ones():
    chain = [[0, 1], [1, 2], [2, 3], [4, 5], [5, 4]] * 10
    items, same = training_of(n_items=8, pairs=chain).pairs()
    groups = np.array([0, 0, 0, 0, 1, 1, 2, 3])
    assert (~same).sum() > 20
    assert ((groups[items[:, 0]] == groups[items[:, 1]]) == same).all()


def test_one_chain_through_all_the_items_still_leaves_dissimilar_pairs():
    ring = np.column_stack([np.arange(179), np.arange(1, 180)])
    items, same = training_of(pairs=ring).pairs()
    assert (~same).sum() >= 179
    assert (np.abs(np.diff(items[~same])) > 1).all()


def test_a_search_log_draws_documents_against_its_queries():
    log = np.column_stack([ANCHORS % 30, 30 + ANCHORS % 150])
    items, same = training_of(pairs=log).pairs()
    assert (items[:, 0] < 30).all()
    assert (items[:, 1] >= 30).all()
    assert not {*map(tuple, items[~same])} & {*map(tuple, log)}


def test_pairs_come_as_often_as_their_grades_times_their_weights():
    given = {"relevance": [1, 2, 2, 3], "pair_weights": [1, 1, 2.5, 0]}
    items, same = training_of(pairs=[[0, 1], [2, 3], [4, 5], [6, 7]], **given).pairs()
    counts = np.bincount(items[same, 0], minlength=7)[::2]
    np.testing.assert_allclose(counts, np.array([1, 2, 5, 0]) * counts.sum() / 8, atol=1)
    assert counts[3] == 0


@pytest.mark.parametrize("name", ["pair_weights", "relevance"])
def test_softmax_follows_the_heavier_of_two_rival_notions(name):
    points = np.random.default_rng(1).normal(size=(200, 2))
    orders = np.argsort(points, axis=0).T
    pairs = np.concatenate([np.column_stack([order[:-1], order[1:]]) for order in orders])
    for axis in range(2):
        weights = np.where(np.arange(398) // 199 == axis, 20.0, 1.0)
        model = ms.DRML(1, scoring="euclidean").fit(points, pairs=pairs, **{name: weights})
        assert np.abs(model.components_[0]).argmax() == axis


def test_several_labels_are_the_same_in_every_form():
    matrix = np.column_stack([np.eye(12)[LABELS], LABELS % 2, np.ones(240)])[:180].astype(int)
    forms = matrix, sparse.csr_array(matrix), [set(np.flatnonzero(row)) for row in matrix]
    for y in forms:
        items, same = training_of(y).pairs()
        shared = (matrix[items[:, 0], :-1] * matrix[items[:, 1], :-1]).sum(axis=1)
        assert ((shared > 0) == same).all()
        assert 0 < same.mean() < 1
    assert (training_of(np.eye(12)[LABELS[:180]]).labels == LABELS[:180]).all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"triplets": SIMILAR}, r"\(m, 3\)"),
        ({"triplets": [[0, 1, 999]]}, "Triplet 0"),
        ({"triplets": [[0, 1, 2]], "pairs": SIMILAR}, "one form"),
        ({"relevance": [1]}, "Pass pairs too"),
        ({"pairs": SIMILAR, "relevance": [1]}, "300 numbers"),
        ({"pairs": [[0, 1]], "relevance": [np.nan]}, "nan in row 0"),
        ({"pairs": SIMILAR, "relevance": np.zeros(300)}, "no similar pairs"),
        ({"pairs": [[0, 1]], "pair_weights": [-1]}, "0 or more"),
        ({"pairs": [[0, 1]], "same": [3]}, "grades as relevance"),
        ({"pairs": [[0, 1]], "is_query": np.arange(180) < 5}, "two queries"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(ms.InputError, match=message):
        ms.DRML().fit(X[:180], **given)


def test_a_method_of_labels_refuses_several():
    with pytest.raises(ms.InputError, match="one label an item"):
        ms.NCA().fit(X[:180], **FORMS["several labels"])


@pytest.mark.parametrize(("gap", "learns"), [(0.01, True), (0.1, False)])
def test_few_queries_must_speak_clearly_against_a_run(monkeypatch, gap, learns):
    scores = iter([0.5])  # the plain distance is scored first
    monkeypatch.setattr(Validator, "__call__", lambda *_: Verdict(next(scores, 0.5 - gap), {}))
    log = np.column_stack([np.arange(60), 60 + np.arange(60)])
    settings = ms.DRML(3).fit(X[:180], pairs=log).settings_
    assert (settings["learning"], settings["max_iter"]) == (learns, 30)
