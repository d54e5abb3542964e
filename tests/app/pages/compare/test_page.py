"""The Compare page, without a browser."""

import csv
import io
import json
import re
from dataclasses import replace
from itertools import islice

import numpy as np

import metricscope as ms
from metricscope.experiment.spec import Spec
from metricscope_app.pages.compare.page import ComparePage
from metricscope_app.runtime import batch_runner
from metricscope_app.transport.channel import Channel
from tests.support.batch_pages import opened, send
from tests.support.dashboards import on_a_loop, short, shown, started, table
from tests.support.waits import stuck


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
    assert now["title"] == f"AUC on {count} test items of rods a split (seeds 100, 101, 102)"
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
    for text in json.dumps(shown(page.table)), json.loads(page.bar.assets)[1]:
        assert "1 of 3 distinct splits" in text and "z-test" in text and "t-test" not in text
    assert shown(page.table)["title"].endswith("(seed 100)")
    with monkeypatch.context() as patch:
        patch.setattr(Channel, "connected", property(lambda channel: runner.progress.done < 4))
        await send(page, "resume")
    assert runner.progress.done == 4
    await send(page, "cancel")
    await send(page, "resume")
    assert [row["cells"][-1] for row in shown(page.table)["rows"]] == ["3 of 3"] * 2
    assert (
        "over 3 distinct" in (caption := shown(page.table)["caption"]) and "z-test" not in caption
    )

    await send(page, "choose", [])
    await send(page, "start")
    assert "at least one method" in shown(page.bar)["error"] and runner.result is not None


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


def test_rows_with_unequal_splits_each_name_their_test():
    spec = ms.Spec("rods", seed=100)
    methods = ["kissme", "euclidean", "cosine"]
    comparison = ms.Comparison(spec, ms.Study(spec), methods, splits=3, tune=False, score="auc")
    for _ in islice(comparison.results(), 8):
        pass
    table = comparison.table()
    assert table["test"].to_dict() == {"kissme": "t", "euclidean": "t", "cosine": "z"}
    assert re.search("2 to 3 of 3 distinct.*tuning is off.*t-test.*z-test", table.attrs["caption"])


@on_a_loop
async def test_a_score_or_a_dimension_that_does_not_apply_is_set_aside():
    page, runner = await opened(ComparePage, ms.Spec("vowels", "stein"))
    await send(page, "choose", ["stein"])
    await send(page, "set", "splits", 1)
    await send(page, "set", "n_components", 3)
    assert "has a dimension" in shown(page.form)["notes"][0]
    await send(page, "score", "accuracy")
    await send(page, "start")
    assert not shown(page.bar)["error"] and shown(page.bar)["score"] == "accuracy"

    pairs = np.array([(i, i + gap) for i in range(110) for gap in (1, 2, 3, 6)])
    data = table(pairs=pairs, same=pairs[:, 0] % 3 == pairs[:, 1] % 3)
    page.store.open(ms.Spec("table", "euclidean"), data)
    await runner.worker.idle()
    await send(page, "start")
    assert shown(page.bar)["score"] == "auc" and "n_components=3" in shown(page.table)["caption"]
    assert all(row["cells"][0] != "n/a" for row in shown(page.table)["rows"])
