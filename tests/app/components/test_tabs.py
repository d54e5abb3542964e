"""The tabs, and what is built only when it is seen."""

from metricscope.experiment.spec import Spec
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.components.tabs import Tabs
from metricscope_app.components.widget import box
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.transport.channel import Channel
from tests.support.dashboards import on_a_loop, short, started, table


def test_tabs_follow_the_store():
    store, pages = Dashboard().store, dict.fromkeys(("Live", "Your data"), lambda: box(""))
    tabs = Tabs(store, pages)
    VIEWS["data"](store).on_action()
    tabs.on_open("No such page")
    assert [page.visible for page in tabs.pages.values()] == [False, True]


@on_a_loop
async def test_a_server_builds_and_explains_only_what_is_seen(monkeypatch):
    monkeypatch.setattr(Channel, "served", True)
    store, runner = await started(short(steps=7))
    tabs = Tabs(store, dict.fromkeys(("Live", "Save"), lambda: box("")))
    why = VIEWS["why"](store)
    await runner.worker.idle()
    assert [len(page) for page in (*tabs.pages.values(), why.panel)] == [1, 0, 1]
    assert store.shown.frame.explanation.breakdown is None
    tabs.on_open("Save")
    why.on_visible(True)
    await runner.worker.idle()
    assert [len(page) for page in (*tabs.pages.values(), why.panel)] == [1, 1, 2]
    assert "distance" in why._widget.content
    why.on_visible(False)
    store.step()
    await runner.worker.idle()
    assert store.shown.frame.explanation.breakdown is None


@on_a_loop
async def test_data_without_labels_end_the_run_and_open_the_search():
    store, runner = await started(short())
    tabs = Tabs(store, dict.fromkeys(("Live", "Search"), lambda: box("")))
    store.open(Spec("array"), table(ids=range(120)))
    await runner.worker.idle()
    assert (store.asked.page, store.shown.run, store.shown.error) == ("Search", None, "")
    assert tabs.needs_labels.content() is None
    tabs.on_open("Live")
    assert tabs.needs_labels.content() == ["Live", "array"] and not tabs.pages["Live"].visible
    store.open(short())
    await runner.worker.idle()
    assert store.shown.frame is not None and tabs.pages["Live"].visible
    assert not tabs.needs_labels.panel.visible


def test_every_page_can_be_built_for_data_without_labels():
    dashboard = Dashboard(Spec("array"), table(ids=range(120)))
    dashboard.runner.prepare()
    dashboard.main(), dashboard.sidebar()
    assert dashboard.store.asked.page == "Search" and dashboard.store.shown.error == ""
