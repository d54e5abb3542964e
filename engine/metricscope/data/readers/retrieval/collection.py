"""Documents, queries and judgements joined into one Dataset: first the documents, then the rest."""

from typing import Any

import numpy as np
import pandas as pd

from metricscope.data.dataset import Dataset
from metricscope.data.readers.files import File
from metricscope.data.readers.formats.catalogue import read_variables
from metricscope.data.readers.options import NONE, listed
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.retrieval.judgements import given_judgements, read_judgements
from metricscope.data.readers.retrieval.names import ARCHIVE_VARIABLES, GRADE, called
from metricscope.data.readers.retrieval.sides import Side, as_ids, read_side
from metricscope.errors import InputError


def read_collection(
    documents: list[File], queries: list[File], judgements: list[File], reading: Reading
) -> Dataset:
    """The collection in some files. With no judgements, the files are one side's."""
    if not judgements:
        what = "queries" if queries else "documents"
        side = read_side([*documents, *queries], what, reading)
        if side.X is None:
            return Dataset(what, side.texts, "texts", ids=_names(side))
        texts = None if side.texts is None else side.shown
        return Dataset(what, side.X, "vectors", ids=_names(side), texts=texts)
    sides = read_side(documents, "documents", reading), read_side(queries, "queries", reading)
    return _collection(*sides, read_judgements(judgements, reading), reading)


def with_given_queries(data: Dataset, reading: Reading) -> Dataset:
    """`data` as the documents, with the options `queries`, `query_ids` and `judgements`."""
    options = reading.options
    if options.queries is None or options.judgements is None or data.kind != "vectors":
        raise InputError(
            "A search task needs the documents' vectors, queries and judgements. Pass all three, "
            "as in load(documents, queries=queries, judgements=judgements)."
        )
    documents = Side("the documents", data.items, _given_ids(data.ids))
    queries = Side("queries", np.asarray(options.queries), _given_ids(options.query_ids))
    judged = given_judgements(options.judgements, reading)
    return _collection(documents, queries, judged, _from_zero(reading))


def read_archive(file: File, reading: Reading) -> Dataset:
    """The collection in an .npz file of documents, queries, pairs of their rows, and any grades."""
    variables = read_variables(file, reading)
    names = [called(variables, usual)[0] for usual in ARCHIVE_VARIABLES]
    documents, queries = (Side(repr(name), variables[name]) for name in names[:2])
    columns = [variables[name] for name in [names[2], *called(variables, GRADE)[:1]]]
    if len(columns[0]) != len(columns[-1]):
        raise InputError("The grades and the pairs differ in number. Give a grade for each pair.")
    judged = given_judgements(np.column_stack(columns), reading)
    return _collection(documents, queries, judged, _from_zero(reading))


def _from_zero(reading: Reading) -> Reading:
    """The rows of NumPy's arrays count from 0, unless the user says otherwise."""
    return reading.with_options(count_from=reading.options.count_from or 0)


def _given_ids(ids: Any) -> np.ndarray | None:
    return None if ids is None else as_ids(ids)


def _names(side: Side, first: int = 0) -> np.ndarray:
    return np.arange(len(side.items)) + first if side.ids is None else side.ids.astype(str)


