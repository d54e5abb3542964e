"""A visitor's files from the first byte to Train, and the downloads, without a browser."""

import base64
import io
import json
import runpy
import tempfile
import zipfile

import numpy as np
import pytest

import metricscope as ms
from metricscope.data.limits import UPLOAD_BYTES
from metricscope.errors import InputError
from metricscope_app.exports.files import DOWNLOADS
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.pages.save import page as save
from metricscope_app.pages.your_data.page import Corrections, Drop, ReadingPreview
from metricscope_app.runtime import limits
from metricscope_app.state.asked import SPEEDS
from metricscope_app.uploads.delivery import FILES, Delivery
from metricscope_app.uploads.findings import examine
from metricscope_app.uploads.upload import Upload
from tests.support.dashboards import on_a_loop
from tests.support.own_files import classes_in_wide_features, pictures, plants, zipped


@pytest.fixture(autouse=True)
def disk(tmp_path, monkeypatch):
    """The folder that uploads go to."""
    folder = tmp_path / "uploads"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def stored(disk):
    return sorted(path.name for path in disk.rglob("*") if path.is_file())


class Visitor:
    """Does what the page's scripts do."""

    def __init__(self):
        self.dashboard = Dashboard()
        self.store = self.dashboard.store
        self.upload = Upload(self.store)
        self.zone, self.preview = Drop(self.upload), ReadingPreview(self.upload)
        self.menus = Corrections(self.upload)

    async def drop(self, files, piece=1000):
        stream = b"".join(files.values())
        self.zone.on_begin(1, [[name, len(data)] for name, data in files.items()])
        for offset in range(0, len(stream) or 1, piece):
            self.zone.on_piece(1, offset, stream[offset : offset + piece])
            await self.upload.background.worker.idle()
        return self.preview.content()

    async def do(self, action, *arguments):
        getattr(self.preview, f"on_{action}")(*arguments)
        await self.upload.background.worker.idle()
        return self.preview.content()

    async def train(self):
        self.store.asked.speed = SPEEDS[-1]
        self.preview.on_train()
        await self.dashboard.runner.worker.idle()
        assert self.store.at_end, self.store.shown.error

    @property
    def features(self):
        return self.upload.findings.preview.dataset.feature_names


@pytest.mark.parametrize("piece", [1, 3, 7, 100])
def test_a_stream_is_cut_back_into_its_files(piece):
    files = {"a.csv": b"", "b/c/d.png": b"12345", "b/e": b"", "f.npy": b"6789012", "g.txt": b""}
    delivery = Delivery([[name, len(data)] for name, data in files.items()])
    stream = b"".join(files.values())
    for offset in range(0, len(stream), piece):
        delivery.write(stream[offset : offset + piece])
    assert {name: (delivery.folder / name).read_bytes() for name in files} == files
    assert [entry.name for entry in delivery.entries] == ["a.csv", "b", "f.npy", "g.txt"]
    with pytest.raises(InputError, match="More arrived"):
        delivery.write(b"x")


@pytest.mark.parametrize(
    ("listing", "words"),
    [
        ([["a.csv", UPLOAD_BYTES.most + 1]], "the limit is"),
        ([["a.csv", UPLOAD_BYTES.most], ["b.csv", 1]], "the limit is"),
        ([["a.csv", 2 * UPLOAD_BYTES.most], ["b.csv", -2 * UPLOAD_BYTES.most]], "unknown"),
        ([["a/b.png", 0]] * (FILES.most + 1), "in a zip"),
        ([["paper.pdf", 1]], "cannot be read"),
        ([["digits", 1]], "cannot be read"),
        *(([[name, 1]], "Rename") for name in ("../a.csv", "..\\a.csv", "/a.csv", "a/../../b.csv")),
    ],
)
@on_a_loop
async def test_refusals_come_before_any_byte_is_stored(disk, listing, words):
    visitor = Visitor()
    visitor.zone.on_begin(1, listing)
    visitor.zone.on_piece(1, 0, b"x")
    await visitor.upload.background.worker.idle()
    assert words in visitor.zone.content()["error"]
    assert not list(disk.iterdir())


@on_a_loop
async def test_the_limit_counts_earlier_drops():
    visitor = Visitor()
    await visitor.drop({"plants.csv": plants()})
    visitor.zone.on_begin(2, [["more.csv", UPLOAD_BYTES.most]])
    assert "the limit is" in visitor.zone.content()["error"]
    assert visitor.upload.ready


@on_a_loop
async def test_a_room_has_a_lower_limit(monkeypatch):
    monkeypatch.setattr(limits, "current", lambda: limits.ROOM)
    zone = Visitor().zone
    zone.on_begin(1, [["a.csv", limits.ROOM.upload_bytes + 1]])
    assert "The room" in zone.content()["error"]
    assert zone.content()["limits"]["size"]["most"] == limits.ROOM.upload_bytes


@on_a_loop
async def test_no_option_or_link_opens_a_path(tmp_path):
    private = tmp_path / "labels.csv"
    private.write_text("id,label\n" + "".join(f"p{i},secret{i % 2}\n" for i in range(60)))
    paths = dict.fromkeys(("labels_file", "pairs_file", "photos", "images"), str(private))
    visitor = Visitor()
    visitor.store.asked.awaited = ms.Spec(str(private), read=paths | {"label": [1], "ignore": 5})
    await visitor.drop({"plants.csv": plants()})
    for option, path in paths.items():
        await visitor.do("set", option, path)
    assert visitor.upload.options == {}
    await visitor.train()
    assert set(visitor.store.shown.study.classes) == {"setosa", "rosa", "viola"}


