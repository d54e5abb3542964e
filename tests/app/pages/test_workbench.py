"""Compare, Sweep, pins and the breakdowns, without a browser."""

import base64
import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest

import metricscope as ms
from metricscope.learners import catalogue
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.pages.compare.page import ComparePage
from metricscope_app.pages.sweep.page import SweepPage
from metricscope_app.pages.sweep.result import DOTS
from metricscope_app.runtime import batch_runner
from metricscope_app.state.pins import LETTERS, pins_of
from metricscope_app.state.store import sample_spec
from metricscope_app.transport.channel import Channel
from tests.support.dashboards import content, on_a_loop, short, started


def shown(widget):
    return json.loads(widget.content)


async def send(page, *message):
    """Send a message as the page's script would, and wait for all that comes of it."""
    page.receive(list(message))
    await page.store.channel.apply(lambda: None)
    await page.runner.worker.idle()


async def opened(kind, spec, dataset=None):
    store, runner = await started(replace(spec, seed=100), dataset)
    assert not store.shown.error
    page = kind(store)
    assert shown(page.form) is None  # nothing is made for a page that is not on show
    store.asked.page = page.title
    return page, runner


def table(**known):
    rng = np.random.default_rng(100)
    y = np.arange(120) % 3
    X = rng.normal(size=(120, 9))
    X[:, 4] += 6 * y
    data = ms.load(X, **(known or {"y": y}))
    return replace(data, feature_names=tuple(f"<b>{letter}" for letter in "abcdefghi"))


@on_a_loop
async def test_the_table_and_its_file_are_those_of_compare():
    page, _ = await opened(ComparePage, short())
    await send(page, "choose", ["euclidean", "kissme"])
    await send(page, "set", "tune", False)
    await send(page, "start")
    await send(page, "score", "auc")
    options = {"splits": 3, "tune": False, "score": "auc", "seed": 100, "progress": False}
    expected = ms.compare("rods", ["kissme", "euclidean"], **options)
    now = shown(page.table)
    assert [row["name"] for row in now["rows"]] == ["KISSME", "Euclidean"]
    assert [row["cells"][0] for row in now["rows"]] == [f"{m:.3f}" for m in expected["mean"]]
    assert now["rows"][1]["cells"][2] == f"{expected['gap'].iloc[1]:.3f}, beyond noise"
    count = len(page.store.shown.study.test.held_out)
    assert now["title"] == f"AUC on {count} test items a split (seeds 100, 101, 102)"
    rows = list(csv.DictReader(io.StringIO(json.loads(page.bar.assets)[1])))
    assert [float(row["mean"]) for row in rows] == expected["mean"].tolist()


