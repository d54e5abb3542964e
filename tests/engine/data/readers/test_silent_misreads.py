"""Files that would give a plausible and wrong data set if they were taken at face value."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metricscope as ms
from metricscope.data.loader import AmbiguousInput, load

RNG = np.random.default_rng(100)
CODES, ORDER, SERIALS = np.arange(30) // 10, RNG.permutation(30), RNG.permutation(9000)[:30]
Y = np.array(["oak", "elm", "ash"])[CODES]
TABLE = pd.DataFrame(RNG.normal(size=(30, 3)).round(4), columns=list("abc"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(frame, name="data.csv", index=False):
    frame.to_csv(name, index=index)
    return name


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("encoded", CODES),
        ("timestamp", 1.7e9 + ORDER * 61.5),
        ("date", 20240101 + ORDER // 4),
        ("trial", ORDER % 10),
        ("barcode", SERIALS),
        ("target", TABLE["a"] * 2),
        ("X", SERIALS),
        ("...1", SERIALS),
    ],
)
def test_bookkeeping_is_no_feature(name, values):
    path = saved(pd.DataFrame({name: values}).join(TABLE).assign(tree=Y))
    assert load(path, label="tree").feature_names == ("a", "b", "c")
    assert load(path, label="tree", features=[name, "a"]).feature_names == (name, "a")


def test_the_column_that_y_came_from_is_no_feature():
    assert load(TABLE.assign(tree=CODES), y=CODES).feature_names == ("a", "b", "c")


def test_rs_na_is_a_class_only_among_codes_or_on_request():
    path = saved(TABLE.assign(label=["NA", *Y[1:]]))
    with pytest.raises(AmbiguousInput, match="na_labels"):
        load(path)
    assert load(path, na_labels="drop rows").y.tolist() == Y[1:].tolist()
    assert set(load(saved(TABLE.assign(label=["NA", "EU"] * 15))).y) == {"NA", "EU"}


def test_numbered_sections_stay_apart():
    assert set(load(saved(TABLE.assign(label=["1.1", "1.10"] * 15))).y) == {"1.1", "1.10"}
    assert set(load(saved(TABLE.assign(label=[0.5, 1.5] * 15))).y) == {0.5, 1.5}


def test_neither_sex_nor_a_date_is_taken_for_the_class():
    with pytest.raises(AmbiguousInput, match="'sex' or 'group'"):
        load(saved(TABLE.assign(group=Y, sex=["f", "m"] * 15)))
    assert load(saved(TABLE.assign(seen=["2020-01-02", "2020-02-03"] * 15))).y is None


def test_average_is_a_grade_unless_its_row_holds_the_means():
    table = TABLE.assign(label=[*Y[:-1], "Average"])
    assert len(load(saved(table))) == 30
    table.iloc[-1, :3] = TABLE[:-1].mean().round(2)
    assert len(load(saved(table))) == 29


@pytest.mark.parametrize("index", [False, True])
def test_two_tables_join_by_the_column_they_share(index):
    items = saved(TABLE.assign(tag=SERIALS), index=index)
    labels = pd.DataFrame({"tag": SERIALS, "label": Y}).iloc[ORDER].reset_index(drop=True)
    data = load(items, labels_file=saved(labels, "second.csv", index))
    assert (data.y.tolist(), data.feature_names) == (Y.tolist(), ("a", "b", "c"))


def test_names_under_any_variable_join_the_labels():
    names = np.array([f"{number}.jpg" for number in SERIALS])
    np.savez("items.npz", embeddings=TABLE, img_names=names)
    labels = saved(pd.DataFrame({"file": names, "label": Y}).iloc[ORDER])
    assert load("items.npz", labels_file=labels).y.tolist() == Y.tolist()


def test_labels_numbered_out_of_order_raise_a_question():
    labels = saved(pd.DataFrame({"label": Y}).iloc[ORDER], index=True)
    with pytest.raises(AmbiguousInput, match="match_by"):
        load(TABLE, labels_file=labels)
    assert load(TABLE, labels_file=labels, match_by="number").y.tolist() == Y.tolist()
    assert load(TABLE, labels_file=labels, match_by="order").y.tolist() == Y[ORDER].tolist()


def test_a_query_is_read_by_name_whatever_else_it_holds():
    data = load(TABLE.assign(label=Y))
    model = ms.Model.of(ms.Euclidean().fit(data.X, data.y), data)
    row = TABLE.iloc[0][["c", "b", "a"]]
    for query in (row, row.to_dict(), [row.to_dict()]):
        np.testing.assert_array_equal(model.features(query), data.X[:1])
    for extra in ({"label": ["?", "?"]}, {"label": ["Oak", "oak"]}, {"group": ["", "a"]}):
        np.testing.assert_array_equal(model.features(saved(TABLE[:2].assign(**extra))), data.X[:2])


def test_dummies_of_the_label_are_no_features():
    table = TABLE.join(pd.get_dummies(Y, prefix="species", dtype=int)).assign(species=Y)
    assert load(table).feature_names == ("a", "b", "c")


def test_a_saved_series_gives_labels_and_its_na_is_asked_about():
    labels = saved(pd.Series(CODES), index=True)
    assert load(TABLE, labels_file=labels).y.tolist() == CODES.tolist()
    with pytest.raises(AmbiguousInput, match="na_labels"):
        load(TABLE, labels_file=saved(pd.DataFrame({"label": ["NA", *Y[1:]]})))


PAIRS = pd.DataFrame({"i": [0, 7, 3], "j": [29, 8, 4], "same": [0, 1, 1]})


@pytest.mark.parametrize(
    "pairs",
    [
        PAIRS.rename_axis("pair_id").reset_index(),
        PAIRS.reset_index(),
        PAIRS.set_axis(["id", "other", "duplicate"], axis=1),
        PAIRS.rename_axis("Unnamed: 0").reset_index(),
        PAIRS[["i", "j"]].assign(is_different=1 - PAIRS["same"]),
    ],
)
def test_pair_lists_with_a_count_or_the_opposite_flag(pairs):
    data = load(TABLE, pairs_file=saved(pairs))
    assert np.column_stack([data.pairs, data.same]).tolist() == PAIRS.to_numpy().tolist()


def test_dropped_rows_do_not_shift_numbered_pairs():
    with pytest.raises(ms.InputError, match="no longer hold"):
        load(TABLE.mask(TABLE > 1.5), incomplete="drop rows", pairs_file=saved(PAIRS[1:]))


def test_joined_files_keep_people_and_classes_whole():
    table = TABLE.assign(subject=ORDER % 3, label=Y)
    files = [saved(table, "day1.csv"), saved(table.assign(label=np.char.upper(Y)), "day2.csv")]
    with pytest.raises(AmbiguousInput, match="similar_labels"):
        load(files)
    data = load(files, similar_labels="merge")
    assert (set(data.y), set(data.groups)) == (set(Y), {0, 1, 2})


def test_coded_labels_are_no_feature_when_the_labels_come_from_another_file():
    items = saved(TABLE.assign(kind=CODES, id=SERIALS))
    labels = pd.DataFrame({"id": SERIALS, "tree": Y, "remarks": ""}).iloc[ORDER]
    labels.to_excel("second.xlsx", index=False)
    data = load(items, labels_file="second.xlsx")
    assert (data.y.tolist(), data.feature_names) == (Y.tolist(), ("a", "b", "c"))
    np.testing.assert_array_equal(data.X, TABLE)
    assert "'kind': the labels again" in data.notes[-1]


def test_dummies_named_as_the_classes_are_no_features():
    assert load(TABLE.join(pd.get_dummies(Y, dtype=int)).assign(label=Y)).X.shape == (30, 3)


@pytest.mark.parametrize(("name", "values"), [("ticket", SERIALS**3), ("mrn", SERIALS)])
def test_numbers_that_may_be_ids_raise_a_question(name, values):
    path = saved(TABLE.assign(**{name: values}, label=Y))
    with pytest.raises(AmbiguousInput, match=f"{name}.*id_like"):
        load(path)
    for answer in ({"id_like": "drop"}, {"id": name}, {"ignore": name}):
        assert load(path, **answer).feature_names == ("a", "b", "c")
    assert load(path, id_like="keep").feature_names == ("a", "b", "c", name)


def test_uneven_ids_come_first_in_a_file_without_a_header():
    pd.DataFrame({"n": SERIALS**3, "y": Y}).join(TABLE).to_csv("a.data", header=False, index=False)
    with pytest.raises(AmbiguousInput, match="'column 1'"):
        load("a.data")
    np.testing.assert_array_equal(load("a.data", id_like="drop").X, TABLE)


@pytest.mark.parametrize(
    "columns",
    [
        {"sale_price": SERIALS},
        {"proline": SERIALS // 600},
        {"platelets": 2 ** np.arange(30)[ORDER]},
        {"red": SERIALS, "green": SERIALS[ORDER], "blue": SERIALS[::-1]},
    ],
)
def test_whole_measurements_raise_none(columns):
    assert load(TABLE.assign(**columns, label=Y)).feature_names == ("a", "b", "c", *columns)


def test_a_subjects_number_gives_the_groups():
    data = load(TABLE.assign(subject_no=SERIALS[ORDER % 5], label=Y))
    assert (data.feature_names, set(data.groups)) == (("a", "b", "c"), set(SERIALS[:5]))


def test_sex_is_not_the_class_beside_a_flag():
    with pytest.raises(AmbiguousInput, match="'Sex' or 'Survived'"):
        load(TABLE.assign(Survived=ORDER % 2, Sex=["f", "m"] * 15, fare=TABLE["a"] * 2))


def test_a_series_in_another_order_is_not_matched_by_luck():
    with pytest.raises(ms.InputError, match="another order"):
        load(TABLE.iloc[ORDER], y=pd.Series(Y))
    assert load(TABLE.iloc[ORDER], y=pd.Series(Y)[ORDER]).y.tolist() == Y[ORDER].tolist()


@pytest.mark.parametrize("form", [np.ndarray.tolist, list])
def test_vectors_saved_into_one_cell_are_features(form):
    data = load(saved(pd.DataFrame({"embedding": form(TABLE.to_numpy()), "label": Y})))
    np.testing.assert_array_equal(data.X, TABLE)


@pytest.mark.parametrize(
    "names",
    [
        ("s{}_eeg.csv", "s{}_labels.csv"),
        ("s0{}.csv", "labels_s{}.csv"),
        ("X{}.csv", "y{}.csv"),
        ("data/s{}.csv", "labels/s{}.csv"),
        ("s{}/eeg.csv", "s{}/y.csv"),
    ],
)
def test_each_subject_has_a_labels_file(names):
    own = {1: Y, 2: Y[::-1], 11: Y[ORDER]}
    for subject, y in own.items():
        for name, frame in zip(names, (TABLE + subject, pd.DataFrame({"label": y})), strict=True):
            path = Path("study", name.format(subject))
            path.parent.mkdir(parents=True, exist_ok=True)
            saved(frame, path)
    data = load("study")
    assert (data.y.tolist(), len(set(data.groups))) == (np.concatenate([*own.values()]).tolist(), 3)
    path.unlink()
    with pytest.raises(ms.InputError, match=r"No labels file is named like .*11"):
        load("study")


@pytest.mark.parametrize("extra", [{}, {"target": ""}, {"colour": ["red", "blue"] * 15}])
def test_a_competitions_test_file_is_left_out(extra):
    train = saved(TABLE.assign(target=Y), "train.csv")
    test = saved(TABLE.assign(**extra), "test.csv")
    data = load([train, test, saved(pd.DataFrame({"target": Y}), "sample_submission.csv")])
    assert (data.y.tolist(), data.is_test, data.groups) == (Y.tolist(), None, None)
    assert "'test.csv': test items without labels" in data.notes[-1]
    labels = saved(pd.DataFrame({"target": Y}), "train_labels.csv")
    assert load([saved(TABLE, train), test, labels]).y.tolist() == Y.tolist()


def test_lfws_list_of_pairs():
    ids = [f"{name}/{name}_{n:04}.jpg" for name in ("Al_B", "Cy", "Di") for n in range(1, 11)]
    lines = ["2\t1", "Al_B\t1\t10", "Al_B\t2\tCy\t1", "Di\t3\t4", "Di\t1\tCy\t2", ""]
    Path("pairs.txt").write_text("\n".join(lines), encoding="utf-8")
    data = load(TABLE, ids=ids, pairs_file="pairs.txt")
    found = np.column_stack([data.pairs, data.same, data.folds]).tolist()
    assert found == [[0, 9, 1, 0], [1, 10, 0, 0], [22, 23, 1, 1], [20, 11, 0, 1]]


def test_a_count_does_not_stand_in_for_an_empty_label_column():
    with pytest.raises(AmbiguousInput, match="'leaves'"):
        load(saved(TABLE.assign(leaves=ORDER % 5, species="")))


@pytest.mark.parametrize("name", ["acc_y.csv", "label_free.csv", "train_with_labels.csv"])
def test_other_items_do_not_lend_their_labels(name):
    items, other = saved(TABLE), saved(TABLE.iloc[ORDER].assign(label=Y), name)
    with pytest.raises(ms.InputError, match="has the items' columns"):
        load([items, other])
    assert load(items, labels_file=other).y.tolist() == Y.tolist()
    assert load([items, saved(TABLE.assign(label=Y), name)]).y.tolist() == Y.tolist()


@pytest.mark.parametrize(
    ("name", "values", "is_feature"),
    [
        ("width", ORDER + 0.5, True),
        ("width", np.sort(TABLE["a"]) + 9, True),
        ("elapsed", np.sort(TABLE["a"]) + 9, False),
        ("when", np.sort(TABLE["a"]) + 1.7e9, False),
        ("when", np.arange(30) / 8, False),
    ],
)
def test_a_first_column_of_fractions_is_a_feature_unless_it_is_a_clock(name, values, is_feature):
    table = pd.DataFrame({name: values}).join(TABLE).assign(label=Y)
    for options in ({}, {"id": "none"}):
        assert (name in load(saved(table), **options).feature_names) == is_feature