@on_a_loop
async def test_a_zip_writes_nothing(disk):
    files = pictures() | {"../../out.png": b"x", "../up/../../out.csv": b"x"}
    assert (await Visitor().drop({"stripes.zip": zipped(files)}))["summary"].startswith("24 pic")
    assert set(stored(disk.parent)) <= {"stripes.zip"}


@on_a_loop
async def test_the_preview_tells_what_will_happen_and_can_be_corrected():
    visitor = Visitor()
    shown = await visitor.drop({"plants.csv": plants()})
    assert shown["summary"] == "60 vectors, 3 features, 3 classes"
    assert dict(shown["table"]["columns"]) == {
        "id": "id",
        **dict.fromkeys(("petal", "stem", "mass"), "feature"),
        "remark": "left out",
        "species": "label",
    }
    assert "Left out 'remark': text, not numbers." in shown["notes"]
    assert any("unit variance" in note for note in shown["notes"])

    shown = await visitor.do("use", "mass", False)
    assert visitor.features == ("petal", "stem")
    assert any("without scaling" in note for note in shown["notes"])
    await visitor.do("use", "mass", True)
    assert visitor.upload.options == {}
    assert not (await visitor.do("use", "remark", True))["ready"]
    await visitor.do("use", "remark", False)
    assert visitor.features == ("petal", "stem", "mass")

    shown = await visitor.do("set", "label", "none")
    assert "no labels" in shown["problem"] and not shown["ready"]
    assert (await visitor.do("set", "label", "remark"))["summary"].endswith("30 classes")
    await visitor.do("set", "label", None)
    await visitor.train()
    assert visitor.store.shown.run.history.last.metric.stages[0].weights is not None


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (plants(each=2), "too few"),
        (plants(labels=("rosa",), each=1), "one class"),
        (plants(labels=("rosa",)), "one class"),
        (plants(labels=[f"name {n}" for n in range(9)], each=1), "class of its own"),
    ],
)
@on_a_loop
async def test_data_that_cannot_be_learned_from_are_told_before_train(table, words):
    shown = await Visitor().drop({"plants.csv": table})
    assert words in shown["problem"] and not shown["ready"]


@on_a_loop
async def test_one_zip_for_each_class():
    zips = {f"{label}.zip": zipped(pictures([label])) for label in ("cats", "dogs")}
    assert (await Visitor().drop(zips))["summary"] == "24 pictures, 2 classes"


@on_a_loop
async def test_a_wrong_option_can_be_undone():
    visitor = Visitor()
    await visitor.drop({"plants.csv": plants()})
    assert not (await visitor.do("set", "encoding", "utf-16"))["ready"]
    assert "encoding" in [field["key"] for field in visitor.menus.content()["fields"]]
    assert (await visitor.do("set", "encoding", None))["ready"]
    visitor.store.asked.awaited = ms.Spec("other.csv", read={"ignore": ["absent"]})
    assert "no column 'absent'" in (await visitor.drop({"plants.csv": plants()}))["problem"]
    visitor.menus.on_action()
    await visitor.upload.background.worker.idle()
    assert visitor.upload.ready


@on_a_loop
async def test_a_link_keeps_its_settings_and_reading():
    visitor = Visitor()
    linked = ms.Spec("plants.csv", "nca", {"max_iter": 3}, seed=101, read={"ignore": ["stem"]})
    visitor.store.asked.awaited = linked
    assert visitor.zone.content()["awaited"] == "'plants.csv'"
    await visitor.drop({"plants.csv": plants()})
    await visitor.train()
    spec = visitor.store.asked.spec
    assert (spec.method, spec.seed, spec.settings["max_iter"]) == ("nca", 101, 3)
    assert visitor.features == ("petal", "mass") and visitor.store.asked.awaited is None


@on_a_loop
async def test_files_stay_only_while_they_are_needed(disk):
    visitor = Visitor()
    visitor.zone.on_begin(1, [["half.csv", 2]])
    visitor.zone.on_piece(1, 0, b"x")
    await visitor.upload.background.worker.idle()
    assert stored(disk) == ["half.csv"]
    visitor.zone.on_cancel()
    await visitor.drop({"stripes.zip": zipped(pictures())})
    await visitor.train()
    await visitor.drop({"plants.csv": plants()})
    assert [entry.name for entry in visitor.upload.entries] == ["plants.csv"]
    assert stored(disk) == ["plants.csv", "stripes.zip"]  # the run still reads its pictures
    visitor.zone.on_remove("plants.csv")
    assert stored(disk) == ["stripes.zip"]
    visitor.upload.close()
    assert not list(disk.iterdir())


def _features_and_labels():
    rows = [line.split(",") for line in plants().decode().splitlines()]
    return {
        "it's.csv": "\n".join(",".join(row[:4]) for row in rows).encode(),
        "labels.csv": "\n".join(f"{row[0]},{row[-1]}" for row in [rows[0], *rows[:0:-1]]).encode(),
    }


@pytest.mark.parametrize(
    "files",
    [_features_and_labels(), {f"faces/{name}": data for name, data in pictures().items()}],
    ids=["two files", "a folder named as a sample"],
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
    monkeypatch.setattr(save, "_PIECE", 5000)
    visitor = Visitor()
    await visitor.drop({"my plants.csv": plants(labels=("=1+1", "b"))})
    await visitor.train()
    view, files = save.Save(visitor.store), {}
    assert view.widget.content == "null"  # its page is not on show
    for key in DOWNLOADS:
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
    assert b"my plants" in files["-report.html"] and b"p1" in files["-neighbours.csv"]


def test_the_preview_promises_no_scaling_that_training_would_not_do(tmp_path):
    classes_in_wide_features().to_csv(tmp_path / "wide.csv", index=False)
    assert "without scaling" in examine([tmp_path / "wide.csv"], {}, ms.Spec("wide")).plan[0]