@on_a_loop
async def test_a_failure_stays_in_its_row_and_recentring_is_marked():
    pairs = np.array([(i, i + gap) for i in range(110) for gap in (1, 2, 3, 6)])
    data = table(pairs=pairs, same=pairs[:, 0] % 3 == pairs[:, 1] % 3)
    page, _ = await opened(ComparePage, ms.Spec("table", "euclidean"), data)
    await send(page, "toggle", "lfda")
    await send(page, "start")
    *good, bad = shown(page.table)["rows"]
    assert bad["failed"] and "labels" in bad["note"] and bad["cells"][0] == "n/a"
    assert [row["failed"] for row in good] == [False, False]
    assert not shown(page.table)["recentred"]

    data = table()
    matrices = data.X[:, :3, None] * data.X[:, None, :3] + np.eye(3)
    data = ms.load(matrices, y=data.y, groups=np.arange(120) // 20)
    page, _ = await opened(ComparePage, ms.Spec("matrices", "stein", recentre=True), data)
    await send(page, "start")
    assert "unlabelled test data" in shown(page.table)["recentred"]
    assert "unlabelled test data" in json.loads(page.bar.assets)[1]


@on_a_loop
async def test_cancel_resume_and_a_closed_tab(monkeypatch):
    monkeypatch.setattr(batch_runner, "_SECONDS_A_TURN", -1)  # one step a turn
    page, _ = await opened(ComparePage, replace(short(), method="euclidean", settings={}))
    runner = page.runner
    runner.param.watch(lambda e: e.new and e.new.done == 2 and page.on_cancel(), "progress")
    await send(page, "start")
    assert shown(page.bar)["status"] == "2 of 6 runs done · cancelled"
    assert [row["cells"][-1] for row in shown(page.table)["rows"]] == ["1 of 3"] * 2
    with monkeypatch.context() as patch:
        patch.setattr(Channel, "connected", property(lambda channel: runner.progress.done < 4))
        await send(page, "resume")
    assert runner.progress.done == 4
    await send(page, "cancel")
    await send(page, "resume")
    assert [row["cells"][-1] for row in shown(page.table)["rows"]] == ["3 of 3"] * 2

    await send(page, "choose", [])
    await send(page, "start")
    assert "at least one method" in shown(page.bar)["error"] and runner.result is not None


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
    query, _, older, same, live = shown(gallery._gallery)["rows"][0]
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
async def test_a_table_is_explained_by_feature_names_in_parts_that_add_up():
    store, runner = await started(ms.Spec("table", "lfda", {"n_components": 2}), table())
    store.play()
    await runner.worker.idle()
    store.look_at(0, 1)
    await runner.worker.idle()
    distance = store.shown.frame.live.distances.paired(np.array([0]), np.array([1])).item()
    figures = shown(VIEWS["why"](store)._widget)["figures"]
    assert [figure["title"] for figure in figures] == ["By feature", "By direction"]
    for figure in figures:
        total = sum(float(text) for *_, text in figure["bars"])
        assert total == pytest.approx(distance**2, rel=0.02)
    assert shown(VIEWS["directions"](store)._widget)["figures"][0]["bars"][0][:2] == ["<b>e", 1]


@pytest.mark.parametrize("pixels", [True, False])
@on_a_loop
async def test_features_are_drawn_as_pictures_only_if_they_are_pixels(pixels):
    data = table()
    images = (data.X if pixels else data.X[:, ::-1]).reshape(-1, 3, 3)
    store, runner = await started(ms.Spec("table", "lfda"), replace(data, images=images))
    directions = VIEWS["directions"](store)
    store.play()
    await runner.worker.idle()
    first = shown(directions._widget)["figures"][0]
    assert ("picture" in first) == pixels
    if pixels:  # the classes differ in the middle pixel
        assert base64.b64decode(first["picture"]["levels"]).index(255) == 4


def small(sample):
    """Every so many items of a sample, with their features made once."""
    data = ms.load(sample)
    keep = np.flatnonzero(np.isin(data.y, np.unique(data.y)[:3]))
    keep = keep[:: max(len(keep) // 60, 1)]
    items = [data.items[i] for i in keep] if data.descriptor else data.items[keep]
    return ms.Dataset(sample, items, data.kind, data.descriptor, data.y[keep])


@pytest.mark.parametrize(
    ("sample", "kind"),
    [("digits", "vectors"), ("vowels", "spd"), ("clothes-subspaces", "subspaces")],
)
@on_a_loop
async def test_every_method_runs_live_beside_a_pin_of_the_last(sample, kind):
    store, runner = await started(ms.Spec(sample, seed=100), small(sample))
    pins, views = pins_of(store), [view(store) for view in VIEWS.values()]
    sweep, store.asked.page = SweepPage(store), "Sweep"
    assert store.shown.study.kind == kind
    for name, method in catalogue.methods(kind).items():
        store.change(method=name, settings={"max_iter": 2} if "max_iter" in method.settings else {})
        store.play()
        await runner.worker.idle()
        await pins.worker.idle()
        assert (name, store.shown.error, store.at_end) == (name, "", True)
        assert store.shown.run.spec.method == name and len(pins.overlays) == len(pins.pinned)
        for view in [*views, sweep]:  # here, so that an error in one fails the test
            view.update()
        if shown(sweep.form)["axes"]:
            sweep.order()()
        if explanation := store.shown.frame.explanation:
            distance = store.shown.frame.live.distances.paired(
                *np.array(store.shown.frame.pair)[:, None]
            )
            assert explanation.breakdown.by_direction.sum() == pytest.approx(distance.item() ** 2)
        pins.remove("A")
        pins.add()
