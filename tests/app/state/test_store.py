"""Every long wait says what it is for, and can be left while its thread is still at work."""

import pytest

from metricscope.experiment.live.frame import Explanation
from metricscope.experiment.live.run import Run
from metricscope.learners.fitting import Fit
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.components.tabs import Tabs
from metricscope_app.components.widget import box
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.runtime import preparation
from metricscope_app.state import runner
from metricscope_app.state.store import sample_spec
from tests.support.dashboards import content, on_a_loop, short, started
from tests.support.waits import PATIENCE, busy, stuck


def other_sample(store):
    store.open(sample_spec("rings"))


WAITS = {
    "Preparing the data…": (preparation.Studies, "get", other_sample),
    "Starting the run…": (runner, "begin", other_sample),
    "Taking a step…": (Run, "reach", lambda store: store.play()),
    "Scoring the test items…": (Run, "test_scores", lambda s: s.asked.param.update(testing=True)),
    "Auto-tuning…": (Fit, "search_states", lambda store: store.asked.param.update(tuning=True)),
    "Explaining the metric…": (
        Explanation,
        "work_out",
        lambda s: s.asked.param.update(explaining={"why"}),
    ),
}


@pytest.mark.parametrize("status", WAITS)
@on_a_loop
async def test_cancel_goes_back_to_the_step_on_show(status):
    owner, name, ask = WAITS[status]
    store, working = await started(short())
    store.step()
    await working.worker.idle()
    spec, frame = store.asked.spec, store.shown.frame
    with stuck(owner, name) as gate:
        ask(store)
        assert await busy(store, gate) == status
        VIEWS["transport"](store).on_cancel()
        await working.worker.idle()
        assert store.asked.spec is spec and store.shown.frame is frame and store.asked.cursor == 1
        now = content("transport", store)
        assert (now["status"], now["busy"], now["playing"]) == ("Cancelled", False, False)
    store.play()
    await working.worker.idle()
    assert (
        store.at_end
        and store.asked.spec is spec
        and store.shown.test is None
        and not store.shown.error
    )


@on_a_loop
async def test_cancel_undoes_a_change_that_the_runner_has_not_taken_up():
    store, working = await started(short())
    spec = store.asked.spec
    store.change(seed=101)
    store.cancel()
    await working.worker.idle()
    assert store.asked.spec is spec and store.shown.run.spec == spec


@on_a_loop
async def test_a_step_that_ends_just_after_cancel_is_not_shown():
    store, working = await started(short())
    frame = store.shown.frame
    with stuck(Run, "reach", seconds_until_busy=PATIENCE) as gate:
        store.step()
        await gate.reached()
        store.cancel()
    await working.worker.idle()
    assert store.shown.frame is frame and store.asked.cursor == 0


@on_a_loop
async def test_another_request_does_not_wait_for_the_last():
    store, working = await started(short())
    with stuck(runner, "begin") as gate:
        other_sample(store)
        await busy(store, gate)
        store.open(short("stripes"))
        await working.worker.idle()
        assert store.shown.run.spec.data == "stripes" and not store.shown.busy


@on_a_loop
async def test_a_first_run_can_be_cancelled_from_any_tab_and_started_again():
    dashboard = Dashboard(short())
    store = dashboard.store
    tabs = Tabs(store, dict.fromkeys(("Live", "Save"), lambda: box("")))
    tabs.on_open("Save")
    with stuck(runner, "begin") as gate:
        dashboard.runner.worker.wake()
        await busy(store, gate)
        assert tabs.content()[-1] == "Starting the run"
        tabs.on_cancel()
        await dashboard.runner.worker.idle()
        assert content("transport", store)["status"] == "Cancelled. Press Reset to start"
    store.reset()
    await dashboard.runner.worker.idle()
    assert content("transport", store)["status"] == "Press Play to start learning"
