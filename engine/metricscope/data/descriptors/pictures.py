"""Raw pictures of any size, type and colour, as the float arrays that descriptors work on."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from PIL import Image

from metricscope.errors import InputError
from metricscope.support.deferred import importing

#: The weights of red, green and blue in a grey level (ITU-R BT.601).
LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
#: How many pixels a batch holds. Features take tens of numbers a pixel, and should stay in cache.
BATCH_PIXELS = 2**16


def checked_picture(picture: Any, name: str) -> np.ndarray:
    """The picture as (height, width, 1 or 3), in its own type and without transparency."""
    array = np.asarray(picture)
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] > 4 or not array.size or array.dtype.kind not in "buif":
        raise InputError(
            f"{name} is not a picture: it has shape {np.shape(picture)} and type {array.dtype}. "
            "Pass numbers of shape (height, width) or (height, width, 3)."
        )
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"{name} has NaN or infinite pixels. Fill them in or leave it out.")
    return array[..., : 3 if array.shape[2] >= 3 else 1]


def levels_of(picture: np.ndarray) -> np.ndarray:
    """Float32 pixels. Whole numbers are taken as 8-bit levels, or 16-bit if they are uint16."""
    if picture.dtype.kind in "bf":
        return picture.astype(np.float32)
    sixteen_bit = picture.dtype.kind == "u" and picture.dtype.itemsize == 2
    return picture.astype(np.float32) / (65535 if sixteen_bit else 255)


def _resized(picture: np.ndarray, height: int, width: int) -> np.ndarray:
    planes = (Image.fromarray(plane) for plane in np.moveaxis(picture, 2, 0))
    size = (int(width), int(height))
    return np.dstack(
        [np.asarray(plane.resize(size, Image.Resampling.BILINEAR)) for plane in planes]
    )


def grey(pictures: np.ndarray) -> np.ndarray:
    """The grey levels of (..., 1 or 3) pixels, without the last axis."""
    if pictures.shape[-1] == 1:
        return pictures[..., 0]
    # Relative to green, so that a grey picture stored as RGB keeps its levels exactly.
    red, green, blue = np.moveaxis(pictures, -1, 0)
    return green + LUMA[0] * (red - green) + LUMA[2] * (blue - green)


def picture_batches(
    pictures: Iterable[Any], height: int, width: int, colour: bool, name: str = "Picture {}"
) -> Iterator[np.ndarray]:
    """Stacks of shape (some, height, width, 3 if colour else 1), with white at 1.

    Each picture is read once and at most one is held at full size, so lazy folders stay lazy.
    `name` is how an error calls a picture, with a place for its number.
    """
    batch = []
    for index, raw in enumerate(pictures):
        picture = levels_of(checked_picture(raw, name.format(index)))
        if not colour:
            picture = grey(picture)[..., None]
        if picture.shape[:2] != (height, width):
            picture = _resized(picture, height, width)
        batch.append(picture.repeat(3, axis=2) if colour and picture.shape[2] == 1 else picture)
        if len(batch) * height * width >= BATCH_PIXELS:
            yield np.stack(batch)
            batch = []
    if batch:
        yield np.stack(batch)


def edge_strengths(pictures: np.ndarray) -> np.ndarray:
    """The length of the gradient at each pixel of (count, height, width, channels) pictures."""
    slopes = (np.gradient(pictures, axis=axis) for axis in (1, 2) if pictures.shape[axis] > 1)
    return np.sqrt(sum((slope**2 for slope in slopes), np.zeros_like(pictures)))


def with_levels(pixels: np.ndarray, levels: str) -> np.ndarray:
    """Rows of pixels as "given", "standardised", or "equalised" to their ranks from 0 to 1."""
    if levels == "standardised":
        centred = pixels - pixels.mean(axis=1, keepdims=True)
        spreads = centred.std(axis=1, keepdims=True)
        return centred / np.where(np.ptp(pixels, axis=1, keepdims=True) > 0, spreads, 1)
    if levels == "equalised":
        with importing:
            from scipy.stats import rankdata  # it is slow to import, and seldom needed

        return rankdata(pixels, axis=1) / pixels.shape[1]
    return pixels
