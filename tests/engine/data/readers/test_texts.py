"""Texts as items, and several labels in a cell."""

import json

import numpy as np
import pandas as pd
import pytest

import metricscope as ms

TEXTS = [
    "Where is my new card?",
    'I paid twice, and the app says "pending"',
    "Hello",
    '"Declined" is all that it says, why?',
    "Can I send 1,000 euros abroad",
    "My PIN is blocked; what now",
    "Well, I lost my phone, my card and my keys",
    "Wie ändere ich meine Adresse?",
]
LABELS = ["card", "payment"] * 4


def written(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def saved(frame, path, **options):
    writers = {".csv": frame.to_csv, ".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
    if path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        writers[path.suffix](path, index=False, **options)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".jsonl"])
@pytest.mark.parametrize("others", [(), ("label",), ("id",), ("id", "label", "source")])
def test_a_table_with_nothing_measured_gives_its_texts(tmp_path, suffix, others):
    columns = {"id": range(11, 19), "label": LABELS, "source": ["web"] * 4 + ["app"] * 4}
    frame = pd.DataFrame({"Anliegen": TEXTS} | {name: columns[name] for name in others})
    data = ms.load(saved(frame, tmp_path / f"t{suffix}"))
    assert (data.kind, data.descriptor.name, list(data.items)) == ("texts", "pretrained", TEXTS)
    assert data.y is None if "label" not in others else data.y.tolist() == LABELS
    assert data.ids is None if "id" not in others else data.ids.tolist() == [*range(11, 19)]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_of_texts_needs_no_header(tmp_path, separator):
    frame = pd.DataFrame({"a": TEXTS, "b": LABELS})
    data = ms.load(saved(frame, tmp_path / "t.csv", header=False, sep=separator))
    assert (list(data.items), data.y.tolist()) == (TEXTS, LABELS)
    assert list(ms.load(saved(frame[["a"]], tmp_path / "u.csv", header=False)).items) == TEXTS


@pytest.mark.parametrize("name", ["t.txt", "t.csv"])
@pytest.mark.parametrize("header", ["", "sentence\n", "Export of 3 May\n\ntext\n"])
def test_typed_lines_keep_their_commas_and_quotes(tmp_path, name, header):
    path = written(tmp_path, name, header + "\n".join(TEXTS) + "\n\n")
    assert list(ms.load(path).items) == TEXTS


def test_a_quoted_cell_may_have_several_lines(tmp_path):
    texts = [*TEXTS, "Dear bank,\nmy card is gone"]
    assert list(ms.load(saved(pd.DataFrame({"text": texts}), tmp_path / "t.csv")).items) == texts


def test_an_unquoted_comma_in_a_table_is_still_an_error(tmp_path):
    rows = [f"{text},{label}" for text, label in zip(TEXTS, LABELS, strict=True)]
    with pytest.raises(ms.InputError, match="more cells"):
        ms.load(written(tmp_path, "t.csv", "\n".join(["text,label", *rows])))


def test_rows_without_a_text_are_left_out_and_the_rest_keep_their_numbers():
    data = ms.load(pd.DataFrame({"text": [TEXTS[0], None, *TEXTS[2:]], "label": LABELS}))
    assert data.ids.tolist() == [0, 2, 3, 4, 5, 6, 7] and "no text" in " ".join(data.notes)


def test_beside_measurements_the_text_is_chosen_by_an_option():
    frame = pd.DataFrame(np.random.default_rng(0).random((8, 3)), columns=[*"abc"])
    frame = frame.assign(review=TEXTS, label=LABELS)
    assert ms.load(frame).feature_names == ("a", "b", "c")
    assert list(ms.load(frame, text="review").items) == TEXTS
    few = frame.drop(columns=["b", "c"])
    assert ms.preview(few).problem.choices == ("review", "none")
    assert ms.load(few, text="none").feature_names == ("a",)
    assert ms.load(frame.drop(columns="c")).feature_names == ("a", "b")
    assert ms.preview(few.assign(stars=[1, 2, 5, 5] * 2)).problem.option == "text"


