"""Pairs, triplets, grades and sets of labels as users give them, all turned into pairs.

Pairs that are marked with `same` say nothing of any other pair. Every other form gives
*judgements*: pairs with a `relevance`, beside which the pairs that are not listed count as
dissimilar.
"""

from typing import Any

import numpy as np

from metricscope.data.pairs import usual_pair_count
from metricscope.errors import InputError
from metricscope.geometry.ranges import draw_from_ranges
from metricscope.support.deferred import is_sparse, sparse

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def checked_pairs(
    n_items: int,
    pairs: Any = None,
    same: Any = None,
    relevance: Any = None,
    triplets: Any = None,
    pair_weights: Any = None,
) -> dict[str, Any]:
    """`pairs` and `same`, with `relevance` if they are judgements and `pair_weights` if given."""
    if triplets is not None:
        if not (pairs is None and same is None and relevance is None):
            raise InputError("triplets cannot go with pairs, same or relevance. Give one form.")
        triplets = item_numbers(triplets, 3, n_items, "triplet")
        pairs = triplets[:, [0, 1, 0, 2]].reshape(-1, 2)
        relevance = np.tile([1.0, 0.0], len(triplets))
        if pair_weights is not None:
            pair_weights = _numbers(pair_weights, len(triplets), "pair_weights").repeat(2)
    elif pairs is None:
        raise InputError("same, relevance and pair_weights describe pairs. Pass pairs too.")
    known = {"pairs": (pairs := item_numbers(pairs, 2, n_items, "pair"))}
    if same is not None:
        known["same"] = same = _flags(same, pairs)
    if relevance is None and (same is None or same.all()):
        relevance = np.ones(len(pairs))
    if relevance is not None:
        known["relevance"] = _numbers(relevance, len(pairs), "relevance").clip(min=0)
        known["same"] = known["relevance"] > 0
        if same is not None and (same != known["same"]).any():
            raise InputError("same and relevance disagree about some pairs. Give only one of them.")
    if pair_weights is not None:
        known["pair_weights"] = weights = _numbers(pair_weights, len(pairs), "pair_weights")
        if weights.min() < 0 or not weights.any():
            raise InputError("pair_weights must be 0 or more, and not all 0. Correct them.")
    return known


def item_numbers(rows: Any, width: int, n_items: int, what: str) -> np.ndarray:
    """Pairs or triplets as an (m, `width`) array of valid item numbers."""
    rows = np.asarray(rows)
    if rows.ndim != 2 or rows.shape[1] != width or not len(rows):
        raise InputError(
            f"{what}s has shape {rows.shape}. Give {what}s as (m, {width}) item numbers."
        )
    valid = np.zeros(rows.shape, bool)
    if rows.dtype.kind in "iuf":
        valid = (rows >= 0) & (rows < n_items) & (rows == rows.round())
    if not valid.all():
        row = int(valid.all(axis=1).argmin())
        raise InputError(
            f"{what.capitalize()} {row} is {rows[row].tolist()}. "
            f"Use item numbers from 0 to {n_items - 1}."
        )
    return rows.astype(np.intp)


def _flags(same: Any, pairs: np.ndarray) -> np.ndarray:
    same = np.asarray(same)
    if same.shape != pairs.shape[:1]:
        raise InputError(
            f"pairs has shape {pairs.shape} and same has shape {same.shape}. "
            "Give pairs as (m, 2) item numbers, and same as m flags."
        )
    flags = set() if same.dtype == bool else set(same.tolist())
    if not (flags <= {0, 1} or flags <= {-1, 1}):
        raise InputError(
            "same must flag each pair. Use True and False, 1 and 0, or 1 and −1. "
            "Pass grades as relevance."
        )
    return same == 1


def _numbers(values: Any, count: int, name: str) -> np.ndarray:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers. {error}.") from error
    if numbers.shape != (count,):
        raise InputError(f"{name} has shape {numbers.shape}. Give {count:,} numbers, one a row.")
    if not np.isfinite(numbers).all():
        row = int(np.isfinite(numbers).argmin())
        raise InputError(f"{name} is {numbers[row]} in row {row}. Fill it in, or drop that row.")
    return numbers


