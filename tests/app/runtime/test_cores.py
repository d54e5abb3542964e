"""The order in which jobs get the cores. The clock is the tests' own."""

import asyncio
from collections import Counter
from threading import Event

import pytest

from metricscope_app.runtime.cores import Allowance, Cores
from tests.support.dashboards import on_a_loop
from tests.support.waits import PATIENCE, Gate


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def blocked(cores, allowance, uses=None):
    """Start a job that runs until the event returned is set."""
    started, release = Event(), Event()
    cores.submit(allowance, lambda: (started.set(), release.wait(PATIENCE)), uses)
    assert started.wait(PATIENCE)
    return release


def test_time_is_shared_and_not_turns():
    clock, used, done = Clock(), Counter(), Event()
    cores = Cores(slots=1, threads=1, clock=clock)

    def keep_busy(allowance, seconds):
        def job():
            clock.now += seconds
            used[seconds] += seconds
            return done.set() if clock.now > 20 else cores.submit(allowance, job)

        cores.submit(allowance, job)

    release = blocked(cores, Allowance(cores))
    for seconds in (0.005, 0.02, 0.1):
        keep_busy(Allowance(cores), seconds)
    release.set()
    assert done.wait(PATIENCE)
    assert list(used.values()) == pytest.approx([20 / 3] * 3, rel=0.1)


def test_slow_steps_in_every_lane_let_quick_ones_pass():
    clock = Clock()
    cores = Cores(clock=clock)
    slow = [blocked(cores, Allowance(cores)) for _ in range(2)]
    quick = cores.submit(Allowance(cores), lambda: "passed")
    assert not quick.running() and not quick.done()
    clock.now += 1
    assert quick.result(PATIENCE) == "passed"
    for release in slow:
        release.set()


def test_allowances_known_to_be_slow_go_one_at_a_time():
    cores = Cores(clock=Clock())
    first, second = Allowance(cores), Allowance(cores)
    for allowance in (first, second) * 2:
        allowance.charge(-1, 0)
    release = blocked(cores, first)
    waiting = cores.submit(second, int)
    cores.submit(Allowance(cores), int).result(PATIENCE)
    assert not waiting.running() and not waiting.done()
    release.set()
    assert waiting.result(PATIENCE) == 0


def test_work_on_one_run_waits_without_holding_a_lane():
    cores, done = Cores(clock=Clock()), []
    release = blocked(cores, Allowance(cores), uses="run")
    dropped, kept = (
        cores.submit(Allowance(cores), lambda n=n: done.append(n), "run") for n in "ab"
    )
    with pytest.raises(ZeroDivisionError):
        cores.submit(Allowance(cores), lambda: 1 / 0).result(PATIENCE)
    assert done == [] and dropped.cancel()
    release.set()
    kept.result(PATIENCE)
    assert done == ["b"]


@on_a_loop
async def test_dropping_job_after_job_cannot_take_every_thread():
    cores, gates = Cores(), [Gate() for _ in range(3)]
    restless = Allowance(cores)
    for gate in gates:
        future = restless.run(gate.hold)
        await gate.reached()
        future.cancel()
        await asyncio.wait([future])
    fourth = restless.run(gates[0].left.is_set)
    assert await Allowance(cores).run(str, 1) == "1"
    gates[0].opened.set()
    assert await fourth
    for gate in gates:
        gate.opened.set()


def test_quick_turns_count_alike_and_an_answer_counts_its_own_time():
    cores = Cores(least_seconds=0.1)
    quick, waiting, slow = (Allowance(cores, playing=True) for _ in range(3))
    answer = Allowance(cores)
    for allowance, seconds in ((quick, 0.01), (waiting, 0.08), (slow, 0.2), (answer, 0.01)):
        allowance.charge(1 - seconds, 1)
    assert quick.used(1) == waiting.used(1) == pytest.approx(slow.used(1) / 2)
    assert answer.used(1) == pytest.approx(0.01)
