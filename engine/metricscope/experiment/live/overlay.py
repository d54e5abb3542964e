"""Another run's metric, scored on the items of this one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metricscope.evaluation.report import Report
from metricscope.experiment.live.frame import Frame, Reading, roc_outline
from metricscope.experiment.live.neighbours import Neighbours
from metricscope.experiment.scorer import Scored


@dataclass(frozen=True, eq=False)
class Overlay:
    """Another metric's results on a run's items, to draw beside any Frame of that run."""

    #: On the live queries; and on all of them, which the last step is scored on.
    live: Scored
    full: Scored

    def report(self, frame: Reading) -> Report:
        """The report on the frame's queries."""
        return self._scored(frame).report

    def roc(self, frame: Reading) -> np.ndarray:
        """The outline of that report's ROC."""
        return self._outlines[self._scored(frame)]

    def neighbours(self, frame: Frame) -> Neighbours:
        """The neighbours of the frame's queries, row for row."""
        return Neighbours.of(self._scored(frame), frame.focus)

    def _scored(self, frame: Reading) -> Scored:
        return self.live if frame.report.task is self.live.report.task else self.full

    @cached_property
    def _outlines(self) -> dict[Scored, np.ndarray]:
        return {scored: roc_outline(scored.report) for scored in (self.live, self.full)}
