import csv
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metricscope as ms
from metricscope.experiment.csv_text import csv_bytes
from metricscope.experiment.provenance import portable
from metricscope.experiment.script import python_script
from metricscope.experiment.tables import embeddings_csv, neighbours_csv, scores_csv
from tests.support.model_fixtures import make_items

X, Y = make_items("vectors", 90), np.array(["葡萄", "b", "c"] * 30)


def started(spec, data=None, **options):
    study = ms.Study(spec, data)
    settings = study.opening_settings("drml", {"max_iter": 6, **spec.settings})
    run = ms.Run(spec.with_settings(**settings), study, **options)
    return run, [run.advance() for _ in range(4)][1]


@pytest.fixture(scope="module")
def run_and_step():
    return started(ms.Spec(seed=100), ms.load(X, y=Y, ids=[f"n{i}" for i in range(90)]))


def read(content):
    return pd.read_csv(io.BytesIO(content))


def test_text_stays_text_and_numbers_stay_numbers():
    texts = ["=1+1", "+a", "-b", "@c", "\t=d", 'é,"ж"\n']
    content = csv_bytes(["=name"], [texts, [-1, np.float64(-0.1), np.int8(-3)]])
    assert content.startswith(b"\xef\xbb\xbf")
    rows = csv.reader(io.StringIO(content.decode("utf-8-sig")), quoting=csv.QUOTE_NONNUMERIC)
    assert list(rows) == [["'=name"], [*("'" + t for t in texts[:5]), texts[5]], [-1, -0.1, -3]]


def test_embeddings_are_of_the_step_and_of_every_item(run_and_step):
    run, step = run_and_step
    table = read(embeddings_csv(run, step))
    assert_allclose(table.filter(regex="^z"), step.metric.encode(X), rtol=1e-11)
    assert_array_equal(table["label"], Y)
    assert_array_equal(np.flatnonzero(table["split"] == "test"), run.study.test.held_out)
    assert_array_equal(np.flatnonzero(table["split"] == "training"), run.study.validation.train)


def test_neighbours_name_the_items_that_they_measure(run_and_step):
    run, step = run_and_step
    table = read(neighbours_csv(run, step))
    asked, found = (table[name].str[1:].astype(int) for name in ("query", "neighbour"))
    assert_allclose(table["distance"], step.metric.pairwise(X, X)[asked, found])
    assert_array_equal(table["neighbour label"], Y[found])
    assert set(asked) == set(run.study.validation.held_out)


def test_test_scores_come_only_when_asked_for(run_and_step):
    run, step = run_and_step
    assert set(read(scores_csv(run, step))["split"]) == {"validation"}
    auc = read(scores_csv(run, step, test=True)).query("score == 'AUC'")
    reports = run.frame(step).report, run.score_on_test(step)[0]
    assert_allclose(auc["learned"], [report.scores["auc"] for report in reports])
    assert auc["queries"].tolist() == [len(report.task.queries) for report in reports]


def assert_repeats(script, run, step, capsys, **variables):
    exec(script, variables)
    shown = run.frame(step)
    assert variables["frame"].report.scores == shown.report.scores
    assert variables["frame"].plain.scores == shown.plain.scores
    assert variables["frame"].step.cost == step.cost
    assert f"{shown.report.scores['auc']:.4f}" in capsys.readouterr().out


def test_the_script_repeats_a_sample_on_its_live_subset(capsys):
    run, step = started(ms.Spec("digits", seed=101, test_share=0.4), effort=0.2)
    assert run.task.subset
    assert_repeats(python_script(run, step), run, step, capsys)


def test_the_script_names_a_file_without_its_folder(tmp_path, monkeypatch, capsys):
    path = tmp_path / "it's {mine}.csv"
    pd.DataFrame(X, columns=list("abcd")).assign(sort=Y).to_csv(path, index=False)
    run, step = started(ms.Spec(str(path), seed=100, read={"label": "sort", "ignore": ["b"]}))
    script = python_script(run, step)
    assert tmp_path.name not in script
    monkeypatch.chdir(tmp_path)
    assert_repeats(script, run, step, capsys)


def test_a_folder_is_not_taken_for_the_sample_of_its_name():
    assert portable(ms.Spec("/home/someone/faces/")).data == "./faces"
    assert portable(ms.Spec("faces")).data == "faces"


def test_the_script_names_what_was_in_memory(capsys):
    data, init = ms.load(X, y=Y), np.eye(4, 2)
    run, step = started(ms.Spec(settings={"init": init}, seed=100), data)
    assert_repeats(python_script(run, step), run, step, capsys, data=data, init=init)
    script = python_script(run, step, dataset="ms.load(X, y=y)")
    assert_repeats(script, run, step, capsys, X=X, y=Y, init=init)