def test_several_columns_of_text_are_asked_about():
    frame = pd.DataFrame({"question": TEXTS, "answer": [t + " Call us." for t in TEXTS]})
    assert ms.preview(frame).problem.choices == ("question", "answer")
    assert list(ms.load(frame, text="question").items) == TEXTS


def test_a_folder_of_documents_has_one_in_each_file(tmp_path):
    for number, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True)):
        written(tmp_path, f"{label}/notes {number}.txt", f"{text}\nThank you very much.\n")
    written(tmp_path, "card/empty.txt", "")
    data = ms.load(tmp_path)
    assert data.y.tolist() == sorted(LABELS) and data.ids[1] == "card/notes 2.txt"
    assert data.items[1] == "Hello\nThank you very much."


def test_a_few_files_of_many_lines_are_asked_about(tmp_path):
    written(tmp_path, "a.txt", "\n".join(TEXTS[:4]))
    written(tmp_path, "b.txt", "\n".join(TEXTS[4:]))
    assert ms.preview(tmp_path).problem.option == "text_per"
    assert list(ms.load(tmp_path, text_per="line").items) == TEXTS
    assert len(ms.load(tmp_path, text_per="file")) == 2


@pytest.mark.parametrize("form", [list, tuple, np.array, pd.Series])
def test_strings_in_memory_are_texts(form):
    data = ms.load(form(TEXTS), y=LABELS, is_test=[0] * 6 + [1] * 2)
    assert (data.kind, list(data.items)) == ("texts", TEXTS)


def test_mistyped_paths_are_not_taken_for_texts():
    for paths in (["my data 1.csv", "my data 2.csv"], ["cats", "dogs"]):
        with pytest.raises(ms.InputError, match="no file or folder"):
            ms.load(paths)
    assert len(ms.load(["cats", "dogs"], kind="texts")) == 2


def test_beir_files_without_vectors_are_texts(tmp_path):
    long = "word " * 100 + "end"
    documents = [{"_id": f"d{i}", "title": "T", "text": t} for i, t in enumerate([long, *TEXTS])]
    written(tmp_path, "corpus.jsonl", "\n".join(map(json.dumps, documents)))
    written(tmp_path, "queries.jsonl", json.dumps({"_id": "q", "text": "lost card"}))
    written(tmp_path, "qrels/test.tsv", "query-id\tcorpus-id\tscore\nq\td7\t1\n")
    data = ms.load(tmp_path)
    assert (data.kind, data.items[0], data.items[-1]) == ("texts", f"T: {long}", "lost card")
    assert data.is_collection and data.pairs.tolist() == [[9, 7]]


SETS = [("a", "b c"), ("a",), ("b c",), ("a", "d"), ("d",), ("b c", "d")]


def tagged(labels):
    return (
        pd.DataFrame(np.random.default_rng(0).random((6, 2))).add_prefix("f").assign(labels=labels)
    )


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl"])
@pytest.mark.parametrize("sets", [SETS, [(1, 2), (1,), (2,), (), (3,), (2, 3)]])
def test_lists_of_labels_are_read_as_several(tmp_path, suffix, sets):
    data = ms.load(saved(tagged([list(s) for s in sets]), tmp_path / f"t{suffix}"))
    assert data.y is None and list(data.label_sets) == [tuple(map(str, s)) for s in sets]


@pytest.mark.parametrize("mark", ";|,")
def test_labels_with_a_mark_between_them_are_asked_about(tmp_path, mark):
    path = saved(tagged([f"{mark} ".join(s) for s in SETS]), tmp_path / "t.csv")
    assert ms.preview(path).problem.choices == (mark, "none")
    assert list(ms.load(path, label_separator=mark).label_sets) == SETS
    assert len(set(ms.load(path, label_separator="none").y)) == 6
    np.save(tmp_path / "X.npy", np.random.default_rng(0).random((6, 4)))
    labels = saved(pd.read_csv(path)[["labels"]].assign(n=range(6)), tmp_path / "labels.xlsx")
    data = ms.load(tmp_path / "X.npy", labels_file=labels, label_separator=mark)
    assert list(data.label_sets) == SETS


def test_names_with_a_comma_are_one_class_each():
    assert len(set(ms.load(tagged(["Ito, Ken", "Ito, Mai"] * 3)).y)) == 2
