"""Runs that a visitor has pinned, to set beside the live one."""

from dataclasses import dataclass

import param

from metricscope.data.dataset import Dataset
from metricscope.errors import InputError
from metricscope.evaluation.task import Task
from metricscope.experiment.live.overlay import Overlay
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners.metric import Metric
from metricscope_app.runtime.cores import Allowance
from metricscope_app.runtime.preparation import Setup
from metricscope_app.runtime.worker import Job, Worker
from metricscope_app.state.store import Store

#: One for each pin there can be. More would leave no room for neighbours in the gallery.
LETTERS = "ABCD"
_FULL = f"At most {len(LETTERS)} runs can be pinned. Remove one first."


@dataclass(frozen=True, eq=False)
class Pin:
    """One step of a run. It holds the metric alone, and none of the run's history."""

    letter: str
    spec: Spec
    dataset: Dataset | None
    iteration: int
    metric: Metric

    def suits(self, run: Setup) -> bool:
        """Whether a run has the same features and split, without which no comparison is fair."""
        return run.dataset is self.dataset and Study.key(run.spec) == Study.key(self.spec)


class Pins(param.Parameterized):
    """A visitor's pins, with their scores.

    Methods differ in how many items they can score at each step. To be comparable, each pin is
    therefore scored anew on the items that the live run uses.
    """

    pinned = param.List([], doc="The Pins, by letter.")
    overlays = param.Dict({}, doc="The Overlay of each Pin that has been scored for the live run.")

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store, self._allowance = store, Allowance()
        self.worker = Worker(store.channel, self._next_job, self._fail)
        store.watch(self._refresh, ["run"])

    @property
    def suitable(self) -> list[Pin]:
        """The pins that can be set beside the live run."""
        shown = self._store.shown
        return [pin for pin in self.pinned if shown.run is not None and pin.suits(shown.origin)]

    def scored_on(self, task: Task | None) -> dict[Pin, Overlay]:
        """The overlays that are ready for a run's live task."""
        return {pin: o for pin, o in self.overlays.items() if o.live.report.task is task}

    def add(self) -> None:
        """Pin the step on show."""
        shown, taken = self._store.shown, {pin.letter for pin in self.pinned}
        if shown.frame is None:
            return
        if len(taken) == len(LETTERS):
            raise InputError(_FULL)
        step, letter = shown.reading.step, min(set(LETTERS) - taken)
        if not any(pin.metric is step.metric for pin in self.pinned):
            pin = Pin(letter, shown.origin.spec, shown.origin.dataset, step.iteration, step.metric)
            self.pinned = sorted([*self.pinned, pin], key=lambda pin: pin.letter)
            self._refresh()

    def remove(self, letter: str) -> None:
        """Unpin one."""
        if self._store.shown.error == _FULL:
            self._store.shown.error = ""
        self.pinned = [pin for pin in self.pinned if pin.letter != letter]
        self._refresh()

    def _refresh(self) -> None:
        """Forget the scores that no longer apply, and ask for those that are missing."""
        if self.pinned or self.overlays or self.worker.working:
            run = self._store.shown.run
            ready = self.scored_on(run and run.task)
            self.overlays = {pin: ready[pin] for pin in self.suitable if pin in ready}
            self.worker.wake()

    def _next_job(self) -> Job | None:
        pin = next((pin for pin in self.suitable if pin not in self.overlays), None)
        if pin is None:
            return None
        return Job(f"Scoring pin {pin.letter}", self._score, pin, self._store.shown.run.task)

    async def _score(self, pin: Pin, task: Task) -> None:
        """`task` is an argument so that the job is dropped if the live items change."""
        work = self._allowance.run(self._store.shown.run.overlay, pin.metric)
        overlay = await self.worker.wait(work)

        def show() -> None:
            overlays = self.overlays | {pin: overlay}
            self.overlays = {pin: overlays[pin] for pin in self.pinned if pin in overlays}

        await self.worker.publish(show)

    def _fail(self, job: Job, message: str) -> None:
        self.remove(job.args[0].letter)
        self._store.shown.error = message


def pins_of(store: Store) -> Pins:
    """The one Pins of a visitor."""
    return store.part(Pins)
