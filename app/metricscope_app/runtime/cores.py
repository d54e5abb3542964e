"""The threads that compute for all visitors, divided by the time that each has used.

A thread for each visitor would starve the event loop, and a plain queue would give most of the
time to whoever has the longest steps.
"""

import asyncio
import math
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from threading import Condition, Thread, local
from time import monotonic
from typing import Any, TypeVar

from metricscope_app.runtime.news import News

T = TypeVar("T")

#: Work that takes longer than this is slow. It cannot be interrupted, so it is worked around.
SLOW_SECONDS = 0.25
_HALF_LIFE_SECONDS = 3.0
#: Over all visitors, so many dropped jobs may run to their end without holding anyone up.
_MOST_DROPPED = 2
#: A dropped job that goes on for so long is treated as cancelled.
_SECONDS_LEFT_WHEN_DROPPED = 20.0
_this_thread = local()


class Stopped(Exception):
    """Ends a job that `must_stop`."""


def must_stop() -> bool:
    """Whether the job on this thread has been cancelled. Work that can be stopped asks this."""
    job: _Call | None = getattr(_this_thread, "job", None)
    return job is not None and job.stop_at <= job.allowance.cores.clock()


@dataclass(eq=False)
class _Call:
    allowance: "Allowance"
    work: Callable[[], Any]
    uses: Hashable
    future: Future[Any] = field(default_factory=Future)
    started: float = 0.0
    dropped: bool = False
    stop_at: float = math.inf


class Cores:
    """A pool of threads. It runs first the job whose allowance has lately used least time.

    At most `slots` quick jobs run at once. A job that turns out slow gives up its slot and runs on
    beside them, and that allowance's next job waits until one of the `slow_slots` is free.
    A running job that is dropped goes on, but nothing waits for it, up to a limit.
    A playing run's job counts as at least `least_seconds`, so that quick runs get equally many.
    """

    def __init__(
        self,
        slots: int = 2,
        threads: int = 8,
        clock: Callable[[], float] = monotonic,
        slow_slots: int = 1,
        least_seconds: float = 0.0,
    ) -> None:
        self.clock, self.least_seconds = clock, least_seconds
        self._slots, self._slow_slots, self._most_threads = slots, slow_slots, threads
        self._waiting: list[_Call] = []
        self._running: list[_Call] = []
        #: All threads, and those of them that will soon look for a free slot by themselves.
        self._threads = self._watching = 0
        self._changed = Condition()

    def submit(
        self, allowance: "Allowance", work: Callable[[], T], uses: Hashable = None
    ) -> Future[T]:
        """Queue `work`. `uses` names an object that it needs to itself, such as a run.

        Jobs with an equal `uses`, other than None, never run together.
        """
        job = _Call(allowance, work, uses)
        with self._changed:
            self._waiting.append(job)
            self._call_a_thread()
        return job.future

    def drop(self, future: Future[Any]) -> None:
        """Take note that no one is waiting for a job any longer."""
        with self._changed:
            for job in self._running:
                if job.future is future:
                    job.dropped = True
                    job.stop_at = min(job.stop_at, self.clock() + _SECONDS_LEFT_WHEN_DROPPED)

    def stop(self, allowance: "Allowance") -> None:
        """Make `must_stop` true for an allowance's running jobs."""
        with self._changed:
            for job in self._running:
                if job.allowance is allowance:
                    job.stop_at = self.clock()

    def _call_a_thread(self) -> None:
        busy = sum(not (job.dropped or job.allowance.slow) for job in self._running)
        if self._watching and busy >= self._slots:  # the next thread to finish takes the job
            return
        if self._threads == len(self._running) and self._threads < self._most_threads:
            self._threads += 1
            Thread(target=self._serve, name="metricscope", daemon=True).start()
        self._changed.notify()

    def _serve(self) -> None:
        while True:
            self._do(self._take())

    def _take(self) -> _Call:
        with self._changed:
            while (job := self._next()) is None:
                # A slot is also freed as its job turns out slow, which one thread watches for.
                watches = bool(self._waiting) and not self._watching
                self._watching += watches
                self._changed.wait(SLOW_SECONDS / 2 if watches else None)
                self._watching -= watches
            self._waiting.remove(job)
            self._running.append(job)
            job.started = self.clock()
            if self._waiting:
                self._call_a_thread()
            return job

    def _next(self) -> _Call | None:
        now, running = self.clock(), self._running
        held_back = [job.allowance for job in running if job.dropped]
        if len(held_back) <= _MOST_DROPPED:
            running, held_back = [job for job in running if not job.dropped], []
        slow = sum(job.allowance.slow or now - job.started > SLOW_SECONDS for job in running)
        if len(running) - slow >= self._slots:
            return None
        taken = {job.uses for job in self._running} - {None}
        free = (j for j in self._waiting if j.uses not in taken and j.allowance not in held_back)
        ready = (job for job in free if slow < self._slow_slots or not job.allowance.slow)
        return min(ready, key=lambda job: job.allowance.used(now), default=None)

    def _do(self, job: _Call) -> None:
        tell: Callable[[], object] = job.future.cancel
        _this_thread.job = job
        if job.future.set_running_or_notify_cancel():
            try:
                tell = partial(job.future.set_result, job.work())
            except Exception as error:
                tell = partial(job.future.set_exception, error)
        _this_thread.job = None
        with self._changed:
            self._running.remove(job)
            job.allowance.charge(job.started, self.clock())
        tell()


CORES = Cores()


class Allowance:
    """A visitor's allowance of processor time. Recent use lowers its priority, and then fades."""

    def __init__(self, cores: Cores = CORES, *, slow: bool = False, playing: bool = False) -> None:
        """`slow` is for work that cannot be cut into pieces, such as reading a file."""
        self.cores, self._always_slow = cores, slow
        self._least_seconds = cores.least_seconds if playing else 0.0
        self._used = self._when = 0.0
        self._slow_jobs = 0

    def run(self, work: Callable[..., T], *args: Any, uses: Hashable = None) -> "asyncio.Future[T]":
        """`work(*args)` in a thread, in its turn. Cut long work into pieces of about 50 ms."""
        news = News()
        submitted = self.cores.submit(self, partial(news.during, work, *args), uses)
        future = asyncio.wrap_future(submitted)
        news.belongs_to(future)
        # A job leaves the running ones before it gives its result, so only a cancel has any effect.
        future.add_done_callback(lambda _: self.cores.drop(submitted))
        return future

    def stop(self) -> None:
        """Stop the jobs under way, as far as they can be stopped."""
        self.cores.stop(self)

    @property
    def slow(self) -> bool:
        """Whether its last two jobs were slow. One alone may be the loading of some data."""
        return self._always_slow or self._slow_jobs >= 2

    def used(self, now: float) -> float:
        """The seconds used, halved every few seconds since."""
        return float(self._used * 0.5 ** (max(now - self._when, 0) / _HALF_LIFE_SECONDS))

    def charge(self, start: float, end: float) -> None:
        """Add a job's time."""
        seconds = max(end - start, self._least_seconds)
        self._used, self._when = self.used(end) + seconds, end
        self._slow_jobs = self._slow_jobs + 1 if end - start > SLOW_SECONDS else 0
