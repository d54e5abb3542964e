"""A search task, from its files to a saved model's answers."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score

import metricscope as ms
from metricscope.experiment.tables import embeddings_csv
from metricscope_app.cli import main
from metricscope_app.exports.report import html_report
from tests.support.search_tasks import (
    DOCUMENT_IDS,
    DOCUMENTS,
    QUERIES,
    QUERY_IDS,
    write_beir,
    write_trec,
)

GRADES = np.hstack([grade * np.eye(60) for grade in (1, 2, 3)])


def run(capsys, *words):
    assert main([*map(str, words)]) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("vectors_inside", [False, True])
def test_fit_scores_the_test_queries_and_query_searches_the_documents(
    tmp_path, capsys, vectors_inside
):
    folder, path = write_beir(tmp_path / "beir", vectors_inside), tmp_path / "m.msmodel"
    scores = json.loads(run(capsys, "fit", folder, "--out", path, "--json"))["scores"]
    model = ms.load_model(path)
    assert model.gallery.ids.tolist() == DOCUMENT_IDS
    assert (scores["queries"], scores["gallery"]) == (15, 180)
    distances = model.pairwise_distances(QUERIES, DOCUMENTS)
    assert scores["learned"]["ndcg"] == pytest.approx(
        ndcg_score(GRADES[45:], -distances[45:], k=10)
    )
    assert scores["learned"]["ndcg"] > scores["plain"]["ndcg"] + 0.3
    for queries in [folder], folder.glob("queries.*"):
        answers = json.loads(run(capsys, "query", path, *queries, "-k", 1, "--json"))
        assert [answer["id"] for answer in answers] == QUERY_IDS
        found = [answer["neighbours"][0]["id"] for answer in answers]
        assert found == [DOCUMENT_IDS[column] for column in distances.argmin(axis=1)]


def test_without_a_given_split_the_model_is_fitted_again_on_every_query(tmp_path, capsys):
    folder = write_trec(tmp_path / "trec")
    assert "again on all" in run(capsys, "fit", folder, "--out", tmp_path / "m.msmodel")
    assert len(ms.load_model(tmp_path / "m.msmodel").gallery) == 180


def test_compare_ranks_by_ndcg_and_counts_queries(tmp_path):
    table = ms.compare(write_trec(tmp_path), ["euclidean", "gmml"], splits=2, progress=False)
    assert "nDCG@10" in table.attrs["caption"]
    assert pd.notna(table[["mean", "recall", "mrr", "map_at_r"]]).all(axis=None)


def test_a_run_splits_by_query_and_marks_the_relevant_documents(tmp_path):
    live = ms.Run(ms.Spec(str(write_trec(tmp_path))))
    study, frame = live.study, live.frame(live.reach(2))
    parts = study.validation.train, study.validation.held_out, study.test.held_out
    assert sorted(np.concatenate(parts)) == list(range(240))
    assert set(range(180)) <= set(parts[0])
    numbers = np.array([int(name[1:]) for name in study.dataset.ids[live.task.items]])
    right = GRADES[numbers[frame.after.queries, None], numbers[frame.after.items]] > 0
    assert right.any()
    assert np.isfinite(frame.validation_costs).all()
    assert (frame.after.right == right).all()
    assert embeddings_csv(live).count(b'"document"') == 180
    assert "nDCG@10" in html_report(live, test=True)
