"""Tables whose rows and columns could go missing or astray, and the files that hold them."""

import gzip
import json
import zipfile
from datetime import time, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from sklearn.datasets import dump_svmlight_file

from metricscope.data.loader import AmbiguousInput, load
from metricscope.errors import InputError

RNG = np.random.default_rng(100)
N = 42
CODES = np.arange(N) // 14
Y = np.array(["oak", "elm", "ash"])[CODES]
X = RNG.normal(size=(N, 3)).round(3)
TABLE = pd.DataFrame(X, columns=list("abc"))
IDS = [f"p{number}" for number in RNG.permutation(N)]
VECTORS = RNG.normal(size=(N, 800)).round(3).astype("f4")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(rows, separator=",", name="data.txt"):
    text = "".join(separator.join(map(str, row)) + "\n" for row in rows)
    Path(name).write_text(text, encoding="utf-8")
    return name


def saved(frame, name="data.csv", **options):
    frame.to_csv(name, index=False, **options)
    return name


def assert_clean(data, expected=X):
    np.testing.assert_allclose(data.X, expected, atol=1e-6)
    assert data.y.tolist() == Y.tolist()


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize(
    "odd",
    [{0: '"a'}, {5: '"a', 20: '"b'}, {5: '"a', 20: '12 inch"'}, {3: 'a"', 7: '"', N - 1: '"c'}],
)
def test_a_lone_quote_is_text(separator, last, odd):
    texts = [odd.get(number, f"text {number}") for number in range(N)]
    rows = [["text", "label", *"abc"], *zip(texts, Y, *X.T, strict=True)]
    data = load(written([[*row[1:], row[0]] if last else row for row in rows], separator))
    assert_clean(data)
    assert data.ids.tolist() == texts


@pytest.mark.parametrize("separator", ["\t", ","])
def test_a_quoted_cell_may_still_run_over_lines(separator):
    texts = [f'line {number}\nsays "hi", twice' for number in range(N)]
    data = load(saved(TABLE.assign(label=Y, text=texts), sep=separator))
    assert_clean(data)
    assert data.ids.tolist() == texts


@pytest.mark.parametrize("top", [[], [[";;; a comment"], ["another"], []]])
@pytest.mark.parametrize("columns", [[Y, *X.T], [*X.T, Y], [*X.T, CODES], [CODES, *X.T]])
def test_the_column_that_a_short_header_leaves_out_is_no_measurement(top, columns):
    data = load(written([*top, "abc", *zip(*columns, strict=True)]))
    assert (data.feature_names, len(set(data.y))) == (("a", "b", "c"), 3)
    np.testing.assert_array_equal(data.X, X)


def test_a_short_header_is_asked_about_if_either_end_could_lack_its_name():
    path = written([["size", *"abc"], *zip(RNG.integers(20, 40, N), *X.T, Y, strict=True)])
    with pytest.raises(AmbiguousInput, match="unnamed"):
        load(path)
    assert load(path, unnamed="last").feature_names == ("size", "a", "b", "c")


@pytest.mark.parametrize("doubled", [{0}, {7, 30}, set(range(1, N + 1))])
def test_tabs_that_line_columns_up_are_one_separator(doubled):
    rows = [[*"abc", "label"], *zip(*X.T, Y, strict=True)]
    rows = [[row[0], *[""] * (i in doubled), *row[1:]] for i, row in enumerate(rows)]
    assert_clean(load(written(rows, "\t")))


def test_two_tabs_around_a_blank_stay_two():
    table = TABLE.mask(TABLE > 1)
    assert_clean(load(saved(table.assign(label=Y), sep="\t")), table)


@pytest.mark.parametrize(
    "form",
    [
        lambda v: v,
        lambda v: v[None],
        list,
        tuple,
        repr,
        lambda v: f"tensor({v.tolist()}, device='cuda:0', grad_fn=<SelectBackward0>)",
        lambda v: f"<tf.Tensor: shape=(800,), dtype=float32, numpy={v!r}>",
        lambda v: " ".join(map(str, v)),
        lambda v: "{" + ",".join(map(str, v)) + "}",
    ],
)
@pytest.mark.parametrize("separator", ["\t", ","])
def test_vectors_in_cells_however_they_were_printed(form, separator):
    table = pd.DataFrame({"label": Y, "values": [form(vector) for vector in VECTORS]})
    assert_clean(load(saved(table, sep=separator)), VECTORS)


@pytest.mark.parametrize(
    ("cell", "message"),
    [("[0.1 0.2 ... 0.3]", "cut short"), ("[0.1, 0.2, 0.3...", "cut short"), ([0.5], "1 numbers")],
)
@pytest.mark.parametrize("rows", [[9], range(1, N)])
def test_a_broken_vector_is_refused_unless_its_column_is_ignored(cell, message, rows):
    cells = [cell if i in rows else vector for i, vector in enumerate(VECTORS[:, :5].tolist())]
    path = saved(TABLE.assign(label=Y, embedding=cells))
    with pytest.raises(InputError, match=f"column 'embedding'.*{message}"):
        load(path)
    assert_clean(load(path, ignore="embedding"))


