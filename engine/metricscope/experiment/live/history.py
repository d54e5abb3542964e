"""The steps of a run, within a memory cap."""

from bisect import bisect_right

import numpy as np

from metricscope.learners.step import Step

#: A run may be a few steps ahead of the one on show, where a pause must be able to stay.
_NEWEST = 5


class History:
    """Every step's cost, and as many whole Steps as fit: evenly spaced, the best and the newest."""

    def __init__(self, max_bytes: int) -> None:
        self.costs: list[float] = []
        self._steps: list[Step] = []
        self._max_bytes, self._stride = max_bytes, 1
        #: The step that the model would keep if the run ended now.
        self.kept: Step | None = None

    def append(self, step: Step) -> None:
        """Add the next step."""
        self.costs.append(step.cost)
        self.kept = step.better_of(self.kept)
        arrays = (*vars(step.metric).values(), *step.parameters.values())
        size = 2_000 + sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))
        room = max(self._max_bytes // size, 4)
        if len(self._steps) > room:
            self._stride *= 2
        old = step.iteration - min(_NEWEST, max(room // 4, 1))
        spaced = [
            s
            for s in self._steps
            if s.iteration % self._stride == 0 or s.iteration > old or s is self.kept
        ]
        self._steps = [*spaced, step]

    @property
    def last(self) -> Step:
        """The newest step."""
        return self._steps[-1]

    def at(self, iteration: int) -> Step:
        """That step, or the nearest earlier one that is still held."""
        steps = self._steps
        return steps[max(bisect_right(steps, iteration, key=lambda s: s.iteration) - 1, 0)]
