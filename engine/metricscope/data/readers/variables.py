"""From the named arrays of a .npz or .mat file to a data set."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.readers.arrays import as_pictures, dataset_from_array
from metricscope.data.readers.labels import flags, is_one_hot, is_whole, one_each, split_marks
from metricscope.data.readers.names import QUERY_PARTS, rank, split_part, words
from metricscope.data.readers.options import NONE, ROLES, listed
from metricscope.data.readers.parts import join_parts
from metricscope.data.readers.reading import Reading
from metricscope.errors import InputError
from metricscope.support.deferred import is_sparse

#: Arrays or lists of arrays by name. A struct's field is called struct.field.
Variables = dict[str, Any]


def dataset_from_variables(
    variables: Variables, name: str, reading: Reading, from_matlab: bool
) -> Dataset:
    """The items of a file, and what its other variables tell of them."""
    reading.choices["ignore"] = tuple(variables)
    ignored = reading.options.ignore or ()
    if unknown := [key for key in ignored if key not in variables]:
        raise InputError(
            f"{name!r} has no variable {listed(unknown)}, only {listed([*variables])}."
        )
    sides = _queries_and_gallery({k: v for k, v in variables.items() if k not in ignored})
    if sides and reading.options.variable not in variables:
        read = {side: _read(part, name, reading, from_matlab) for side, part in sides.items()}
        return join_parts(read, reading)
    # Beside X_test, a plain X is the training part.
    tested = {_whole(key) for key in variables if _part(key)}
    tested -= {_whole(key) for key in variables if _part(key) is False}
    variables = {
        key + "_train" * (key.casefold() in tested): value
        for key, value in variables.items()
        if key not in ignored
    }
    parts = {
        is_test: {key: value for key, value in variables.items() if _part(key) in (is_test, None)}
        for is_test in (False, True)
    }
    has_items = [any(_part(key) is not None for key in _stacks(part)) for part in parts.values()]
    chosen = reading.options.variable
    if not all(has_items):
        return _read(variables, name, reading, from_matlab)
    if chosen in variables:
        return _read(parts[bool(_part(chosen))], name, reading, from_matlab)
    # X_train and X_test are both read as "x", so that one answer serves both.
    asked = {r: getattr(reading.options, r) for r in ROLES}
    reading = reading.with_options(**{r: _whole(key) for r, key in asked.items() if key})
    read = {
        label: _read({_whole(k): v for k, v in part.items()}, name, reading, from_matlab)
        for label, part in zip(("train", "test"), parts.values(), strict=True)
    }
    return join_parts(read, reading)


def _queries_and_gallery(variables: Variables) -> dict[str, Variables]:
    """The parts of a file with variables such as query_feat and gallery_pid; else nothing.

    The variables lose their word for the part. Any other items are for training.
    """
    sides: dict[str, Variables] = {"train": {}, "query": {}, "gallery": {}}
    for key, value in variables.items():
        side = next((word for word in words(key) if word in (*QUERY_PARTS, "gallery")), "train")
        rest = "_".join(word for word in words(_whole(key)) if word != side) or "data"
        sides["query" if side in QUERY_PARTS else side][rest] = value
    sides = {side: part for side, part in sides.items() if _stacks(part)}
    return sides if {"query", "gallery"} <= sides.keys() else {}


def _known(variables: Variables, count: int, reading: Reading) -> dict[str, Any]:
    """The Dataset fields that variables of one value an item hold. Takes those out of the dict."""
    vectors = [key for key, value in variables.items() if _length(value) == count]
    known: dict[str, Any] = {}
    for key in [key for key in vectors if words(key) == ["is", "query"]]:
        vectors.remove(key)
        known |= split_marks(variables.pop(key), key)
    for role in sorted(ROLES, key="label".__eq__):  # Labels last: they may take what is left.
        found = _named(variables if role == "label" else vectors, role)
        lists = set(_named(found, "class names")) - set(vectors)
        found = [key for key in found if _length(variables[key]) and key not in lists]
        found.sort(key=lambda key: key not in vectors)
        is_sure = True
        if role == "label" and not found:
            found = [key for key in vectors if key in variables and _repeats(variables[key])]
            is_sure = len(found) < 2
        if role == "id" and not found:
            found = [key for key in vectors if key in variables and _are_names(variables[key])]
            found = [key for key in found if not any(_named([key], other) for other in ROLES)]
            found = [key for key in found if key != reading.options.label]
        question = f"The class labels may be in {listed(found, 'or')}."
        choices = list(dict.fromkeys([*found, *vectors, NONE]))
        key = reading.choose(role, choices, [*found, NONE][0] if is_sure else None, question)
        if key == NONE or key not in variables:
            continue
        values = one_each(_upright(variables.pop(key), count), repr(key))
        values = _spelled(values, variables) if role == "label" else values
        known |= split_marks(values, key) if role == "split" else {ROLES[role]: values}
        reading.notes.append(f"Variable {key!r} gives the {role}{'' if role == 'split' else 's'}.")
    return known


def _read(variables: Variables, name: str, reading: Reading, from_matlab: bool) -> Dataset:
    variables = dict(variables)
    key = items_variable(variables, name, reading)
    value = variables.pop(key)
    if isinstance(value, np.ndarray) and (offsets := _named(variables, "offsets")):
        value = _cut(value, variables.pop(offsets[0]), key)
    labels = [reading.options.label] if reading.options.label in variables else []
    labels = labels or _named(variables, "label") or list(variables)
    lengths = (_length(variables[label]) for label in labels)
    ends = () if isinstance(value, list) else (value.shape[0], value.shape[-1])
    count = next((length for length in lengths if length in ends), reading.n_items)
    data = dataset_from_array(value, key, replace(reading, n_items=count), from_matlab=from_matlab)
    known = _pairs(variables, int(from_matlab)) | _known(variables, len(data), reading)
    if "is_test" not in known and reading.options.split is None:
        known |= _split_from_positions(variables, len(data), int(from_matlab), reading)
    for pictures in _named(variables, "pictures") if data.images is None else ():
        stack = variables[pictures]
        if isinstance(stack, np.ndarray) and stack.ndim > 2 and len(stack) == len(data):
            known["images"] = as_pictures(variables.pop(pictures))
            break
    for other in variables:
        reading.leave_out(other, "no use was found")
    return replace(data, **known)


def _part(key: str) -> bool | None:
    return split_part(key)[0]


def _whole(key: str) -> str:
    """A variable's name without its word for train or test."""
    if _part(key) is None:
        return key
    return ".".join(filter(None, (split_part(piece)[1] for piece in key.split(".")))) or "data"


