"""Runs that a visitor has pinned, to set beside the live one."""

import asyncio
from dataclasses import dataclass
from typing import Any

import param

from metricscope.data.dataset import Dataset
from metricscope.errors import InputError
from metricscope.experiment.live.overlay import Overlay
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners.metric import Metric
from metricscope_app.runtime.cores import Share
from metricscope_app.runtime.failure import sentence_for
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

    def suits(self, spec: Spec, dataset: Dataset | None) -> bool:
        """Whether a run has the same features and split, without which no comparison is fair."""
        return dataset is self.dataset and Study.key(spec) == Study.key(self.spec)


class Pins(param.Parameterized):
    """Methods differ in their live items, so each pin is scored anew on those of the live run."""

    pinned = param.List([], doc="The Pins, by letter.")
    overlays = param.Dict({}, doc="The Overlay of each Pin that has been scored for the live run.")

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store, self._share = store, Share()
        self._task: asyncio.Task[None] | None = None
        #: The pin that is being scored, and the live task that it is scored on.
        self._scoring: tuple[Pin, Any] | None = None
        #: The data of the store's run, which lags behind while other data are being opened.
        self._dataset = store.dataset
        store.param.watch(self._follow_run, "run")

    @property
    def suitable(self) -> list[Pin]:
        """The pins that can be set beside the live run."""
        run, dataset = self._store.run, self._dataset
        return [pin for pin in self.pinned if run is not None and pin.suits(run.spec, dataset)]

    def shown(self, task: Any) -> dict[Pin, Overlay]:
        """The overlays that are ready for a frame's live task."""
        return {pin: o for pin, o in self.overlays.items() if o.live.report.task is task}

    def add(self) -> None:
        """Pin the step on show."""
        store, taken = self._store, {pin.letter for pin in self.pinned}
        if store.frame is None:
            return
        if len(taken) == len(LETTERS):
            raise InputError(_FULL)
        step, letter = store.frame.step, min(set(LETTERS) - taken)
        if not any(pin.metric is step.metric for pin in self.pinned):
            pin = Pin(letter, store.run.spec, self._dataset, step.iteration, step.metric)
            self.pinned = sorted([*self.pinned, pin], key=lambda pin: pin.letter)
            self._refresh()

    def remove(self, letter: str) -> None:
        """Unpin one."""
        if self._store.error == _FULL:
            self._store.error = ""
        self.pinned = [pin for pin in self.pinned if pin.letter != letter]
        self._refresh()

    async def idle(self) -> None:
        """Wait until every suitable pin is scored."""
        while self._task is not None:
            await asyncio.wait([self._task])

    def _follow_run(self, *_: object) -> None:
        self._dataset = self._store.dataset
        self._refresh()

    def _refresh(self) -> None:
        live = self._store.run and self._store.run.task
        if self._task is not None and self._scoring is not None:
            pin, task = self._scoring
            if pin not in self.suitable or task is not live:
                self._task.cancel()  # or else the next pin or download would wait for it
                self._task = self._scoring = None
        if not (self.pinned or self.overlays):
            return
        ready = self.shown(live)
        self.overlays = {pin: ready[pin] for pin in self.suitable if pin in ready}
        if self._task is None and (loop := self._store.channel.loop) is not None:
            self._task = loop.create_task(self._score_all())

    async def _score_all(self) -> None:
        try:
            while self._store.channel.connected and (
                waiting := [pin for pin in self.suitable if pin not in self.overlays]
            ):
                await self._score(waiting[0])
        finally:
            if self._task is asyncio.current_task():
                self._task = self._scoring = None

    async def _score(self, pin: Pin) -> None:
        store = self._store
        self._scoring = scoring = pin, store.run.task
        try:
            overlay = await self._share.run(store.run.overlay, pin.metric)
        except Exception as error:  # whatever it is, the page lives on
            overlay, problem = None, sentence_for(error, f"Scoring pin {pin.letter}")

        def adopt() -> None:
            if self._scoring is not scoring:
                return
            self._scoring = None
            if overlay is None:
                self.remove(pin.letter)
                store.error = problem
            else:
                self.overlays = self.overlays | {pin: overlay}
                self._refresh()

        await store.channel.apply(adopt)


def pins_of(store: Store) -> Pins:
    """The one Pins of a visitor. It is kept on the store, so that the two go together."""
    if not hasattr(store, "pins"):
        store.pins = Pins(store)
    return store.pins
