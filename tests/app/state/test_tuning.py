"""Auto-tune in the dashboard."""

import asyncio

import numpy as np

import metricscope as ms
from metricscope_app.components.catalogue import VIEWS
from tests.support.dashboards import content, on_a_loop, short, started


@on_a_loop
async def test_auto_tune_leaves_the_winner_and_can_be_cancelled():
    store, runner = await started(short("stripes"))
    controls, spec = VIEWS["method"](store), store.asked.spec
    controls.on_action()
    await asyncio.sleep(0)
    controls.on_action()
    await runner.worker.idle()
    assert store.asked.spec is spec and store.shown.search is None

    controls.on_action()
    await runner.worker.idle()
    best, table = store.shown.search.best, content("candidates", store)
    assert best.settings.items() <= store.asked.spec.settings.items() and store.at_end
    assert len(table["rows"]) == len(store.shown.search.trials) > 2
    assert table["summary"] == store.shown.search.summary
    values = {entry["key"]: entry["value"] for entry in content("method", store)["fields"]}
    assert values["method.beta"] == best.settings["beta"]


@on_a_loop
async def test_auto_tune_says_when_learning_does_not_help():
    y = np.arange(120) % 3  # classes so far apart that no candidate can do better
    X = 50 * np.eye(3)[y] + np.random.default_rng(100).normal(size=(120, 3))
    store, runner = await started(ms.Spec("apart"), ms.load(X, y=y))
    store.asked.tuning = True
    await runner.worker.idle()
    assert "plain distance" in content("candidates", store)["summary"]
    assert "plain" in content("transport", store)["status"]
    store.change_settings(beta=2.0)
    await runner.worker.idle()
    assert store.shown.frame.step.iteration > 0


@on_a_loop
async def test_reset_during_auto_tune_clears_the_candidates():
    store, runner = await started(short("digits"))
    store.tune()
    while store.shown.search is None:
        await asyncio.sleep(0.001)
    assert not store.shown.search.done
    store.reset()
    await runner.worker.idle()
    assert content("candidates", store) is None


@on_a_loop
async def test_an_early_stop_of_auto_tune_is_named_and_lasts_for_one_run():
    store, runner = await started(short("stripes", 77))
    for _ in range(2):
        store.tune()
        await runner.worker.idle()
    stop = store.asked.spec.settings["max_iter"]
    assert stop < 77 and f"steps {stop}" in content("method", store)["fold"]
    store.reset()
    assert store.asked.spec.settings["max_iter"] == stop
    store.change(seed=100)
    assert store.asked.spec.settings["max_iter"] == 77
