"""Teaching a distance by marks."""

import numpy as np
import pytest

import metricscope as ms
from metricscope.experiment.model_file import model_bytes
from tests.support.marking import (
    hidden_classes,
    mean_average_precision,
    neighbour_marks,
    suggested_marks,
)
from tests.support.model_fixtures import LABELS, fit_method, make_items

X, Y = hidden_classes(n_items=560)
X, Y, NEW, NEW_Y = X[:360], Y[:360], X[360:], Y[360:]


@pytest.fixture(scope="module")
def teacher():
    return ms.Teacher(X)


@pytest.fixture(scope="module")
def taught(teacher):
    return teacher.with_marks(neighbour_marks(teacher, Y, range(20)))


def gain(teacher, y=NEW_Y):
    before, after = (mean_average_precision(m, NEW, y) for m in (teacher.start, teacher.metric))
    return after - before


def test_without_marks_the_distance_is_the_centred_cosine(teacher):
    centred = X - X.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    distances = np.linalg.norm(centred - centred[7], axis=1)
    found = teacher.neighbours(7, 5)
    assert found.after.positions.tolist() == distances.argsort()[1:6].tolist()
    assert found.after.distances == pytest.approx(np.sort(distances)[1:6])
    assert found.after.other_ranks.tolist() == [1, 2, 3, 4, 5]


def test_marks_improve_the_search_for_new_items(taught):
    assert gain(taught) > 15


def test_suggested_pairs_teach_more_than_twice_as_many_neighbours():
    data = ms.load("banking")
    rows = np.isin(data.y, np.random.default_rng(100).permutation(np.unique(data.y))[:12])
    items, y, held = data.X[rows], data.y[rows], np.arange(rows.sum()) % 4 == 0
    teacher = ms.Teacher(items[~held])
    taught = teacher.with_marks(neighbour_marks(teacher, y[~held], range(0, 400, 20)))
    plain, by_neighbours, by_suggestions = (
        mean_average_precision(t.metric, items[held], y[held])
        for t in (teacher, taught, suggested_marks(teacher, y[~held], 80))
    )
    assert plain + 3 < by_neighbours < by_suggestions


@pytest.mark.parametrize("n_queries", [1, 5, 20])
def test_true_marks_do_no_harm_where_the_clusters_are_runs_of_near_copies(n_queries):
    data, rng = ms.load("emg"), np.random.default_rng(100)
    items, held = np.split(rng.permutation(len(data.y))[:900], [650])
    teacher, gains = ms.Teacher(ms.Dataset("runs", data.X[items], "spd")), []
    plain = mean_average_precision(teacher.start, data.X[held], data.y[held])
    for queries in rng.permutation(len(items))[: 4 * n_queries].reshape(4, -1):
        taught = teacher.with_marks(neighbour_marks(teacher, data.y[items], queries))
        gains.append(mean_average_precision(taught.metric, data.X[held], data.y[held]) - plain)
    assert np.mean(gains) > -1


def test_marks_overrule_clusters_that_are_not_what_is_meant():
    topics, y = hidden_classes(101, 560, n_classes=5)
    items = np.hstack([np.vstack([X, NEW]), 0.6 * topics])  # the 8 classes drown the 5 meant
    teacher = suggested_marks(ms.Teacher(items[:360]), y, 160)
    before, after = (
        mean_average_precision(m, items[360:], y[360:]) for m in (teacher.start, teacher.metric)
    )
    assert after > before + 5


@pytest.mark.parametrize("earlier", [0, 160])
def test_a_marked_neighbour_moves_the_right_way(teacher, taught, earlier):
    teacher, moves = taught if earlier else teacher, {True: [], False: []}
    for query in range(100, 115):
        item = teacher.neighbours(query, 6).after.positions[-1]
        for alike, ranks in moves.items():
            after = teacher.mark(query, item, alike).neighbours(query, len(X)).after
            ranks.append(after.positions.tolist().index(item) + 1)
    assert max(moves[True]) <= 6 and np.median(moves[True]) <= 4
    assert min(moves[False]) >= 6 and np.median(moves[False]) > 8


def test_undo_gives_back_the_same_distance_and_no_teacher_changes(taught):
    before = taught.neighbours(3).after.distances
    assert taught.mark(3, 4, False).undo().neighbours(3).after.distances.tolist() == before.tolist()
    assert len(taught.marks) == 160


def test_the_ranks_are_those_under_the_other_distance(teacher, taught):
    found = taught.neighbours(5, len(X))
    assert 5 not in found.after.positions
    assert (found.before.positions[found.after.other_ranks - 1] == found.after.positions).all()
    labelled = ms.Teacher(X, ms.LDA().fit(X, Y))
    plain = labelled.neighbours(5, against=teacher).before.positions
    assert plain.tolist() == found.before.positions[:8].tolist()


