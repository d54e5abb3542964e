"""The controls at the side of the page."""

from metricscope_app.components.catalogue import VIEWS
from metricscope_app.runtime import preparation
from tests.support.dashboards import on_a_loop, short, started
from tests.support.waits import busy, stuck


@on_a_loop
async def test_a_visitor_cannot_name_a_path(tmp_path):
    path = tmp_path / "private.csv"
    path.write_text("a,label\n1,x\n2,y\n", encoding="utf-8")
    store, runner = await started(short())
    VIEWS["data"](store).on_set("data", str(path))
    await runner.worker.idle()
    assert "no sample called" in store.shown.error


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
async def test_a_descriptor_comes_back_as_it_was_left():
    store, runner = await started(short("digits"))
    controls, shapes = VIEWS["data"](store), []
    other, own = ("descriptor", "gridded-lbp"), ("descriptor", "pixels")
    for changes in (other, own), (("descriptor.height", 5), other, own):
        for change in changes:
            controls.on_set(*change)
            await runner.worker.idle()
            assert store.shown.study.dataset.descriptor.name == change[1] or change[1] == 5
        shapes.append(store.shown.study.X.shape[1])
    assert shapes == [8 * 8, 5 * 8]
