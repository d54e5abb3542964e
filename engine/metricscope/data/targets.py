"""What y holds: classes, of which −1 may mark the unlabelled items, or a number to predict."""

import re
from typing import Any

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.errors import InputError
from metricscope.geometry.euclidean import squared_norms
from metricscope.support.blocks import blocks
from metricscope.support.deferred import sparse
from metricscope.support.mapped_files import read_rows

TARGETS = ("classes", "numbers")
#: So few whole numbers, or so few repeating fractions, are the names of classes.
_FEW_CODES, _FEW_FRACTIONS = 10, 6
_MOST_BANDS, _FEWEST_IN_BAND = 10, 10
#: The order of the values is judged on as many features as have about so many entries.
_MOST_ENTRIES = 2**20
#: A longer run of numbers that the features follow is no list of classes by family.
_MOST_IN_FAMILIES = 1_000
#: Equally frequent values, of which so many are 1 apart, are some of a list of ids.
_MANY_ADJACENT = 30
_YEARS, _FEW_YEARS = (1700, 2100), 5


def is_minus_one(labels: np.ndarray) -> np.ndarray:
    """Flags for the labels that are −1, as a number or as text."""
    if labels.dtype.kind in "biuf":
        return labels == -1
    return np.array([bool(re.fullmatch(r"\s*-0*1(\.0)?\s*", str(v))) for v in labels], dtype=bool)


def unlabelled_mark(distinct: np.ndarray) -> np.ndarray:
    """Flags, among the distinct labels, the −1 that means "unlabelled".

    It does beside two or more classes, unless one of them is negative too. So ±1 are two classes.
    """
    is_mark = is_minus_one(distinct)
    if is_mark.any() and len(distinct) > 2:
        negative = np.char.startswith(distinct[~is_mark].astype(str), "-")
        return is_mark & ~negative.any()
    return np.zeros(len(distinct), bool)


def target_of(y: Any, X: Any = None, asked: str | None = "auto") -> str:
    """Whether y holds "classes" or "numbers". The features X help to tell, for whole numbers."""
    if asked in TARGETS:
        return asked
    if asked not in ("auto", None):
        raise InputError(f"target cannot be {asked!r}. Use 'auto', 'classes' or 'numbers'.")
    try:
        values = np.asarray(y)
        values = np.array(values.tolist()) if values.dtype == object else values
    except ValueError:  # lists of labels
        return "classes"
    if values.dtype.kind not in "iuf" or values.shape[1:] not in ((), (1,)):
        return "classes"
    values = values.ravel()
    distinct, sizes = np.unique(values, return_counts=True)
    if not np.isfinite(distinct).all():
        return "classes"  # whose check names the gap
    if (distinct != distinct.round()).any():
        are_names = len(distinct) <= min(_FEW_FRACTIONS, len(values) / 2)
        return "classes" if are_names else "numbers"
    known = ~unlabelled_mark(distinct)
    distinct, sizes = distinct[known].astype(float), sizes[known]
    are_years = len(distinct) > _FEW_YEARS and _YEARS[0] <= distinct[0] <= distinct[-1] <= _YEARS[1]
    if not are_years and len(distinct) <= _FEW_CODES:
        return "classes"
    is_run = len(distinct) >= 0.8 * np.ptp(distinct)
    is_balanced = np.ptp(sizes) <= 1
    if not are_years and is_run and is_balanced:
        return "classes"
    # Measured values that lie this close would sometimes coincide, and so differ in frequency.
    gaps, is_uniform = np.diff(distinct), sizes[0] > 1 and not np.ptp(sizes)
    if not are_years and is_uniform and np.count_nonzero(gaps == 1) >= _MANY_ADJACENT:
        return "classes"
    likely = are_years or not (is_run or (is_balanced and sizes.min() > 1))
    has_features = np.shape(X)[:1] == values.shape
    strictly = not are_years and (is_run or np.median(sizes) > 2)
    ordered = _follows_order(X, values, strictly) if has_features else None
    return "numbers" if (likely if ordered is None else ordered) else "classes"


def target_of_data(data: Dataset) -> str:
    """What a data set's y holds. Beside cameras or query marks, it names people."""
    if data.target == "auto" and (data.cameras is not None or data.is_query is not None):
        return "classes"
    has_features = isinstance(data.items, np.ndarray) and data.kind in ("vectors", "spd")
    return target_of(data.y, data.items if has_features else None, data.target)


