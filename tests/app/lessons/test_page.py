"""The Lessons page and its scenes, without a browser."""

import asyncio
import json

import numpy as np
import pytest
from scipy.linalg import eigh

import metricscope as ms
from metricscope.experiment.spec import Spec
from metricscope_app.lessons.film import Film
from metricscope_app.lessons.library import lessons
from metricscope_app.lessons.progress import progress_of
from metricscope_app.lessons.views.page import LessonsPage
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.runtime.limits import Limits
from metricscope_app.state.store import Store
from metricscope_app.transport.channel import Channel
from tests.support.dashboards import on_a_loop


def scene_of(lesson, part=0):
    return lessons()[lesson].parts[part].scene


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
async def test_the_takeaway_keeps_to_the_lessons_own_setting():
    page = await opened("pca")
    await tell(page, "form", "set", "n_components", 2)
    await predict_and_run(page)
    assert page.player.values["pca.auc"] > 0.9 > 0.6 > page.player.outcome["pca.auc"]
    assert content(page, "takeaway")["changed"]


@on_a_loop
async def test_a_value_outside_a_control_is_refused_in_words():
    page = await opened("pca")
    await tell(page, "form", "set", "n_components", 99)
    assert "from 1 to 2" in content(page, "stage")["error"]
    await tell(page, "form", "set", "max_iter", 5)
    assert page.player.scene == scene_of("pca")


@on_a_loop
async def test_stop_and_a_closed_tab_end_the_work(monkeypatch):
    page = await opened("kernels")
    page.player.run()
    await tell(page, "prompt", "stop")
    assert not page.player.running and page.player.outcome is None
    page.player.reduced_motion = True
    page.player.param.watch(
        lambda event: monkeypatch.setattr(Channel, "connected", False), "values"
    )
    page.player.show(page.player.scene.changed(seed=103))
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
    scene = first.player.scene.changed(seed=871)  # its data are not open yet
    with monkeypatch.context() as patch:
        patch.setattr(Limits, "admit", refuse)
        first.player.show(scene)
        await first.player.worker.idle()
    assert content(first, "stage")["error"] == "The room is full."
    for page in second, first:
        before = page.player.shot
        page.player.show(scene)
        await page.player.worker.idle()
        assert not content(page, "stage")["error"] and page.player.shot is not before
    assert first.player.shot is second.player.shot


def test_a_film_that_failed_halfway_goes_on_from_there():
    failures = [MemoryError()]

    def shots():
        yield from "ab"
        if failures:
            raise failures.pop()
        yield "c"

    film = Film(shots)
    assert [film.shot(0), film.shot(1)] == ["a", "b"]
    with pytest.raises(MemoryError):
        film.shot(2)
    assert [film.shot(2), film.shot(3), film.shots] == ["c", None, [*"abc"]]


def test_marking_replaces_a_pair_and_one_kind_alone_leaves_the_circle():
    scene = scene_of("metric").changed(mark="different").clicked("B").clicked("A")
    assert "AB" not in scene["same"] and "BA" in scene["different"]
    shot = scene.changed(same=[]).last()
    assert shot.values["elongation"] == 1 and "Mark a pair as same" in shot.caption


def test_the_wrong_pairs_on_show_agree_with_the_rates():
    scene = scene_of("roc")
    for threshold in 0.3, 0.8, 1.5:
        shot = scene.dragged("threshold", threshold, 0).last()
        found, (rejects, accepts) = shot.values, shot.pictures[2:]
        assert found["false_rejects"] / found["same"] == pytest.approx(1 - found["tpr"])
        assert found["false_accepts"] / found["different"] == pytest.approx(found["fpr"])
        assert bool(rejects["rows"]) == (found["tpr"] < 1)
        assert bool(accepts["rows"]) == (found["fpr"] > 0)


def test_the_divergence_is_the_formula_on_show_wherever_the_ellipses_are_dragged():
    scene, rng = scene_of("spd", 1), np.random.default_rng(100)
    for key in ["a", 0], ["b", 1], ["a", 1], ["b", 0]:
        place = rng.uniform(0.3, 1.3, 2)
        alpha, beta = rng.uniform(0.1, 2, 2)
        scene = scene.dragged(key, *place).changed(alpha=alpha, beta=beta)
        shot, ratios = scene.last(), eigh(*scene.matrices(), eigvals_only=True)
        inside = (alpha * ratios**beta + beta * ratios**-alpha) / (alpha + beta)
        assert shot.values["forward"] == pytest.approx(np.log(inside).sum() / (alpha * beta))
        (handle,) = (handle for handle in shot.pictures[0]["handles"] if handle[0] == key)
        np.testing.assert_allclose(handle[1], place, atol=1e-3)
