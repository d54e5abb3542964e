"""The quick scores of a playing run, against those of a whole Frame."""

import numpy as np
import pytest

import metricscope as ms
from metricscope.learners.metric import VectorMetric


@pytest.mark.parametrize(
    ("data", "method", "settings"),
    [
        ("digits", "drml", {}),
        ("digits", "drml", {"scoring": "cosine", "whitening": 0.5, "geometry": "euclidean-factor"}),
        ("clothes", "drml", {"whitening": 0.0}),
        ("rings", "kdrml", {"n_landmarks": 40, "n_components": 3}),
    ],
)
def test_a_reading_reuses_the_learners_embeddings_and_agrees(data, method, settings, monkeypatch):
    spec = ms.Spec(data, method, {"loss": "threshold", "max_iter": 9, **settings}, seed=100)
    study = ms.Study(spec)
    run = ms.Run(study.opening_spec(spec), study)
    step = run.reach(3)
    expected = step.metric.encode(study.training.X)
    np.testing.assert_allclose(step.training_embeddings(), expected, atol=1e-4 * expected.std())

    whole, counts, embed = run.frame(step), [], VectorMetric.embed
    monkeypatch.setattr(
        VectorMetric,
        "embed",
        lambda m, X: counts.append((m is step.metric) * len(X)) or embed(m, X),
    )
    scores = run.reading(step).report.scores
    assert sum(counts) == len(run.task.queries)
    assert scores == pytest.approx({name: whole.report.scores[name] for name in scores}, abs=1e-3)

    run.reach(6)
    assert step.training_embeddings() is None
    assert run.reading(step).report.scores.items() <= whole.report.scores.items()
