"""Queries, documents and judgements; and files of similar pairs, triplets and grades."""

import shutil

import numpy as np
import pandas as pd
import pytest

import metricscope as ms
from tests.support.search_tasks import (
    DOCUMENT_IDS,
    DOCUMENTS,
    JUDGEMENTS,
    QUERIES,
    QUERY_IDS,
    write_beir,
    write_lines,
    write_trec,
)

IN_MEMORY = {"ids": DOCUMENT_IDS, "queries": QUERIES, "query_ids": QUERY_IDS}


def check(data):
    """Every judgement joins the right ids, and every id has its own embedding."""
    assert sorted(zip(*data.ids[data.pairs.T], data.relevance, strict=True)) == sorted(JUDGEMENTS)
    vectors = dict(zip(DOCUMENT_IDS + QUERY_IDS, [*DOCUMENTS, *QUERIES], strict=True))
    np.testing.assert_allclose(data.X, [vectors[name] for name in data.ids], rtol=1e-6)
    assert data.is_query.tolist() == [name[0] == "q" for name in data.ids]
    return data


@pytest.mark.parametrize("vectors_inside", [False, True])
@pytest.mark.parametrize("form", ["folder", "zip", "loose"])
def test_beir(tmp_path, form, vectors_inside):
    source = folder = write_beir(tmp_path / "beir", vectors_inside)
    if form == "zip":
        source = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "beir")
    elif form == "loose":
        source = [shutil.copy(path, tmp_path) for path in folder.rglob("*.*")]
    found = ms.preview(source)
    assert (
        found.summary == "180 documents, 60 queries, 180 judgements, 12 features, 15 test queries"
    )
    data = check(found.dataset)
    assert data.ids[data.is_test].tolist() == QUERY_IDS[45:]
    assert data.texts[3] == 'On <b>d3</b>, "quoted"'


def test_trec(tmp_path):
    data = check(ms.load(write_trec(tmp_path)))
    assert (data.ids[0], data.texts[0], data.is_test) == ("d179", '"On d179, unclosed', None)


def test_parquet(tmp_path):
    for name, ids, X in ("corpus", DOCUMENT_IDS, DOCUMENTS), ("queries", QUERY_IDS, QUERIES):
        pd.DataFrame({"id": ids, "year": 1, "emb": list(X)}).to_parquet(
            tmp_path / f"{name}.parquet"
        )
    judged = pd.DataFrame(JUDGEMENTS, columns=["query-id", "corpus-id", "score"])
    judged.iloc[:, ::-1].to_parquet(tmp_path / "qrels.parquet")
    check(ms.load(tmp_path))


def test_in_memory():
    nested = {query: {} for query in QUERY_IDS}
    for query, document, grade in JUDGEMENTS:
        nested[query][document] = grade
    for judgements in JUDGEMENTS, nested, pd.DataFrame(JUDGEMENTS):
        check(ms.load(DOCUMENTS, judgements=judgements, **IN_MEMORY))


def test_one_archive_and_arrays_name_rows_from_zero(tmp_path):
    rows = np.array([[1, 5], [2, 7]])
    np.savez(tmp_path / "a.npz", queries=QUERIES, documents=DOCUMENTS, pairs=rows, grade=[4, 1])
    archive = ms.load(tmp_path / "a.npz")
    assert archive.relevance.tolist() == [4, 1]
    for data in archive, ms.load(DOCUMENTS, queries=QUERIES, judgements=rows):
        np.testing.assert_array_equal(data.X[data.pairs[1]], [QUERIES[2], DOCUMENTS[7]])


def test_row_numbers_in_a_file_may_count_from_either(tmp_path):
    np.save(tmp_path / "docs.npy", DOCUMENTS)
    np.save(tmp_path / "queries.npy", QUERIES)
    write_lines(tmp_path / "a.qrels", ["1 0 5 1", "2 0 7 1"])
    assert ms.preview(tmp_path).problem.option == "count_from"
    data = ms.load(tmp_path, count_from=1)
    np.testing.assert_array_equal(data.X[data.pairs[1]], [QUERIES[1], DOCUMENTS[6]])


def test_what_cannot_be_used_is_left_out_with_a_note():
    judgements = [*JUDGEMENTS[1:59], ("q59", "d0", 0), ("q1", "lost", 1)]
    data = ms.load(DOCUMENTS, judgements=judgements, **IN_MEMORY)
    assert data.ids[data.is_query].tolist() == QUERY_IDS[1:59]
    assert "'lost'" in data.notes[0]
    assert "'q0' and 'q59'" in data.notes[1]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: (f / "query_embeddings.npy").unlink(), "no embeddings of the queries"),
        (lambda f: (f / "query_ids.txt").unlink(), "have no ids"),
        (lambda f: np.save(f / "doc_embeddings.npy", DOCUMENTS[2:]), "180 documents, but .* 178"),
        (lambda f: np.save(f / "query_embeddings.npy", QUERIES[:, 1:]), "12 dimensions"),
        (lambda f: np.save(f / "query_embeddings.npy", QUERIES * np.nan), "'q59' of"),
        (lambda f: write_lines(f / "query_ids.txt", ["q1"] * 60), "More than one query"),
        (lambda f: write_lines(f / "qrels.txt", ["q1 0 D1 1"]), "name the document 'D1'"),
        (lambda f: write_lines(f / "qrels.txt", ["q1 0 d1 1", "q1 0 d2 yes"]), "Row 2"),
        (lambda f: write_lines(f / "qrels.txt", ["q1 Q0 d1 1 0.9 7"]), "6 columns"),
        (lambda f: write_lines(f / "qrels.txt", ["q1 0 d1 0"]), "No document is judged"),
    ],
)
def test_faults_are_named(tmp_path, spoil, message):
    spoil(write_trec(tmp_path))
    with pytest.raises(ms.InputError, match=message):
        ms.load(tmp_path)


@pytest.mark.parametrize(
    ("name", "lines", "relevance", "weights"),
    [
        ("pairs.csv", ["a,b", "0,1", "2,3"], [1, 1], None),
        ("pairs.csv", ["a,b,clicks,grade", "0,1,9,3", "2,3,4,0"], [3, 0], [9, 4]),
        ("triplets.csv", ["0,1,7", "3,4,5"], [1, 0, 1, 0], None),
        ("pairs.csv", ["negative,anchor,positive", "2,0,1", "5,3,4"], [1, 0, 1, 0], None),
    ],
)
def test_files_of_pairs(tmp_path, name, lines, relevance, weights):
    np.save(tmp_path / "X.npy", QUERIES)
    write_lines(tmp_path / name, lines)
    data = ms.load(tmp_path)
    assert data.pairs[0].tolist() == [0, 1]
    assert data.relevance.tolist() == relevance
    np.testing.assert_equal(data.pair_weights, weights)
