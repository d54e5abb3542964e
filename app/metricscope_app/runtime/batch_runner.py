"""Runs a comparison or a sweep for one visitor, a short turn at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import monotonic
from typing import Any

import param

from metricscope.experiment.batch.schedule import Batch
from metricscope_app.runtime.cores import Allowance
from metricscope_app.runtime.worker import Job, Worker
from metricscope_app.transport.channel import Channel

_SECONDS_A_TURN = 0.05
#: Quick runs are shown several at a time, as a table or a figure may cost more than a run.
_SECONDS_A_RESULT = 1.0


@dataclass(frozen=True)
class BatchProgress:
    """How far a batch has come."""

    done: int = 0
    total: int = 0
    #: The name of the run under way.
    current: str = ""


class _Work:
    """A batch and its place. It is used from one thread at a time."""

    def __init__(self, make: Callable[[], Batch]) -> None:
        self._make = make
        self.batch: Batch | None = None
        self._steps: Iterator[object] = iter(())
        #: Whether a turn is under way. Cancel lets it end, so that the batch can be resumed.
        self.in_turn = False

    def take_turn(self) -> BatchProgress:
        end = monotonic() + _SECONDS_A_TURN
        if self.batch is None:
            self.batch = self._make()
            self._steps = self.batch.steps()
        else:
            any(monotonic() > end for _ in self._steps)
        waiting, total = self.batch.waiting, len(self.batch.jobs)
        return BatchProgress(total - len(waiting), total, waiting[0].name if waiting else "")


class BatchRunner(param.Parameterized):
    """Runs a batch in the background, and publishes its results as they come.

    `present(batch, score)` makes what is to be shown of a batch. It is called in a thread.
    """

    running = param.Boolean(False, doc="Turn it off to cancel, and on again to resume.")
    score = param.String("", doc="The score to show; empty for the batch's own.")
    progress = param.Parameter(doc="The BatchProgress, or None before the first turn.")
    result = param.Parameter(doc="The newest result of `present`.")
    error = param.String("", doc="Why the batch could not run, in words.")

    def __init__(self, channel: Channel, present: Callable[[Any, str], Any]) -> None:
        super().__init__()
        self._present, self._allowance = present, Allowance()
        self._work: _Work | None = None
        #: The (runs done, score) behind `result`, and when that was made.
        self._presented: tuple[int, str] | None = None
        self._presented_at = 0.0
        self.worker = Worker(channel, self._next_job, self._fail)
        self.param.watch(self.worker.wake, ["running", "score"])

    def start(self, make: Callable[[], Batch]) -> None:
        """Drop the batch so far, and run the one that `make` returns."""
        self._work, self._presented = _Work(make), None
        self.param.update(running=True, progress=None, result=None, error="")
        self.worker.wake()

    @property
    def started(self) -> bool:
        """Whether there has been a batch."""
        return self._work is not None

    @property
    def _stale(self) -> bool:
        return self.progress is not None and self._presented != (self.progress.done, self.score)

    def _next_job(self) -> Job | None:
        work = self._work
        if work and (self.running or self._stale or work.in_turn):
            return Job("The runs", self._advance, work)
        return None

    async def _advance(self, work: _Work) -> None:
        due = self._presented is None or monotonic() > self._presented_at + _SECONDS_A_RESULT
        work.in_turn = True
        if self._stale and (due or not self.running):
            self._presented = self.progress.done, self.score
            result = await self._in_thread(self._present, work.batch, self.score)
            await self.worker.publish(lambda: self.param.update(result=result))
            self._presented_at = monotonic()
        elif (progress := await self._in_thread(work.take_turn)) != self.progress:
            ended = {"running": False} if progress.done == progress.total else {}
            await self.worker.publish(lambda: self.param.update(progress=progress, **ended))
        work.in_turn = False

    async def _in_thread(self, call: Callable[..., Any], *args: Any) -> Any:
        return await self.worker.wait(self._allowance.run(call, *args))

    def _fail(self, job: Job, message: str) -> None:
        job.args[0].in_turn = False
        self.param.update(error=message, running=False, progress=None)
