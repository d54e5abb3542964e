"""Indexing items without labels, querying them, and learning from a file of marks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial.distance import cdist

import metricscope as ms
from metricscope_app.cli import main
from tests.support.marking import hidden_classes, suggested_marks
from tests.support.word_counts import SENTENCES, count_words_in_place_of_a_model

PIXELS = np.random.default_rng(100).integers(256, size=(12, 10, 14, 3), dtype=np.uint8)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for number, pixels in enumerate(PIXELS):
        Image.fromarray(pixels).save(f"photos/p{number}.png")
    pd.DataFrame({"question": SENTENCES}).to_csv("s.csv", index=False)

    def run(words, *more, code=0):
        result = main([*words.split(), *more])
        out, err = capsys.readouterr()
        assert result == code, err
        return json.loads(out) if "--json" in words else out or err

    return run


def test_photos_are_indexed_by_centred_cosine_and_found_in_any_form(command):
    said = command("fit photos --out p.msmodel")
    assert "Indexed 12 pictures" in said and "centred cosine" in said and "--pairs" in said
    assert command("query p.msmodel photos/p3.png --json")[0]["neighbours"][0]["id"] == "p3.png"
    model, X = ms.load_model("p.msmodel"), ms.load("photos").X
    expected = np.sort(np.sqrt(2 * cdist(X - X.mean(0), X - X.mean(0), "cosine").clip(0))[3])
    upright = Image.fromarray(PIXELS[3])
    lying = upright.transpose(Image.Transpose.ROTATE_90).convert("RGBA")
    lying.getexif()[274] = 6
    for query in ("photos/p3.png", Path("photos/p3.png"), PIXELS[3], upright, lying, [lying]):
        assert_allclose(model.query(query, k=12).distances, [expected], atol=1e-3)
    assert_allclose(ms.Model.index("photos").query(upright, 12).distances, [expected], atol=1e-3)
    assert "cannot search for a sentence" in command("query p.msmodel --sentence a", code=2)


def test_a_table_and_matrices_are_indexed_by_their_plain_distances(command):
    rng = np.random.default_rng(100)
    table = pd.DataFrame(rng.random((30, 3)) * [1, 1, 1000], columns=[*"abc"])
    table.loc[3, "a"] = np.nan
    table.to_csv("t.csv", index=False)
    assert "Euclidean distance, with each feature at unit" in command("fit t.csv --out m")
    assert ms.load_model("m").query(table.iloc[3]).ids[0, 0] == 3
    np.save("covs.npy", (A := rng.normal(size=(9, 3, 5))) @ A.mT)
    assert "log-Euclidean" in command("fit covs.npy --out m")
    assert "give --out" in command("fit t.csv", code=2)
    assert "give no method" in command("fit t.csv --method nca --out m", code=2)


def test_sentences_are_searched_by_a_typed_one(command, monkeypatch):
    assert "pretrained" in command("fit s.csv --out s.msmodel", code=2)
    count_words_in_place_of_a_model(monkeypatch)
    assert "texts, ids" in command("fit s.csv --out s.msmodel")
    lines = command("query s.msmodel -k 1", "a question on the cash machine").splitlines()
    assert len(lines) == 2 and lines[1].endswith("A question on my cash machine")
    assert [q["text"] for q in command("query s.msmodel s.csv --json")] == SENTENCES
    assert command("query s.msmodel --sentence photos --json")[0]["text"] == "photos"
    assert "no file or folder" in command("query s.msmodel new.csv", code=2)
    Path("words.txt").write_text("card\nrate\n", encoding="utf-8")
    assert len(command("query s.msmodel words.txt --json")) == 2

    model = ms.load_model("s.msmodel")
    assert model.query(SENTENCES[5:7], k=1).texts.tolist() == [[SENTENCES[5]], [SENTENCES[6]]]
    assert len(model.query("photos").ids) == 1 and len(model.query(Path("s.csv")).ids) == 16
    with pytest.raises(ms.InputError, match=r"pathlib\.Path"):
        model.query("s.csv")
    assert model.distance_only().gallery is None


@pytest.mark.parametrize("flags", ["110", "11", "00"])
def test_a_few_marks_by_id_are_all_learned_from(command, flags):
    rows = [f"p{i}.png,p{i + 5}.png,{flag}" for i, flag in enumerate(flags)]
    Path("marks.csv").write_text("\n".join(["first,second,same", *rows]), encoding="utf-8")
    assert f"12 items and {len(flags)} pairs" in command("fit photos --pairs marks.csv --out m")
    assert len(ms.load_model("m").gallery) == 12


def test_marks_by_number_say_where_they_count_from(command):
    Path("m.csv").write_text("first from 0,second from 0,same\n2,3,1\n2,9,0", encoding="utf-8")
    assert ms.load("s.csv", pairs_file="m.csv").pairs.tolist() == [[2, 3], [2, 9]]


def test_several_labels_are_scored_at_the_depth_that_is_asked_for(command):
    rng = np.random.default_rng(100)
    tags = [";".join(rng.choice([*"abcdef"], rng.integers(1, 3), replace=False)) for _ in range(80)]
    pd.DataFrame(rng.random((80, 4))).add_prefix("f").assign(tags=tags).to_csv("t.csv", index=False)
    words = "fit t.csv --label tags --label-separator ; --method euclidean --out m"
    assert "nDCG@3" in command(f"{words} --depth 3")
    few, every = (command(f"{words} --json --depth {k}")["scores"]["learned"] for k in (3, 80))
    assert few["recall"] < 0.5 and every["recall"] == 1 and few["ndcg"] != every["ndcg"]


def test_a_file_of_marks_gives_the_teachers_model_with_its_marks_and_verdict(command):
    X, y = hidden_classes()
    np.save("items.npy", X)
    teacher = suggested_marks(ms.Teacher(X), y, 160)
    Path("marks.csv").write_bytes(teacher.marks_csv())
    assert "The marks have helped" in command("fit items.npy --pairs marks.csv --out m")
    model = ms.load_model("m")
    assert_allclose(model.pairwise_distances(X[:9]), teacher.metric.pairwise(X[:9], X[:9]), 1e-4)
    assert list(ms.Teacher(model).marks) == list(teacher.marks)


def test_marks_find_an_id_that_a_spreadsheet_would_take_for_a_formula(command):
    Path("photos/p0.png").rename("photos/-a.png")
    ids = ms.load("photos").ids
    Path("m.csv").write_bytes(ms.Marks().add(ids.tolist().index("-a.png"), 4, True).to_csv(ids))
    assert ids[ms.load("photos", pairs_file="m.csv").pairs[0, 0]] == "-a.png"


def test_comparisons_and_sizes_are_scored_at_the_depth_that_is_asked_for(command):
    words = "compare rods --methods euclidean --splits 1 --jobs 1 --score recall --journal j.jsonl"
    assert "Recall@3 on the test items" in command(f"{words} --depth 3")
    assert command(f"{words} --depth 300 --json")["table"][0]["mean"] == 1
    words = "shrink rods --method euclidean --score recall --depth 300"
    assert {size["test_recall"] for size in command(f"{words} --json")["sizes"]} == {1}
    assert "Recall@300 / Rank-1" in command(words)
    assert "1 or more" in command("shrink rods --depth 0", code=2)


@pytest.mark.parametrize("only_alike", [False, True])
def test_marks_add_to_labels_and_do_not_take_their_place(command, only_alike):
    X, y = hidden_classes()
    np.savez("items.npz", X=X, y=y)
    marks = suggested_marks(ms.Teacher(X), y, 40).marks
    marks = marks.take(marks.alike) if only_alike else marks
    Path("marks.csv").write_bytes(marks.to_csv())
    words = "fit items.npz --method lda --json"
    alone = command(f"{words} --out alone")
    assert command(f"{words} --pairs marks.csv --out both")["scores"] == alone["scores"]
    both, taught = ms.load_model("both"), ms.Teacher(ms.load_model("alone"), marks=marks).model()
    assert_allclose(both.transform(X[:9]), taught.transform(X[:9]), atol=1e-5)
    assert list(ms.Teacher(both).marks) == list(marks)
    if not only_alike:
        data = ms.load("items.npz", pairs_file="marks.csv")
        assert ms.Study(ms.Spec(protocol="pairs"), data).test.protocol == "pairs"
