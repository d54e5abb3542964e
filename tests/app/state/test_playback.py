"""The frames of a playing run."""

import threading
from itertools import pairwise

import numpy as np

import metricscope as ms
from metricscope_app.transport.channel import Channel
from tests.support.dashboards import on_a_loop, short, started


@on_a_loop
async def test_a_slow_browser_loses_frames_but_no_steps():
    store, runner = await started(short("digits"))
    shown = []
    store.shown.param.watch(lambda event: shown.append(store.channel.number(event.new)), "frame")
    store.play()
    await runner.worker.idle()
    assert store.at_end and not store.asked.playing and len(shown) <= 3
    assert len(store.shown.frame.costs) == 9
    dropped = store.shown.frame.validation_costs
    every = [store.shown.run.frame(store.shown.run.reach(i)).validation_costs[i] for i in range(9)]
    np.testing.assert_allclose(dropped, every, rtol=1e-5)


@on_a_loop
async def test_in_a_crowd_light_turns_leave_the_threads_and_give_the_same_run(monkeypatch):
    alone, runner = await started(short(steps=12))
    alone.play()
    await runner.worker.idle()
    monkeypatch.setattr("metricscope_app.runtime.pace._CROWD", 1)
    monkeypatch.setattr("metricscope_app.runtime.pace._LIGHT_SECONDS", 60)
    monkeypatch.setattr("metricscope_app.runtime.pace._SECONDS_A_FRAME", 0)
    store, runner = await started(short(steps=12))
    threads, reach = [], store.shown.run.reach
    store.shown.run.reach = lambda step: threads.append(threading.current_thread()) or reach(step)
    store.play()
    await runner.worker.idle()
    on_the_loop = [thread is threading.current_thread() for thread in threads]
    assert on_the_loop == [False] + [True] * 11 + [False]
    assert store.at_end and store.shown.frame.report.scores == alone.shown.frame.report.scores


@on_a_loop
async def test_a_closed_tab_stops_the_work(monkeypatch):
    store, runner = await started(short("digits", 50))
    history = store.shown.run.history
    monkeypatch.setattr(Channel, "connected", property(lambda channel: history.last.iteration < 3))
    store.play()
    await runner.worker.idle()
    assert history.last.iteration == 3


def test_the_map_never_flips():
    run = ms.explore("digits").store.shown.run
    maps = [run.frame(run.reach(i)).map.points for i in range(6)]
    for before, after in pairwise(maps):
        assert all(np.corrcoef(before[:, k], after[:, k])[0, 1] > 0.5 for k in (0, 1))
