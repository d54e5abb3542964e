"""`metricscope suspects`."""

from pathlib import Path

import pandas as pd
import pytest

from metricscope_app.cli import BAD_INPUT, main
from tests.support.marking import hidden_classes


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = hidden_classes(n_items=120, n_features=100, n_classes=4)
    X[50], y[7] = X[10] + 0.01, 0
    table = pd.DataFrame(X).add_prefix("f").assign(id=[f"n{n}" for n in range(120)])
    table.to_csv("plain.csv", index=False)
    table.assign(label=[f"kind {code}" for code in y]).to_csv("labelled.csv", index=False)


def test_both_lists_are_printed_and_written(table, capsys):
    words = ["suspects", "labelled.csv", "--mislabelled", "m.csv", "--duplicates", "d.csv"]
    assert main(words) == main(words) == 0  # its own files are replaced
    assert "Probably mislabelled: 1 of 120" in capsys.readouterr().out
    assert pd.read_csv("m.csv").iloc[:, :3].to_numpy().tolist() == [["n7", "kind 0", "kind 3"]]
    assert pd.read_csv("d.csv").iloc[:, :2].to_numpy().tolist() == [["n50", "n10"]]


def test_items_without_labels_are_checked_for_duplicates_alone(table, capsys):
    assert main(["suspects", "plain.csv"]) == 0
    printed = capsys.readouterr().out
    assert "no label is checked" in printed and "n50" in printed
    assert main(["suspects", "plain.csv", "--mislabelled", "m.csv"]) == BAD_INPUT


def test_another_file_is_never_replaced(table):
    before = Path("plain.csv").read_bytes()
    assert main(["suspects", "labelled.csv", "--duplicates", "plain.csv"]) == BAD_INPUT
    assert Path("plain.csv").read_bytes() == before
