"""Visitors who ask for the same run on a sample watch one computation, each at their own pace."""

from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import count
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakSet, WeakValueDictionary

from metricscope.errors import InputError
from metricscope.experiment.live.frame import Frame, Reading
from metricscope.experiment.live.run import Run
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners.step import Step
from metricscope_app.runtime import limits
from metricscope_app.runtime.cores import CORES, Cores, Stopped

if TYPE_CHECKING:
    from metricscope_app.runtime.processes.pool import Pool

R = TypeVar("R", bound=Reading)

_MOST_FRAMES = 200
_NUMBERS = count()
_pool: "Pool | None" = None


def use_processes(pool: "Pool | None") -> None:
    """From now on, have new runs take their steps in a pool's processes; or with None, here."""
    global _pool
    _pool = pool


def live_cores() -> Cores:
    """The threads for work on live runs."""
    return CORES if _pool is None else _pool.cores


def _new_run(spec: Spec, study: Study) -> Run:
    """A class that a script or a notebook defines cannot be imported by another process."""
    learner = type(spec.learner())
    if _pool and learner.__module__ != "__main__" and "<locals>" not in learner.__qualname__:
        from metricscope_app.runtime.processes.remote_run import RemoteRun

        return RemoteRun(spec, study, _pool)
    allowed = limits.current()
    return Run(spec, study, effort=allowed.effort, history_bytes=allowed.history_bytes)


class _Source:
    """One computation of a run, which stays in memory while any visitor watches it."""

    def __init__(self, spec: Spec, study: Study) -> None:
        self.run = _new_run(spec, study)
        self.number, self.lock = next(_NUMBERS), RLock()
        self.viewers: WeakSet[SharedRun] = WeakSet()
        self.failure: Exception | None = None

    @property
    def intact(self) -> bool:
        """Whether a newcomer can be shown every step from the start."""
        history = self.run.history
        return self.failure is None and history.at(1).iteration == min(history.last.iteration, 1)

    def reach(self, iteration: int) -> Step:
        with self.lock:
            if self.failure and iteration > self.run.history.last.iteration:
                raise self.failure  # a generator raises only once, but all must hear of it
            try:
                return self.run.reach(iteration)
            except Stopped:
                raise
            except Exception as error:
                self.failure = error
                raise


_sources: WeakValueDictionary[Hashable, _Source] = WeakValueDictionary()
#: Results of runs that several are watching, by (source, iteration, kind). `_newest` keeps them.
_frames: WeakValueDictionary[tuple[int, int, type], Any] = WeakValueDictionary()
_newest: deque[Reading] = deque(maxlen=_MOST_FRAMES)


def run_key(spec: Spec, study: Study) -> Hashable:
    """A key that is equal for runs with the same steps. An array as a setting makes it unique."""
    settings = sorted(spec.settings.items())
    if not all(value is None or isinstance(value, str | int | float) for _, value in settings):
        return next(_NUMBERS)
    learner: object = type(spec.learner())  # a notebook may register another under one name
    return study, learner, spec.method, spec.published, tuple(settings)


class SharedRun:
    """One visitor's view of a shared Run. It hides the steps that only others have reached."""

    def __init__(self, spec: Spec, study: Study) -> None:
        #: Work on runs with equal keys must wait for one another.
        self.key = key = run_key(spec, study)
        self.spec = spec
        source = _sources.get(key)
        if source is None or not source.intact:
            source = _sources[key] = _Source(spec, study)
        source.viewers.add(self)
        # The copy has the same steps, and turns its map to match this visitor's last one.
        self._source, self._run, self._furthest = source, copy(source.run), 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._run, name)

    def __copy__(self) -> "SharedRun":
        twin = object.__new__(SharedRun)
        vars(twin).update(vars(self), _run=copy(self._run))
        return twin

    @property
    def finished(self) -> bool:
        """Whether this visitor has reached the last step."""
        return self._run.finished and self._furthest >= self._run.history.last.iteration

    def advance(self) -> Step:
        """As `Run.advance`."""
        return self.reach(self._furthest + 1)

    def reach(self, iteration: int) -> Step:
        """As `Run.reach`."""
        step = self._source.reach(iteration)
        self._furthest = max(self._furthest, step.iteration if step.stop else iteration)
        return step

    def expect(self, iteration: int, seconds: float, listed: bool | None, ahead: int = 0) -> int:
        """Announce a turn, so that a run in another process can do all of it in one request.

        `listed` is True for a Frame, False for a Reading, and None for neither. The process may
        go so many steps `ahead`, and score each of them. Returns the newest iteration there is, not
        counting those.
        """
        fetch, last = getattr(self._run, "fetch", None), self._run.history.last
        if fetch and last.iteration < iteration and not (last.stop or self._source.failure):
            with suppress(InputError):  # `reach` raises it again, for all viewers to hear of
                return int(fetch(iteration, seconds, listed, ahead))
        return self._run.history.last.iteration

    def readings_after(self, iteration: int) -> list[Reading]:
        """The Readings of the following steps, as far as another process has scored them."""
        scored_after = getattr(self._run, "scored_after", None)
        return [self.reading(step) for step in scored_after(iteration)] if scored_after else []

    def frame(
        self,
        step: Step | None = None,
        focus: int | None = None,
        pair: tuple[int, int] | None = None,
    ) -> Frame:
        """As `Run.frame`."""
        shown = step or self.reach(self._furthest)
        usual = focus is None and pair is None
        return self._shared(Frame, shown, lambda: self._run.frame(shown, focus, pair), usual)

    def reading(self, step: Step) -> Reading:
        """As `Run.reading`."""
        return self._shared(Reading, step, lambda: self._run.reading(step))

    def _shared(self, kind: type[R], step: Step, make: Callable[[], R], usual: bool = True) -> R:
        """What `make` gives, or has given another viewer, with the costs that this one has seen."""
        self._furthest = max(self._furthest, step.iteration)
        usual = usual and step.iteration == self._furthest
        place = self._source.number, step.iteration, kind
        result: R | None = _frames.get(place) if usual else None
        if result is None:
            result = make()
            if usual and len(self._source.viewers) > 1:
                _frames[place] = result
                _newest.append(result)
        seen = slice(self._furthest + 1)
        return replace(
            result, costs=result.costs[seen], validation_costs=result.validation_costs[seen]
        )