def _named(keys: Any, role: str) -> list[str]:
    """The variables whose last name suits `role`, the best first."""
    leaves = {key: key if role == "split" else _whole(key) for key in keys}
    ranks = {key: rank(leaf.rpartition(".")[2], role) for key, leaf in leaves.items()}
    return sorted((key for key in ranks if ranks[key] is not None), key=lambda k: ranks[k] or 0)


def _length(value: Any) -> int:
    """How many values a vector or a one-hot matrix holds; 0 for anything else."""
    if not isinstance(value, np.ndarray) or value.ndim not in (1, 2):
        return 0
    if value.ndim == 1 or 1 in value.shape:
        return value.size
    return len(value) if is_one_hot(value) else value.shape[1] if is_one_hot(value.T) else 0


def _upright(value: np.ndarray, count: int) -> np.ndarray:
    return value.T if len(value) != count else value


def _repeats(value: np.ndarray) -> bool:
    is_discrete = value.dtype.kind != "f" or is_whole(value)
    return is_discrete and 1 < len(np.unique(value)) < value.size


def _are_names(value: np.ndarray) -> bool:
    return value.dtype.kind in "US" and len(np.unique(value)) == value.size


def _stacks(variables: Variables) -> list[str]:
    """The variables that could hold items."""
    others = {key for role in ("label", "pairs", "triplets") for key in _named(variables, role)}
    return [
        key
        for key, value in variables.items()
        if key not in others
        and (
            isinstance(value, list)
            or is_sparse(value)
            or (value.dtype.kind in "biuf" and value.ndim > 1 and 1 not in value.shape[-1:])
        )
    ]


