"""Makes the frames of the run on show: as it plays, and as the visitor scrubs or clicks."""

from collections import deque
from dataclasses import replace
from time import monotonic
from typing import NamedTuple
from weakref import WeakSet

from metricscope.experiment.live.frame import Explanation, Frame, Reading
from metricscope.learners.step import Step
from metricscope_app.runtime.cores import Allowance
from metricscope_app.runtime.pace import Pace, Turn
from metricscope_app.runtime.sharing import SharedRun
from metricscope_app.runtime.worker import Job, Worker
from metricscope_app.state.store import Store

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
        self._pace = Pace()
        #: The Readings of the next steps, where a worker process has gone ahead.
        self._coming: deque[Reading] = deque()
        #: The position of the last whole Frame.
        self._on_show = _Position()
        #: The Explanation that has been worked out, or is being, and has yet to be shown.
        self._explanation: Explanation | None = None

    def next_job(self) -> Job | None:
        """What the frame on show lacks, if anything. There must be a run."""
        run, frame = self._store.shown.run, self._store.shown.frame
        if self._store.asked.playing:
            return Job("The run", self._play, run)
        if self._on_show != self._position() or self._store.shown.reading is not frame:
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
        if start._replace(cursor=0) != self._on_show._replace(cursor=0):
            turn = replace(turn, whole=True, ahead=0)  # an item has been clicked
            self._coming.clear()
        ready, reached = not self._store.channel.congested, start.cursor + 1
        if not (ready and self._coming and self._coming[0].step.iteration == reached):
            work = self._background.run(self._take_turn, run, start, turn, ready, uses=run.key)
            # A changed setting must not wait for this turn, which may be behind everyone else's.
            reached, readings = await self._worker.wait(work, "Taking a step", patient=False)
            self._coming = deque(readings)
        if self._coming:
            await self._show(self._coming.popleft(), reached, start)
        elif self._worker.wanted and asked.cursor == start.cursor:
            asked.cursor = reached
        if self._coming:
            self._pace.leave_a_gap()

    def _take_turn(
        self, run: SharedRun, start: _Position, turn: Turn, ready: bool
    ) -> tuple[int, list[Reading]]:
        """The iteration reached, and its scores if the browser is `ready` or the run has ended.

        Those of the next steps follow, if they have come too.
        """
        pace, began = self._pace, monotonic()
        goal = start.cursor + turn.steps
        newest = run.expect(goal, turn.seconds, turn.whole if ready else None, turn.ahead)
        for reached in range(start.cursor + 1, goal + 1):
            step = run.reach(reached)
            is_over = monotonic() > began + turn.seconds or not self._store.channel.connected
            if step.stop or (is_over and reached >= newest):
                break
        if step.stop or (ready and turn.whole):
            pace.made_whole(began)
            return reached, [self._frame(run, step, start)]
        return reached, [run.reading(step), *run.readings_after(reached)] if ready else []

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

    async def _show(self, reading: Reading, reached: int, start: _Position) -> None:
        store, ended = self._store, reading.step.stop is not None
        reached, whole = reading.step.iteration if ended else reached, isinstance(reading, Frame)

        def show() -> None:
            if whole:
                self._on_show = start._replace(cursor=reached)
            moved_on = {"cursor": reached, "playing": store.asked.playing and not ended}
            scrubbed_meanwhile = store.asked.cursor != start.cursor
            shown = {"frame" if whole else "reading": reading}
            store.update({} if scrubbed_meanwhile else moved_on, shown)

        await self._worker.publish(show, frequent=not whole)
