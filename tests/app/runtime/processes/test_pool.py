"""Live runs in worker processes: the same results, and what follows a death or a Cancel."""

import asyncio
import gc
import subprocess
import sys
from dataclasses import replace

import numpy as np
import psutil
import pytest

import metricscope as ms
from metricscope.learners import catalogue
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.runtime import pace, sharing
from metricscope_app.runtime.processes import inside
from metricscope_app.runtime.processes import pool as pools
from metricscope_app.runtime.processes.messages import Request, unpack
from metricscope_app.runtime.processes.remote_run import RemoteRun
from metricscope_app.state.pins import pins_of
from tests.support import faulty_learners
from tests.support.dashboards import content, on_a_loop, short, started
from tests.support.waits import PATIENCE


@pytest.fixture(scope="module")
def pool():
    sharing.use_processes(running := pools.Pool(1))
    yield running
    sharing.use_processes(None)
    running.close()


def faulty(name, monkeypatch):
    method = catalogue.Method(name.lower(), name, getattr(faulty_learners, name))
    monkeypatch.setitem(catalogue._METHODS, method.name, method)
    return replace(short(), method=method.name)


async def played(store, runner):
    store.play()
    await runner.worker.idle()
    return store.shown.frame


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.01)


def assert_as_in_one_process(frame, spec):
    here = ms.Run(spec)
    expected = here.frame(here.reach(frame.step.iteration))
    np.testing.assert_allclose(frame.costs, expected.costs, rtol=1e-4)
    np.testing.assert_allclose(frame.validation_costs, expected.validation_costs, rtol=1e-4)
    assert frame.report.scores == pytest.approx(expected.report.scores, abs=0.02)


@pytest.mark.parametrize(
    "spec",
    [
        short(steps=4),
        ms.Spec("rings", "kdrml", {"max_iter": 4, "loss": "softmax"}),
        ms.Spec("rods", "kissme"),
        ms.Spec("sources", "set-to-set", {"max_iter": 4, "n_components": 2, "n_manifolds": 2}),
    ],
    ids=lambda spec: spec.method,
)
@on_a_loop
async def test_a_run_in_a_worker_gives_what_it_gives_here(pool, spec):
    store, runner = await started(spec)
    views, run = [view(store) for view in VIEWS.values()], store.shown.run
    assert views and isinstance(run._run, RemoteRun)
    pins_of(store).add()
    store.step()
    await runner.worker.idle()
    assert_as_in_one_process(store.shown.frame, run.spec)
    if not store.at_end:
        await played(store, runner)
    assert_as_in_one_process(store.shown.frame, run.spec)
    await pins_of(store).worker.idle()
    assert "Rank-1" in content("pins", store)[0][3] and not store.shown.error
    model, X = run.model(), run.study.X[:9]
    assert len(model.predict(X)) == 9 and model.settings_


@on_a_loop
async def test_the_steps_before_an_error_are_kept(pool, monkeypatch):
    store, runner = await started(faulty("Refusing", monkeypatch))
    history = store.shown.run.history
    await played(store, runner)
    assert (store.shown.error, history.last.iteration) == ("No third step.", 2)


@on_a_loop
async def test_a_run_that_crashes_its_worker_is_told_so_and_others_carry_on(pool, monkeypatch):
    other, other_runner = await started(short(steps=9))
    other.scrub(5)
    await other_runner.worker.idle()
    store, runner = await started(faulty("Crashing", monkeypatch))
    await played(store, runner)
    assert "crashed the process" in store.shown.error
    frame = await played(other, other_runner)
    assert (other.shown.error, frame.step.iteration) == ("", 9)
    assert_as_in_one_process(frame, other.shown.run.spec)


@on_a_loop
async def test_others_pass_an_endless_step_and_cancel_ends_it(pool, monkeypatch):
    monkeypatch.setattr(pools, "_SECONDS_UNTIL_KILLED", 0)
    store, runner = await started(faulty("Endless", monkeypatch))
    process = psutil.Process(pool.workers[0].pid)
    store.scrub(2)
    await runner.worker.idle()
    store.play()
    await until(lambda: store.shown.busy)
    assert (await played(*await started(short(steps=7)))).step.iteration == 7
    assert process.is_running()
    store.cancel()
    await until(lambda: not process.is_running())
    await runner.worker.idle()
    assert (store.shown.error, store.shown.frame.step.iteration) == ("", 2)


@on_a_loop
async def test_steps_taken_ahead_are_each_shown_with_their_own_scores(pool, monkeypatch):
    monkeypatch.setattr(pace, "_LEAST_CROWD_AHEAD", 1)
    monkeypatch.setattr(pace, "_SECONDS_A_FRAME", PATIENCE)
    monkeypatch.setattr(pace, "_SECONDS_A_TURN", 1e-9)
    store, runner = await started(short(steps=13))
    store.asked.speed, shown = 60, []
    store.watch(lambda: shown.append(store.shown.reading), ["reading"])
    store.channel.seen = 99
    await played(store, runner)
    assert [reading.step.iteration for reading in shown] == [*range(1, 14)]
    here = ms.Run(store.shown.run.spec)
    for reading in shown:
        expected = here.frame(here.reach(reading.step.iteration))
        np.testing.assert_allclose(reading.costs, expected.costs, rtol=1e-4)
        assert reading.report.scores["auc"] == pytest.approx(expected.report.scores["auc"], 1e-4)


def test_one_request_scores_further_steps_only_while_they_are_quick(monkeypatch):
    run = inside._HostedRun(spec := short(steps=6), ms.Study(spec))

    def answer(known, seconds_ahead):
        monkeypatch.setattr(inside, "_SECONDS_AHEAD", seconds_ahead)
        progress = unpack(run.answer(Request(0, known, known + 1, 0, False, 3)), run._shared)
        return [step.iteration for step in progress.steps], list(progress.scored)

    assert answer(0, -1) == ([1], [1])
    assert answer(1, PATIENCE) == ([2, 3, 4, 5], [2, 3, 4, 5])
    assert answer(5, PATIENCE) == ([6], [])


def test_an_idle_worker_frees_the_data_of_a_visitor_who_has_left(pool):
    def held():
        return pool.workers[0]._submit(faulty_learners.data_in_worker).result(PATIENCE)

    study = ms.Study(spec := short(), ms.load(np.eye(41), y=np.arange(41) % 2))
    run = RemoteRun(spec, study, pool)
    assert (41, 41) in held()
    del run, study
    gc.collect()
    pool.tidy()
    assert (41, 41) not in held()


def test_workers_end_with_a_server_that_is_killed():
    script = """
import sys
from metricscope_app.runtime.processes.pool import Pool
pool = Pool(1)
print(pool.workers[0].pid, flush=True)
sys.stdin.read()
"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as server:
        worker = psutil.Process(int(server.stdout.readline()))
        assert worker.is_running()
        server.kill()
        # The worker holds the other ends of these pipes too, so they close only as it ends.
        server.communicate(timeout=PATIENCE)
