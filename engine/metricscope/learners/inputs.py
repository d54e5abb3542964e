"""Checks on what users pass to a learner."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from metricscope.data.judgements import label_sets_of
from metricscope.data.labels import class_names, encode_labels, make_supervision
from metricscope.data.table_features import TableFeatures, feature_names
from metricscope.data.targets import target_of
from metricscope.errors import InputError
from metricscope.evaluation.protocols import choose_protocol
from metricscope.evaluation.supervision import Supervision
from metricscope.geometry.spd_checks import as_spd
from metricscope.learners.prediction.pair_input import (
    holds_pairs,
    items_and_pairs,
    pair_flags,
    shape_of,
)
from metricscope.learners.prediction.scikit import validate_items
from metricscope.learners.training import Training
from metricscope.support.blocks import blocks
from metricscope.support.deferred import importing, is_sparse
from metricscope.support.mapped_files import read_rows

_KIND_WORDS = {
    "vectors": "vectors of shape (N, n)",
    "spd": "SPD matrices of shape (N, n, n)",
    "subspaces": "subspaces of shape (N, n, k)",
}
_LARGEST = 1e100
#: What checking the training items notes on a learner about their columns.
COLUMN_ATTRIBUTES = ("n_features_in_", "feature_names_in_", "categories_", "encoded_names_")


def kind_of(X: np.ndarray) -> str:
    """The kind of features that an array of this shape holds."""
    if X.ndim == 2:
        return "vectors"
    return "spd" if X.shape[1] == X.shape[2] else "subspaces"


def check_items(learner: Any, X: Any, fitting: bool) -> np.ndarray:
    """X as a finite array of a kind that the learner takes, shaped as when it was fitted.

    While `fitting`, a table's features keep their blanks, for each split to impute by itself.
    """
    if is_sparse(X):
        raise InputError(
            "Sparse input is not supported. Pass X.toarray(), or first reduce it with "
            "scikit-learn's TruncatedSVD."
        )
    if np.ma.is_masked(X):
        raise InputError("X has masked values, which would count as data. Fill in or remove them.")
    if isinstance(X, np.matrix):  # as a sparse matrix's todense() gives
        X = np.asarray(X)
    if fitting:
        for name in COLUMN_ATTRIBUTES:
            vars(learner).pop(name, None)
    imputer = getattr(learner, "imputer_", None)
    is_mixed = _is_mixed_frame(learner, X)
    has_blanks = (is_mixed or isinstance(X, TableFeatures)) and (fitting or imputer is not None)
    try:
        X = validate_items(learner, X, fitting, skip_check_array=is_mixed)
    except ValueError as error:
        raise InputError(str(error)) from error
    X = np.asarray(_encoded(learner, X, fitting)) if is_mixed else X
    _check_kind(learner, X)
    if not fitting and X.shape[1:] != learner.item_shape_:
        raise InputError(
            f"These items have shape {X.shape[1:]}, but the model was fitted on items of shape "
            f"{learner.item_shape_}. Describe them as the training items were."
        )
    X = check_features(X.view(TableFeatures) if has_blanks and X.ndim == 2 else X)
    if fitting or imputer is None:
        return X
    return imputer(X) if has_blanks or imputer.unseen.any() else X


def _is_mixed_frame(learner: Any, X: Any) -> bool:
    """Whether X is a pandas DataFrame with text or blanks, or for a learner that had categories."""
    if not (hasattr(X, "iloc") and hasattr(X, "columns") and X.size):
        return False
    has_text = any(dtype.kind not in "biufc" for dtype in X.dtypes)
    return has_text or hasattr(learner, "categories_") or bool(X.isna().any(axis=None))


def _encoded(learner: Any, frame: Any, fitting: bool) -> np.ndarray:
    from metricscope.data.readers.tables.features import frame_features

    X, categories = frame_features(frame, None if fitting else getattr(learner, "categories_", {}))
    if fitting and categories:
        learner.categories_ = categories
        learner.encoded_names_ = feature_names(map(str, frame.columns), categories)
    return X


def check_features(X: np.ndarray) -> np.ndarray:
    """An array of vectors, SPD matrices or subspaces, finite and of the kind its shape implies.

    A table's features may have blanks.
    """
    _check_finite(np.where(np.isnan(X), 0, X) if isinstance(X, TableFeatures) else X)
    if kind_of(X) == "vectors":
        return X.astype(np.uint8) if X.dtype == bool else X
    return as_spd(X) if kind_of(X) == "spd" else _as_subspaces(X)


def check_needs(learner: Any, training: Training) -> None:
    """Raise InputError unless it can learn from these features and this supervision."""
    _check_kind(learner, training.X)
    if learner.needs != "nothing" and not learner.policy.takes_as_marks(training):
        _check_supervision(type(learner).__name__, learner.needs, training)
    X = training.X
    if np.array_equal(X[0], X[-1]) and (X[0] == X).all():
        raise InputError(
            f"Every item has the same features (n_samples={len(X)}). Give items that differ."
        )


def check_training(
    learner: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    protocol: str = "auto",
    **given: Any,
) -> tuple[Training, np.ndarray | None]:
    """The checked training data, and the labels that its label codes stand for.

    `given` are further arguments of `make_supervision`. Unlabelled items are left out, unless
    pairs are learned from, and so are items of weight 0. Without labels, the classes are the two
    flags that the pairs were given.
    """
    given = dict.fromkeys(("groups", "cameras", "is_test", "pairs", "same", "folds")) | given
    if holds_pairs(X, learner.kinds):
        X, given = _from_pairs(learner, X, y, sample_weight, given)
        y = sample_weight = None
    X = check_items(learner, X, fitting=True)
    if len(shape := shape_of(y)) == 2 and shape[1] == 1 and hasattr(y, "shape"):
        with importing:
            from sklearn.utils.validation import column_or_1d

        y = column_or_1d(y, warn=True)
    if learner.target != "numbers":
        y, given["label_sets"] = label_sets_of(y)
    are_people = given["cameras"] is not None and learner.target == "auto"
    target = "classes" if are_people else target_of(y, X, learner.target)
    known = make_supervision(len(X), y, target=target, **given)
    supervision, kept = Supervision(len(X), **known), np.arange(len(X))
    if "pairs" not in known or learner.needs == "labels":
        kept = supervision.identified
    if sample_weight is not None:
        weights = check_weights(sample_weight, len(X))
        kept = kept[weights[kept] > 0]
        left = kept if supervision.labels is None else np.unique(supervision.labels[kept])
        if len(left) < 2 and not weights.all():
            raise InputError(
                "sample_weight is zero for all but one class or item. Give others a weight too."
            )
        if np.ptp(weights[kept]):
            _check_weighs(learner)
            supervision = replace(supervision, item_weights=weights / weights.max())
    classes = class_names(y, known) if "labels" in known else None
    positions = kept if len(kept) < len(X) else None
    if positions is not None:
        X, supervision = X[kept], supervision.take(kept)
        all_labelled = len(supervision.identified) == len(X)
        if classes is not None and supervision.labels is not None and all_labelled:
            present, codes = np.unique(supervision.labels, return_inverse=True)
            classes, supervision = classes[present], replace(supervision, labels=codes)
    if classes is None and given["same"] is not None:
        classes = np.unique(given["same"])
    if supervision.labels is not None or supervision.pairs is not None:
        protocol = choose_protocol(supervision, protocol)
    seed = _seed(learner.random_state)
    return Training(X, kind_of(X), supervision, protocol, seed, positions), classes


def _from_pairs(
    learner: Any, X: Any, y: Any, sample_weight: Any, given: dict[str, Any]
) -> tuple[np.ndarray, dict[str, Any]]:
    """Items and supervision from pairs of items, their flags, and perhaps their weights."""
    name = type(learner).__name__
    if learner.needs == "labels":
        raise InputError(
            f"X holds pairs, but {name} learns from labels. Give items and their classes, or use "
            "a method that learns from pairs, such as DRML or ITML."
        )
    if extra := [k for k, v in given.items() if v is not None and k not in ("groups", "folds")]:
        raise InputError(f"X holds pairs of items, which y flags. Leave out {extra[0]}.")
    items, pairs = items_and_pairs(X)
    pair_flags(y, len(pairs))
    rows, weights = np.arange(len(pairs)), None
    if sample_weight is not None:
        weights = check_weights(sample_weight, len(pairs))
        rows = np.flatnonzero(weights)
        weights = weights[rows]
    # The groups of pairs are what the search holds out together, which is what folds are.
    folds = given["groups"] if given["folds"] is None else given["folds"]
    folds = None if folds is None else encode_labels(folds, len(pairs), "fold")[1][rows]
    used, ends = np.unique(pairs[rows].ravel(), return_inverse=True)
    known = {"pairs": ends.reshape(-1, 2), "same": np.ravel(y)[rows], "folds": folds}
    return items[used], given | known | {"groups": None, "pair_weights": weights}


def check_weights(sample_weight: Any, count: int) -> np.ndarray:
    """`sample_weight` as `count` finite numbers of 0 or more, which are not all 0."""
    try:
        weights = np.asarray(sample_weight, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("sample_weight is not all numbers. Give one for each item.") from error
    if weights.shape not in ((), (count,)):
        raise InputError(
            f"There are {count:,} items, but sample_weight has shape {weights.shape}. "
            "Give one weight for each item."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight holds a negative, infinite or missing value. Correct it.")
    if not weights.any():
        raise InputError("Every weight in sample_weight is zero. Give some a larger one.")
    return np.broadcast_to(weights, count)


def _check_weighs(learner: Any) -> None:
    if not learner.weighs:
        raise InputError(
            f"{type(learner).__name__} cannot weigh its items. Leave out sample_weight, or use a "
            "method that can, such as DRML, ITML or LDA."
        )


def _seed(state: Any) -> int:
    if isinstance(state, np.random.Generator):
        return int(state.integers(2**31))
    if state is None or isinstance(state, np.random.RandomState):
        with importing:
            from sklearn.utils import check_random_state

        return int(check_random_state(state).randint(2**31 - 1))
    if not isinstance(state, Integral) or int(state) < 0:
        raise InputError(f"random_state cannot be {state!r}. Use a whole number of 0 or more.")
    return int(state)


def _check_kind(learner: Any, X: np.ndarray) -> None:
    if X.ndim > 3 or kind_of(X) not in learner.kinds:
        takes = " or ".join(_KIND_WORDS[kind] for kind in learner.kinds)
        raise InputError(
            f"{type(learner).__name__} takes {takes}, but X has shape {X.shape}. "
            "Describe the items in that form, or choose another method."
        )


def _check_finite(X: np.ndarray) -> None:
    if X.dtype.kind != "f":
        return
    first, count = None, 0
    for rows in blocks(len(X), 2**20 * len(X) // max(X.size, 1)):
        flat = read_rows(X, rows).ravel(order="K")
        flat = flat.astype(np.result_type(X.dtype, np.float32), copy=False)
        with np.errstate(all="ignore"):
            if np.sqrt(float(flat @ flat)) < _LARGEST:  # one quick pass clears all sound input
                continue
        bad = ~np.isfinite(X[rows]) | (np.abs(X[rows], dtype=np.float64) > _LARGEST)
        if first is None and bad.any():
            first = rows.start * X[0].size + int(bad.argmax())
        count += int(np.count_nonzero(bad))
    if first is not None:
        item, *place = (int(i) for i in np.unravel_index(first, X.shape))
        value = X[(item, *place)]
        where = f"item {item}, " + (f"feature {place[0]}" if X.ndim == 2 else f"entry {place}")
        if np.isfinite(value):
            raise InputError(f"X holds {value:.3g} at {where}. Rescale it to below {_LARGEST:g}.")
        what = "NaN" if np.isnan(value) else "an infinite value (inf)"
        raise InputError(
            f"X contains {what} at {where}. Fill in or remove such values ({count:,} in all)."
        )


def _as_subspaces(X: np.ndarray) -> np.ndarray:
    X = X.astype(np.float64, copy=False)
    errors = np.abs(X.mT @ X - np.eye(X.shape[2])).max(axis=(1, 2))
    if errors.max() > 1e-4:
        raise InputError(
            f"X has shape {X.shape}, which stands for subspaces, but the columns of item "
            f"{int(np.argmax(errors > 1e-4))} are not orthonormal. Flatten pictures to vectors, or "
            "turn signals and sets into covariances or subspaces with a descriptor."
        )
    return X


def _check_supervision(name: str, needs: str, training: Training) -> None:
    supervision = training.supervision
    if supervision.label_sets is not None and needs == "labels":
        raise InputError(
            f"{name} needs one label an item, and these items have several. Use a method that "
            "learns from pairs, such as DRML."
        )
    if supervision.labels is None and (needs == "labels" or supervision.pairs is None):
        remedy = "or use a method that learns from pairs" if needs == "labels" else "or pairs"
        raise InputError(
            f"{name} requires y to be passed, but the target y is None. Give labels, {remedy}."
        )
    if supervision.same is not None and needs == "pairs":
        same = training.pairs(2).same
        if same.all() or not same.any():
            missing = "dissimilar" if same.any() else "similar"
            raise InputError(f"There are no {missing} pairs. Give some pairs of each kind.")
    elif supervision.values is not None:
        if len(supervision.values) < 4 or not np.ptp(supervision.values):
            raise InputError(
                f"The target needs four or more items, with values that differ "
                f"(n_samples={len(supervision.values)}). Give more items."
            )
    elif supervision.labels is not None:
        sizes = np.bincount(supervision.labels)
        if len(sizes) < 2:
            raise InputError(
                "There is only one class, so there are no dissimilar pairs. "
                "Give items of two or more classes."
            )
        if sizes.max() < 2:
            raise InputError(
                "Every item has a label of its own, so there are no similar pairs. "
                "Check that y does not hold ids. If it is a number to predict, set target to "
                "'numbers'."
            )
