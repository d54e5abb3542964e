"""What runs inside a worker process. It imports the engine, and nothing of Panel or Bokeh.

The pool gives a process one call at a time. So the work is done on threads, and a call that finds
it unfinished returns, to let other runs pass a long step.
"""

import gc
import pickle
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from time import monotonic, thread_time

from metricscope.errors import InputError
from metricscope.experiment.live.run import Run
from metricscope.experiment.scorer import Scored
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners import catalogue
from metricscope_app.runtime import limits
from metricscope_app.runtime.cache_sizes import trim_caches
from metricscope_app.runtime.processes.messages import Progress, Request, constants, pack
from metricscope_app.runtime.processes.trays import Trays

#: How long a call waits for its work, and how long a run may catch up in one call.
_SECONDS_A_CALL = 0.1
#: After this much processor time, a request takes no further step for later turns.
_SECONDS_AHEAD = 0.025
#: More than the server ever has under way.
_threads = ThreadPoolExecutor(64)
#: Each is kept under the number that the server has given it.
_studies: dict[int, Study] = {}
_runs: dict[int, "_HostedRun"] = {}
_unfinished: dict[int, Future[bytes]] = {}
_trays: Trays


class _HostedRun(Run):
    """A Run that gives its steps away. The server keeps the history."""

    def __init__(self, spec: Spec, study: Study) -> None:
        super().__init__(spec, study, effort=limits.current().effort, history_bytes=0)
        self._shared = [self.task, *constants(self.history.last)]
        self._failure: Exception | None = None

    def answer(self, request: Request) -> bytes:
        """The steps that are asked for. A failure is raised once those before it have been sent."""
        began, used, last = monotonic(), thread_time(), self.history.last
        steps = [last] if last.iteration > request.known else []
        while last.iteration < request.iteration and self._go_on():
            last = self.history.last
            if is_new := last.iteration > request.known:
                steps.append(last)
            if monotonic() - began > (request.seconds if is_new else _SECONDS_A_CALL):
                break
        if self._failure and not steps and request.iteration > last.iteration:
            raise self._failure
        scored: dict[int, Scored] = {}
        if request.listed is not None and last.iteration >= request.known:
            scored = self._newest_scored(request.listed)
            for _ in range(request.ahead if len(steps) == 1 else 0):
                if thread_time() - used > _SECONDS_AHEAD or not self._go_on():
                    break
                steps.append(self.history.last)
                scored |= self._newest_scored(request.listed)
        self._validate_alone(self.history.last)
        known = self._validation_costs
        costs = {step.iteration: known[step.iteration] for step in steps if step.iteration in known}
        return pack(Progress(steps, costs, scored), self._shared if request.known >= 0 else [])

    def _go_on(self) -> bool:
        """Take a step, and say whether there was one to take."""
        if self.finished or self._failure:
            return False
        try:
            self.reach(len(self.history.costs))
        except Exception as error:
            self._failure = error
        return self._failure is None

    def _newest_scored(self, listed: bool) -> dict[int, Scored]:
        """Nothing for the run's last step, which the server scores in full."""
        if (step := self.history.last).stop:
            return {}
        scored = self._scored(step, listed)
        if not listed:  # a Reading needs no embeddings
            none = type(scored.distances)(step.metric, scored.distances.embeddings[:0])
            scored = replace(scored, distances=none)
        return {step.iteration: scored}


def use(trays: Trays) -> None:
    """Name the memory for results, as the process starts."""
    global _trays
    _trays = trays


def keep_study(number: int, study: Study) -> None:
    """Hold a Study for the runs that will name it."""
    _studies[number] = study


def forget(numbers: list[int]) -> None:
    """Free the runs and Studies that the server no longer has."""
    studies = len(_studies)
    for number in numbers:
        for held in (_runs, _studies, _unfinished):
            held.pop(number, None)
    if len(_studies) < studies:  # it may be a visitor's own data, and it refers to itself
        gc.collect()


def begin_work(
    request: Request, opening: tuple[int, bytes] | None, forgotten: list[int], tray: int | None
) -> bytes | int | None:
    """Begin a request, wait a moment for it, and `collect`.

    A run that is new here comes with an `opening`: its Study's number, and its Method and Spec.
    """
    forget(forgotten)
    _unfinished[request.run] = _threads.submit(_work, request, opening)
    wait([_unfinished[request.run]], _SECONDS_A_CALL)
    return collect(request.run, tray)


def collect(run: int, tray: int | None) -> bytes | int | None:
    """The receipt for a run's packed Progress, or None if the work is still under way."""
    if not _unfinished[run].done():
        return None
    try:
        return _trays.put(tray, _unfinished.pop(run).result())
    except InputError as error:
        raise InputError(str(error)) from None
    except Exception as error:  # one that the server could not unpickle would break the pool
        if type(error).__module__ == "builtins":
            raise
        raise RuntimeError(repr(error)) from error


def _work(request: Request, opening: tuple[int, bytes] | None) -> bytes:
    if opening is not None:
        method, spec = pickle.loads(opening[1])
        if method.name not in catalogue.methods():
            catalogue.register(method.name, method.learner, method.title, **method.implied)
        _runs[request.run] = _HostedRun(spec, _studies[opening[0]])
        trim_caches(list(_studies.values()))
    return _runs[request.run].answer(request)
