"""The loader's sources, second files, options and preview."""

import pickle
import shutil
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from metricscope.data.loader import AmbiguousInput, ReadOptions, load, preview
from metricscope.errors import InputError

X = np.random.default_rng(100).normal(size=(6, 3)).round(3)
Y = [*"abcabc"]
IDS = [f"p{k}" for k in range(6)]
TABLE = pd.DataFrame(X, columns=[*"uvw"])


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("X.npy", X)


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_samples_and_descriptors():
    assert load("faces") is load("faces")
    assert load("digits", descriptor="pixels").X.shape == (1797, 64)
    with pytest.raises(InputError, match="'faces'"):
        load("facse")
    with pytest.raises(InputError, match="does not take vectors"):
        load(X, descriptor="pixels")


@pytest.mark.parametrize(
    "text",
    ["a\nb\nc\na\nb\nc\n", "label\na\nb\nc\na\nb\nc", "Sorte\na\nb\nc\na\nb\nc", "a,b,c,a,b,c"],
)
def test_a_plain_labels_file(text):
    assert load("X.npy", labels_file=write("second.txt", text)).y.tolist() == Y


def test_labels_beside_items_are_found_by_their_names():
    Path("data").mkdir()
    for part, rows in (("train", slice(4)), ("test", slice(4, 6))):
        np.save(f"data/X_{part}.npy", X[rows])
        np.save(f"data/y_{part}.npy", Y[rows])
    assert load(["data/y_train.npy", "data/X_train.npy"]).y.tolist() == Y[:4]
    for source in ("data", shutil.make_archive("data", "zip", "data")):
        data = load(source)
        np.testing.assert_array_equal(data.X[data.is_test], X[4:])
        assert data.y[data.is_test].tolist() == Y[4:]


def test_labels_settle_the_orientation_of_a_mat_file():
    savemat("features.mat", {"ux": X.T})
    data = load("features.mat", labels_file=write("y.csv", "1\n2\n3\n1\n2\n3\n"))
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == [1, 2, 3] * 2


def test_labels_are_joined_by_id_and_never_by_order():
    TABLE.assign(id=IDS).to_csv("items.csv", index=False)
    labels = pd.DataFrame({"id": IDS, "sort": Y, "cam": [1, 1, 1, 2, 2, 2]})[::-1]
    labels.to_csv("labels.csv", index=False)
    data = load(["items.csv", "labels.csv"])
    assert (data.y.tolist(), data.cameras.tolist()) == (Y, [1, 1, 1, 2, 2, 2])
    labels.replace("p2", "q2").to_csv("labels.csv", index=False)
    data = load(["items.csv", "labels.csv"])
    assert dict(zip(data.ids, data.y, strict=True)) == {
        name: label for name, label in zip(IDS, Y, strict=True) if name != "p2"
    }
    assert "'p2'" in " ".join(data.notes)


def test_ids_that_count_from_another_start_are_refused():
    TABLE.assign(id=[f"p{i}" for i in range(6)]).to_csv("items.csv", index=False)
    pd.DataFrame({"id": [f"p{i + 1}" for i in range(6)], "sort": Y}).to_csv("y.csv", index=False)
    with pytest.raises(InputError, match="'p0': no such row"):
        load(["items.csv", "y.csv"])


def test_a_repeated_row_of_labels_counts_once_unless_it_differs():
    TABLE.assign(id=IDS).to_csv("items.csv", index=False)
    pd.DataFrame({"id": IDS[:1] + IDS, "sort": Y[:1] + Y}).to_csv("y.csv", index=False)
    assert load(["items.csv", "y.csv"]).y.tolist() == Y
    pd.DataFrame({"id": IDS[:1] + IDS, "sort": ["other", *Y]}).to_csv("y.csv", index=False)
    with pytest.raises(InputError, match="no single row"):
        load(["items.csv", "y.csv"])


def test_a_text_file_of_any_ending_can_be_given_its_role():
    pd.DataFrame({"id": IDS, "sort": Y})[::-1].to_csv("export.out", index=False)
    files = ["X.npy", "export.out", write("order.lst", "\n".join(IDS))]
    assert preview(files).resolved["roles"]["export.out"] == "unused"
    assert load(files, roles={"export.out": "labels", "order.lst": "ids"}).y.tolist() == Y
    assert load(write("a9a.t", "1 1:0.5 2:1\n-1 2:0.25\n")).X.tolist() == [[0.5, 1], [0, 0.25]]
    with pytest.raises(InputError, match="cannot be read"):
        load(write("weights.bin", "1,2\n\0\0"))


def test_tiny_files_that_would_grow_to_gigabytes_are_refused():
    import pyarrow as pa
    import pyarrow.parquet as pq
    from scipy import sparse

    texts = pa.DictionaryArray.from_arrays(np.zeros(400_000, np.int32), ["x" * 5000])
    pq.write_table(pa.table({"id": texts}), "texts.parquet")
    with pytest.raises(InputError, match="declares 2,001,600,000 bytes"):
        load("texts.parquet")
    savemat("empty.mat", {"X": sparse.csc_array(([1.0], ([0], [0])), shape=(100_000, 2400))})
    for file in "empty.mat", write("wide.svm", "1 1:1 490000:1\n" * 500):
        with pytest.raises(InputError, match="cells but only"):
            load(file)


