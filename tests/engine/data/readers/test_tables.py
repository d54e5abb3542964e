"""Text tables, workbooks and DataFrames as people really save them."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from metricscope.data.loader import AmbiguousInput, load
from metricscope.errors import InputError

X = np.array([[k * 1.25 - 3, 7 + k * k % 5, 950.5 + 40 * k] for k in range(9)])
LABELS = ["Größe", "año", "café au lait"] * 3
HEADER = ["length", "width", "mass", "species"]
ROWS = [[*(f"{value:g}" for value in row), label] for row, label in zip(X, LABELS, strict=True)]


def text(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


CLEAN = text([HEADER, *ROWS])
GERMAN = text([HEADER, *ROWS], ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path, **options)

    return read


def numbered(name, values):
    return text([[name, *HEADER], *([str(v), *row] for v, row in zip(values, ROWS, strict=True))])


COPIES = {
    "clean": CLEAN,
    "semicolons": text([HEADER, *ROWS], ";"),
    "tabs": text([HEADER, *ROWS], "\t"),
    "spaces after commas": text([HEADER, *ROWS], ", "),
    "quoted": text([[f'"{cell}"' for cell in row] for row in [HEADER, *ROWS]]),
    "decimal commas": GERMAN,
    "decimal commas, no header": GERMAN.split("\n", 1)[1],
    "thousands points": GERMAN.replace(";1", ";1.").replace(";1.1;", ";11;"),
    "typographic minus": CLEAN.replace("-", "−"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode text": text([HEADER, *ROWS], "\t", "\r\n").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "accents apart": CLEAN.replace("é", "e\u0301", 1),
    "empty rows": CLEAN.replace("\n", "\n\n") + ",,,\n",
    "empty column": CLEAN.replace("\n", ",\n"),
    "title": "Plants, as measured\nRows,9\n\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "units": text([HEADER, ["cm", "cm", "g", ""], *ROWS]),
    "group names": text([["size", "", "", "kind"], HEADER, *ROWS]),
    "totals": CLEAN + "18,81,9994.5,Total\nSource: a garden\n",
    "no header": text(ROWS),
    "numbered header": text([["0", "1", "2", "3"], *ROWS]),
    "label first": text([[row[-1], *row[:-1]] for row in [[*HEADER[:3], "Sorte"], *ROWS]]),
    "saved index": numbered("", [8, 3, 40, 1, 7, 22, 9, 5, 6]),
    "index saved twice": numbered("Unnamed: 0", range(9)),
    "R's row names": numbered("", range(1, 10))[1:],
    "id": numbered("PlantId", [81, 33, 40, 12, 70, 22, 95, 51, 64]),
    "count under any name": numbered("laufende Nummer", range(101, 110)),
    "index of joined tables": numbered("index", [0, 1, 2, 3, 4, 0, 1, 2, 3]),
    "serial number": numbered("Sample code number", [81, 33, 40, 12, 70, 22, 95, 51, 64]),
    "label as a code too": numbered("class_id", [2, 0, 1] * 3),
}


@pytest.mark.parametrize("copy", COPIES)
def test_a_saved_copy_gives_the_clean_result(read, copy):
    data = read(COPIES[copy])
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == LABELS


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("header", ["", "a b c kind"])
@pytest.mark.parametrize("label_first", [False, True])
def test_savetxt_with_class_codes(tmp_path, separator, header, label_first):
    y = np.arange(9) % 3
    columns = [y, X] if label_first else [X, y]
    path = tmp_path / "data.txt"
    header = header.replace(" ", separator)
    np.savetxt(path, np.column_stack(columns), delimiter=separator, header=header)
    data = load(path)
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == y.tolist()


def test_measurements_alone_are_unlabelled(read):
    data = read(text([row[:3] for row in ROWS]))
    assert data.y is None
    np.testing.assert_array_equal(data.X, X)


def test_a_first_label_that_sounds_like_a_header_is_data(read):
    assert len(read(text([["5.5", "1", "2.5", "person"], *ROWS]))) == 10


@pytest.mark.parametrize(
    ("content", "option", "answer", "count"),
    [
        ("a;b;label\n1,234;2,500;x\n3,100;4,000;z\n", "decimal", ",", 2),
        (numbered("site", "ababababa").replace("species", "sort"), "label", "sort", 9),
        ("a,f,g\n" + "1.5,0,1\n2.5,1,0\n" * 2, "label", "g", 4),
        (numbered("class", "ababababa"), "label", "class", 9),
        (CLEAN.replace("año", "Año", 1), "similar_labels", "merge", 9),
        (text([["400", "410", "425", "fruit"], *ROWS]), "header_row", 1, 9),
        (CLEAN.replace("-1.75", "lost"), "incomplete", "drop rows", 8),
        (CLEAN.replace("-1.75", "<0.1"), "incomplete", "drop columns", 9),
    ],
)
def test_a_doubt_is_a_question_that_an_option_settles(read, content, option, answer, count):
    with pytest.raises(AmbiguousInput) as raised:
        read(content)
    assert raised.value.option == option
    assert answer in raised.value.choices
    data = read(content, **{option: answer})
    assert len(data) == count
    assert np.isfinite(data.X).all()
    assert len(set(data.y)) <= 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\n" + CLEAN.replace("-1.75", "x"), "number in row 5, column 'length'"),
        (CLEAN.replace("-1.75", "inf"), "'inf' is not a finite number in row 3"),
        (CLEAN.replace("año", "", 1), "row 3, column 'species'"),
        (CLEAN.replace("año", "a,b", 1), "Row 3 of 'data.csv' has more cells"),
        (CLEAN + text(ROWS * 20) + "1,2,3,a,b\n", "Row 191 of 'data.csv' has more cells"),
        (CLEAN + text([HEADER, *ROWS]), "'length' is not a finite number in row 11"),
        (text([HEADER]), "no data"),
        ("", "empty"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_labels_and_ids_keep_their_spelling(read):
    data = read("id,a,label\n007,1.5,NA\n7,2.5,猫\n08,3.5,=1+1\n", na_labels="keep")
    assert data.ids.tolist() == ["007", "7", "08"]
    assert data.y.tolist() == ["NA", "猫", "=1+1"]


def test_an_encoding_can_be_named(read):
    data = read("a,label\n1.5,кошка\n2.5,пёс\n".encode("cp1251"), encoding="cp1251")
    assert data.y.tolist() == ["кошка", "пёс"]


def test_groups_cameras_split_and_duplicates(read):
    data = read(
        "file,subject,cam,split,a,person\n"
        "p.png,1,1,train,0.5,ann\nq.png,1,2,train,1.5,bo\n"
        "r.png,2,1,test,0.5,ann\ns.png,2,2,Test,2.5,bo\n"
    )
    assert data.feature_names == ("a",)
    assert (data.groups.tolist(), data.cameras.tolist()) == ([1, 1, 2, 2], [1, 2, 1, 2])
    assert data.is_test.tolist() == [False, False, True, True]
    assert any("Duplicates" in note and "'r.png'" in note for note in data.notes)


def test_features_are_matched_by_name(read):
    data = read("remark,Mass,extra,length\nnew,950.5,,-3\n", features=["length", "mass"])
    assert data.X.tolist() == [[-3, 950.5]]
    assert data.y is None
    assert read("1,2\n", features=["length", "mass"]).X.tolist() == [[1, 2]]
    with pytest.raises(InputError, match="no column 'height'"):
        read(CLEAN, features=["height"])


def test_items_in_columns(read):
    data = read(text(zip(HEADER, *ROWS, strict=True)), samples="columns")
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == LABELS


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the data"])
    sheet = book.create_sheet("plants")
    for row in [["Plants"], [], HEADER, *([*x, y] for x, y in zip(X, LABELS, strict=True))]:
        sheet.append([None, *row])
    sheet["B4"] = "-3,0"
    path = tmp_path / "data.XLSX"
    book.save(path)
    data = load(path)
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == LABELS

    book.copy_worksheet(sheet)["C6"] = "lost"
    book.save(path)
    with pytest.raises(AmbiguousInput, match="sheet"):
        load(path)
    with pytest.raises(InputError, match="row 6, column 'width'"):
        load(path, sheet="plants Copy")

    sheet["ZZ1000000"] = "stray"
    book.save(path)
    with pytest.raises(InputError, match="limit"):
        load(path, sheet="plants")


def test_data_frames():
    names = [f"p{k}" for k in range(9)]
    frame = pd.DataFrame(X, index=names).assign(kind=pd.Categorical(LABELS))
    data = load(frame)
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.ids.tolist()) == (LABELS, names)
    assert load(frame, y=pd.Series(range(9))).y.tolist() == list(range(9))
    indexed = frame.assign(batch=[1, 2, 2] * 3).set_index(["kind", "batch"])
    np.testing.assert_array_equal(load(indexed, label="kind").X, X)
    embedded = load(pd.DataFrame({"label": LABELS, "embedding": list(X)}))
    np.testing.assert_array_equal(embedded.X, X)