def _collection(documents: Side, queries: Side, judged: pd.DataFrame, reading: Reading) -> Dataset:
    are_texts = documents.X is None and queries.X is None
    D, Q = (side.items if are_texts else _checked(side) for side in (documents, queries))
    if D.shape[1:] != Q.shape[1:]:
        raise InputError(
            f"The documents have {D.shape[1]:,} dimensions and the queries {Q.shape[1]:,}. "
            "Embed both with one model."
        )
    first = _first_number({"document": documents, "query": queries}, judged, reading)
    document_ids, query_ids = _names(documents, first), _names(queries, first)
    offered = _positions(judged["document"], document_ids, "document", reading)
    asking = _positions(judged["query"], query_ids, "query", reading)
    grades, found = judged["grade"].to_numpy(), (offered >= 0) & (asking >= 0)
    used = np.unique(asking[found & (grades > 0)])
    if not len(used):
        raise InputError("No document is judged relevant. Give some a grade above 0.")
    if len(used) < len(Q):
        unused = np.delete(query_ids, used).tolist()
        reading.notes.append(f"Left out the queries {listed(unused, most=3)}: nothing is relevant.")
    rows = found & np.isin(asking, used)
    pairs = np.column_stack([len(D) + np.searchsorted(used, asking[rows]), offered[rows]])
    is_query, weights = np.arange(len(D) + len(used)) >= len(D), judged["weight"].to_numpy()[rows]
    is_test = np.isin(np.arange(len(is_query)), pairs[judged["is_test"].to_numpy()[rows], 0])
    is_split = 0 < is_test.sum() < len(used) and reading.options.split != NONE
    texts = None
    if not are_texts and (documents.texts is not None or queries.texts is not None):
        texts = np.concatenate([documents.shown, queries.shown[used]])
    return Dataset(
        "collection",
        np.concatenate([D, Q[used]]),
        "texts" if are_texts else "vectors",
        ids=np.concatenate([document_ids, query_ids[used]]),
        texts=texts,
        is_query=is_query,
        is_test=is_test if is_split else None,
        pairs=pairs,
        relevance=grades[rows],
        pair_weights=None if (weights == 1).all() else weights,
    )


def _checked(side: Side) -> np.ndarray:
    X = side.X
    if X is None:
        raise InputError(
            f"There are no embeddings in {side.name}, though the other side has them. Add an .npy "
            "file with a row for each, or give only the texts of both sides."
        )
    if X.ndim != 2 or X.dtype.kind not in "biuf" or not X.size:
        raise InputError(
            f"The embeddings in {side.name} are no matrix. Give a row of numbers each."
        )
    if side.ids is not None and len(side.ids) != len(X):
        raise InputError(
            f"There are {len(side.ids):,} ids for {len(X):,} rows of {side.name}. Give one each."
        )
    if not np.isfinite([X.min(), X.max()]).all():
        row = int(np.isfinite(X).all(axis=1).argmin())
        raise InputError(
            f"The embedding {str(_names(side)[row])!r} of {side.name} has a blank, NaN or infinite "
            "value. Embed it again, or remove it."
        )
    return X


def _first_number(sides: dict[str, Side], judged: pd.DataFrame, reading: Reading) -> int:
    """The number of the first row, for the sides that have no ids."""
    firsts = set()
    for column, side in sides.items():
        if side.ids is None:
            numbers = pd.to_numeric(judged[column], errors="coerce")
            count = len(_names(side))
            if not numbers.between(0, count).all():
                stray = judged[column][~numbers.between(0, count)].iloc[0]
                raise InputError(
                    f"The judgements name the {column} {stray!r}, but the {count:,} rows of "
                    f"{side.name} have no ids. Give their ids in order, as in {column}_ids.txt."
                )
            firsts.add(0 if numbers.min() == 0 else 1 if numbers.max() == count else None)
    if not firsts:
        return 0
    firsts.discard(None)
    question = "The row numbers in the judgements may count from 0 or from 1."
    return int(
        reading.choose("count_from", (0, 1), firsts.pop() if len(firsts) == 1 else None, question)
    )


def _positions(wanted: pd.Series, ids: np.ndarray, what: str, reading: Reading) -> np.ndarray:
    """The row of each id, or −1. Public collections judge a few documents that they lack."""
    index = pd.Index(ids.astype(str))
    if not index.is_unique:
        twice = index[index.duplicated()][0]
        raise InputError(f"More than one {what} has the id {twice!r}. Give each once.")
    positions = index.get_indexer(wanted)
    if absent := list(wanted[positions < 0].unique()):
        if 2 * len(absent) > wanted.nunique():
            raise InputError(
                f"The judgements name the {what} {listed(absent, most=3)}, but the ids are such as "
                f"{listed(list(index[:3]))}. Make them agree."
            )
        reading.notes.append(
            f"Left out the judgements of {listed(absent, most=3)}: there is no such {what}."
        )
    return positions
