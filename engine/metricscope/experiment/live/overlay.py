"""Another run's metric, scored on the items of this one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metricscope.evaluation.report import Report
from metricscope.experiment.live.frame import Frame, Neighbours, roc_outline
from metricscope.experiment.scorer import Scored


@dataclass(frozen=True, eq=False)
class Overlay:
    """It can be set beside any Frame of the run that made it, on the same items."""

    #: On the live items; and on all the validation items, which the last step is scored on.
    live: Scored
    full: Report

    def report(self, frame: Frame) -> Report:
        """The report on the items of the frame's."""
        return self.live.report if frame.report.task is self.live.report.task else self.full

    def roc(self, frame: Frame) -> np.ndarray:
        """The outline of that report's ROC."""
        return self._outlines[self.report(frame)]

    def neighbours(self, frame: Frame) -> Neighbours:
        """The neighbours of the frame's queries, row for row."""
        return Neighbours.of(self.live, frame.focus)

    @cached_property
    def _outlines(self) -> dict[Report, np.ndarray]:
        return {report: roc_outline(report) for report in (self.live.report, self.full)}
