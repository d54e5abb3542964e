import json
import re
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metricscope as ms
from metricscope.learners import catalogue
from metricscope_app.cli import main, serve, terminal
from metricscope_app.cli.terminal import text_table
from tests.support.model_fixtures import make_items
from tests.support.own_files import classes_in_wide_features

X, Y = make_items("vectors", 90), np.array(["葡萄", "=b", "c"] * 30)
TABLE = pd.DataFrame(X, columns=list("abcd")).assign(name=[f"n{i}" for i in range(90)], sort=Y)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("data.csv", index=False)
    return tmp_path


@pytest.fixture
def command(capsys):
    def run(words, code=0):
        result = main(words.split())
        out, err = capsys.readouterr()
        assert result == code, err
        return (json.loads(out) if "--json" in words and out else out), err

    return run


def test_help_imports_nothing_numeric():
    words = [sys.executable, "-X", "importtime", "-m", "metricscope_app", "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "query" in done.stdout
    assert "argparse" in imported
    assert not imported & {"numpy", "scipy", "pandas", "matplotlib", "bokeh", "panel", "sklearn"}


@pytest.mark.parametrize("method", catalogue.methods())
def test_help_lists_the_methods_settings(method, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["fit", "--method", method, "--help"])
    text = capsys.readouterr().out
    for name, setting in catalogue.method(method).settings.items():
        assert name.replace("_", "-") in text or not (setting.choices or setting.limits)


def test_fit_scores_held_out_items_and_saves_a_model_of_all(command):
    found, progress = command("fit data.csv --seed 100 --n-components 2 --out m --json")
    assert "Choosing settings" in progress
    study = ms.Study(ms.Spec("data.csv", seed=100))
    train, test = study.test.train, study.test.held_out
    scored = ms.DRML(2, random_state=100).fit(X[train], Y[train])
    assert found["settings"] == scored.settings_
    assert found["scores"]["learned"]["accuracy"] == scored.score(X[test], Y[test])
    assert (found["scores"]["queries"], found["model_fitted_on"]) == (len(test), 90)
    whole = ms.DRML(**scored.settings_, random_state=100).fit(X, Y)
    assert_allclose(ms.load_model("m").pairwise_distances(X), whole.pairwise_distances(X))


def test_items_marked_as_test_are_searchable_but_never_learned_from(command):
    TABLE.assign(split=["train"] * 60 + ["test"] * 30).to_csv("data.csv", index=False)
    command("fit data.csv --method euclidean --scaling standard --out m")
    model = ms.load_model("m")
    assert_allclose(model.transform(X[:60]).mean(axis=0), 0, atol=1e-12)
    assert len(model.gallery) == 90


def test_fit_says_when_the_plain_distance_won(command):
    TABLE.assign(a=X[:, 0] + 9 * (np.arange(90) % 3)).to_csv("data.csv", index=False)
    out, _ = command("fit data.csv --seed 100 --scaling none")
    assert "plain distance was the best" in out
    assert "Test split" in out
    assert "22 queries against 68 items" in out


def test_fit_names_the_scaling_only_where_it_scaled(command):
    classes_in_wide_features().to_csv("data.csv", index=False)
    assert "unit variance" not in command("fit data.csv --method lfda")[0]
    assert "unit variance" in command("fit data.csv --method lfda --scaling standard")[0]


def test_fit_from_pairs_alone(command):
    TABLE.drop(columns="sort").to_csv("data.csv", index=False)
    first, second = (
        np.random.default_rng(100).permutation(np.argwhere(~np.eye(90, dtype=bool)))[:400].T
    )
    pairs = {"first": TABLE["name"].array[first], "second": TABLE["name"].array[second]}
    pd.DataFrame(pairs).assign(same=Y[first] == Y[second]).to_csv("pairs.csv", index=False)
    out, _ = command("fit data.csv --pairs-file pairs.csv --seed 100 --out m")
    assert "Test split, pairs with an item never seen" in out
    assert "fitted again on all 90" in out
    [found], _ = command("query m --item n3 --json")
    assert (found["label"], len(found["neighbours"])) == (None, 5)


def test_query(command):
    command("fit data.csv --method euclidean --out m")
    TABLE.iloc[[7], [4, 2, 0, 3, 1]].to_csv("new.csv", index=False)
    order = np.linalg.norm(X - X[7], axis=1).argsort()
    [new], _ = command("query m new.csv -k 3 --json")
    assert [entry["id"] for entry in new["neighbours"]] == [f"n{i}" for i in order[:3]]
    [own], _ = command("query m --item n7 -k 2 --json")
    assert [entry["id"] for entry in own["neighbours"]] == [f"n{i}" for i in order[1:3]]
    out, _ = command("query m data.csv --gallery new.csv")
    assert len(out.splitlines()) == 91
    command("query m --out near.csv --embeddings z.csv --matrix map.npz")
    assert len(pd.read_csv("near.csv")) == 450
    assert set(pd.read_csv("z.csv")["label"]) == {"葡萄", "'=b", "c"}
    with np.load("map.npz") as file:
        assert_array_equal(file["feature_names"], list("abcd"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fit data.csv --out data.csv", "overwrite the input"),
        ("fit data.csv --out absent/m", "Cannot write"),
        ("fit data.csv --out .", "folder"),
        ("fit absent.csv", "absent.csv"),
        ("fit data.csv --method magic", "no method 'magic'"),
        ("fit data.csv --beta -1", "beta"),
        ("fit data.csv --method euclidean --beta 1", "--beta"),
        ("fit data.csv --n-components 9", "only 4 dimensions"),
        ("fit two.csv", "Pass --label with"),
        ("query data.csv", "not a Metricscope model"),
        ("query m new.csv --out data.csv --gallery data.csv", "overwrite the input"),
    ],
)
def test_bad_input_is_a_sentence_and_changes_nothing(command, folder, words, message):
    TABLE.assign(colour=["red", "white"] * 45).to_csv("two.csv", index=False)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    out, err = command(words, code=2)
    assert message in err.splitlines()[-1]
    assert not out
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(("n_items", "stage"), [(48, "search"), (68, "fit"), (90, "refit")])
def test_ctrl_c_keeps_the_best_model(command, monkeypatch, n_items, stage):
    learn, sizes, costs = ms.DRML.learn, [], []

    def interrupted(self, training):
        sizes.append(len(training.X))
        for step in learn(self, training):
            if sizes.count(n_items) == 1 and sizes[-1] == n_items and step.iteration == 1:
                costs.append(step.cost)
                signal.raise_signal(signal.SIGINT)
            yield step

    monkeypatch.setattr(ms.DRML, "learn", interrupted)
    monkeypatch.setattr("metricscope_app.cli.interrupts.GRACE_SECONDS", 600)
    TABLE.assign(d=X[:, 3] * 8).to_csv("data.csv", index=False)  # noise, so that learning wins
    handler = signal.getsignal(signal.SIGINT)
    found, _ = command("fit data.csv --seed 100 --max-iter 9 --out m --json", code=130)
    model = ms.load_model("m")
    assert (found["interrupted"], found["model_fitted_on"], len(model.gallery)) == (True, 68, 90)
    assert found["scores"]["queries"] == 22
    assert signal.getsignal(signal.SIGINT) is handler
    if stage == "search":
        assert sizes == [48, 68]
        assert model.settings_["learning"]
    else:
        assert (model.cost_ == costs[0]) == (stage == "fit")


def test_ctrl_c_does_not_wait_for_a_slow_fit(command, monkeypatch):
    learn, sizes = ms.DRML.learn, []

    def slow(self, training):
        sizes.append(len(training.X))
        if len(sizes) == 3:
            signal.raise_signal(signal.SIGINT)
        while len(sizes) >= 3:  # Only the end of the grace leaves this.
            time.sleep(0.01)
        yield from learn(self, training)

    monkeypatch.setattr(ms.DRML, "learn", slow)
    monkeypatch.setattr("metricscope_app.cli.interrupts.GRACE_SECONDS", 0.01)
    TABLE.assign(d=X[:, 3] * 8).to_csv("data.csv", index=False)
    found, progress = command("fit data.csv --seed 100 --out m --json", code=130)
    assert "Keeping the search's best candidate" in progress
    assert (found["model_fitted_on"], len(ms.load_model("m").predict(X))) == (sizes[0], 90)


def test_a_failed_save_still_prints_the_scores(command, folder):
    out, err = command("fit data.csv --method klfda --distance-only --out m", 2)
    assert "Plain distance" in out
    assert "Saved" not in out
    assert "cannot be saved without them" in err
    assert not (folder / "m").exists()


def test_fit_says_what_the_file_holds(command):
    assert "90 items to search" in command("fit data.csv --method kissme --out m")[0]
    assert "holds no items" in command("fit data.csv --method kissme --distance-only --out m")[0]
    assert len(command("query m --gallery data.csv --json")[0]) == 90


@pytest.mark.parametrize(
    "words",
    [
        "fit data.csv --method euclidean --out",
        "query m --out",
        "query m --embeddings",
        "query m --matrix",
        *(
            f"compare data.csv --methods euclidean --splits 1 --jobs 1 {flag}"
            for flag in ("--out", "--runs", "--journal")
        ),
    ],
)
def test_an_output_replaces_only_its_own_kind(command, folder, words):
    ms.save(ms.Euclidean().fit(X, Y), "m", ms.load("data.csv"))
    TABLE.to_csv("train.csv", index=False)
    np.savez("train.npz", matrix=X)
    (folder / "notes").write_text("mine")
    for name in ("train.csv", "train.npz", "notes"):
        before = (folder / name).read_bytes()
        command(f"{words} {name}", 2)
        assert (folder / name).read_bytes() == before
    for _ in range(2):
        command(f"{words} result.csv")


def test_tables_align_wide_text_and_drop_control_characters():
    table = text_table(["name", "n"], [("葡萄酒", 1), ("a\x1bb", 10)])
    assert table.splitlines() == ["name     n", "葡萄酒   1", "a b     10"]


def test_fit_says_which_features_it_took_and_that_it_scaled_them(command):
    TABLE.assign(d=TABLE["d"] * 1e4).to_csv("units.csv", index=False)
    out, progress = command("fit units.csv --method lfda")
    assert "Features: 'a', 'b', 'c' and 'd'." in progress
    assert "scaled to unit variance" in out
    assert "scaled" not in command("fit data.csv --method lfda")[0]
    assert "--label" in command("fit data.csv --label none", 2)[1]


def test_no_output_takes_the_place_of_data_or_of_another_output(command, folder):
    (folder / "other.csv").write_text("a,b\n1,2\n")
    command("fit data.csv --method euclidean --out other.csv", 2)
    assert (folder / "other.csv").read_text() == "a,b\n1,2\n"
    for _ in range(2):
        command("fit data.csv --method euclidean --out model.zip")
    command("query model.zip --out a.csv --embeddings ./a.csv", 2)


def test_a_file_for_each_subject(command, folder):
    (folder / "eeg").mkdir()
    for subject in range(3):
        np.savez(f"eeg/s{subject}.npz", covs=make_items("spd", 24, subject), y=Y[:24])
    files = "eeg/s0.npz eeg/s1.npz eeg/s2.npz"
    found, _ = command(f"fit {files} --method log-euclidean --recentre --out m --json")
    assert (found["items"], found["scores"]["protocol"]) == (72, "grouped")
    assert ms.load_model("m").spec.data == "s0.npz | s1.npz | s2.npz"
    assert "--one-group" in command("query m eeg/s1.npz", 2)[1]
    found, _ = command("query m eeg/s1.npz --one-group -k 1 --json")
    assert [query["neighbours"][0]["id"] for query in found] == list(range(24, 48))
    command(f"compare {files} --methods log-euclidean --splits 1")


def test_serve_joins_several_files(command, monkeypatch):
    server = SimpleNamespace(start=list, io_loop=SimpleNamespace(start=list))
    opened = []
    monkeypatch.setattr("metricscope_app.pages.page.make_page", lambda *given: opened.extend(given))
    monkeypatch.setattr(serve, "_listen", lambda page, **_: page() or server)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    TABLE.to_csv("more.csv", index=False)
    command("serve data.csv more.csv --no-browser")
    spec, data = opened
    assert (spec.data, set(data.groups)) == ("data.csv | more.csv", {"data", "more"})


def test_slow_work_is_announced_and_ctrl_c_ends_it(monkeypatch):
    said, heard = [], threading.Event()

    def slow(*_):
        while "Reading" not in "".join(said):
            assert heard.wait(60)
            heard.clear()
        raise KeyboardInterrupt

    log = SimpleNamespace(write=said.append, flush=heard.set, isatty=bool)
    monkeypatch.setattr(sys, "stderr", log)
    monkeypatch.setattr(terminal, "_PATIENCE", 0.05)
    monkeypatch.setattr("metricscope.data.loader.load", slow)
    assert main(["fit", "data.csv"]) == 130
    assert re.search(r"Reading the data \[.*\nmetricscope fit: Interrupted", "".join(said))
