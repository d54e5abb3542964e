"""A Run whose steps are taken, and scored, in a worker process."""

import pickle
from dataclasses import dataclass, field
from threading import RLock
from weakref import finalize

from metricscope.errors import InputError
from metricscope.experiment.live.run import Run
from metricscope.experiment.scorer import Scored
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners import catalogue
from metricscope.learners.step import Step
from metricscope.settings import settings_of
from metricscope_app.runtime import limits
from metricscope_app.runtime.cores import Stopped, must_stop
from metricscope_app.runtime.processes.messages import Request, constants, unpack
from metricscope_app.runtime.processes.pool import NUMBERS, Pool, WorkerLost, WorkerProcess

_SECONDS_A_REQUEST = 0.05
_CRASHED = (
    "This run crashed the process that computes it, twice. It may need more memory than the "
    "room's computer has. Choose fewer items or smaller settings, or another method."
)


@dataclass(eq=False)
class _Link:
    """What the copies of one RemoteRun have in common."""

    pool: Pool
    #: The pickled Method and Spec.
    opening: bytes
    number: int = field(default_factory=lambda: next(NUMBERS))
    lock: RLock = field(default_factory=RLock)
    worker: WorkerProcess | None = None
    crashes: int = 0
    constants: list[object] = field(default_factory=list)
    #: The scores that came last, by (iteration, listed).
    scored: dict[tuple[int, bool | None], Scored] = field(default_factory=dict)


class RemoteRun(Run):
    """The history is kept here, so going back, exporting and testing need no worker.

    Runs are deterministic. So if the worker is lost, another repeats the steps and carries on.
    """

    def __init__(self, spec: Spec, study: Study, pool: Pool) -> None:
        self._link = _Link(pool, pickle.dumps((catalogue.method(spec.method), spec)))
        allowed = limits.current()
        super().__init__(spec, study, effort=allowed.effort, history_bytes=allowed.history_bytes)
        self._link.constants = [self.task, *constants(self.history.last)]
        learner = self.learner
        learner.settings_ = {name: getattr(learner, name) for name in settings_of(learner)}

    def advance(self) -> Step:
        return self.reach(len(self.history.costs))

    def reach(self, iteration: int) -> Step:
        while self._lacks(iteration):
            self.fetch(iteration, _SECONDS_A_REQUEST, None)
        return self.history.at(iteration)

    def fetch(self, iteration: int, seconds: float, listed: bool | None, ahead: int = 0) -> int:
        """Get steps towards an iteration, and the newest one's scores, as `Request` describes.

        Returns the newest iteration, not counting any steps `ahead`.
        """
        link, history = self._link, self.history
        with link.lock:
            request = Request(
                link.number, len(history.costs) - 1, iteration, seconds, listed, ahead
            )
            progress = unpack(self._answer(request), link.constants)
            self._validation_costs.update(progress.validation_costs)
            for step in progress.steps:
                history.append(step)
            link.scored = {(number, listed): found for number, found in progress.scored.items()}
            return min(progress.scored, default=len(history.costs) - 1)

    def scored_after(self, iteration: int) -> list[Step]:
        """The steps right after an iteration that are held, and whose scores have come."""
        steps: list[Step] = []
        while (iteration := iteration + 1, False) in self._link.scored:
            if (step := self.history.at(iteration)).iteration != iteration:
                break
            steps.append(step)
        return steps

    def _lacks(self, iteration: int) -> bool:
        return not self.history.costs or not (self.finished or iteration < len(self.history.costs))

    def _scored(self, step: Step, listed: bool) -> Scored:
        link, wanted = self._link, (step.iteration, listed)
        with link.lock:
            if wanted not in link.scored and step is self.history.last and not step.stop:
                self.fetch(step.iteration, 0, listed)
            if wanted in link.scored:
                return link.scored[wanted]
        return super()._scored(step, listed)

    def _answer(self, request: Request) -> bytes:
        link = self._link
        while link.crashes < 2:
            if must_stop():
                raise Stopped
            opening = None
            if link.worker is None or not link.worker.alive:
                link.worker = link.pool.place(link.number, suspect=link.crashes > 0)
                finalize(link, link.worker.forget, link.number)
                opening = self.study, link.opening
            try:
                return link.worker.work(request, opening)
            except WorkerLost as lost:
                link.crashes += lost.suspicious
        raise InputError(_CRASHED)