def test_a_header_is_found_above_nothing_but_words_and_long_vectors():
    vectors = RNG.random((N, 8000))
    assert_clean(load(saved(pd.DataFrame({"topic": Y, "e": vectors.tolist()}))), vectors)


def test_a_column_of_vectors_goes_by_its_one_name():
    tokens = [[1, 2, 3][: 1 + number % 3] for number in range(N)]
    frame = TABLE.assign(label=Y, embedding=list(VECTORS[:, :4]), tokens=tokens)
    assert_clean(load(frame, ignore=["embedding"]))
    assert_clean(load(frame, features=["embedding"]), VECTORS[:, :4])


def test_codes_among_whole_numbers_are_no_measurement():
    codes = [f"AB {n}" if n % 5 == 0 else n for n in RNG.integers(100, 130, N)]
    assert_clean(load(saved(TABLE.assign(ticket=codes, label=Y))))
    path = saved(TABLE.assign(berth=codes, label=Y))
    with pytest.raises(AmbiguousInput, match=r"'AB 1.*'berth'.*id_like"):
        load(path, incomplete="drop rows")
    assert_clean(load(path, id_like="drop"))


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm(zero_based):
    sparse = X * (X > -0.5)
    dump_svmlight_file(sparse, CODES, "data.txt", zero_based=zero_based, comment="trees")
    data = load("data.txt")
    np.testing.assert_allclose(data.X, sparse)
    assert data.y.tolist() == CODES.tolist()
    short = load(written([["1", "1:2.5"]], " "), features=data.feature_names)
    assert short.X.tolist() == [[0, 2.5, 0] if zero_based else [2.5, 0, 0]]
    with pytest.raises(InputError, match="limit"):
        load(written([["1", "2000000000:1"]], " "))


def test_merged_labels_and_durations_in_a_workbook():
    book, seconds = openpyxl.Workbook(), RNG.permutation(3000)[:N]
    book.active.append(["label", "lap", "rest", *"abc"])
    for label, count, row in zip(Y, seconds.tolist(), X, strict=True):
        book.active.append(
            [label, timedelta(seconds=90 * count), time(0, *divmod(count, 60)), *row]
        )
    for top in range(2, N, 14):
        book.active.merge_cells(f"A{top}:A{top + 13}")
    book.save("data.xlsx")
    data = load("data.xlsx")
    assert_clean(data, np.column_stack([90 * seconds, seconds, X]))
    assert data.ids is None


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile("data.ods", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="a">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return "data.ods"


def ods_cell(value, more=""):
    kind = 'string" office:string-value' if isinstance(value, str) else 'float" office:value'
    return f'<table:table-cell {more} office:value-type="{kind}="{value}"/>'


def test_merged_labels_in_an_opendocument_sheet():
    covered = "<table:covered-table-cell/>"
    rows = (
        "".join(map(ods_cell, row))
        + (covered if i % 14 else ods_cell(Y[i], 'table:number-rows-spanned="14"'))
        for i, row in enumerate(X)
    )
    assert_clean(load(ods("".join(f"<table:table-row>{row}</table:table-row>" for row in rows))))


@pytest.mark.parametrize(
    ("value", "rows"), [(1.5, 6000), (1.5, 20), ("x" * 30_000, 10)], ids=["many", "wide", "long"]
)
def test_repeated_cells_are_refused(value, rows):
    cells = ods_cell(value, 'table:number-columns-repeated="16000"')
    path = ods(f'<table:table-row table:number-rows-repeated="{rows}">{cells}</table:table-row>')
    with pytest.raises(InputError, match="limit"):
        load(path)


def test_a_far_cell_is_refused_without_a_dimension_tag():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["AN1000000"] = 1
    book.save("whole.xlsx")
    with zipfile.ZipFile("whole.xlsx") as whole, zipfile.ZipFile("data.xlsx", "w") as file:
        for name in whole.namelist():
            file.writestr(name, whole.read(name).replace(b'<dimension ref="A1:AN1000000"', b"<x"))
    with pytest.raises(InputError, match="limit"):
        load("data.xlsx")


@pytest.mark.parametrize("name", ["id", "label"])
def test_one_long_name_is_refused_before_it_widens_all_the_others(name):
    names = ["x" * 2000, *(f"p{k % 3 if name == 'label' else k}" for k in range(6000))]
    with pytest.raises(InputError, match=f"row 2, column '{name}'.*2,000 characters"):
        load(saved(pd.DataFrame({name: names, "a": 0.5})))


def test_a_long_remark_is_not_taken_for_an_id():
    remarks = ["x" * 2000, *(f"p{k}" for k in range(6000))]
    assert load(saved(pd.DataFrame({"remark": remarks, "a": 0.5}))).ids is None


def test_one_wide_row_is_refused_before_it_widens_all_the_others():
    with pytest.raises(InputError, match="limit"):
        load(written([["a"] * 20_000, *[["1"] * 20_000] * 20, *[["1"]] * 20_000]))


@pytest.mark.parametrize("position", [0, 1, 3])
@pytest.mark.parametrize("codes", [CODES + 1, CODES * 10 + 10])
@pytest.mark.parametrize("notes", [["", "", "check", "", "redo", ""] * 7, ["red", "blue"] * 21])
def test_two_columns_that_could_be_the_label_raise_a_question(position, codes, notes):
    table = TABLE.copy()
    table.insert(position, "Cultivar", codes)
    path = saved(table.assign(Notes=notes))
    with pytest.raises(AmbiguousInput) as raised:
        load(path)
    assert set(raised.value.choices) == {"Cultivar", "Notes", "none"}
    data = load(path, label="Cultivar")
    assert data.y.tolist() == codes.tolist()
    assert data.feature_names[3:] == (() if "" in notes else ("Notes=blue", "Notes=red"))


@pytest.mark.parametrize("name", ["id", "tag"])
def test_ids_survive_a_repeat_and_blanks(name):
    ids = [IDS[1], *IDS[1:5], "", "", *IDS[7:]]
    data = load(saved(TABLE.assign(**{name: ids}, tree=Y)))
    assert_clean(data)
    assert data.ids.tolist() == [*ids[:5], "row 7", "row 8", *ids[7:]]


def test_item_numbers_lead_back_to_the_rows():
    table = TABLE.mask(TABLE > 1.5).assign(label=["?", *Y[1:]])
    options = {"incomplete": "drop rows", "na_labels": "drop rows"}
    for source in (table, saved(table)):
        data = load(source, **options)
        assert len(data) < N - 1
        np.testing.assert_array_equal(X[data.ids], data.X)
    both = load([saved(table, "one.csv"), saved(table, "two.csv")], **options)
    assert both.ids[len(data)] == f"two/{data.ids[0]}"


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1252", ["chêne", "hêtre", "érable"]),
        ("cp1251", ["Дуб", "Вяз", "Ясень"]),
        ("cp932", ["東京", "大阪", "京都"]),
    ],
)
def test_the_encoding_is_found(encoding, labels):
    y = np.array(labels)[CODES].tolist()
    assert load(saved(TABLE.assign(label=y), encoding=encoding)).y.tolist() == y


