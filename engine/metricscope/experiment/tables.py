"""Scores, embeddings and neighbours as tables."""

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.report import SCORE_TITLES
from metricscope.experiment.csv_text import csv_bytes
from metricscope.experiment.live.run import Run
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.model.gallery import Gallery, Matches
from metricscope.experiment.scores import Scores
from metricscope.learners.metric import VectorMetric
from metricscope.learners.step import Step


def scores_of(run: Run, step: Step | None = None, *, test: bool = False) -> list[Scores]:
    """A step's validation scores as the dashboard shows them, then if asked its test scores."""
    frame = run.frame(run.step_or_kept(step))
    return [frame.scores, run.test_scores(frame.step)] if test else [frame.scores]


def scores_csv(run: Run, step: Step | None = None, *, test: bool = False) -> bytes:
    """Export a step's scores beside the plain distance's, with their split and counts.

    Parameters
    ----------
    run : Run
        The run.
    step : Step, optional
        By default, the step that the run keeps.
    test : bool, default=False
        Whether to add the scores on the test items to those on the validation items.

    Returns
    -------
    bytes
        A CSV file with a row for each score. Where `pca` has a number, `plain` comes after PCA to
        that many dimensions. `full plain` never does.

    Examples
    --------
    >>> import metricscope as ms
    >>> from metricscope.experiment.tables import scores_csv
    >>> b"AUC" in scores_csv(ms.Run(ms.Spec("rods", "kissme")))
    True
    """
    header = ["score", "learned", "plain", "split", "protocol", "queries", "gallery", "pairs"]
    rows = []
    for scores in scores_of(run, step, test=test):
        about = [scores.part, scores.learned.task.protocol, *scores.counts.values()]
        full = (scores.full_plain or scores.plain).scores
        for name, *values in scores.rows():
            rows.append([SCORE_TITLES[name], *values, *about, scores.pca or "", full[name]])
    return csv_bytes([*header, "pca", "full plain"], rows)


def embeddings_csv(run: Run, step: Step | None = None) -> bytes:
    """Export every item's vector, with its id, its label and the part of the split that it is in.

    Parameters
    ----------
    run : Run
        The run.
    step : Step, optional
        By default, the step that the run keeps.

    Returns
    -------
    bytes
        A CSV file with a row for each item.

    Examples
    --------
    >>> import metricscope as ms
    >>> from metricscope.experiment.tables import embeddings_csv
    >>> len(embeddings_csv(ms.Run(ms.Spec("rods", "kissme"))).splitlines())
    301
    """
    model, study = Model.from_run(run, step), run.study
    parts = np.full(len(study.X), "unused", dtype=object)
    parts[study.test.held_out] = "test"
    # Under a protocol of pairs an item can be in several parts. It is named by the earliest.
    parts[study.validation.held_out] = "validation"
    parts[study.validation.train] = "training"
    if (documents := study.supervision.documents) is not None and study.dataset.is_collection:
        parts[documents] = "document"
        return vectors_csv(model, model.encode(study.dataset), split=parts)
    return vectors_csv(model, model.searched, split=parts)


def vectors_csv(model: Model, items: Gallery, **columns: np.ndarray) -> bytes:
    """Encoded items as rows of id, label, any further `columns`, and z1, z2, …"""
    if not isinstance(model.learner.metric_, VectorMetric):
        raise InputError(f"{model.title} gives distances, but no vectors. Export neighbours.")
    labels = {} if items.labels is None else {"label": items.labels}
    known = {"id": items.ids, **labels, **columns}
    header = [*known, *(f"z{axis + 1}" for axis in range(items.embeddings.shape[1]))]
    rows = zip(*known.values(), items.embeddings, strict=True)
    return csv_bytes(header, ([*cells, *code.tolist()] for *cells, code in rows))


def neighbours_csv(run: Run, step: Step | None = None) -> bytes:
    """Export the validation queries' nearest items in the whole gallery.

    Parameters
    ----------
    run : Run
        The run.
    step : Step, optional
        By default, the step that the run keeps.

    Returns
    -------
    bytes
        A CSV file of the queries and their neighbours.

    Examples
    --------
    >>> import metricscope as ms
    >>> from metricscope.experiment.tables import neighbours_csv
    >>> b"distance" in neighbours_csv(ms.Run(ms.Spec("rods", "kissme")))
    True
    """
    frame, data, items = run.frame(run.step_or_kept(step)), run.study.dataset, run.task.items
    ids = items if data.ids is None else data.ids[items]
    shown = Gallery(frame.live.distances.embeddings, ids, None if data.y is None else data.y[items])
    report = frame.report
    asked = shown.take(report.task.queries)
    return Matches(asked, shown, report.neighbours, report.neighbour_distances).to_csv()
