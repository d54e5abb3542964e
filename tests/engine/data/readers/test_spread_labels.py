"""Labels that are spread over rows or columns, and lists of pairs that hold only ids."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metricscope as ms

SETS = [("cat",), ("cat", "dog's"), ("dog's", "emu"), ("emu",)] * 3
ITEMS = pd.DataFrame(np.random.default_rng(100).random((12, 3)).round(3), columns=[*"abc"])
ITEMS.insert(0, "id", [f"p{i}" for i in range(12)])
SPREAD = {
    "rows": ITEMS.assign(label=SETS).explode("label"),
    "columns": ITEMS.assign(**{n: [int(n in s) for s in SETS] for n in ("cat", "dog's", "emu")}),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ITEMS.to_csv("items.csv", index=False)


@pytest.mark.parametrize("over", SPREAD)
def test_spread_labels_become_a_set_for_each_item(over):
    SPREAD[over].to_csv("all.csv", index=False)
    SPREAD[over].drop(columns=[*"abc"])[::-1].to_csv("tags.csv", index=False)
    for source, options in ("all.csv", {}), ("items.csv", {"labels_file": "tags.csv"}):
        data = ms.load(source, label_separator=over, **options)
        assert data.label_sets.tolist() == SETS and data.ids.tolist() == ITEMS["id"].tolist()
        np.testing.assert_allclose(data.X, ITEMS[[*"abc"]])


def test_repeated_ids_in_a_file_of_labels_name_the_option():
    SPREAD["rows"][["id", "label"]].to_csv("tags.csv", index=False)
    with pytest.raises(ms.InputError, match="label_separator to 'rows'"):
        ms.load("items.csv", labels_file="tags.csv")


def pairs(*lines):
    Path("m.csv").write_text("\n".join(lines), encoding="utf-8")
    return ms.load("items.csv", pairs_file="m.csv")


@pytest.mark.parametrize("header", ["", "first,second", "item_1,item_2"])
def test_pairs_of_ids_may_have_any_header(header):
    assert pairs(header, "p0,p1", "p2,p5").pairs.tolist() == [[0, 1], [2, 5]]


def test_a_first_pair_that_cannot_be_used_does_not_vanish():
    with pytest.raises(ms.InputError, match="no such item"):
        pairs("p40,p41", "p2,p5")
    notes = pairs("first,second,same", "p0,p1,unsure", "p2,p5,1", "p2,p6,0", "p3,p7,0").notes
    assert "Left out 'row 2' of 'm.csv': above the data." in notes
