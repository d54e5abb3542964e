"""Pinned runs beside the live one."""

from dataclasses import replace

import numpy as np
import pytest

import metricscope as ms
from metricscope.experiment.live.run import Run
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.runtime.background_call import BackgroundCall
from metricscope_app.state.pins import LETTERS, pins_of
from tests.support.dashboards import content, on_a_loop, short, shown, started
from tests.support.waits import stuck


@on_a_loop
async def test_pins_are_named_by_what_differs_and_scored_on_the_live_items():
    store, runner = await started(replace(short("digits", 3), seed=100))
    pins, gallery = pins_of(store), VIEWS["gallery"](store)
    store.play()
    await runner.worker.idle()
    first = store.shown.frame
    pins.add()
    pins.add()  # the same step again
    store.change_settings(beta=0.5)
    await runner.worker.idle()
    pins.add()
    await pins.worker.idle()
    names = [entry[2] for entry in content("pins", store)]
    assert names == [f"DRML · β {pins.pinned[0].spec.learner().beta:g}", "DRML · β 0.5"]
    overlay = pins.overlays[pins.pinned[0]]
    assert overlay.report(store.shown.frame).scores == first.report.scores
    np.testing.assert_array_equal(overlay.neighbours(store.shown.frame).items, first.after.items)
    store.look_at(7)
    await runner.worker.idle()
    query, (_, older, same, live) = shown(gallery._gallery)["rows"][0]
    assert query == 7 and same == live != older

    for step in range(len(LETTERS) - 2):
        store.scrub(step)
        await runner.worker.idle()
        pins.add()
    with pytest.raises(ms.InputError, match="Remove one"):
        pins.add()
    store.change(seed=101)
    await runner.worker.idle()
    await pins.worker.idle()
    assert not pins.overlays and "another split" in content("pins", store)[0][3]
    pins.remove("B")
    store.change(seed=100)
    await runner.worker.idle()
    await pins.worker.idle()
    assert [letter for letter, _ in shown(gallery._gallery)["pins"]] == ["A", "C", "D"]


@on_a_loop
async def test_nothing_waits_for_the_scores_of_a_removed_pin():
    store, working = await started(short())
    pins, download, files = pins_of(store), BackgroundCall(store.channel), []
    with stuck(Run, "overlay") as gate:
        pins.add()
        await gate.reached()
        pins.remove("A")
        await pins.worker.idle()
        download.start("Saving", str, files.append)
        await download.worker.idle()
        store.step()
        await working.worker.idle()
        pins.add()
        await pins.worker.idle()
        assert files == [""] and [pin.iteration for pin in pins.overlays] == [1]
