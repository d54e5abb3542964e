"""Restarts, and runs that fail."""

import asyncio

from metricscope.settings import is_auto
from tests.support.dashboards import content, on_a_loop, short, started


@on_a_loop
async def test_the_last_of_many_changes_wins_and_leaves_a_ghost():
    store, runner = await started(short())
    store.step()
    await runner.worker.idle()
    before = store.shown.frame
    for beta in (1.0, 2.0, 4.0):
        store.change_settings(beta=beta)
        await asyncio.sleep(0)
    await runner.worker.idle()
    assert store.shown.run.learner.beta == 4.0 and store.shown.frame.step.iteration == 0
    assert store.shown.ghost is before
    assert not any(map(is_auto, store.asked.spec.settings.values()))


@on_a_loop
async def test_an_error_is_a_sentence_and_the_controls_stay():
    store, runner = await started(short().with_settings(n_components=7))
    assert "only 3 dimensions" in store.shown.error and store.shown.frame is None
    assert "method.n_components" in [entry["key"] for entry in content("method", store)["fields"]]
    store.change_settings(n_components=2)
    await runner.worker.idle()
    assert not store.shown.error and store.shown.frame.stretches.shape == (2,)
