import json

import pandas as pd
import pytest

from metricscope.experiment.batch.schedule import Batch
from metricscope_app.cli import main

WORDS = "compare rods --seed 100 --splits 3 --jobs 1 --no-tune --methods kissme euclidean".split()  # noqa: SIM905


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_prints_and_saves_the_table_and_leaves_no_journal(tmp_path, capsys):
    sets = ["--set", "n-components=1", "--set", "kissme.n_components=2"]
    assert main([*WORDS, "aim", *sets, "--out", "table.csv", "--runs", "runs.csv"]) == 0
    out, table, runs = capsys.readouterr().out, pd.read_csv("table.csv"), pd.read_csv("runs.csv")
    assert list(table["method"]) == ["kissme", "euclidean", "aim"]
    assert f"{table['mean'][0]:.4f}" in out and "aim: 3 of 3 runs failed" in out
    assert [json.loads(text)["n_components"] for text in runs["settings"][:2]] == [2, 1]
    assert {path.name for path in tmp_path.iterdir()} == {"table.csv", "runs.csv"}


def test_the_same_command_resumes_after_an_interrupt(capsys, monkeypatch):
    def interrupted(self, *_):
        next(self.results())
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Batch, "finish", interrupted)
        assert main([*WORDS, "--json"]) == 130
    (first,) = json.loads(capsys.readouterr().out)["runs"]
    assert main([*WORDS, "--json"]) == 0
    out, err = capsys.readouterr()
    assert "holds 1 of the 6 runs" in err
    assert json.loads(out)["runs"][0] == first


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--set", "pca"], "--set cannot"),
        (["--set", "nca.pca=2"], "not compared"),
        (["--out", "missing/table.csv"], "Cannot write"),
        (["--out", "a", "--journal", "a"], "same file"),
    ],
)
def test_bad_flags_are_named(words, message, capsys):
    assert main([*WORDS, *words]) == 2
    assert message in capsys.readouterr().err
