import argparse

import numpy as np
import pytest

from benchmarks import accuracy
from benchmarks.accuracy import results
from benchmarks.accuracy.markdown import better_validated, claim
from metricscope.data.dataset import Dataset
from metricscope.errors import InputError
from metricscope.experiment.batch.job import Outcome


def run(words, tmp_path, capsys):
    parser = argparse.ArgumentParser()
    accuracy.configure(parser)
    journal = tmp_path / "journal.jsonl"
    places = ["--journal", str(journal), "--data", str(tmp_path)]
    assert accuracy.run(parser.parse_args([*words.split(), *places])) == 0
    return capsys.readouterr().out, len(journal.read_bytes().splitlines())


def small(name):
    rng = np.random.default_rng(0)
    if name == "lfw":
        pairs = np.arange(200).reshape(-1, 2)
        known = {"pairs": pairs, "same": np.arange(100) % 2, "folds": np.arange(100) // 10}
        return Dataset(name, rng.normal(size=(200, 6)), "vectors", **known)
    frames = rng.normal(size=(40, 9, 3))
    known = {"y": np.arange(40) % 2, "groups": np.arange(40) // 20}
    return Dataset(name, frames.mT @ frames, "spd", **known)


def test_tables_share_runs_and_print_from_a_partly_filled_journal(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(results.BENCHMARKS, "lfw", lambda _: small("lfw"))
    words = "--sets lfw --tables p-sweep geometries joint --dimensions 2 --methods drml --seeds 100"
    assert run(words, tmp_path, capsys)[1] == 5  # one run for each geometry
    assert run(words, tmp_path, capsys)[1] == 5
    text, count = run(f"{words} 101 --minutes 0", tmp_path, capsys)
    assert count == 5 and "(1) |" in text and "(2) |" not in text
    assert "| KISSME | not run |" in text and "| NCA | n/a |" in text and "stand-in" in text


def test_every_table_can_be_drawn_and_has_no_verdict_without_runs(tmp_path, capsys, monkeypatch):
    for name in results.BENCHMARKS:
        shape = "lfw" if name in ("lfw", "viper", "eth80_subspaces") else name
        monkeypatch.setitem(results.BENCHMARKS, name, lambda _, shape=shape: small(shape))
    monkeypatch.setitem(results.ETH80_VARIANTS, "eth80_equalised", lambda _: small("eth80"))
    sets = " ".join([*results.BENCHMARKS, "eth80_equalised", results.RECENTRED_EEG])
    text, _ = run(f"--sets {sets} --seeds 100 --minutes 0", tmp_path, capsys)
    assert text.count("## ") == len(accuracy.TABLES)
    assert text.count("within noise on 0 and behind on 0. It has not run on") == 2
    assert text.count("is ahead on 0 of") == 2 and "**holds" not in text


def outcomes(*values, validation=0.5):
    sizes = {"n_fitted": 900, "n_scored": 100, "validation": validation}
    return [Outcome("", seed, {"auc": value}, **sizes) for seed, value in enumerate(values)]


def test_verdicts_follow_the_figures():
    high, low, mixed = outcomes(0.9, 0.91, 0.9), outcomes(0.7, 0.72, 0.7), outcomes(0.99, 0.8, 0.9)
    assert "**holds**" in claim("", high, {"low": low}, "auc")
    assert "**does not hold**" in claim("", low, {"low": low, "high": high}, "auc")
    assert "within noise" in claim("", high, {"mixed": mixed}, "auc")


def test_the_default_is_chosen_on_validation_and_not_on_test():
    validated = outcomes(0.6, 0.6, validation=0.8)
    assert better_validated(outcomes(0.9, 0.9, 0.9), validated) == validated


def test_out_replaces_only_its_own_tables(tmp_path, capsys):
    out, words = tmp_path / "tables.md", "--sets rods --tables defaults --minutes 0 --out"
    for _ in range(2):
        run(f"{words} {out}", tmp_path, capsys)
        assert "rods" in out.read_text(encoding="utf-8")
    out.write_text("# My notes", encoding="utf-8")
    with pytest.raises(InputError, match="so it is kept"):
        run(f"{words} {out}", tmp_path, capsys)
    assert out.read_text(encoding="utf-8") == "# My notes"
