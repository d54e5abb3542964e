"""Embeddings that take less room: fewer dimensions, and fewer bits for each."""

import math
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.geometry.principal import principal_axes
from metricscope.learners.metric import Metric, VectorMetric

#: The bits that each precision stores for one dimension.
BITS = {"float32": 32, "int8": 8, "binary": 1}
INT8_LIMIT = 127
#: int8's range is fitted on at most so many items, and clips this share of their values.
SCALE_ITEMS, _CLIPPED = 10_000, 1e-4


class QuantizedMetric(VectorMetric):
    """The Euclidean distance between codes. Between bits, that is √(Hamming distance)."""

    precision: str = "int8"
    #: What int8 multiplies by. One scale serves all dimensions, so that distances keep their shape.
    scale: float = 1.0

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        return levels(super().embed(prepared), self.precision, self.scale)


def levels(Z: np.ndarray, precision: str, scale: float) -> np.ndarray:
    """The values that a precision keeps of Z, still as floats: −127 to 127, or 0 and 1."""
    if precision == "int8":
        return np.rint(Z * scale).clip(-INT8_LIMIT, INT8_LIMIT)
    return (Z > 0).astype(Z.dtype) if precision == "binary" else Z


def n_bytes(dimension: int, precision: str) -> int:
    """The room that one item takes."""
    return math.ceil(dimension * BITS[precision] / 8)


def first_axes(metric: Metric, item_shape: tuple[int, ...], dimension: Any) -> VectorMetric:
    """The metric on the first `dimension` axes of its embeddings, or on all of them for None."""
    if isinstance(metric, QuantizedMetric):
        raise InputError(f"This model is {metric.precision} already. Cut the one it came from.")
    if type(metric) is not VectorMetric:
        raise InputError("This model's distance is not one between vectors, so it cannot be cut.")
    most = metric.dimension(item_shape)
    if dimension is None or dimension == most:
        return metric
    if not isinstance(dimension, Integral) or not 1 <= int(dimension) <= most:
        raise InputError(f"dimension cannot be {dimension!r}. Use a whole number, 1 to {most}.")
    L = np.eye(most) if metric.L is None else metric.L
    return replace(metric, L=np.ascontiguousarray(L[:, :dimension]), classifier=None)


def main_axes(embeddings: np.ndarray, count: int, cosine: bool) -> np.ndarray:
    """Principal axes in `count` columns, of which any that the items do not span are 0."""
    some = embeddings[:: math.ceil(len(embeddings) / SCALE_ITEMS)].astype(float)
    axes = principal_axes(some if cosine else some - some.mean(axis=0), count)[1]
    return np.pad(axes, ((0, 0), (0, count - axes.shape[1])))


def rotation(metric: VectorMetric, precision: str) -> np.ndarray | None:
    """The fixed random rotation that learned axes get before their signs are taken.

    A bit gives every axis the same weight, but ordered axes differ widely in variance. A rotation
    evens that out, and changes no distance. Features that are used as they came get none.
    """
    if precision != "binary" or metric.L is None:
        return None
    p = metric.L.shape[1]
    return np.linalg.qr(np.random.default_rng(0).standard_normal((p, p)))[0].astype(metric.L.dtype)


def quantized(metric: VectorMetric, precision: str, embeddings: np.ndarray | None) -> VectorMetric:
    """The metric at a precision. int8 takes its range from some of its `embeddings`."""
    if precision not in BITS:
        raise InputError(f"precision cannot be {precision!r}. Use {', '.join(BITS)}.")
    if precision == "float32":
        return metric
    scale = 1.0
    if precision == "int8":
        if embeddings is None:
            raise InputError(
                "int8 takes its range from a model's items, and this model has none. Cut the "
                "model that was saved with its data, or give it items with with_gallery."
            )
        sizes = np.abs(embeddings[:: math.ceil(len(embeddings) / SCALE_ITEMS)])
        scale = INT8_LIMIT / float(np.quantile(sizes, 1 - _CLIPPED) or sizes.max() or 1)
    turn = rotation(metric, precision)
    L = metric.L if turn is None or metric.L is None else metric.L @ turn
    return QuantizedMetric(L, metric.cosine, precision, scale, stages=metric.stages)