def with_queries(
    pairs: np.ndarray, is_query: np.ndarray | None, n_items: int
) -> dict[str, np.ndarray]:
    """The `is_query` and `pairs` of judgements, such that each pair has its query first.

    Without marks, the first items are taken for queries if none of them is ever second.
    """
    if is_query is None:
        is_query = np.bincount(pairs[:, 0], minlength=n_items) > 0
        return {} if is_query[pairs[:, 1]].any() else {"is_query": is_query}
    asks = is_query[pairs]
    if (alike := asks[:, 0] == asks[:, 1]).any():
        row = int(alike.argmax())
        raise InputError(
            f"Pair {row} joins two {'queries' if asks[row, 0] else 'documents'}, the items "
            f"{pairs[row].tolist()}. Pair each query with a document, or leave is_query out."
        )
    return {"pairs": np.where(asks[:, :1], pairs, pairs[:, ::-1])}


def label_sets_of(y: Any) -> tuple[Any, np.ndarray | None]:
    """(y, None) for one label an item, or (None, a tuple of labels for each item).

    Several labels come as a matrix of 0 and 1 with a column for each, or as a list for each item.
    """
    if is_sparse(y):
        rows = sparse.csr_array(y != 0)
        sets = [tuple(row.tolist()) for row in np.split(rows.indices, rows.indptr[1:-1])]
    elif getattr(y, "ndim", 1) == 2 or _is_table(y):
        matrix = np.asarray(y)
        if min(matrix.shape) < 2:
            return y, None
        if np.isin(matrix, (0, 1)).all():
            names = np.asarray(getattr(y, "columns", range(matrix.shape[1])))
            sets = [tuple(names[row].tolist()) for row in matrix == 1]
        elif hasattr(y, "ndim"):
            return y, None
        else:
            sets = [tuple(dict.fromkeys(row)) for row in y]
    elif _holds_objects(y) and any(isinstance(entry, _COLLECTIONS) for entry in y):
        sets = [_as_set(entry) for entry in y]
    else:
        return y, None
    if all(len(labels) == 1 for labels in sets):
        return np.array([labels[0] for labels in sets]), None
    return None, np.fromiter(sets, object, len(sets))


def _holds_objects(y: Any) -> bool:
    return isinstance(y, list | tuple) or (getattr(y, "dtype", None) == "O" and y.ndim == 1)


def _is_table(y: Any) -> bool:
    """Whether y is a list of equally long lists."""
    if not (isinstance(y, list | tuple) and y and isinstance(y[0], list | np.ndarray)):
        return False
    return all(isinstance(row, list | np.ndarray) and len(row) == len(y[0]) for row in y)


def _as_set(entry: Any) -> tuple[Any, ...]:
    if isinstance(entry, _COLLECTIONS):
        return tuple(sorted(set(entry.tolist() if hasattr(entry, "tolist") else entry), key=str))
    return () if entry is None or entry != entry else (entry,)  # NaN is no label


def judged_by_labels(sets: np.ndarray, n_items: int) -> dict[str, np.ndarray]:
    """`label_sets` as rows of codes padded with −1, and a sample of the pairs that share one."""
    if len(sets) != n_items:
        raise InputError(
            f"There are {n_items:,} items, but labels for {len(sets):,}. Give some for each item."
        )
    numbers: dict[Any, int] = {}
    codes = np.array([numbers.setdefault(v, len(numbers)) for row in sets for v in row], np.intp)
    sizes = np.array([len(row) for row in sets])
    telling = np.bincount(codes)[codes] < n_items  # a label on every item tells none apart
    label_sets = np.full((n_items, sizes.max()), -1)
    label_sets[np.arange(sizes.max()) < sizes[:, None]] = np.where(telling, codes, -1)
    items, codes = np.repeat(np.arange(n_items), sizes)[telling], codes[telling]
    # In label order, the later items with an item's label are one range. So a pair is drawn in
    # proportion to the number of labels that it shares.
    order = np.argsort(codes, kind="stable")
    ends = np.searchsorted(codes[order], codes[order], side="right")
    count, rng = usual_pair_count(n_items) // 2, np.random.default_rng(0)
    pairs = items[order[draw_from_ranges(np.arange(1, len(codes) + 1), ends, count, rng)]]
    if not len(pairs):
        raise InputError("No label is on some items but not all. Give labels that group the items.")
    return {"label_sets": label_sets, **checked_pairs(n_items, pairs)}
