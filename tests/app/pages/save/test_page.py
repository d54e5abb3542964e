"""The downloads and the script, without a browser."""

import base64
import io
import json
import runpy
import zipfile

import numpy as np
import pytest

import metricscope as ms
from metricscope_app.exports.files import DOWNLOADS
from metricscope_app.pages.save import file_sender
from metricscope_app.pages.save import page as save
from tests.support.dashboards import on_a_loop
from tests.support.own_files import pictures, plants
from tests.support.uploads import Visitor

pytestmark = pytest.mark.usefixtures("disk")


def _features_and_labels():
    rows = [line.split(",") for line in plants().decode().splitlines()]
    return {
        "it's.csv": "\n".join(",".join(row[:4]) for row in rows).encode(),
        "labels.csv": "\n".join(f"{row[0]},{row[-1]}" for row in [rows[0], *rows[:0:-1]]).encode(),
    }


def _loose_photos():
    photos = {name.replace("/", " "): data for name, data in reversed(pictures().items())}
    lines = ["file,label", *(f"{name},{name.split()[0]}" for name in photos)]
    return {**photos, "labels.csv": "\n".join(lines).encode()}


@pytest.mark.parametrize(
    "files",
    [
        _features_and_labels(),
        {f"faces/{name}": data for name, data in pictures().items()},
        _loose_photos(),
    ],
    ids=["two files", "a folder named as a sample", "loose photos"],
)
@on_a_loop
async def test_the_script_repeats_a_run_on_an_upload(files, tmp_path, monkeypatch):
    visitor = Visitor()
    await visitor.drop(files)
    await visitor.train()
    for name, data in {
        **files,
        "run.py": save.Save(visitor.store).content()["script"].encode(),
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    monkeypatch.chdir(tmp_path)
    frame = runpy.run_path("run.py")["frame"]
    assert frame.report.scores == visitor.store.shown.frame.report.scores
    np.testing.assert_allclose(frame.costs, visitor.store.shown.frame.costs)


@on_a_loop
async def test_every_download_arrives_whole_and_names_no_path(disk, monkeypatch):
    monkeypatch.setattr(file_sender, "_PIECE", 5000)
    visitor = Visitor()
    await visitor.drop({"my plants.csv": plants(labels=("=1+1", "b"))})
    await visitor.train()
    view, files = save.Save(visitor.store), {}
    assert view.widget.content == "null"  # its page is not on show
    offered = [key for _, rows in view.content()["downloads"] for key, *_ in rows]
    assert {*DOWNLOADS} - {*offered} == {"divergences"}
    for key in offered:
        view.on_make(1, key)
        await view.background.worker.idle()
        data, (_, name, size, *_) = b"", json.loads(view.widget.assets)
        while len(data) < size:
            view.on_piece(1, len(data))
            data += base64.b64decode(json.loads(view.widget.assets)[-1])
        files[name.removeprefix("my-plants-drml")] = data
    assert not any(disk.name.encode() + b"/" in data for data in files.values())
    model = ms.load_model(files[".msmodel"])
    assert model.spec.data == "my plants.csv"
    X = visitor.store.shown.study.X
    np.testing.assert_array_equal(model.transform(X), visitor.dashboard.model.transform(X))
    assert b'"\'=1+1"' in files["-embeddings.csv"] and b"test" not in files["-scores.csv"]
    assert zipfile.ZipFile(io.BytesIO(files["-png.zip"])).read("roc.png").startswith(b"\x89PNG")
    assert b"<svg" in zipfile.ZipFile(io.BytesIO(files["-svg.zip"])).read("map.svg")
    assert b'"petal"' in files["-directions.csv"] and b'"\'=1+1"' in files["-confusions.csv"]
    assert b"my plants" in files["-report.html"] and b"p1" in files["-neighbours.csv"]