def _some_columns(X: np.ndarray) -> np.ndarray:
    """Evenly spaced features of every item. A mapped file is read a block at a time."""
    step, parts = -(-X.size // _MOST_ENTRIES), blocks(len(X), 2**20 // X[0].size)
    flat = (read_rows(X, rows).reshape(-1, X[0].size) for rows in parts)
    return np.vstack([part[:, ::step].astype(float) for part in flat])


def _follows_order(X: np.ndarray, values: np.ndarray, strictly: bool) -> bool | None:
    """Whether items of nearby values are about as alike as items of one value. None if unclear.

    That holds for prices and years, and not for people or products that are given numbers. Classes
    are often numbered by family, so `strictly` even a small step from one value to the next counts.
    """
    _, ranks, sizes = np.unique(values, return_inverse=True, return_counts=True)
    Z = np.nan_to_num(_some_columns(np.asarray(X)))
    Z = (Z - Z.mean(axis=0)) / np.where(Z.std(axis=0) > 0, Z.std(axis=0), 1)
    members = sparse.csc_array((1 / sizes[ranks], ranks, np.arange(len(Z) + 1)))
    means, squares = members @ Z, members @ squared_norms(Z)
    # Likeness is the mean inner product of two items: of one value, or so many values apart.
    several = sizes > 1
    own = (sizes * squared_norms(means) - squares)[several] / (sizes[several] - 1)
    same, same_error = _estimate(own, sizes[several])
    (beside, beside_error), (near, near_error) = (
        _estimate(np.vecdot(means[:-k], means[k:]), np.minimum(sizes[:-k], sizes[k:]))
        for k in (1, max(len(sizes) // 20, 1))
    )
    if len(sizes) > _MOST_IN_FAMILIES and near > 10 * near_error and near > 0.3 * same:
        return True
    # The part of that likeness which a straight line through the values explains.
    trend = np.sum(((ranks - ranks.mean()) / ranks.std() @ Z / len(Z)) ** 2) - Z.shape[1] / len(Z)
    if trend > max(0.55 * same, 10 * Z.shape[1] ** 0.5 / len(Z)):
        return True
    if 0.4 * same - near > 2 * np.hypot(0.4 * same_error, near_error):
        return False
    step = same - beside - 0.15 * (squared_norms(Z).mean() - beside)
    if strictly and step > np.hypot(same_error, beside_error):
        return False
    return True if near > 2.5 * near_error and near > 0.6 * same else None


def _estimate(samples: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """A weighted mean and its standard error."""
    if len(samples) < _FEW_YEARS:
        return 0.0, np.inf
    shares = weights / weights.sum()
    mean = float(shares @ samples)
    return mean, float(np.linalg.norm(shares * (samples - mean)))


def as_numbers(y: Any, n_items: int) -> np.ndarray:
    """A numeric target as one finite float for each item."""
    try:
        values = np.asarray(y, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(
            "The target is not all numbers. Correct it, or set target to 'classes'."
        ) from error
    if values.shape not in ((n_items,), (n_items, 1)):
        raise InputError(
            f"There are {n_items:,} items, but y has shape {values.shape}. "
            "Give one number for each item."
        )
    if not (finite := np.isfinite(values.ravel())).all():
        raise InputError(
            f"The target of item {int(finite.argmin())} is missing (NaN) or infinite. "
            "Fill in or remove such items."
        )
    return values.flatten()


def bands(values: np.ndarray) -> np.ndarray:
    """A code for each value: which of up to ten ranges it is in, each with about as many items.

    Splits are stratified by these, maps are coloured by them, and methods that can only learn from
    classes take them as such.
    """
    count = int(np.clip(len(values) // _FEWEST_IN_BAND, 2, _MOST_BANDS))
    _, places, sizes = np.unique(values, return_inverse=True, return_counts=True)
    middles = (np.cumsum(sizes) - sizes / 2) / len(values)
    return np.unique((count * middles).astype(int), return_inverse=True)[1][places]


def band_names(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each band's range as text, such as "9 to 14"."""
    members = (values[codes == code] for code in range(codes.max() + 1))
    ends = (dict.fromkeys([f"{own.min():.5g}", f"{own.max():.5g}"]) for own in members)
    return np.array([" to ".join(both) for both in ends])