def items_variable(variables: Variables, name: str, reading: Reading) -> str:
    """The name of the variable that holds the items."""
    found = _stacks(variables)
    # MATLAB's readers turn a single row or column into a vector.
    found = found or _named(variables, "items") or [*variables][: len(variables) == 1]
    if not found:
        held = f", only {listed([*variables])}" if variables else ""
        raise InputError(f"{name!r} has no matrix of numbers{held}. Save the items as a matrix X.")
    roles = ("items", "pictures", "signals", "skeletons")
    likely = [key for role in roles for key in _named(found, role)] or found[: len(found) == 1]
    question = f"{name!r} has several variables that may hold the items."
    return reading.choose("variable", found, next(iter(likely), None), question)


def _cut(frames: np.ndarray, offsets: np.ndarray, key: str) -> list[np.ndarray]:
    """Sequences stored end to end: number i is frames[offsets[i]:offsets[i + 1]]."""
    ends = one_each(offsets, "offsets")
    if (
        ends.dtype.kind not in "iu"
        or ends[0]
        or ends[-1] != len(frames)
        or any(ends[1:] <= ends[:-1])
    ):
        raise InputError(
            f"The offsets must rise from 0 to {len(frames):,}, the length of {key!r}. "
            "Correct them, or list them in ignore."
        )
    return [frames[start:stop] for start, stop in pairwise(ends)]


def _spelled(labels: np.ndarray, variables: Variables) -> np.ndarray:
    """Class numbers replaced by their names, where the file lists those."""
    for key in _named(variables, "class names") if labels.dtype.kind in "iu" else ():
        if not 0 < _length(variables[key]) < len(labels):
            continue
        names, low, high = one_each(variables[key], key), int(labels.min()), int(labels.max())
        # With names to spare, numbers from 1 could count from either 0 or 1.
        fits = (low == 0 and high < len(names)) or (low >= 1 and high == len(names))
        if fits and names.dtype.kind == "U" and len(set(names)) == len(names):
            del variables[key]
            return names[labels - min(low, 1)]
    return labels


def _pairs(variables: Variables, first: int) -> dict[str, Any]:
    found = _named(variables, "pairs") or _named(variables, "triplets")
    if (
        not found
        or np.ndim(variables[found[0]]) != 2
        or variables[found[0]].dtype.kind not in "iuf"
    ):
        return {}
    pairs = variables.pop(found[0]).astype(float)
    width = 3 if _named({found[0]: pairs}, "triplets") else 2
    known = {"pairs": (pairs if pairs.shape[1] == width else pairs.T) - first}
    for key in {"relevance", "pair_weights"}.intersection(variables):
        known[key] = np.ravel(variables.pop(key))
    for key in _named(variables, "same")[:1]:
        known["same"] = flags(variables.pop(key), repr(key))
    for key in _named(variables, "fold")[:1]:
        known["folds"] = one_each(variables.pop(key), repr(key))
    return known


def _split_from_positions(
    variables: Variables, count: int, first: int, reading: Reading
) -> dict[str, Any]:
    """A split given as the test items' numbers, in a variable such as idxTest."""
    for key, value in variables.items():
        is_index = {"idx", "index", "indices", "ind", "inds"}.intersection(words(key))
        if is_index and _part(key) and 0 < _length(value) < count and value.dtype.kind in "iuf":
            is_test = np.isin(np.arange(count) + first, value)
            if is_test.sum() == value.size:
                del variables[key]
                reading.resolved.pop("split", None)
                reading.notes.append(f"Variable {key!r} gives the test items.")
                return {"is_test": is_test}
    return {}
