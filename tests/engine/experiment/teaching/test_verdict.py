"""Whether marks have helped."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import metricscope as ms
from metricscope.experiment.teaching.verdict import _share_right
from tests.support.marking import hidden_classes, neighbour_marks, suggested_marks

X, Y = hidden_classes()


@pytest.fixture(scope="module")
def teacher():
    return ms.Teacher(X)


def test_few_marks_or_marks_of_one_kind_are_too_few(teacher):
    marks = neighbour_marks(teacher, Y, range(30))
    for some in ms.Marks(), marks.take(slice(32)), marks.take(marks.alike):
        verdict = teacher.with_marks(some).verdict()
        assert (verdict.outcome, verdict.after) == ("too few", None)
        assert "too few marks to tell" in str(verdict)


def test_true_marks_are_found_to_help(teacher):
    verdict = teacher.with_marks(neighbour_marks(teacher, Y, range(40))).verdict()
    assert verdict.outcome == "helped" and verdict.after > verdict.before + 0.1
    assert suggested_marks(teacher, Y, 160).verdict().outcome == "helped"


def test_random_marks_are_not_though_the_distance_fits_them(teacher):
    pairs, rng = neighbour_marks(teacher, Y, range(20)).pairs, np.random.default_rng(100)
    teachers = [teacher.with_marks(ms.Marks(pairs, rng.random(160) < 0.6)) for _ in range(20)]
    assert {taught.verdict().outcome for taught in teachers} == {"unclear"}
    assert np.mean([taught.verdict().after for taught in teachers]) == pytest.approx(0.5, abs=0.04)
    metric, marks = teachers[0].metric, teachers[0].marks
    distances = metric.paired(*(metric.encode(X[end]) for end in marks.pairs.T))
    assert roc_auc_score(marks.alike, -distances) > 0.7


def test_the_shares_without_each_query_are_those_of_the_plain_formula():
    rng = np.random.default_rng(100)
    ranks, alike, groups = rng.integers(9, size=80), rng.random(80) < 0.6, np.arange(80) % 7
    whole, without = _share_right(ranks, alike, groups)
    assert whole == pytest.approx(roc_auc_score(alike, -ranks))
    expected = [roc_auc_score(alike[groups != g], -ranks[groups != g]) for g in range(7)]
    assert without == pytest.approx(expected)
