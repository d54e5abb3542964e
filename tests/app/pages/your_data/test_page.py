"""A visitor's files from the first byte to Train, without a browser."""

import pytest

import metricscope as ms
from metricscope.data.limits import UPLOAD_BYTES
from metricscope_app.runtime import limits
from metricscope_app.uploads.delivery import FILES
from tests.support.dashboards import on_a_loop
from tests.support.own_files import pictures, plants, zipped
from tests.support.uploads import Visitor, stored
from tests.support.word_counts import SENTENCES, count_words_in_place_of_a_model

pytestmark = pytest.mark.usefixtures("disk")


@pytest.mark.parametrize(
    ("listing", "words"),
    [
        ([["a.csv", UPLOAD_BYTES.most + 1]], "the limit is"),
        ([["a.csv", UPLOAD_BYTES.most], ["b.csv", 1]], "the limit is"),
        ([["a.csv", 2 * UPLOAD_BYTES.most], ["b.csv", -2 * UPLOAD_BYTES.most]], "unknown"),
        ([["a/b.png", 0]] * (FILES.most + 1), "in a zip"),
        ([["paper.pdf", 1]], "cannot be read"),
        ([["model.pkl", 1]], "cannot be read"),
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
    assert (await visitor.do("use", "remark", True))["ready"]
    assert len(visitor.features) == 3 + 30 and "remark=seen 0" in visitor.features
    await visitor.do("use", "remark", False)
    assert visitor.features == ("petal", "stem", "mass")

    shown = await visitor.do("set", "label", "none")
    assert shown["unlabelled"] and "no labels" in shown["notes"][-1]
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


@on_a_loop
async def test_sentences_without_labels_are_embedded_and_go_to_the_search(monkeypatch):
    count_words_in_place_of_a_model(monkeypatch)
    visitor = Visitor()
    asked = visitor.store.asked
    shown = await visitor.drop({"faq.csv": "\n".join(["question", *SENTENCES]).encode()})
    assert shown["summary"] == "16 texts, no labels" and shown["ready"] and shown["unlabelled"]
    assert shown["table"]["columns"] == [["question", "text"]]

    visitor.preview.on_train()
    visitor.zone.on_cancel()
    await visitor.upload.background.worker.idle()
    assert asked.dataset is None

    await visitor.do("train")
    assert (asked.page, asked.playing, asked.dataset.features.shape) == ("Search", False, (16, 64))
    assert "metricscope-" in asked.dataset.cache_folder


@on_a_loop
async def test_sentences_without_the_extra_name_the_command_that_installs_it():
    shown = await Visitor().drop({"faq.txt": "\n".join(SENTENCES).encode()})
    assert "pretrained" in shown["problem"] and not shown["ready"]
