"""The worker processes, as the server sees them: which takes a run, and what follows a death."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from multiprocessing import get_context
from threading import Event, Lock, Thread
from time import monotonic, sleep
from typing import Any
from weakref import WeakKeyDictionary, finalize

import psutil

from metricscope.experiment.study import Study
from metricscope.support import standalone
from metricscope.support.deferred import joblib
from metricscope_app.runtime import limits
from metricscope_app.runtime.cores import Cores, Stopped, must_stop
from metricscope_app.runtime.processes import inside, startup
from metricscope_app.runtime.processes.messages import Request, portable
from metricscope_app.runtime.processes.trays import Trays

#: Each takes about 200 MB, and one event loop cannot send the results of many more.
_MOST_WORKERS = 4
#: Cancelled work that has taken this long is stopped, at the cost of its whole process.
_SECONDS_UNTIL_KILLED = 2.0
_SECONDS_BETWEEN_LOOKS = 0.02
#: How often a process with no work is told what to free.
_SECONDS_BETWEEN_TIDYING = 5.0
#: A job this short has mostly waited behind others in its process, which is no fault of its own.
_SECONDS_IN_LINE = 0.1
#: A run counts towards its process's load for so long after it was last worked on.
_SECONDS_ACTIVE = 1.0
#: Runs and Studies are known to the processes by these numbers.
NUMBERS = count()


class WorkerLost(Exception):
    """A process has gone. It is `suspicious` if it died by itself while doing this work."""

    def __init__(self, suspicious: bool) -> None:
        self.suspicious = suspicious


class WorkerProcess:
    """One process, from its start to its death. It has its own pool, so that runs stay on it."""

    def __init__(self, allowed: limits.Limits, one_at_a_time: bool = False) -> None:
        self._trays = Trays()
        setting = allowed, standalone.is_declared(), self._trays
        self._pool = ProcessPoolExecutor(1, get_context("spawn"), startup.start, setting)
        self._pid = self._pool.submit(os.getpid)
        self._process: Future[psutil.Process] = Future()
        self._pid.add_done_callback(partial(_identify, self._process))
        _close_the_workers_ends(self._pool)
        self._turn: AbstractContextManager[Any] = Lock() if one_at_a_time else nullcontext()
        self._studies: WeakKeyDictionary[Study, int] = WeakKeyDictionary()
        #: When each run was last worked on.
        self._active: dict[int, float] = {}
        self._forgotten: deque[int] = deque()
        self._lock, self._killed = Lock(), False
        self.alive = True

    @property
    def pid(self) -> int:
        """The process's id, once it has started."""
        return self._pid.result()

    @property
    def load(self) -> tuple[int, int]:
        """How many runs are playing here, and how many there are."""
        times, now = list(self._active.values()), monotonic()
        return sum(now - last < _SECONDS_ACTIVE for last in times), len(times)

    def reserve(self, run: int) -> None:
        """Count a run as playing here."""
        self._active[run] = monotonic()

    def forget(self, number: int) -> None:
        """Have a run or a Study freed with the next call. The garbage collector may call this."""
        self._active.pop(number, None)
        self._forgotten.append(number)

    def work(self, request: Request, opening: tuple[Study, bytes] | None) -> bytes:
        """The packed Progress for a request. Raises WorkerLost, or Stopped if it was cancelled."""
        with self._turn, self._trays.lend() as tray:
            self.reserve(request.run)
            with self._lock:  # a Study must arrive before every run that names it
                named = opening and (self._number(opening[0]), opening[1])
                future = self._submit(inside.begin_work, request, named, self._to_free(), tray)
            try:
                return self._result(future, request.run, tray)
            except BrokenProcessPool:
                raise self._lost(suspicious=not self._killed) from None

    def kill(self) -> None:
        """End the process, whatever it is doing."""
        self._killed, self.alive = True, False
        self._process.add_done_callback(_kill)
        self._pool.shutdown(wait=False)

    def tidy(self) -> None:
        """Have what is forgotten freed now, as no further call may come."""
        with self._lock, suppress(WorkerLost):
            if numbers := self._to_free():
                self._submit(inside.forget, numbers)

    def _to_free(self) -> list[int]:
        return [self._forgotten.popleft() for _ in range(len(self._forgotten))]

    def _number(self, study: Study) -> int:
        if study not in self._studies:
            self._studies[study] = number = next(NUMBERS)
            finalize(study, self._forgotten.append, number)
            self._submit(inside.keep_study, number, portable(study))
        return self._studies[study]

    def _submit(self, call: Callable[..., Any], *args: Any) -> Future[Any]:
        try:
            return self._pool.submit(call, *args)
        except RuntimeError:  # the pool is broken or shut down
            raise self._lost(suspicious=False) from None

    def _result(self, future: Future[bytes | int | None], run: int, tray: int | None) -> bytes:
        began = monotonic()
        while True:
            if wait([future], 10 * _SECONDS_BETWEEN_LOOKS).done:
                if (receipt := future.result()) is not None:
                    return self._trays.take(tray, receipt)
                sleep(_SECONDS_BETWEEN_LOOKS)
                self.reserve(run)
                try:
                    future = self._pool.submit(inside.collect, run, tray)
                except RuntimeError:
                    raise self._lost(suspicious=not self._killed) from None
            if not self._pid.done():
                began = monotonic()
            elif must_stop() and monotonic() - began > _SECONDS_UNTIL_KILLED:
                self.kill()
                raise Stopped

    def _lost(self, suspicious: bool) -> WorkerLost:
        self.alive = False
        return WorkerLost(suspicious)


