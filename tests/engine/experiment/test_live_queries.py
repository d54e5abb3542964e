"""A frame's scores, curves and neighbours are of one set of searches."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import metricscope as ms
from metricscope.experiment.scores import PlainMetrics
from metricscope.experiment.tables import scores_csv


def data(kind):
    rng = np.random.default_rng(100)
    y = np.arange(600) % (60 if kind in ("single-shot", "cameras") else 4)
    X = rng.normal(size=(60, 8))[y] + rng.normal(size=(600, 8)) * np.geomspace(0.5, 3, 8)
    if kind == "pairs":
        pairs = rng.integers(600, size=(12_000, 2))
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        return ms.load(X, pairs=pairs, same=y[pairs[:, 0]] == y[pairs[:, 1]])
    cameras = {"cameras": rng.integers(3, size=600)} if kind == "cameras" else {}
    return ms.load(np.round(X / 3) if kind == "ties" else X, y=y, **cameras)


def run_on(kind, **settings):
    protocol = "identities" if kind in ("single-shot", "cameras") else "auto"
    settings = {"max_iter": 3, "tolerance": 0.0, "scaling": "none"} | settings
    spec = ms.Spec(method="drml", settings=settings, seed=100, protocol=protocol)
    study = ms.Study(spec, data(kind))
    return ms.Run(study.opening_spec(spec), study, effort=0.02)


@pytest.mark.parametrize("kind", ["closed", "single-shot", "cameras", "pairs", "ties"])
def test_fixed_less_broken_is_the_gain_and_a_subset_keeps_the_gallery(kind):
    run = run_on(kind)
    live, last = (run.frame(run.reach(step), focus=3) for step in (2, 3))
    some, every = live.report.task, last.report.task
    assert some.subset and set(some.queries) < set(every.queries)
    np.testing.assert_array_equal(some.items, every.items)
    np.testing.assert_array_equal(some.gallery, every.gallery)
    np.testing.assert_array_equal(some.shots, every.shots)
    assert (every.shots is not None) == (kind == "single-shot")
    # A query's rank does not depend on which other queries are asked.
    asked = np.isin(every.queries, some.queries)
    np.testing.assert_array_equal(live.plain.shot_ranks, last.plain.shot_ranks[asked])
    for frame in live, last:
        fixed, broken, total = (len(frame.rows(name)) for name in ("fixed", "broken", "all"))
        gain = frame.report.scores["rank1"] - frame.plain.scores["rank1"]
        assert (fixed - broken) / total == pytest.approx(gain, abs=1e-12)
        for side, report in (frame.before, frame.plain), (frame.after, frame.report):
            assert side.right[frame.rows(), 0].mean() == pytest.approx(report.cmc[0])
        assert frame.after.queries[0] == 3 and total == len(run.frame(frame.step).rows())
    assert len(last.rows("fixed")) > 0


def test_plain_after_pca_is_named_and_the_full_distance_stands_beside_it():
    run = run_on("closed", n_components=2)
    frame, X, labels = run.frame(run.reach(3)), run.study.X, run.study.dataset.y
    for scores, part in (frame.scores, "validation"), (run.test_scores(), "test"):
        queries, train = getattr(run.study, part).held_out, run.study.validation.train
        nearest = train[cdist(X[queries], X[train]).argmin(axis=1)]
        assert list(scores.references) == ["PCA to 2", "Plain distance"]
        assert scores.full_plain.scores["rank1"] == np.mean(labels[nearest] == labels[queries])
        assert scores.plain.scores["rank1"] < scores.full_plain.scores["rank1"]
    assert scores_csv(run).splitlines()[0].endswith(b'"pca","full plain"')
    for learner in ms.DRML(), ms.DRML(8), ms.Euclidean():
        assert PlainMetrics.of(learner, run.study.training).pca is None
