"""What an array holds: which axis counts the items, and what kind of item each is."""

import os
from typing import Any

import numpy as np

from metricscope.data import limits
from metricscope.data.dataset import Dataset, ItemKind
from metricscope.data.readers.files import File, existing, readable_as
from metricscope.data.readers.formats.pictures import (
    LazyPictures,
    as_bytes,
    picture_stack,
    pixels_of,
)
from metricscope.data.readers.names import suits
from metricscope.data.readers.options import AXES
from metricscope.data.readers.reading import Reading
from metricscope.errors import InputError
from metricscope.support.deferred import is_sparse

_KINDS_BY_AXES: dict[int, tuple[str, ...]] = {
    2: ("pictures", "signals", "vectors"),
    3: ("pictures", "picture sets", "skeletons", "vectors"),
    4: ("picture sets", "vectors"),
}


def dataset_from_array(
    value: Any, name: str, reading: Reading, *, from_matlab: bool = False
) -> Dataset:
    """Items from an array, a sparse matrix, or a list of arrays that may differ in size.

    NumPy's users put items first. MATLAB's follow no rule, so only evidence or the user decides.
    """
    if isinstance(value, list | tuple) and len(set(map(_shape, value))) > 1:
        return _ragged([numeric(item, name) for item in value], name, reading)
    is_list = isinstance(value, list | tuple)
    array = numeric(value, name)
    if array.ndim == 1:
        array = array[:, None] if len(array) == reading.n_items else array[None]
    elif not is_list and _item_axis(array, name, reading, from_matlab) == "columns":
        array = np.moveaxis(array, -1, 0)
    limits.ITEMS.check(len(array), repr(name))
    kind = _kind(array, name, reading)
    if kind == "vectors":
        return Dataset("", array.reshape(len(array), -1), kind)
    if kind == "pictures":
        array = picture_stack(array)
    elif kind == "signals" and _frames(array.shape[1:], name, reading, from_matlab) == "columns":
        array = array.mT
    return Dataset("", array, kind, images=array if kind.startswith("picture") else None)


def as_pictures(images: Any) -> Any:
    """A caller's pictures for galleries: arrays, Pillow images, paths, or a lazy sequence."""
    if isinstance(images, str) or not hasattr(images, "__len__"):
        raise InputError("images takes one picture an item. For a folder or zip, use photos.")
    if hasattr(images, "to_numpy"):
        images = images.to_numpy()
    if isinstance(images, np.ndarray) and images.dtype.kind in "biuf":
        is_sets = images.ndim > 3 and not {images.shape[1], images.shape[-1]} & {1, 3, 4}
        return as_bytes(images if is_sets or images.ndim == 5 else picture_stack(images))
    if not isinstance(images, list | tuple | np.ndarray):
        return images
    if all(isinstance(image, str | os.PathLike) for image in images):
        return LazyPictures([File.at(existing(path)) for path in images])
    return [one_picture(image) for image in images]


def one_picture(image: Any) -> Any:
    """A picture, or a set of them, with its colour last."""
    if isinstance(image, list | tuple | LazyPictures):
        return as_pictures(image)
    array = pixels_of(image) if hasattr(image, "convert") else np.asarray(image)
    is_set = array.ndim > 2 and not {array.shape[0], array.shape[-1]} & {1, 3, 4}
    return array if is_set or array.ndim == 4 else picture_stack(array[None])[0]


def _shape(item: Any) -> tuple[int, ...]:
    return (len(item),) if isinstance(item, list | tuple) else np.shape(item)


def numeric(value: Any, name: str) -> np.ndarray:
    """`value` as a dense array of real numbers."""
    if is_sparse(value):
        subject = f"The sparse matrix {name!r}"
        limits.check_sparse(np.prod(value.shape, dtype=float), value.nnz, subject)
        limits.ITEMS.check(max(value.shape), subject)
        with readable_as(name, "a dense matrix"):
            value = value.toarray()
    try:
        array = np.ma.filled(value.astype(float), np.nan) if np.ma.is_masked(value) else value
        array = np.asarray(array)
        if array.dtype.kind == "O":
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name!r} is not an array of numbers. Pass one item a row.") from error
    if array.dtype.kind not in "biuf" or array.ndim == 0 or array.size == 0:
        raise InputError(
            f"{name!r} has the type {array.dtype} and the shape {array.shape}. "
            "Pass real numbers, one item a row."
        )
    return array


