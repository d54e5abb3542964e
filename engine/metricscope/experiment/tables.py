"""Scores, embeddings and neighbours as tables."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.protocols import PROTOCOLS
from metricscope.evaluation.report import SCORE_TITLES, Report
from metricscope.experiment.csv_text import csv_bytes
from metricscope.experiment.live.run import Run
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.model.gallery import Gallery, Matches
from metricscope.learners.metric import VectorMetric
from metricscope.learners.step import Step


@dataclass(frozen=True, eq=False)
class Scores:
    """A metric's scores beside the plain distance's, on the "validation" or the "test" part."""

    part: str
    learned: Report
    plain: Report

    @property
    def counts(self) -> dict[str, int]:
        """How many queries, gallery items and pairs the scores rest on."""
        task = self.learned.task
        return {"queries": len(task.queries), "gallery": len(task.gallery), "pairs": len(task.same)}

    @property
    def caption(self) -> str:
        """What was scored, in a sentence."""
        task, counts = self.learned.task, self.counts
        return (
            f"{self.part.capitalize()} split{' (a random subset)' if task.subset else ''}, "
            f"{PROTOCOLS[task.protocol].lower()}: {counts['queries']:,} queries against "
            f"{counts['gallery']:,} items, and {counts['pairs']:,} pairs. {task.copy_count}"
        ).rstrip()

    def rows(self) -> list[tuple[str, float, float]]:
        """(a name of SCORE_TITLES, the learned score, the plain one) for each score."""
        plain = self.plain.scores
        return [(name, value, plain[name]) for name, value in self.learned.scores.items()]

    def to_dict(self) -> dict[str, Any]:
        """The scores and their counts, ready for JSON."""
        task = self.learned.task
        about = {"split": self.part, "protocol": task.protocol, "subset": bool(task.subset)}
        about |= self.counts | {"copies": asdict(task.copy_count)}
        return about | {"learned": self.learned.scores, "plain": self.plain.scores}


def scores_of(run: Run, step: Step | None = None, *, test: bool = False) -> list[Scores]:
    """A step's validation scores as the dashboard shows them, then if asked its test scores."""
    frame = run.frame(run.step_or_kept(step))
    scores = [Scores("validation", frame.report, frame.plain)]
    return [*scores, Scores("test", *run.score_on_test(frame.step))] if test else scores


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
        A CSV file with a row for each score.

    Examples
    --------
    >>> import metricscope as ms
    >>> from metricscope.experiment.tables import scores_csv
    >>> b"AUC" in scores_csv(ms.Run(ms.Spec("rods", "kissme")))
    True
    """
    return csv_bytes(
        ["score", "learned", "plain", "split", "protocol", "queries", "gallery", "pairs"],
        (
            [SCORE_TITLES[name], *values, s.part, s.learned.task.protocol, *s.counts.values()]
            for s in scores_of(run, step, test=test)
            for name, *values in s.rows()
        ),
    )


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
    assert model.gallery is not None
    return vectors_csv(model, model.gallery, split=parts)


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
    """Export the validation queries' nearest gallery items, as the dashboard shows them.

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
    after = frame.after
    return Matches(shown.take(after.queries), shown, after.items, after.distances).to_csv()
