"""Makes the frames of the run on show: as it plays, and as the visitor scrubs or clicks."""

import asyncio
import math
from time import monotonic, thread_time
from typing import NamedTuple
from weakref import WeakSet

from metricscope.experiment.live.frame import Explanation, Frame
from metricscope.learners.step import Step
from metricscope_app.runtime.cores import Allowance
from metricscope_app.runtime.pace import Pace, Turn
from metricscope_app.runtime.sharing import SharedRun
from metricscope_app.runtime.worker import Job, Worker
from metricscope_app.state.store import Store

#: So that a message from a control waits for one turn on the event loop, and not for everyone's.
_ONE_TURN_A_CYCLE = asyncio.Lock()
#: The workers of all live runs. The more of them are at work, the fewer frames each may send.
_workers: WeakSet[Worker] = WeakSet()


class _Position(NamedTuple):
    """The part of the request that decides what a frame of a run shows."""

    cursor: int = 0
    focus: int | None = None
    pair: tuple[int, int] | None = None


class Playback:
    """Its jobs read the position as they start, so a quick drag skips the places in between."""

    def __init__(
        self, store: Store, worker: Worker, answers: Allowance, background: Allowance
    ) -> None:
        self._store, self._worker = store, worker
        self._answers, self._background = answers, background
        _workers.add(worker)
        self.restart()

    def restart(self) -> None:
        """Take note that step 0 of a new run is on show."""
        self._pace, self._on_show = Pace(), _Position()
        #: The Explanation that has been worked out, or is being, and has yet to be shown.
        self._explanation: Explanation | None = None

    def next_job(self) -> Job | None:
        """What the frame on show lacks, if anything. There must be a run."""
        run, frame = self._store.shown.run, self._store.shown.frame
        if self._store.asked.playing:
            return Job("The run", self._play, run)
        if self._on_show != self._position():
            return Job("The run", self._seek, run)
        if (explanation := self._wanted_explanation(frame)) and (
            explanation.breakdown is None or explanation is self._explanation
        ):
            return Job("The run", self._explain, run, explanation)
        return None

    def _position(self) -> _Position:
        asked = self._store.asked
        return _Position(asked.cursor, asked.focus, asked.pair)

    def _wanted_explanation(self, frame: Frame) -> Explanation | None:
        asked = self._store.asked
        return frame.explanation if asked.explaining or asked.pair else None

    async def _play(self, run: SharedRun) -> None:
        """When a frame is due, take the steps up to it, and show it if the browser is ready."""
        if (wait := self._pace.wait) > 0:
            await self._worker.rest(wait)
            return
        asked, start = self._store.asked, self._position()
        turn = self._pace.next_turn(asked.speed, sum(worker.working for worker in _workers))
        ready = not self._store.channel.congested
        if turn.on_the_loop:
            async with _ONE_TURN_A_CYCLE:
                reached, frame = self._take_turn(run, start, turn, ready)
                await asyncio.sleep(0)
        else:
            work = self._background.run(self._take_turn, run, start, turn, ready, uses=run.key)
            reached, frame = await self._worker.wait(work, "Taking a step")
        if frame is not None:
            await self._show(frame, reached, start)
        elif self._worker.wanted and asked.cursor == start.cursor:
            asked.cursor = reached

    def _take_turn(
        self, run: SharedRun, start: _Position, turn: Turn, ready: bool
    ) -> tuple[int, Frame | None]:
        """The iteration reached, and its frame if the browser is `ready` or the run has ended."""
        pace, deadline, began = self._pace, monotonic() + turn.seconds, thread_time()
        for reached in range(start.cursor + 1, start.cursor + turn.steps + 1):
            step = run.reach(reached)
            if step.stop or monotonic() > deadline or not self._store.channel.connected:
                break
        if step.stop and turn.on_the_loop:  # the last frame scores all items, so it needs a thread
            pace.turn_seconds = math.inf
            return reached, None
        frame = self._frame(run, step, start) if ready or step.stop else None
        pace.turn_seconds = thread_time() - began
        return reached, frame

    async def _seek(self, run: SharedRun) -> None:
        place = self._position()
        work = self._answers.run(
            lambda: self._frame(run, run.reach(place.cursor), place), uses=run.key
        )
        await self._show(await self._worker.wait(work, "Taking a step"), place.cursor, place)

    async def _explain(self, run: SharedRun, explanation: Explanation) -> None:
        def show() -> None:
            self._explanation = None
            self._store.shown.param.trigger("frame")

        self._explanation = explanation
        work = self._answers.run(explanation.work_out, uses=run.key)
        await self._worker.wait(work, "Explaining the metric")
        await self._worker.publish(show)

    def _frame(self, run: SharedRun, step: Step, position: _Position) -> Frame:
        frame = run.frame(step, position.focus, position.pair)
        if (explanation := self._wanted_explanation(frame)) and explanation.breakdown is None:
            explanation.work_out()
        return frame

    async def _show(self, frame: Frame, reached: int, start: _Position) -> None:
        store, ended = self._store, frame.step.stop is not None
        reached = frame.step.iteration if ended else reached

        def show() -> None:
            self._on_show = start._replace(cursor=reached)
            moved_on = {"cursor": reached, "playing": store.asked.playing and not ended}
            scrubbed_meanwhile = store.asked.cursor != start.cursor
            store.update({} if scrubbed_meanwhile else moved_on, {"frame": frame})

        await self._worker.publish(show)