def test_marks_add_to_labels():
    coarse = ms.Teacher(X, ms.KISSME(scoring="cosine").fit(X, Y // 2))
    assert gain(suggested_marks(coarse, Y, 96)) > 3


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        ("vectors", None),
        ("vectors", "kdrml"),
        ("spd", None),
        ("spd", "aim"),
        ("spd", "set-to-set"),
        ("spd", "nearest-mean"),
        ("subspaces", None),
    ],
)
def test_a_saved_model_answers_as_the_teacher_does_and_teaching_goes_on(kind, method):
    items, (unused, new) = make_items(kind), make_items(kind, 2, seed=101)
    teacher = ms.Teacher(
        fit_method(method, kind) if method else ms.load(items, kind=kind, y=LABELS)
    )
    teacher, query = teacher.with_query(unused, "private")[0].with_query(new, "new")
    teacher = teacher.mark(query, 0, True).mark(query, 1, False).mark(2, 5, True)
    model = ms.load_model(model_bytes(teacher.model()))
    found, matches = teacher.neighbours(query, 5).after, model.nearest(new, 5)
    assert matches.positions[0].tolist() == found.positions.tolist()
    assert matches.distances[0] == pytest.approx(found.distances, rel=1e-3)
    assert model.title.endswith("with marks") and model.predict(items[:1]) in LABELS
    again = ms.Teacher(model)
    assert again.query_names == ("new",) and len(again.marks) == 3
    assert again.undo().neighbours(len(items)).after.distances == pytest.approx(
        teacher.undo().neighbours(query).after.distances
    )
    untaught = again.with_marks(ms.Marks()).model()
    assert untaught.nearest(new, 5).distances[0] == pytest.approx(
        teacher.neighbours(query, 5).before.distances
    )


def test_a_model_without_its_items_has_no_marks_either(taught, tmp_path):
    model = taught.model()
    assert "160 marks" in ms.save(model, tmp_path / "m.msmodel")
    assert all(
        m.teaching is None for m in (model.distance_only(), model.cut(8), model.with_gallery(NEW))
    )
    assert model.distance_only().pairwise_distances(NEW[:2]) == pytest.approx(
        taught.metric.pairwise(NEW[:2], NEW[:2])
    )
    with pytest.raises(ms.InputError, match="training items"):
        ms.Teacher(fit_method("aim", "spd")).mark(0, 1, True).model().distance_only()


def test_suggestions_are_new_pairs_until_none_is_left(taught):
    marked = {frozenset(pair) for pair in taught.marks.pairs.tolist()}
    for query in (None, 0):
        pairs = taught.suggest(20, query)
        assert len({frozenset(pair) for pair in pairs.tolist()} - marked) == 20
    assert (pairs[:, 0] == 0).all()
    small = ms.Teacher(X[:5])
    while len(pairs := small.suggest(3)):
        small = small.with_marks(small.marks + ms.Marks(pairs, pairs.sum(axis=1) % 2))
    assert len(small.marks) == len(small.marks.standing) == 10


@pytest.mark.parametrize(
    "items",
    [
        X[:2],
        X[:30, :1],
        np.repeat(X[:3], 40, axis=0),
        np.tile(X[:40], 30),
        np.column_stack([X[:60, :3] * [1e6, 1, 1e-6], np.ones(60)]),
        1e-30 * X[:60, :5],
        1e30 + 1e25 * X[:60, :5],
    ],
    ids=["two", "one feature", "copies", "wide", "units", "tiny", "huge"],
)
@pytest.mark.parametrize("alike", [True, False])
def test_awkward_items_give_finite_distances(items, alike):
    teacher = ms.Teacher(ms.Dataset("awkward", items, "vectors"))
    teacher = teacher.mark(0, 1, alike)
    pairs = teacher.suggest(60)
    teacher = teacher.with_marks(teacher.marks + ms.Marks(pairs, pairs[:, 0] % 2))
    assert np.isfinite(teacher.neighbours(0).after.distances).all()
    distances = teacher.model().pairwise_distances(items)
    assert np.isfinite(distances).all() and distances.any() and teacher.verdict().sentence


def test_thousands_of_marks_keep_helping(teacher, taught):
    many = teacher.with_marks(neighbour_marks(teacher, Y, range(360), 16))
    assert gain(many) > gain(taught)


def test_mistakes_are_named(teacher):
    for call, message in [
        (lambda: teacher.mark(0, 360, True), "no item 360"),
        (lambda: teacher.neighbours(-1), "no item -1"),
        (lambda: teacher.neighbours("a.jpg"), "with_query"),
        (lambda: teacher.neighbours(0, 0), "k cannot be 0"),
        (lambda: teacher.with_query(X[:2]), "one query at a time"),
        (lambda: teacher.with_query(X[0] * np.nan), "NaN"),
        (lambda: teacher.with_marks([(0, 1, True)]), "ms.Marks"),
        (lambda: ms.Teacher(X, ms.DRML()), "not a fitted"),
    ]:
        with pytest.raises(ms.InputError, match=message):
            call()
