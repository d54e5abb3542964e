"""The store, the runner and the views, without a browser."""

import asyncio
import socket
import threading
from itertools import pairwise

import numpy as np
import pytest

import metricscope as ms
from metricscope.learners import catalogue
from metricscope.settings import is_auto
from metricscope_app.cli import BAD_INPUT, main
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.components.tabs import Tabs
from metricscope_app.components.widget import box
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.state.store import sample_spec
from metricscope_app.transport.channel import Channel
from tests.support.dashboards import content, on_a_loop, short, started


@on_a_loop
async def test_a_slow_browser_loses_frames_but_no_steps():
    store, runner = await started(short("digits"))
    shown = []
    store.shown.param.watch(lambda event: shown.append(store.channel.number(event.new)), "frame")
    store.play()
    await runner.worker.idle()
    assert store.at_end and not store.asked.playing and len(shown) <= 3
    assert len(store.shown.frame.costs) == 9
    dropped = store.shown.frame.validation_costs
    every = [store.shown.run.frame(store.shown.run.reach(i)).validation_costs[i] for i in range(9)]
    np.testing.assert_allclose(dropped, every, rtol=1e-5)


@on_a_loop
async def test_in_a_crowd_light_turns_leave_the_threads_and_give_the_same_run(monkeypatch):
    alone, runner = await started(short(steps=12))
    alone.play()
    await runner.worker.idle()
    monkeypatch.setattr("metricscope_app.runtime.pace._CROWD", 1)
    monkeypatch.setattr("metricscope_app.runtime.pace._LIGHT_SECONDS", 60)
    monkeypatch.setattr("metricscope_app.runtime.pace._SECONDS_A_FRAME", 0)
    store, runner = await started(short(steps=12))
    threads, reach = [], store.shown.run.reach
    store.shown.run.reach = lambda step: threads.append(threading.current_thread()) or reach(step)
    store.play()
    await runner.worker.idle()
    on_the_loop = [thread is threading.current_thread() for thread in threads]
    assert on_the_loop == [False] + [True] * 11 + [False]
    assert store.at_end and store.shown.frame.report.scores == alone.shown.frame.report.scores


@on_a_loop
async def test_a_closed_tab_stops_the_work(monkeypatch):
    store, runner = await started(short("digits", 50))
    history = store.shown.run.history
    monkeypatch.setattr(Channel, "connected", property(lambda channel: history.last.iteration < 3))
    store.play()
    await runner.worker.idle()
    assert history.last.iteration == 3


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


@on_a_loop
async def test_a_visitor_cannot_name_a_path(tmp_path):
    path = tmp_path / "private.csv"
    path.write_text("a,label\n1,x\n2,y\n", encoding="utf-8")
    store, runner = await started(short())
    VIEWS["data"](store).on_set("data", str(path))
    await runner.worker.idle()
    assert "no sample called" in store.shown.error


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


@pytest.mark.parametrize(
    ("sample", "method"),
    [(name, None) for name in ("faces", "rings", "noise", "emg", "clothes-subspaces")]
    + [("rods", name) for name in catalogue.methods("vectors")]
    + [
        ("textures", name)
        for name in catalogue.methods("spd")
        if name not in catalogue.methods("vectors")
    ],
)
def test_every_view_draws_every_kind_of_data_and_method(views, sample, method):
    dashboard, store = views, views.store
    store.open(ms.Spec(sample, method) if method else sample_spec(sample))
    dashboard.runner.prepare()
    store.shown.frame = store.shown.run.frame(store.shown.run.reach(1), focus=0)
    assert store.shown.frame.after.queries[0] == 0
    assert content("scores", store)["validation"]["tiles"][2]["value"] != "n/a"


@pytest.fixture(scope="module")
def views():
    dashboard = Dashboard()
    dashboard.view(*VIEWS)
    return dashboard


def test_explore_gives_the_model_on_show_and_names_the_scaling():
    rods = ms.load("rods")
    X = rods.X * (1, 1, 1e4)
    dashboard = ms.explore(X, rods.y, settings={"n_components": 2})
    np.testing.assert_array_equal(
        dashboard.model.transform(X), dashboard.store.shown.frame.step.metric.encode(X)
    )
    assert "unit variance" in content("data", dashboard.store)["notes"][-1]
    with pytest.raises(ms.InputError, match="no view 'rock'"):
        dashboard.view("rock")
    with pytest.raises(ms.InputError, match="only 3 dimensions"):
        ms.explore("rods", settings={"n_components": 4})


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


def test_the_map_never_flips():
    run = ms.explore("digits").store.shown.run
    maps = [run.frame(run.reach(i)).map.points for i in range(6)]
    for before, after in pairwise(maps):
        assert all(np.corrcoef(before[:, k], after[:, k])[0, 1] > 0.5 for k in (0, 1))


def test_serve_names_a_port_that_is_taken(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["serve", "--no-browser", "--port", str(port)]) == BAD_INPUT
    assert f"Port {port} is in use" in capsys.readouterr().err


def test_data_with_pairs_alone_are_drawn(views):
    rods, store = ms.load("rods"), views.store
    pairs = np.random.default_rng(100).integers(len(rods), size=(900, 2))
    same = rods.y[pairs[:, 0]] == rods.y[pairs[:, 1]]
    store.open(ms.Spec("pairs"), ms.load(rods.X, pairs=pairs, same=same))
    views.runner.prepare()
    assert content("scores", store)["validation"]["count"].endswith("pairs")
