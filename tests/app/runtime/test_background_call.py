"""One slow call at a time."""

from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.runtime.background_call import BackgroundCall
from tests.support.dashboards import on_a_loop
from tests.support.waits import Gate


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
