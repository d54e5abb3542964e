"""The Lessons page, without a browser."""

import asyncio
import json

import metricscope as ms
from metricscope.experiment.spec import Spec
from metricscope_app.lessons.library import lessons
from metricscope_app.lessons.progress import progress_of
from metricscope_app.lessons.views.page import LessonsPage
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.runtime.limits import Limits
from metricscope_app.state.store import Store
from metricscope_app.transport.channel import Channel
from tests.support.dashboards import on_a_loop


def content(page, piece):
    return json.loads(page.pieces[piece].panel.content)


async def tell(page, piece, *message):
    page.pieces[piece].receive([*message])
    await asyncio.sleep(0)
    await page.player.worker.idle()


async def opened(lesson, store=None):
    store = store or Store()
    progress_of(store).lesson = lesson
    page = LessonsPage(store)
    await page.player.worker.idle()
    return page


async def predict_and_run(page):
    await tell(page, "prompt", "predict", page.player.part.options[0])
    await tell(page, "prompt", "run", True)


@on_a_loop
async def test_a_page_that_is_not_showing_sends_nothing():
    page = LessonsPage(Store())
    assert {(piece.panel.content, piece.panel.assets) for piece in page.pieces.values()} == {
        ("null", "null")
    }


@on_a_loop
async def test_the_answer_comes_after_the_run_and_the_prediction_then_stands():
    page = await opened("pca")
    part = page.player.part
    assert page.store.asked.page == "Lessons"
    assert content(page, "takeaway") is None and content(page, "prompt")["answer"] is None
    before = content(page, "formula")
    await predict_and_run(page)
    assert content(page, "prompt")["answer"] == part.answer and content(page, "formula") != before
    await tell(page, "prompt", "predict", part.answer)
    assert page.progress.predictions == {("pca", 0): part.options[0]}


@on_a_loop
async def test_nothing_can_be_changed_before_the_run_and_no_verdict_stands_beside_a_change():
    page = await opened("pca")
    await tell(page, "form", "set", "n_components", 2)
    assert page.player.scene == page.player.part.scene
    assert content(page, "form") is None and content(page, "stage")["locked"]
    await predict_and_run(page)
    assert not content(page, "prompt")["changed"] and not content(page, "stage")["locked"]
    await tell(page, "form", "set", "n_components", 2)
    assert page.player.values["pca.auc"] > 0.9 > 0.6 > page.player.outcome["pca.auc"]
    assert content(page, "takeaway")["changed"] and content(page, "prompt")["changed"]


@on_a_loop
async def test_a_stopped_run_settles_the_prediction_and_a_stopped_replay_matches_its_controls():
    page = await opened("roc")
    first, second, _ = page.player.part.options
    await tell(page, "prompt", "predict", first)
    page.pieces["prompt"].on_run(False)
    await tell(page, "prompt", "stop")
    await tell(page, "prompt", "predict", second)
    assert content(page, "prompt")["chosen"] == first and content(page, "prompt")["answer"] is None
    await tell(page, "prompt", "run", True)
    page.pieces["prompt"].on_run(False)
    while page.player.values["threshold"] == page.player.scene["threshold"]:
        await asyncio.sleep(0.01)
    await tell(page, "prompt", "stop")
    assert page.player.values["threshold"] == content(page, "form")["fields"][0]["value"]


@on_a_loop
async def test_a_value_outside_a_control_is_refused_in_words():
    page = await opened("pca")
    await predict_and_run(page)
    await tell(page, "form", "set", "n_components", 99)
    assert "from 1 to 2" in content(page, "stage")["error"]
    await tell(page, "form", "set", "max_iter", 5)
    assert page.player.scene == lessons()["pca"].parts[0].scene


@on_a_loop
async def test_stop_and_a_closed_tab_end_the_work(monkeypatch):
    page = await opened("kernels")
    page.player.run()
    await tell(page, "prompt", "stop")
    assert not page.player.running and page.player.outcome is None
    page.player.reduced_motion, page.player.values = True, {}  # so that step 0 is a change
    page.player.param.watch(
        lambda event: monkeypatch.setattr(Channel, "connected", False), "values"
    )
    page.player.run()
    await page.player.worker.idle()
    assert page.player.values["step"] == 0 and page.player.outcome is None


@on_a_loop
async def test_the_visitors_own_data_and_run_are_as_they_left_them():
    toy = ms.load("rods")
    dashboard = Dashboard(Spec("mine", settings={"n_components": 2}), ms.load(toy.X, y=toy.y))
    store = dashboard.store
    store.scrub(2)
    dashboard.runner.worker.wake()
    await dashboard.runner.worker.idle()

    def state():
        asked, shown = store.asked, store.shown
        return asked.spec, asked.dataset, asked.cursor, shown.run, shown.frame

    before = state()
    page = await opened("kernels", store)
    await predict_and_run(page)
    store.asked.page = "Live"
    await dashboard.runner.worker.idle()
    assert all(now is was for now, was in zip(state(), before, strict=True))
    assert page.progress.lesson == "" and page.player.part is None
    store.asked.page = "Lessons"
    await page.player.worker.idle()
    assert page.progress.lesson == "kernels" and content(page, "takeaway")


@on_a_loop
async def test_a_lesson_that_a_full_room_refused_works_once_there_is_space(monkeypatch):
    def refuse(*_):
        raise ms.InputError("The room is full.")

    first, second = await opened("kernels"), await opened("kernels")
    for page in first, second:
        await predict_and_run(page)
    scene = first.player.scene.changed(seed=871, max_iter=1)  # its data are not open yet
    with monkeypatch.context() as patch:
        patch.setattr(Limits, "admit", refuse)
        first.player.show(scene)
        await first.player.worker.idle()
    assert content(first, "stage")["error"] == "The room is full."
    for page in second, first:
        before = page.player.keyframe
        page.player.show(scene)
        await page.player.worker.idle()
        assert not content(page, "stage")["error"] and page.player.keyframe is not before
    assert first.player.keyframe is second.player.keyframe
