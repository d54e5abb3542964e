"""Runs a comparison or a sweep for one visitor, a short turn at a time."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import monotonic
from typing import Any

import param

from metricscope.experiment.batch.schedule import Batch
from metricscope_app.runtime.cores import Share
from metricscope_app.runtime.failure import sentence_for
from metricscope_app.state.store import Store

_SECONDS_A_TURN = 0.05
#: Quick runs are shown several at a time, as a table or a figure may cost more than a run.
_SECONDS_A_RESULT = 1.0


@dataclass(frozen=True)
class Standing:
    """How far a batch has come."""

    done: int = 0
    total: int = 0
    #: The name of the job under way.
    current: str = ""


class _Work:
    """A batch and its place. It is used from one thread at a time."""

    def __init__(self, make: Callable[[], Batch]) -> None:
        self._make = make
        self.batch: Batch | None = None
        self._steps: Iterator[object] = iter(())

    def take_turn(self) -> Standing:
        end = monotonic() + _SECONDS_A_TURN
        if self.batch is None:
            self.batch = self._make()
            self._steps = self.batch.steps()
        else:
            any(monotonic() > end for _ in self._steps)
        waiting, total = self.batch.waiting, len(self.batch.jobs)
        return Standing(total - len(waiting), total, waiting[0].name if waiting else "")


class BatchRunner(param.Parameterized):
    """`present(batch, score)` makes what is to be shown of a batch. It is called in a thread."""

    running = param.Boolean(False, doc="Turn it off to cancel, and on again to resume.")
    score = param.String("", doc="The score to show; empty for the batch's own.")
    standing = param.Parameter(doc="The Standing, or None before the first turn.")
    result = param.Parameter(doc="The newest result of `present`.")
    error = param.String("", doc="Why the batch could not run, in words.")

    def __init__(self, store: Store, present: Callable[[Any, str], Any]) -> None:
        super().__init__()
        self._store, self._present, self._share = store, present, Share()
        self._work: _Work | None = None
        self._task: asyncio.Task[None] | None = None
        #: The (runs done, score) behind `result`, and when that was made.
        self._presented: tuple[int, str] | None = None
        self._presented_at = 0.0
        self.param.watch(self._wake, ["running", "score"])

    def start(self, make: Callable[[], Batch]) -> None:
        """Drop the batch so far, and run the one that `make` returns."""
        if self._task is not None:
            self._task.cancel()  # or else the new batch would wait for the old one's turn
        self._work, self._presented, self._task = _Work(make), None, None
        self.param.update(running=True, standing=None, result=None, error="")
        self._wake()

    async def idle(self) -> None:
        """Wait until there is no work left."""
        while self._task is not None:
            await asyncio.wait([self._task])

    def _wake(self, *_: object) -> None:
        loop = self._store.channel.loop
        if loop is not None and self._task is None:
            self._task = loop.create_task(self._serve())

    @property
    def started(self) -> bool:
        """Whether there has been a batch."""
        return self._work is not None

    @property
    def _stale(self) -> bool:
        return self.standing is not None and self._presented != (self.standing.done, self.score)

    async def _serve(self) -> None:
        try:
            while self._store.channel.connected and self._work and (self.running or self._stale):
                work = self._work
                try:
                    await self._advance(work)
                except Exception as error:  # whatever it is, the page lives on
                    await self._fail(work, error)
        finally:
            if self._task is asyncio.current_task():
                self._task = None

    async def _advance(self, work: _Work) -> None:
        due = self._presented is None or monotonic() > self._presented_at + _SECONDS_A_RESULT
        if self._stale and (due or not self.running):
            self._presented = self.standing.done, self.score
            result = await self._share.run(self._present, work.batch, self.score)
            await self._publish(work, result=result)
            self._presented_at = monotonic()
        elif (standing := await self._share.run(work.take_turn)) != self.standing:
            ended = {"running": False} if standing.done == standing.total else {}
            await self._publish(work, standing=standing, **ended)

    async def _publish(self, work: _Work, **changes: Any) -> None:
        await self._store.channel.apply(lambda: work is self._work and self.param.update(**changes))

    async def _fail(self, work: _Work, error: Exception) -> None:
        sentence = sentence_for(error, "The runs")
        await self._publish(work, error=sentence, running=False, standing=None)