EMBEDDED = pd.DataFrame({"id": IDS, "label": Y, "embedding": list(VECTORS[:, :6])})


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.parquet", lambda frame, name: frame.to_parquet(name)),
        ("b.parquet", lambda frame, name: frame.set_index("id").to_parquet(name)),
        ("a.feather", lambda frame, name: frame.to_feather(name)),
        ("a.jsonl", lambda frame, name: frame.to_json(name, orient="records", lines=True)),
        ("a.jsonl.gz", lambda frame, name: frame.to_json(name, orient="records", lines=True)),
        ("a.csv.gz", lambda frame, name: frame.to_csv(name, index=False)),
    ],
)
def test_files_with_a_column_of_vectors(name, write):
    write(EMBEDDED.assign(tokens=[["a", "b"]] * N, meta=[{"k": 1}] * N), name)
    data = load(name)
    assert_clean(data, VECTORS[:, :6])
    assert data.ids.tolist() == IDS


def test_a_hugging_face_data_set_on_disk():
    described = {"label": {"names": ["oak", "elm", "ash"], "_type": "ClassLabel"}}
    notes = {"huggingface": json.dumps({"info": {"features": described}})}
    table = pa.table({"embedding": list(VECTORS[:, :6]), "label": CODES}, metadata=notes)
    shards = {"test": [table[:10]], "train": [table[10:30], table[30:]]}
    for split, pieces in shards.items():
        Path("saved", split).mkdir(parents=True)
        Path("saved", split, "state.json").write_text("{}", encoding="utf-8")
        for number, piece in enumerate(pieces):
            name = f"saved/{split}/data-{number:05}-of-{len(pieces):05}.arrow"
            with pa.OSFile(name, "wb") as file, pa.ipc.new_stream(file, table.schema) as writer:
                writer.write_table(piece)
    data = load("saved")
    assert_clean(data, VECTORS[:, :6])
    assert (data.is_test.sum(), data.groups) == (10, None)
    assert load("saved/train").groups is None


def test_small_files_of_many_rows_are_refused():
    zeros = pa.table({"a": np.zeros(2_000_001, "u1")})
    pq.write_table(zeros, "a.parquet")
    pa.feather.write_feather(zeros, "a.feather")
    Path("a.jsonl.gz").write_bytes(gzip.compress(b"{}\n" * 2_000_001))
    for name in ("a.parquet", "a.feather", "a.jsonl.gz"):
        with pytest.raises(InputError, match="limit"):
            load(name)
