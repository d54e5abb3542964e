from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import metricscope as ms
from metricscope_app.cli import main
from tests.support.embeddings import ITEMS, LABELS, QUERIES, fitted_model

FILES = "--out small.msmodel --matrix small.npz --onnx small.onnx --dense small"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"embedding": list(ITEMS), "intent": LABELS}).to_parquet("faq.parquet")


def check_files(shape):
    model = ms.load_model("small.msmodel")
    codes = onnxruntime.InferenceSession("small.onnx").run(None, {"features": QUERIES})[0]
    assert_array_equal(codes, model.transform(QUERIES))
    assert np.load("small.npz")["matrix"].shape == shape
    assert Path("small/model.safetensors").is_file()


@pytest.mark.parametrize("chart", ["sizes.png", "sizes.svg"])
def test_shrink_writes_the_size_that_is_asked_for_and_replaces_its_own_files(chart, capsys):
    words = f"shrink faq.parquet --label intent --n-components 16 --max-iter 2 --chart {chart}"
    for _ in range(2):
        assert main(f"{words} --table t.csv --dimension 8 --precision int8 {FILES}".split()) == 0
    assert "The smallest size that loses nothing is" in capsys.readouterr().out
    assert pd.read_csv("t.csv").chosen.sum() == 1
    check_files((48, 8))
    assert main(["query", "small.msmodel", "faq.parquet", "--out", "near.csv"]) == 0


def test_export_cuts_a_saved_model():
    ms.save(fitted_model("cosine"), "whole.msmodel")
    assert main(f"export whole.msmodel --dimension 6 --precision int8 {FILES}".split()) == 0
    check_files((48, 6))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("export whole.msmodel", "Name a file"),
        ("export whole.msmodel --onnx mine.svg", "so it is kept"),
        ("export whole.msmodel --dense .", "so it is kept"),
        ("export whole.msmodel --dense a --onnx a", "same file"),
        ("export whole.msmodel --out whole.msmodel", "overwrite the input"),
        ("shrink faq.parquet --chart mine.svg", "so it is kept"),
        ("shrink faq.parquet --chart sizes.pdf", ".png or .svg"),
        ("shrink faq.parquet --label intent --dimension 9", "would not be scored"),
    ],
)
def test_mistakes_are_refused_before_any_work(words, message, capsys):
    for name in "whole.msmodel", "mine.svg":
        Path(name).write_bytes(b"<svg/>")
    assert main(words.split()) == 2
    assert message in capsys.readouterr().err
    assert Path("mine.svg").read_bytes() == b"<svg/>"
