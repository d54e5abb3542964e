"""Labels, groups and pairs as users give them, checked and turned into codes."""

import re
from typing import Any

import numpy as np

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
    if pairs is not None or same is not None:
        known["pairs"], known["same"] = _check_pairs(pairs, same, n_items)
        if folds is not None:
            known["folds"] = encode_labels(folds, len(known["same"]), "fold")[1]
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


def _check_pairs(pairs: Any, same: Any, n_items: int) -> tuple[np.ndarray, np.ndarray]:
    pairs, same = np.asarray(pairs), np.asarray(same)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or same.shape != pairs.shape[:1]:
        raise InputError(
            f"pairs has shape {pairs.shape} and same has shape {same.shape}. "
            "Give pairs as (m, 2) item numbers, and same as m flags."
        )
    valid = np.zeros(pairs.shape, bool)
    if pairs.dtype.kind in "iuf":
        valid = (pairs >= 0) & (pairs < n_items) & (pairs == pairs.round())
    if not valid.all():
        row = int(valid.all(axis=1).argmin())
        raise InputError(
            f"Pair {row} is {pairs[row].tolist()}. Use item numbers from 0 to {n_items - 1}."
        )
    flags = set() if same.dtype == bool else set(same.tolist())
    if not (flags <= {0, 1} or flags <= {-1, 1}):
        raise InputError("same must flag each pair. Use True and False, 1 and 0, or 1 and −1.")
    return pairs.astype(np.intp), same == 1
