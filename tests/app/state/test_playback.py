"""The frames of a playing run."""

from itertools import pairwise

import numpy as np

import metricscope as ms
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.transport.channel import Channel
from tests.support.dashboards import content, on_a_loop, short, shown, started


@on_a_loop
async def test_a_slow_browser_loses_frames_but_no_steps():
    store, runner = await started(short("digits"))
    sent = []
    store.shown.param.watch(lambda event: sent.append(store.channel.number(event.new)), "reading")
    store.play()
    await runner.worker.idle()
    assert store.at_end and not store.asked.playing and len(sent) <= 3
    assert len(store.shown.frame.costs) == 9
    dropped = store.shown.frame.validation_costs
    every = [store.shown.run.frame(store.shown.run.reach(i)).validation_costs[i] for i in range(9)]
    np.testing.assert_allclose(dropped, every, rtol=1e-5)


@on_a_loop
async def test_cards_that_lag_name_their_step_and_catch_up_at_a_pause(monkeypatch):
    monkeypatch.setattr("metricscope_app.runtime.pace._SECONDS_A_FRAME", 1e9)
    store, runner = await started(short(steps=40))
    heading, seen = VIEWS["gallery"](store).panel[0], []

    def look():
        reading = store.shown.reading
        seen.append((reading, shown(heading)[1], content("transport", store)["step"]))
        store.asked.playing &= reading.step.iteration < 2

    store.watch(look, ["reading"])
    store.asked.speed = 20
    store.play()
    await runner.worker.idle()
    (_, note, step), (quick, *_), (whole, *_) = seen
    assert (note, step) == ("step 0", 1) and shown(heading)[1] == ""
    assert whole is store.shown.frame and whole.step is quick.step
    assert quick.report.scores.items() <= whole.report.scores.items()
    np.testing.assert_array_equal(quick.roc, whole.roc)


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
