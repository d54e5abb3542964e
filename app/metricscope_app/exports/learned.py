"""What a step has learned, and which classes it confuses, as tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from metricscope.experiment.csv_text import csv_bytes
from metricscope.experiment.live.frame import Frame
from metricscope.experiment.live.run import Run
from metricscope_app.graphics.feature_layout import FeatureLayout

#: A table of more classes than this has a million cells, nearly all of them 0.
_MOST_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers with named rows and columns. `corner` says what the rows are."""

    corner: str
    rows: Sequence[Any]
    columns: Sequence[str]
    values: np.ndarray

    def to_csv(self) -> bytes:
        """The whole table, with all its digits."""
        rows = zip(self.rows, self.values.tolist(), strict=True)
        return csv_bytes([self.corner, *self.columns], ([name, *cells] for name, cells in rows))


def confusions(run: Run, frame: Frame) -> Table:
    """How many validation items of each true class were given each class."""
    confusion, classes = frame.report.confusion(), run.study.classes
    assert confusion is not None and classes is not None
    names = [str(name) for name in classes[confusion[0]]]
    return Table("true \\ predicted", names, names, confusion[1])


def matrix(run: Run, frame: Frame) -> Table:
    """M."""
    M = frame.step.parameters["M"]
    numbers = range(1, len(M) + 1)
    return Table("M", numbers, [*map(str, numbers)], M)


def directions(run: Run, frame: Frame) -> Table:
    """Each direction's stretch, and its weights on the features in their own units."""
    assert frame.explanation is not None
    frame.explanation.work_out()
    found, layout = frame.explanation.directions, FeatureLayout.of(run.study)
    assert found is not None
    names = [layout.name(feature) for feature in range(found.weights.shape[1])]
    values = np.column_stack([found.stretches, found.weights])
    return Table("direction", range(1, len(values) + 1), ["stretch", *names], values)


def divergences(run: Run, frame: Frame) -> Table:
    """The α and β of each small manifold."""
    A = frame.step.parameters["A"]
    return Table("manifold", range(1, len(A) + 1), ["alpha", "beta"], A)


TABLES: dict[str, Callable[[Run, Frame], Table]] = {
    "confusions": confusions,
    "matrix": matrix,
    "directions": directions,
    "divergences": divergences,
}


def tables_of(frame: Frame) -> list[str]:
    """The names of the TABLES that a frame has."""
    report, parameters = frame.report, frame.step.parameters
    classified = report.predicted is not None
    has = {
        "confusions": classified and len(np.unique(report.task.labels)) <= _MOST_CLASSES,
        "matrix": np.ndim(parameters.get("M", ())) == 2,
        "directions": frame.explanation is not None and frame.explanation.has_directions,
        "divergences": np.shape(parameters.get("A", ()))[1:] == (2,),
    }
    return [name for name in TABLES if has[name]]