def is_symmetric(stack: np.ndarray) -> bool:
    """Whether a stack is of symmetric matrices, judged by a few."""
    if stack.ndim != 3 or stack.shape[1] != stack.shape[2] or stack.shape[1] < 2:
        return False
    some = stack[:: len(stack) // 32 + 1].astype(float)
    # NaN passes here, to be reported with its place later.
    return not (np.abs(some - some.mT) > 1e-4 * np.abs(some).max(axis=(1, 2), keepdims=True)).any()


def _is_orthonormal(stack: np.ndarray) -> bool:
    if stack.ndim != 3 or stack.dtype.kind != "f" or stack.shape[1] <= stack.shape[2]:
        return False
    some = stack[:: len(stack) // 32 + 1]
    return np.allclose(some.mT @ some, np.eye(stack.shape[2]), atol=1e-3)


def _item_axis(array: np.ndarray, name: str, reading: Reading, from_matlab: bool) -> str:
    fits = [len(array) == reading.n_items, array.shape[-1] == reading.n_items]
    if fits[0] == fits[1] and array.ndim == 3:
        fits = [is_symmetric(array), is_symmetric(np.moveaxis(array, -1, 0))]
    default = AXES[fits[1]] if fits[0] != fits[1] else None if from_matlab else "rows"
    question = (
        f"{name!r} is {'×'.join(map(str, array.shape))}: it may hold {len(array):,} items as rows "
        f"(the first axis) or {array.shape[-1]:,} as columns (the last)."
    )
    axis = reading.choose("samples", AXES, default, question)
    if axis == "columns":
        reading.notes.append(f"The items of {name!r} lie along its last axis.")
    return axis


def _kind(array: np.ndarray, name: str, reading: Reading) -> ItemKind:
    axes = array.ndim - 1
    if axes == 1:
        return reading.choose("kind", ["vectors"], "vectors")
    if axes not in _KINDS_BY_AXES:
        raise InputError(f"{name!r} has {array.ndim} axes. Reshape it to one item a row.")
    default = _named_kind(name, axes)
    choices = _KINDS_BY_AXES[axes]
    for kind, test in (("spd", is_symmetric), ("subspaces", _is_orthonormal)):
        if test(array):
            default, choices = default or kind, (kind, *choices)
    is_colour = axes == 3 and (array.shape[-1] in (1, 3, 4) or array.shape[1] in (1, 3))
    if default == "pictures" or (default is None and array.dtype == np.uint8) or axes == 4:
        default = "pictures" if axes == 2 or is_colour else "picture sets"
    question = f"Each item of {name!r} is {'×'.join(map(str, array.shape[1:]))} numbers."
    if axes == 2:
        question += " Is it a picture, a signal or other set of vectors, or one flat vector?"
    return reading.choose("kind", choices, default, question)


def _named_kind(name: str, axes: int) -> str | None:
    kinds = ("pictures", "signals" if axes == 2 else "skeletons")
    return next((kind for kind in kinds if suits(name.rpartition(".")[2], kind)), None)


def _frames(shape: tuple[int, ...], name: str, reading: Reading, ask: bool) -> str:
    question = (
        f"Each item of {name!r} may be {shape[0]:,} rows of {shape[1]:,} numbers, "
        f"or {shape[1]:,} columns of {shape[0]:,}."
    )
    longer = AXES[shape[1] > shape[0]]
    axis = reading.choose("frames", AXES, None if ask else longer, question)
    length, width = shape if axis == "rows" else shape[::-1]
    reading.notes.append(f"Each item is read as {length:,} frames of {width:,} channels.")
    return axis


def _ragged(items: list[np.ndarray], name: str, reading: Reading) -> Dataset:
    """Items of unequal size. In signals and skeletons, only the number of frames varies."""
    axes = {item.ndim for item in items}
    varies = [len({item.shape[axis] for item in items}) > 1 for axis in (0, -1)]
    if not axes <= {2, 3, 4}:
        raise InputError(f"The items of {name!r} differ in length. Give all the same features.")
    choices = ["pictures", "picture sets"] if axes != {2} else ["pictures"]
    if axes == {2} and not all(varies):
        choices.append("signals")
    elif axes == {3} and len({item.shape[1:] for item in items}) == 1:
        choices.append("skeletons")
    default = _named_kind(name, min(max(axes), 3))
    if default not in choices:
        is_colour = all(item.ndim == 2 or item.shape[2:] in [(3,), (4,)] for item in items)
        as_bytes_kind = "pictures" if is_colour else "picture sets"
        default = as_bytes_kind if items[0].dtype == np.uint8 else choices[-1]
    kind = reading.choose("kind", choices, default)
    if kind == "signals" and reading.choose("frames", [AXES[varies[1]]], AXES[varies[1]]) != "rows":
        items = [item.T for item in items]
    if kind.startswith("picture"):
        items = as_pictures(items)
    return Dataset("", items, kind, images=items if kind.startswith("picture") else None)
