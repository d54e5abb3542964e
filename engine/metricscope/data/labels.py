"""Labels, groups and pairs as users give them, checked and turned into codes."""

import re
from typing import Any

import numpy as np

from metricscope.data.judgements import checked_pairs, judged_by_labels, with_queries
from metricscope.data.targets import as_numbers, band_names, bands, unlabelled_mark
from metricscope.errors import InputError


def encode_labels(values: Any, n_items: int, what: str) -> tuple[np.ndarray, np.ndarray]:
    """(the distinct values in order, each item's code among them)."""
    values = np.asarray(values)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.shape != (n_items,):
        raise InputError(
            f"There are {n_items:,} items, but the {what}s have shape {values.shape}. "
            f"Give one {what} for each item."
        )
    if values.dtype == object:
        missing = np.array([value is None or str(value) in ("nan", "<NA>") for value in values])
        missing &= np.array([not isinstance(value, str) for value in values])
    else:
        missing = ~np.isfinite(values) if values.dtype.kind == "f" else np.zeros(n_items, bool)
    if missing.any():
        raise InputError(
            f"The {what} of item {int(missing.argmax())} is missing (NaN) or infinite. "
            f"Fill in or remove such items ({np.count_nonzero(missing):,} in all)."
        )
    if values.dtype == object and len({isinstance(value, str) for value in values}) > 1:
        values = values.astype(str)  # text and numbers have no common order
    distinct, codes = np.unique(values, return_inverse=True)
    return distinct, codes


def class_names(y: Any, known: dict[str, Any]) -> np.ndarray:
    """What the label codes of `make_supervision` stand for: classes, or a number's bands."""
    if "values" in known:
        return band_names(known["values"], known["labels"])
    distinct = encode_labels(y, len(known["labels"]), "label")[0]
    return distinct[~unlabelled_mark(distinct)]


def make_supervision(
    n_items: int,
    y: Any,
    groups: Any,
    cameras: Any,
    is_test: Any,
    pairs: Any,
    same: Any,
    folds: Any,
    is_query: Any = None,
    target: str = "classes",
    *,
    relevance: Any = None,
    triplets: Any = None,
    pair_weights: Any = None,
    label_sets: np.ndarray | None = None,
) -> dict[str, Any]:
    """The checked fields of a Supervision, for what is not None. `target` says what y holds."""
    known = {
        f"{what}s": encode_labels(values, n_items, what)[1]
        for what, values in (("group", groups), ("camera", cameras))
        if values is not None
    }
    if "cameras" in known and not known["cameras"].any():
        del known["cameras"]  # one camera sets no item apart from another
    if is_test is not None:
        known["is_test"] = np.asarray(is_test, dtype=bool)
    if is_query is not None:
        known["is_query"] = np.asarray(is_query, dtype=bool)
        if known["is_query"].shape != (n_items,):
            raise InputError(f"is_query must have a flag for each of the {n_items:,} items.")
    if y is not None and target == "numbers":
        known["values"] = as_numbers(y, n_items)
        known["labels"] = bands(known["values"])
    elif y is not None:
        distinct, codes = encode_labels(y, n_items, "label")
        if distinct.dtype.kind == "f" and len(distinct) == n_items > 2 and (distinct % 1).any():
            raise InputError(
                f"The labels are continuous, such as {distinct[0]:g}, and no two are alike. "
                "Set target to 'numbers', or choose another label."
            )
        mark = unlabelled_mark(distinct)
        # Unlabelled items get the last code, so that the classes count from 0.
        known["labels"] = np.where(mark, len(mark) - 1, np.cumsum(~mark) - 1)[codes]
        if mark.any():
            known["is_junk"] = mark[codes]
        if cameras is not None or is_query is not None:
            known |= _distractors(distinct, codes, known)
    given = {"pairs": pairs, "same": same, "relevance": relevance, "triplets": triplets}
    given["pair_weights"] = pair_weights
    has_pairs = any(part is not None for part in given.values())
    if label_sets is not None:
        if has_pairs or is_query is not None:
            raise InputError(
                "Several labels an item cannot go with pairs or queries. Give one form."
            )
        known |= judged_by_labels(label_sets, n_items)
    elif has_pairs:
        known |= _pairs(n_items, folds, known.get("is_query"), **given)
    return known


def _distractors(ids: np.ndarray, codes: np.ndarray, known: dict[str, Any]) -> dict[str, Any]:
    """Flags for the distractors of re-identification data, which have the id 0.

    Many data sets count people from 0. So 0 is a person if it is marked for training or as a
    query, or if there is no junk (the id −1) and it is not twice as frequent as any other id.
    """
    names = np.char.strip(ids.astype(str)).tolist()
    is_zero = np.array([bool(re.fullmatch(r"0+(\.0)?", name)) for name in names])[codes]
    sizes = np.bincount(codes[~known.get("is_junk", np.False_) & ~is_zero], minlength=1)
    if np.count_nonzero(sizes) < 4 or not is_zero.any():  # classes such as 0, 1 and 2
        return {}
    is_person = ~known.get("is_test", np.True_) | known.get("is_query", np.False_)
    stands_out = "is_junk" in known or is_zero.sum() > 2 * sizes.max()
    return {"is_distractor": is_zero} if stands_out and not (is_zero & is_person).any() else {}


def _pairs(n_items: int, folds: Any, is_query: Any, **given: Any) -> dict[str, np.ndarray]:
    """The fields that describe pairs. Those of weight 0 are dropped."""
    known = checked_pairs(n_items, **given)
    pairs, same = known["pairs"], known["same"]
    if is_query is not None and (is_query[pairs].sum(axis=1) == 1).all():
        known.setdefault("relevance", same.astype(float))  # each pair has a query and a document
    if folds is not None:
        known["folds"] = encode_labels(folds, len(pairs), "fold")[1]
    if "pair_weights" in known:
        known = {name: values[known["pair_weights"] > 0] for name, values in known.items()}
    return (
        known | with_queries(known["pairs"], is_query, n_items) if "relevance" in known else known
    )
