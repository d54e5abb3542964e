"""The order in which jobs get the cores. The clock is the tests' own."""

from collections import Counter
from threading import Event

import pytest

from metricscope_app.runtime.cores import Cores, Share

PATIENCE = 60


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def blocked(cores, share, alone=None):
    """Start a job that runs until the event returned is set."""
    started, release = Event(), Event()
    cores.submit(share, lambda: (started.set(), release.wait(PATIENCE)), alone)
    assert started.wait(PATIENCE)
    return release


def test_time_is_shared_and_not_turns():
    clock, used, done = Clock(), Counter(), Event()
    cores = Cores(lanes=1, threads=1, clock=clock)

    def keep_busy(share, seconds):
        def job():
            clock.now += seconds
            used[seconds] += seconds
            return done.set() if clock.now > 20 else cores.submit(share, job)

        cores.submit(share, job)

    release = blocked(cores, Share(cores))
    for seconds in (0.005, 0.02, 0.1):
        keep_busy(Share(cores), seconds)
    release.set()
    assert done.wait(PATIENCE)
    assert list(used.values()) == pytest.approx([20 / 3] * 3, rel=0.1)


def test_slow_steps_in_every_lane_let_quick_ones_pass():
    clock = Clock()
    cores = Cores(clock=clock)
    slow = [blocked(cores, Share(cores)) for _ in range(2)]
    quick = cores.submit(Share(cores), lambda: "passed")
    assert not quick.running() and not quick.done()
    clock.now += 1
    assert quick.result(PATIENCE) == "passed"
    for release in slow:
        release.set()


def test_shares_known_to_be_slow_go_one_at_a_time():
    cores = Cores(clock=Clock())
    first, second = Share(cores), Share(cores)
    for share in (first, second) * 2:
        share.charge(-1, 0)
    release = blocked(cores, first)
    waiting = cores.submit(second, int)
    cores.submit(Share(cores), int).result(PATIENCE)
    assert not waiting.running() and not waiting.done()
    release.set()
    assert waiting.result(PATIENCE) == 0


def test_work_on_one_run_waits_without_holding_a_lane():
    cores, done = Cores(clock=Clock()), []
    release = blocked(cores, Share(cores), alone="run")
    dropped, kept = (cores.submit(Share(cores), lambda n=n: done.append(n), "run") for n in "ab")
    with pytest.raises(ZeroDivisionError):
        cores.submit(Share(cores), lambda: 1 / 0).result(PATIENCE)
    assert done == [] and dropped.cancel()
    release.set()
    kept.result(PATIENCE)
    assert done == ["b"]
