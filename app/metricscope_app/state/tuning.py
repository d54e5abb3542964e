"""Auto-tune: the method's search for its settings, run a short turn at a time."""

from collections.abc import Iterator
from time import monotonic
from typing import Any

from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners.fitting import Fit
from metricscope.learners.tuning.search import Search
from metricscope_app.runtime.cores import Allowance
from metricscope_app.runtime.preparation import with_auto_settings
from metricscope_app.runtime.worker import Job, Worker
from metricscope_app.state.store import Store

_SECONDS_A_TURN = 0.05


class AutoTune:
    """Shows the candidates as they run. At the end, the winner's settings are asked for."""

    def __init__(self, store: Store, worker: Worker, allowance: Allowance) -> None:
        self._store, self._worker, self._allowance = store, worker, allowance
        self._states: Iterator[Search] | None = None
        store.watch(self._forget, ["tuning"])

    def next_job(self) -> Job:
        """The next turn of the search. Auto-tune must be asked for, and have data."""
        asked = self._store.asked
        if self._states is None:
            self._states = _search(asked.spec, asked.setup.study)
        return Job("The run", self._advance, self._states)

    def _forget(self) -> None:
        """However a search is ended, only a finished one stays on show."""
        self._states, shown = None, self._store.shown
        if shown.search is not None and not shown.search.done:
            shown.search = None

    async def _advance(self, states: Iterator[Search]) -> None:
        state = await self._worker.wait(self._allowance.run(_take_turn, states), "Auto-tuning")
        store = self._store
        asked: dict[str, Any] = {}
        if state.done:
            spec = with_auto_settings(store.asked.spec).with_settings(**state.best.settings)
            asked = {"spec": spec, "tuning": False, "playing": True}
            asked["before_tuning"] = store.lasting_settings
        await self._worker.publish(lambda: store.update(asked, {"search": state}))


def _search(spec: Spec, study: Study) -> Iterator[Search]:
    """This is a generator, so that even copying the development items happens in a thread."""
    yield from Fit(with_auto_settings(spec).learner(), study.development).search_states()


def _take_turn(states: Iterator[Search]) -> Search:
    deadline = monotonic() + _SECONDS_A_TURN
    return next(state for state in states if state.done or monotonic() > deadline)