def _close_the_workers_ends(pool: Any) -> None:
    """Leave the far ends of a pool's pipes to its one process, which has been started.

    The pool keeps them for further processes. But it then waits for ever for the rest of a message
    whose sender has died, and the server with it. It has no public way to give them up.
    """
    pool._result_queue._writer.close()
    pool._call_queue._reader.close()


def _identify(process: Future[psutil.Process], pid: Future[int]) -> None:
    """Note the process while it lives. After its death, another program may be given its id."""
    with suppress(psutil.NoSuchProcess, BrokenProcessPool):
        process.set_result(psutil.Process(pid.result()))


def _kill(process: Future[psutil.Process]) -> None:
    with suppress(psutil.NoSuchProcess):
        process.result().kill()


class Pool:
    """A process for each core. One that has died is replaced when a run next needs a place."""

    def __init__(self, size: int) -> None:
        allowed = limits.current()
        self._allowed = replace(allowed, cache_bytes=allowed.cache_bytes / size)
        self.workers = [WorkerProcess(self._allowed) for _ in range(size)]
        #: The threads that wait for the processes. They are enough that none runs out of work.
        self.cores = Cores(3 * size, 12 * size, slow_slots=size, least_seconds=_SECONDS_IN_LINE)
        self._apart: WorkerProcess | None = None
        self._lock, self._closed = Lock(), Event()
        Thread(target=self._keep_tidy, name="metricscope-tidy", daemon=True).start()

    def place(self, run: int, suspect: bool) -> WorkerProcess:
        """The process for a run: the least busy one, unless the run is a `suspect`.

        Suspects were being worked on as a process died. They go to a further process, which works
        on one at a time. If that dies too, the cause is known, and no one else has lost anything.
        """
        with self._lock:
            if self._closed.is_set():
                raise Stopped
            if suspect:
                if self._apart is None or not self._apart.alive:
                    self._apart = WorkerProcess(self._allowed, one_at_a_time=True)
                self._apart.reserve(run)
                return self._apart
            self.workers = [w if w.alive else WorkerProcess(self._allowed) for w in self.workers]
            worker = min(self.workers, key=lambda worker: worker.load)
            worker.reserve(run)
            return worker

    def close(self) -> None:
        """End every process."""
        with self._lock:
            self._closed.set()
            for worker in filter(None, [*self.workers, self._apart]):
                worker.kill()

    def tidy(self) -> None:
        """Free what visitors have left behind, and end the further process if it has no runs."""
        with self._lock:
            if self._apart is not None and self._apart.load == (0, 0):
                self._apart.kill()
                self._apart = None
            for worker in filter(None, [*self.workers, self._apart]):
                worker.tidy()

    def _keep_tidy(self) -> None:
        while not self._closed.wait(_SECONDS_BETWEEN_TIDYING):
            self.tidy()


def usual_size() -> int:
    """The number of processes for a workshop on this computer."""
    return min(int(joblib.cpu_count()), _MOST_WORKERS)
