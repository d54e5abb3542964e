"""Every long wait says what it is for, and can be left while its thread is still at work."""

import asyncio
import json
import threading
from contextlib import contextmanager

import pytest

from metricscope.experiment.live.frame import Explanation
from metricscope.experiment.live.run import Run
from metricscope.experiment.spec import Spec
from metricscope.learners.fitting import Fit
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.components.tabs import Tabs
from metricscope_app.components.widget import box
from metricscope_app.pages.compare.page import ComparePage
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.runtime import batch_runner, preparation, worker
from metricscope_app.runtime.background_call import BackgroundCall
from metricscope_app.runtime.cores import Allowance, Cores
from metricscope_app.state import runner
from metricscope_app.state.pins import pins_of
from metricscope_app.state.store import sample_spec
from tests.support.dashboards import content, on_a_loop, short, started

#: In seconds. Only a failure takes this long.
PATIENCE = 60


class Gate:
    """Its first caller is held until the test is over."""

    def __init__(self):
        self.entered, self.opened, self.left = (threading.Event() for _ in range(3))

    def hold(self):
        if not self.entered.is_set():
            self.entered.set()
            self.opened.wait(PATIENCE)
            self.left.set()

    async def reached(self):
        assert await asyncio.to_thread(self.entered.wait, PATIENCE)


@contextmanager
def stuck(owner, name, seconds_until_busy=0):
    """The next call of `owner.name` lasts for the whole block, which must not wait for it."""
    gate, original, finished = Gate(), getattr(owner, name), threading.Event()

    def held(*args):
        gate.hold()
        try:
            return original(*args)
        finally:
            if gate.left.is_set():
                finished.set()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, held)
        patch.setattr(worker, "_SECONDS_UNTIL_BUSY", seconds_until_busy)
        try:
            yield gate
            assert gate.entered.is_set() and not gate.left.is_set()
        finally:
            gate.opened.set()
        assert finished.wait(PATIENCE)


async def busy(store, gate):
    """The page's status, once the work is stuck and the page offers Cancel."""
    told = asyncio.Event()
    store.shown.param.watch(lambda event: told.set(), "busy")
    await gate.reached()
    while not store.shown.busy:
        told.clear()
        await asyncio.wait_for(told.wait(), PATIENCE)
    return content("transport", store)["status"]


def other_sample(store):
    store.open(sample_spec("rings"))


WAITS = {
    "Preparing the data…": (preparation.Studies, "get", other_sample),
    "Starting the run…": (runner, "begin", other_sample),
    "Taking a step…": (Run, "reach", lambda store: store.play()),
    "Scoring the test items…": (Run, "score_on_test", lambda s: s.asked.param.update(testing=True)),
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


@on_a_loop
async def test_settings_typed_while_the_items_are_described_are_all_kept():
    store, working = await started(short("textures"))
    controls = VIEWS["data"](store)

    def values():
        fields = controls.content()["folded"]
        return {f["key"]: f["value"] for f in fields if f["key"].startswith("descriptor.")}

    before = values()
    typed = {key: value * 2 for key, value in before.items() if type(value) in (int, float)}
    with stuck(preparation.Studies, "get") as gate:
        for key, value in typed.items():
            controls.on_set(key, value)
        await busy(store, gate)
        assert len(typed) > 1 and values() == before | typed
        store.cancel()
        await working.worker.idle()
        assert values() == before


@on_a_loop
async def test_a_new_comparison_does_not_wait_for_a_cancelled_one():
    store, _ = await started(Spec("rods", "euclidean"))
    store.asked.page = ComparePage.title
    page = ComparePage(store)
    with stuck(batch_runner._Work, "take_turn") as gate:
        page.on_start()
        await gate.reached()
        page.on_cancel()
        assert json.loads(page.bar.content)["status"] == "Cancelled"
        page.on_start()
        await page.runner.worker.idle()
        assert json.loads(page.bar.content)["status"] == "6 of 6 runs done"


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


@on_a_loop
async def test_a_file_does_not_wait_for_a_cancelled_one():
    call, gate, results = BackgroundCall(Dashboard().store.channel), Gate(), []
    call.start("Reading", gate.hold, results.append)
    await gate.reached()
    call.cancel()
    call.start("Reading", lambda: "second", results.append)
    await call.worker.idle()
    assert results == ["second"] and not gate.left.is_set()
    gate.opened.set()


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
