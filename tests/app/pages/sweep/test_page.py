"""The Sweep page, without a browser."""

import csv
import io
import json

import pytest

import metricscope as ms
from metricscope_app.components.controls.controls import DataControls
from metricscope_app.pages.sweep.page import SweepPage
from metricscope_app.pages.sweep.result import DOTS
from metricscope_app.state.store import sample_spec
from tests.support.batch_pages import opened, send
from tests.support.dashboards import on_a_loop, short, shown, table


@on_a_loop
async def test_a_click_on_a_sweep_loads_that_point():
    page, runner = await opened(SweepPage, short(steps=3))
    store, grid = page.store, {"n_components": [1, 2, 9], "beta": [0.5, 30]}
    expected = ms.sweep(store.asked.spec, "drml", grid, progress=False)
    await send(page, "swept", list(grid))
    for text, complaint in (("1, two", "cannot be 'two'"), (str([*range(1, 60)])[1:-1], "points")):
        await send(page, "values", "beta", text)
        await send(page, "start")
        assert complaint in shown(page.bar)["error"]
    for name, values in grid.items():
        await send(page, "values", name, str(values)[1:-1])
    await send(page, "start")
    assert "(p) cannot be 9" in shown(page.bar)["error"]
    await send(page, "values", "n_components", "1, 2, 3")
    await send(page, "start")
    await send(page, "score", "auc")

    cells = shown(page.grid)["cells"]
    assert cells[3]["point"] == {"n_components": 1, "beta": 30}
    assert cells[3]["text"] == f"{expected['auc'][1]:.3f}"
    assert "validation items" in shown(page.grid)["caption"]
    for dots in page.runner.result.figure.select(name=DOTS):
        for place, auc in zip(dots.data["place"], dots.data["auc"], strict=True):
            assert cells[place]["text"] == f"{auc:.3f}"
    assert len(page.runner.result.figure.select(name=DOTS)) == 2
    store.open(sample_spec("stripes"))
    await runner.worker.idle()
    await send(page, "load", 3)
    await runner.worker.idle()
    assert shown(page.grid)["loaded"] == 3
    await send(page, "watch")
    await runner.worker.idle()
    assert store.asked.page == "Live" and store.at_end
    assert store.shown.frame.report.scores["auc"] == pytest.approx(expected["auc"][1])


@on_a_loop
async def test_a_sweep_of_words_with_a_point_that_fails():
    page, _ = await opened(SweepPage, ms.Spec("table", "lfda"), table())
    await send(page, "swept", ["kernel", "n_components"])
    await send(page, "values", "kernel", "none, chi2, rbf")  # χ² takes no negative features
    await send(page, "values", "n_components", "None, 1")
    await send(page, "start")
    cells = shown(page.grid)["cells"]
    assert [cell["text"] == "failed" for cell in cells] == [False, True, False] * 2
    sources = page.runner.result.figure.select(name=DOTS)
    assert sorted(dots.data["place"] for dots in sources) == [[0, 1, 2], [3, 4, 5]]


@on_a_loop
async def test_a_sweep_names_what_made_it_and_marks_only_the_very_same_run():
    page, runner = await opened(SweepPage, ms.Spec("table", "drml", {"max_iter": 2}), table())
    store = page.store
    await send(page, "swept", ["beta"])
    await send(page, "values", "beta", "1, 5")
    await send(page, "start")
    await send(page, "load", 1)
    for change, marked in ({"beta": 1.0}, 0), ({"tolerance": 0.01}, None):
        store.change_settings(**change)
        await runner.worker.idle()
        assert shown(page.grid)["loaded"] == marked

    newer = table()
    store.open(ms.Spec("newer", "lfda"), newer)
    await runner.worker.idle()
    assert "of DRML on" in shown(page.grid)["title"] and "Steps = 2" in shown(page.grid)["fixed"]
    row = next(csv.DictReader(io.StringIO(json.loads(page.bar.assets)[1])))
    assert (row["method"], row["seed"]) == ("DRML", "100")
    assert json.loads(row["fixed_settings"])["max_iter"] == 2

    await send(page, "load", 1)
    await runner.worker.idle()
    controls = DataControls(store)
    menu = controls.content()["fields"][0]
    assert shown(page.grid)["loaded"] == 1 and "earlier" in dict(menu["options"])[menu["value"]]
    controls.on_set("data", menu["options"][1][0])
    assert store.asked.dataset is newer


@on_a_loop
async def test_settings_that_bound_each_other_are_judged_point_by_point():
    settings = {"n_components": 2, "n_manifolds": 6, "max_iter": 1}  # the matrices are 12×12
    page, _ = await opened(SweepPage, ms.Spec("vowels", "set-to-set", settings))
    await send(page, "swept", ["n_components", "n_manifolds"])
    await send(page, "values", "n_components", "4")
    await send(page, "values", "n_manifolds", "2, 12")
    await send(page, "start")
    assert not shown(page.bar)["error"]
    assert [cell["text"] == "failed" for cell in shown(page.grid)["cells"]] == [False, True]
