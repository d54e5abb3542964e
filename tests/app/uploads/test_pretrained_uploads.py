"""Photos in the dashboard, with a stand-in for the pretrained network."""

import asyncio
import tempfile
from threading import Event
from urllib.parse import parse_qsl

import pytest

import metricscope as ms
from metricscope.data.encoders import cache, progress
from metricscope_app.components.controls.controls import DataControls
from metricscope_app.pages.address import Address
from metricscope_app.runtime import limits
from metricscope_app.runtime.background_call import BackgroundCall
from metricscope_app.state.query import from_query
from metricscope_app.transport.channel import Channel
from tests.support.dashboards import on_a_loop, started
from tests.support.encoders import stand_in, write_photos
from tests.support.uploads import Visitor, stored


@pytest.fixture(autouse=True)
def network(monkeypatch, tmp_path):
    (tmp_path / "disk").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "disk"))
    return stand_in(monkeypatch, tmp_path / "cache")


@pytest.fixture
def files(tmp_path):
    paths = write_photos(tmp_path / "photos", 24).rglob("*.png")
    return {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in paths}


@on_a_loop
async def test_a_visitors_embeddings_go_with_their_upload(files, tmp_path):
    visitor = Visitor()
    await visitor.drop(files, 10**6)
    await visitor.train()
    assert visitor.store.shown.study.X.shape == (24, 3)
    assert "descriptor=pretrained" in Address(visitor.store, {}).content()["query"]
    assert cache.FILE_NAME in stored(tmp_path / "disk")
    visitor.upload.close()
    assert not stored(tmp_path / "disk") and not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("file=photos", "pixels"),
        ("file=photos&descriptor=pretrained", "pretrained"),
        ("file=others", "pretrained"),
    ],
)
@on_a_loop
async def test_a_link_to_photos_keeps_its_descriptor(files, query, name):
    visitor = Visitor()
    Address(visitor.store, {key: [value.encode()] for key, value in parse_qsl(query)})
    await visitor.drop(files, 10**6)
    assert visitor.upload.findings.preview.dataset.descriptor.name == name


@on_a_loop
async def test_a_room_refuses_more_embedding_than_it_can_afford(files, monkeypatch, network):
    monkeypatch.setattr(limits, "_current", limits.Limits(embedded_pictures=20))
    visitor = Visitor()
    await visitor.drop(files, 10**6)
    assert "at most 20 pictures of this size, and these are 24" in str(
        visitor.upload.findings.problem
    )
    assert not network.seen


@on_a_loop
async def test_neither_a_link_nor_the_form_names_a_model(tmp_path):
    asked = {"descriptor": "pretrained", "descriptor.model": "a/b", "descriptor.revision": "c"}
    spec, problems = from_query(asked, ms.Spec())
    assert spec.descriptor_settings == {} and len(problems) == 2
    own = ms.Pretrained("ours/model", "0" * 40)
    data = ms.load(write_photos(tmp_path / "photos", 24), descriptor=own)
    store, runner = await started(ms.Spec("photos", "euclidean"), data)
    DataControls(store).on_set("descriptor.model", "a/b")
    DataControls(store).on_set("descriptor.size", 112)
    await runner.worker.idle()
    assert vars(store.shown.study.dataset.descriptor) == vars(own) | {"size": 112}
    query = Address(store, {}).content()["query"]
    assert "descriptor.size=112" in query and "model" not in query


@on_a_loop
async def test_news_of_slow_work_is_shown_and_cancelled_work_stops():
    call, shown, go_on, stopped = BackgroundCall(Channel()), asyncio.Event(), Event(), Event()
    call.param.watch(lambda event: "88 MB" in event.new and shown.set(), "doing")

    def work():
        progress.tell("Downloading a/b (88 MB)")
        go_on.wait(60)
        with pytest.raises(progress.Stopped):
            progress.tell("Embedding pictures: 8 of 99")
        stopped.set()

    call.start("Searching", work, print)
    await asyncio.wait_for(shown.wait(), 60)
    call.cancel()
    await call.worker.idle()
    await asyncio.sleep(0)  # A cancelled future's callbacks run on the loop's next turn.
    go_on.set()
    assert await asyncio.to_thread(stopped.wait, 60) and not call.doing
