"""DRML on a few marks."""

import numpy as np
import pytest

import metricscope as ms
from metricscope.experiment.model_file import model_bytes
from tests.support.marking import hidden_classes, neighbour_marks

X, Y = hidden_classes()


@pytest.fixture(scope="module")
def taught():
    teacher = ms.Teacher(X)
    return teacher.with_marks(neighbour_marks(teacher, Y, range(20)).standing)


@pytest.mark.parametrize("kinds", [(True, False), (True,), (False,)])
def test_the_default_fit_is_the_teachers_distance(taught, kinds):
    marks = taught.marks.take(np.isin(taught.marks.alike, kinds))
    model = ms.DRML().fit(X, pairs=marks.pairs, same=marks.alike)
    assert model.settings_["loss"] == "marks"
    saved = ms.load_model(model_bytes(ms.Model.of(model)))
    expected = taught.with_marks(marks).metric.pairwise(X[:9], X[9:30])
    assert saved.pairwise_distances(X[:9], X[9:30]) == pytest.approx(expected, rel=1e-4)


def test_random_pairs_labels_and_given_settings_still_get_a_run(taught):
    pairs = np.random.default_rng(100).permutation(len(X)).reshape(-1, 2)
    marks = {"pairs": taught.marks.pairs, "same": taught.marks.alike}
    for learner, known in [
        (ms.DRML(), {"pairs": pairs, "same": np.equal(*Y[pairs].T)}),
        (ms.DRML(), {"y": Y, **marks}),
        (ms.DRML(max_iter=2), marks),
    ]:
        assert next(learner.search(X, **known)).fallback["loss"] == "softmax"


@pytest.mark.parametrize("kernel", [None, "rbf"])
def test_it_can_be_asked_for_with_labels_a_dimension_and_a_kernel(kernel):
    model = ms.DRML(7, loss="marks", kernel=kernel).fit(X[:240], Y[:240])
    assert model.transform(X).shape == (360, 7)
    plain = ms.Euclidean(7).fit(X[:240], Y[:240])
    assert model.score(X[240:], Y[240:]) > plain.score(X[240:], Y[240:]) + 0.1
