"""Brings what there is to show into line with what the visitor has asked for."""

from functools import partial
from typing import Any

from metricscope.data.dataset import Dataset
from metricscope.experiment.live.frame import Reading
from metricscope.experiment.spec import Spec
from metricscope_app.runtime.cores import Allowance
from metricscope_app.runtime.preparation import Setup, Start, Studies, begin, study_key
from metricscope_app.runtime.sharing import SharedRun, live_cores, run_key
from metricscope_app.runtime.worker import Job, Worker
from metricscope_app.state.playback import Playback
from metricscope_app.state.store import Store
from metricscope_app.state.tuning import AutoTune


class Runner:
    """The work behind one visitor's live run. `_next_job` lists it, the most urgent first."""

    def __init__(self, store: Store) -> None:
        self._store, self._studies = store, Studies()
        self.worker = worker = Worker(
            store.channel,
            self._next_job,
            self._fail,
            on_busy=partial(setattr, store.shown, "busy"),
            remedy="Change a setting, or press Reset.",
        )
        # Answers to the controls have their own allowance, so they pass the runs that are playing.
        self._answers = Allowance(live_cores())
        self._background = Allowance(live_cores(), playing=True)
        self._playback = Playback(store, worker, self._answers, self._background)
        self._auto_tune = AutoTune(store, worker, Allowance())
        #: The Spec that could not be run. It is not tried again until it is asked for anew.
        self._failed: Spec | None = None
        store.asked.param.watch(worker.wake, [name for name in store.asked.param if name != "page"])
        store.watch(self._stop_if_cancelled, ["cancelled"])

    def prepare(self) -> None:
        """Make the first frame here and now, so that bad input raises in the caller."""
        asked = self._store.asked
        if asked.unlabelled:
            return
        setup = self._studies.set_up(asked.spec, asked.dataset)
        asked.param.update(spec=setup.spec, setup=setup)
        self._show_run(setup, begin(setup))

    def close(self) -> None:
        """Stop for good."""
        self.worker.close()

    def _stop_if_cancelled(self) -> None:
        if self._store.asked.cancelled:
            self._answers.stop()
            self._background.stop()

    def _next_job(self) -> Job | None:
        asked, shown = self._store.asked, self._store.shown
        if asked.cancelled or asked.unlabelled:
            return None
        if asked.spec is not self._failed:
            if not asked.resolved:
                return Job("The run", self._set_up, asked.spec, asked.dataset)
            if shown.origin is not asked.setup:
                return Job("The run", self._begin, asked.setup)
        if asked.tuning and asked.setup is not None:
            return self._auto_tune.next_job()
        if shown.run is None:
            return None
        if asked.testing:
            return Job("The run", self._score_on_test, shown.run)
        return self._playback.next_job()

    async def _set_up(self, spec: Spec, dataset: Dataset | None) -> None:
        """The controls come before the run, so that settings that cannot run can be put right."""
        work = self._answers.run(self._studies.set_up, spec, dataset, uses=study_key(spec, dataset))
        setup = await self.worker.wait(work, "Preparing the data")
        asked = self._store.asked
        await self.worker.publish(lambda: asked.param.update(spec=setup.spec, setup=setup))

    async def _begin(self, setup: Setup) -> None:
        work = self._answers.run(begin, setup, uses=run_key(setup.spec, setup.study))
        start = await self.worker.wait(work, "Starting the run")
        await self.worker.publish(lambda: self._show_run(setup, start))

    async def _score_on_test(self, run: SharedRun) -> None:
        store, step = self._store, self._store.step_to_keep
        work = self._answers.run(run.test_scores, step)
        test = step.iteration, await self.worker.wait(work, "Scoring the test items")
        await self.worker.publish(lambda: store.update({"testing": False}, {"test": test}))

    def _show_run(self, setup: Setup, start: Start) -> None:
        store, last = self._store, self._store.shown.run
        same_items = last is not None and last.task is start.run.task
        focus = store.asked.focus if same_items else None
        shown: dict[str, Any] = {"origin": setup, **start._asdict(), "ghost": self._ghost(setup)}
        self._playback.restart()
        store.update(
            asked={"cursor": 0, "focus": focus, "pair": None, "testing": False},
            shown=shown | {"test": None, "error": ""},
        )

    def _fail(self, job: Job, message: str) -> None:
        store = self._store
        self._failed, ghost = store.asked.spec, self._ghost(store.asked.setup)
        store.update(
            asked={"playing": False, "tuning": False, "testing": False},
            shown={"error": message, "run": None, "frame": None, "test": None, "ghost": ghost},
        )

    def _ghost(self, following: Setup) -> Reading | None:
        """The Reading whose curves stay, faintly, behind those of the following run."""
        shown = self._store.shown
        if shown.origin is None or shown.study is not following.study:
            return None
        step = shown.reading and shown.reading.step
        # A run that was replaced before it took a step does not count, unless that was its last.
        return shown.reading if step and (step.iteration > 0 or step.stop) else shown.ghost
