"""Does what the store asks for, a piece at a time, without holding up the event loop."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import suppress
from time import monotonic, thread_time
from typing import Any, TypeVar

from param.parameterized import batch_call_watchers

from metricscope.experiment.live.frame import Explanation, Frame
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners.fitting import Fit
from metricscope.learners.step import Step
from metricscope.learners.tuning.search import Search
from metricscope_app.runtime.cores import Share
from metricscope_app.runtime.failure import sentence_for
from metricscope_app.runtime.pace import Pace
from metricscope_app.runtime.preparation import Studies, begin, settle, study_key, unsettled
from metricscope_app.runtime.sharing import SharedRun, run_key
from metricscope_app.state.store import Store

T = TypeVar("T")

_REQUESTS = ["spec", "playing", "cursor", "focus", "pair", "tuning", "testing"]
#: What a restart replaces before its run is ready, apart from the Spec and the Dataset.
_REPLACED = ("study", "declared", "changed", "run", "frame", "ghost")
_SECONDS_UNTIL_BUSY = 0.3
_SECONDS_A_SEARCH_TURN = 0.05
#: So that a message from a control waits for one turn on the event loop, and not for everyone's.
_ONE_TURN_A_CYCLE = asyncio.Lock()
_at_work: set["Runner"] = set()


class _Dropped(Exception):
    """The visitor no longer wants what was being waited for."""


class Runner:
    """One task for each visitor, which lives only while there is work for them."""

    def __init__(self, store: Store) -> None:
        self._store, self._studies = store, Studies()
        self._task: asyncio.Task[None] | None = None
        self._asked = asyncio.Event()
        #: The Spec of the store's run or error, and the request behind its frame.
        self._spec: Spec | None = None
        self._shown: tuple[Any, ...] = ()
        self._dataset = store.dataset
        self._search: tuple[Spec, Iterator[Search]] | None = None
        self._pace = Pace()
        # Answers to the controls have a share of their own, so they pass the runs that are playing.
        self._answers, self._background = Share(), Share()
        store.param.watch(self._hear, _REQUESTS)
        store.param.watch(self._hear_readers, "readers")
        store.param.watch(self.wake, ["speed", "cancelled"])

    def _hear(self, *_: object) -> None:
        store = self._store
        if store.spec is not self._spec and store.run is not None and not store.way_back:
            store.way_back = {name: getattr(store, name) for name in _REPLACED}
            store.way_back |= {"spec": self._spec, "dataset": self._dataset, "search": None}
        store.cancelled = False
        self.wake()

    def _hear_readers(self, *_: object) -> None:
        if self._store.run is not None:  # scrolling must not start a run that was cancelled
            self._hear()

    def wake(self, *_: object) -> None:
        """See whether there is work. Call it on the event loop."""
        self._asked.set()
        loop = self._store.channel.loop
        if loop is not None and self._task is None:
            self._task = loop.create_task(self._work())

    def close(self, *_: object) -> None:
        """Stop for good."""
        if self._task is not None:
            self._task.cancel()

    async def idle(self) -> None:
        """Wait until there is no work left."""
        while self._task is not None:
            await self._task

    def prepare(self) -> None:
        """Make the first frame here and now, so that bad input raises in the caller."""
        store = self._store
        self._adopt_study(self._settle(store.spec, store.dataset))
        self._adopt_run(begin(store.spec, store.study))

    async def _work(self) -> None:
        store = self._store
        _at_work.add(self)
        try:
            while store.channel.connected and (job := self._next_job()):
                self._asked.clear()
                spec = store.spec
                try:
                    await job()
                except _Dropped:
                    self._search = None  # its turn may still be under way
                    await store.channel.apply(lambda: store.param.update(busy=""))
                except Exception as error:  # whatever it is, the page lives on
                    await self._fail(error, spec)
        finally:
            self._task = None
            _at_work.discard(self)

    def _next_job(self) -> Callable[[], Awaitable[None]] | None:
        store = self._store
        if not store.tuning:
            self._search = None
        if store.cancelled:
            return None
        if store.spec is not self._spec:
            return self._restart
        if store.tuning and store.study is not None:
            return self._tune
        if store.run is None:
            return None
        if store.testing:
            return self._score_on_test
        if store.playing:
            return self._play
        if self._shown != self._request():
            return self._show
        return self._explain if self._unexplained(store.frame) else None

    def _unexplained(self, frame: Frame) -> Explanation | None:
        """The frame's Explanation, if it is wanted and has not been worked out."""
        store, explanation = self._store, frame.explanation
        wanted = store.readers or store.pair
        return explanation if wanted and explanation and explanation.breakdown is None else None

    def _frame(self, run: SharedRun, step: Step, *request: Any) -> Frame:
        frame = run.frame(step, *request)
        if explanation := self._unexplained(frame):
            explanation.work_out()
        return frame

    async def _explain(self) -> None:
        store = self._store
        await self._answer("Explaining the metric", store.run.key, store.frame.explanation.work_out)
        await self._publish(self._spec, lambda: store.param.trigger("frame"))

    def _request(self) -> tuple[Any, ...]:
        return self._store.cursor, self._store.focus, self._store.pair

    async def _wait(self, doing: str, future: "asyncio.Future[T]") -> T:
        """The result of work in a thread.

        If it takes long, the page says what is going on, and a request for anything else drops it.
        """
        store, spec, job = self._store, self._store.spec, self._next_job()
        future.add_done_callback(lambda _: self._asked.set())
        try:
            await asyncio.wait([future], timeout=_SECONDS_UNTIL_BUSY)
            if not future.done() and store.busy != doing:
                await store.channel.apply(lambda: store.param.update(busy=doing))
            while not future.done():
                if store.cancelled or store.spec is not spec or self._next_job() != job:
                    raise _Dropped
                self._asked.clear()
                await self._asked.wait()
            return future.result()
        finally:
            future.cancel()

    async def _answer(self, doing: str, alone: Hashable, work: Callable[..., T], *args: Any) -> T:
        return await self._wait(doing, self._answers.run(work, *args, alone=alone))

    async def _publish(self, spec: Spec | None, change: Callable[[], object]) -> None:
        """Make a change to the store, unless its Spec has moved on or the work is cancelled."""
        store = self._store

        def if_current() -> None:
            with batch_call_watchers(store):
                store.busy = ""
                if store.spec is spec and not store.cancelled:
                    change()

        await store.channel.apply(if_current)

    async def _fail(self, error: Exception, spec: Spec) -> None:
        sentence = sentence_for(error, "The run", "Change a setting, or press Reset.")

        def show() -> None:
            self._spec, self._store.way_back = spec, {}
            idle = dict.fromkeys(("playing", "tuning", "testing"), False)
            self._store.param.update(error=sentence, run=None, frame=None, test=None, **idle)

        await self._publish(spec, show)

    def _settle(self, spec: Spec, dataset: Any) -> dict[str, Any]:
        return settle(spec, self._studies.get(spec, dataset))

    def _adopt_study(self, found: dict[str, Any]) -> None:
        store = self._store
        if found["study"] is not store.study:
            found = {**found, "ghost": None, "frame": None, "run": None}
        elif store.frame is not None and store.frame.step.iteration > 0:
            found = {**found, "ghost": store.frame}
        store.param.update(**found)

    def _adopt_run(self, begun: dict[str, Any]) -> None:
        store = self._store
        same_items = store.run is not None and store.run.task is begun["run"].task
        focus = store.focus if same_items else None
        self._spec, self._shown, self._pace = store.spec, (0, None, None), Pace()
        self._dataset, store.way_back = store.dataset, {}
        fresh = {"cursor": 0, "pair": None, "test": None, "testing": False, "error": ""}
        store.param.update(**begun, **fresh, focus=focus)

    async def _restart(self) -> None:
        store, spec, dataset = self._store, self._store.spec, self._store.dataset
        key = study_key(spec, dataset)
        found = await self._answer("Preparing the data", key, self._settle, spec, dataset)
        # The controls come first, so that settings that cannot run can be put right.
        await self._publish(spec, lambda: self._adopt_study(found))
        if (spec := found["spec"]) is store.spec:
            try:
                key = run_key(spec, found["study"])
                begun = await self._answer("Starting the run", key, begin, spec, found["study"])
            except _Dropped:
                raise
            except Exception as error:
                await self._fail(error, spec)
            else:
                await self._publish(spec, lambda: self._adopt_run(begun))

    async def _play(self) -> None:
        """When a frame is due, take the steps up to it, and show it if the browser is ready."""
        store, run, request, pace = self._store, self._store.run, self._request(), self._pace
        if (wait := pace.wait) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._asked.wait(), wait)
            return
        cursor, focus, pair = request
        turn, ready = pace.next_turn(store.speed, len(_at_work)), not store.channel.congested

        def work() -> tuple[int, Frame | None]:
            end, start = monotonic() + turn.seconds, thread_time()
            for reached in range(cursor + 1, cursor + turn.steps + 1):
                step = run.reach(reached)
                if step.stop or monotonic() > end or not store.channel.connected:
                    break
            if step.stop and turn.on_the_loop:  # the last frame scores everything: it is not light
                pace.turn_seconds = math.inf
                return reached, None
            frame = self._frame(run, step, focus, pair) if ready or step.stop else None
            pace.turn_seconds = thread_time() - start
            return reached, frame

        if turn.on_the_loop:
            async with _ONE_TURN_A_CYCLE:
                reached, frame = work()
                await asyncio.sleep(0)
        else:
            working = self._background.run(work, alone=run.key)
            reached, frame = await self._wait("Taking a step", working)
        if frame is not None:
            await self._present(frame, reached, request)
        elif store.cursor == cursor:
            store.cursor = reached

    async def _show(self) -> None:
        run, request = self._store.run, self._request()
        cursor, focus, pair = request
        frame = await self._answer(
            "Taking a step", run.key, lambda: self._frame(run, run.reach(cursor), focus, pair)
        )
        await self._present(frame, cursor, request)

    async def _present(self, frame: Frame, reached: int, request: tuple[Any, ...]) -> None:
        store, (cursor, focus, pair) = self._store, request
        reached = frame.step.iteration if frame.step.stop else reached

        def show() -> None:
            self._shown, store.frame = (reached, focus, pair), frame
            if store.cursor == cursor:  # or else the visitor has scrubbed meanwhile
                store.cursor = reached
                store.playing &= frame.step.stop is None

        await self._publish(self._spec, show)

    async def _score_on_test(self) -> None:
        store = self._store
        step = store.step_to_keep
        reports = await self._answer("Scoring the test items", None, store.run.score_on_test, step)
        test = step.iteration, *reports
        await self._publish(self._spec, lambda: store.param.update(test=test, testing=False))

    async def _tune(self) -> None:
        """One turn of the search. At its end, the winner's settings become the Spec's."""
        store, spec = self._store, self._store.spec
        if self._search is None:
            free = unsettled(spec)
            self._search = free, _searching(free, store.study)
        free, states = self._search
        state = await self._wait("Auto-tuning", self._background.run(_take_turn, states))

        def show() -> None:
            if store.tuning:
                store.param.update(search=state, tuning=not state.done)
                if state.done:
                    store.param.update(spec=free.with_settings(**state.best.settings), playing=True)

        await self._publish(spec, show)


def _searching(spec: Spec, study: Study) -> Iterator[Search]:
    """A generator, so that even copying the development items waits for a thread."""
    yield from Fit(spec.learner(), study.development).search_states()


def _take_turn(states: Iterator[Search]) -> Search:
    end = monotonic() + _SECONDS_A_SEARCH_TURN
    return next(state for state in states if state.done or monotonic() > end)
