"""The commands on a table whose label is a number to predict."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

import metricscope as ms
from metricscope_app.cli import main


def test_whole_prices_are_fitted_queried_and_compared_as_regression(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = make_friedman1(200, random_state=100)
    table = pd.DataFrame(X, columns=list("abcdefghij")).assign(price=np.round(100 * y).astype(int))
    table[:190].to_csv("old.csv", index=False)
    table[190:].to_csv("new.csv", index=False)

    def run(words):
        assert main(words.split()) == 0
        return capsys.readouterr()

    scores = json.loads(run("fit old.csv --label price --out m.msmodel --json").out)["scores"]
    assert list(scores["learned"]) == ["r2", "rmse", "mae", "auc"]
    assert scores["learned"]["r2"] > scores["plain"]["r2"]
    answer = run("query m.msmodel new.csv -k 2 --json")
    expected = ms.load_model("m.msmodel").predict("new.csv")
    assert [query["predicted"] for query in json.loads(answer.out)] == pytest.approx(expected)
    assert "R²" in answer.err
    assert "RMSE" in run("compare old.csv --label price --methods euclidean lda --splits 2").out