def test_a_labels_file_names_items_that_have_no_ids():
    pd.DataFrame({"file": IDS, "class": Y}).to_csv("meta.csv")
    data = load("X.npy", labels_file="meta.csv", match_by="order")
    assert (data.ids.tolist(), data.y.tolist()) == (IDS, Y)
    with pytest.raises(InputError, match="2 rows for 6 items"):
        load("X.npy", labels_file=write("short.csv", "a\nb\n"))


def test_options_may_name_the_columns_of_either_file():
    TABLE.assign(code=[9, 3, 7, 1, 20, 4], run=[1, 1, 1, 2, 2, 2]).to_csv("items.csv", index=False)
    meta = pd.DataFrame({"code": [9, 3, 7, 1, 20, 4], "sort": Y, "site": [*"nnssee"]})
    meta[::-1].to_csv("meta.csv", index=False)
    files = ["items.csv", "meta.csv"]
    assert preview(files, id="code").problem.choices == ("sort", "site", "none")
    seen = preview(files, id="code", label="sort", camera="site", group="run")
    for data in (seen.dataset, load(files, **seen.resolved)):
        np.testing.assert_array_equal(data.X, X)
        assert (data.y.tolist(), data.cameras.tolist()) == (Y, [*"nnssee"])
        assert data.groups.tolist() == [1, 1, 1, 2, 2, 2]
    data = load("X.npy", labels_file="meta.csv", id="code", label="sort", match_by="order")
    assert data.ids[0] == 4


def test_pairs_by_id_and_by_number():
    by_id = load(X, ids=IDS, pairs_file=write("p.csv", "left,right,same\np1,p4,yes\np2,p3,no\n"))
    assert (by_id.pairs.tolist(), by_id.same.tolist()) == ([[1, 4], [2, 3]], [True, False])
    write("p.csv", "2,5,1\n3,4,0\n")
    with pytest.raises(AmbiguousInput, match="count_from"):
        load(X, pairs_file="p.csv")
    assert load(X, pairs_file="p.csv", count_from=1).pairs.tolist() == [[1, 4], [2, 3]]
    assert load(X, y=Y, pairs=[[0, 3], [0, 1]]).same.tolist() == [True, False]


def test_one_file_for_each_subject():
    TABLE.assign(label=Y).to_csv("ann.csv")
    TABLE.assign(label=Y).iloc[:, ::-1].to_csv("bo.csv")
    data = load(["ann.csv", "bo.csv"])
    np.testing.assert_array_equal(data.X, np.vstack([X, X]))
    assert data.groups.tolist() == ["ann"] * 6 + ["bo"] * 6
    assert len(set(data.ids)) == 12
    TABLE.assign(label=Y).drop(columns="w").to_csv("bo.csv")
    with pytest.raises(InputError, match="features 'w'"):
        load(["ann.csv", "bo.csv"])


def test_preview_reports_decisions_that_reproduce_the_result():
    TABLE.assign(sort=Y, remark="fine").to_csv("data.csv", sep=";", decimal=",")
    seen = preview("data.csv")
    assert seen.summary == "6 vectors, 3 features, 3 classes"
    assert seen.classes == {"a": 2, "b": 2, "c": 2}
    assert seen.left_out == {"text, not numbers": ["remark"]}
    assert seen.rows[0] == ["column 1", "u", "v", "w", "sort", "remark"]
    assert (seen.resolved["label"], seen.resolved["decimal"]) == ("sort", ",")
    assert all(value in seen.choices[option] for option, value in seen.resolved.items())
    again = load("data.csv", **seen.resolved)
    np.testing.assert_array_equal(again.X, X)
    assert again.y.tolist() == Y


def test_preview_holds_a_question_and_what_was_read_before_it():
    TABLE.assign(sort=Y, site=[*"nnnsss"]).to_csv("data.csv", index=False)
    seen = preview("data.csv")
    assert (seen.dataset, len(seen.rows)) == (None, 7)
    assert pickle.loads(pickle.dumps(seen.problem)).choices == ("sort", "site", "none")


@pytest.mark.parametrize(
    "suffix", [".npy", ".npz", ".mat", ".xlsx", ".zip", ".png", ".csv", ".pkl"]
)
def test_a_damaged_file_is_named_without_its_path(tmp_path, suffix):
    path = tmp_path / f"broken{suffix}"
    path.write_bytes(np.random.default_rng(100).bytes(300))
    with pytest.raises(InputError, match="broken") as raised:
        load(path)
    assert str(tmp_path) not in str(raised.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"lable": "a"}, "'label'"), ({"samples": "down"}, "'rows'"), ({"label": Y}, "use y")],
)
def test_wrong_options(options, message):
    with pytest.raises(InputError, match=message):
        load(X, **options)


def test_the_manual_lists_every_option():
    manual = (Path(__file__).parents[3] / "docs/how-to/your-data.md").read_text(encoding="utf-8")
    assert [entry.name for entry in fields(ReadOptions) if f"`{entry.name}`" not in manual] == []
