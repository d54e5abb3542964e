"""Vectors made ready for learning: centred, scaled where units differ, reduced by PCA."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.geometry.principal import principal_axes
from metricscope.learners.metric import AffineStage, Stage
from metricscope.learners.preprocessing.precision import single_holds_squares
from metricscope.support.blocks import blocks, map_blocks
from metricscope.support.lazy import lazy
from metricscope.support.memory import require_memory

SCALINGS = ("if needed", "standard", "none")
_MOST_ROWS_FOR_PCA = 10_000
_MOST_COLUMNS_OF_A_TABLE = 40
_LEAST_BYTES_TO_BORROW = 2**28


class Centring(AffineStage):
    """(x − mean)·weights, worked in float64 and stored as `dtype`."""

    mean: np.ndarray
    weights: np.ndarray | None
    dtype: str

    def __call__(self, X: np.ndarray) -> np.ndarray:
        result = np.empty(X.shape, self.dtype)

        def fill(rows: slice) -> None:
            np.subtract(X[rows], self.mean, out=result[rows])
            if self.weights is not None:
                result[rows] *= self.weights

        map_blocks(fill, len(X), 2**21 // X.shape[1])
        return result

    def pull_back(self, L: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        L = L if self.weights is None else self.weights[:, None] * L
        return L, offset - self.mean @ L


class Projection(AffineStage):
    """x @ matrix."""

    matrix: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return X @ self.matrix

    def pull_back(self, L: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.matrix @ L, offset


@dataclass(frozen=True, eq=False)
class Features:
    """The training items as centred vectors, and the stages that do the same to new items."""

    stages: tuple[Stage, ...]
    X: np.ndarray
    #: False only for `borrowed` features and their projections.
    centred: bool = True
    _axes: dict[int, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, init=False)

    @lazy
    def spread(self) -> float:
        """The root mean square distance from the centre."""
        return math.sqrt(float(np.einsum("ij,ij->", self.X, self.X, dtype=float)) / len(self.X))

    def axes(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """(variances, axes in columns) of at most `count` principal axes; none of no variance."""
        tier = 32 * math.ceil(count / 32)  # nearby counts share one decomposition
        if tier not in self._axes:
            rows = self.X
            if len(rows) > (most := max(_MOST_ROWS_FOR_PCA, 4 * tier)):
                rows = rows[np.sort(np.random.default_rng(0).permutation(len(rows))[:most])]
            self._axes[tier] = principal_axes(rows if self.centred else rows - rows.mean(0), tier)
        variances, axes = self._axes[tier]
        return variances[:count].copy(), axes[:, :count].copy()

    def projected(self, matrix: np.ndarray) -> "Features":
        """These features times a matrix."""
        stage = Projection(matrix.astype(self.X.dtype))
        return Features((*self.stages, stage), stage(self.X), self.centred)

    def principal(self, count: int) -> "Features":
        """These features on at most `count` principal axes."""
        return self.projected(self.axes(count)[1])


def borrowed(X: np.ndarray) -> Features | None:
    """X itself, uncentred, for a method of differences alone; or None where `centre` is better.

    That spares a copy of large float32 data, if they lie near enough to the origin to lose nothing.
    """
    if X.dtype != np.float32 or X.nbytes < _LEAST_BYTES_TO_BORROW or not X.flags.c_contiguous:
        return None
    rows = X[:: max(len(X) // 256, 1)].astype(float)
    spread = float(np.sqrt(rows.var(axis=0).sum()))
    near = single_holds_squares(spread) and np.linalg.norm(rows.mean(axis=0)) < 4 * spread
    return Features((), X, centred=False) if near else None


def centre(X: np.ndarray, scaling: str = "none", dtype: Any = np.float64) -> Features:
    """X centred, and with each feature scaled to unit variance as `scaling` says.

    float32 is overruled where the values' squares would leave its range.
    """
    mean = sum(map_blocks(lambda rows: X[rows].sum(axis=0, dtype=float), len(X), 1024)) / len(X)
    reach = float(np.abs(X[:: max(len(X) // 64, 1)] - mean).max())
    if not single_holds_squares(reach):
        dtype = np.float64
        if not (X[0] != X).any():
            raise InputError("Every item has the same features. Give items that differ.")
        if np.abs(X - mean).max() < 1e-100:
            raise InputError("The items differ by less than 1e-100. Rescale the features.")
    require_memory(
        X.size * np.dtype(dtype).itemsize,
        f"A working copy of {X.shape[0]:,} × {X.shape[1]:,} features",
        "Use fewer items or features.",
    )
    stage = Centring(np.asarray(mean), unit_weights(X, scaling), np.dtype(dtype).name)
    return Features((stage,), stage(X))


def scales_features(stages: tuple[Stage, ...]) -> bool:
    """Whether one of a metric's stages gives each feature unit variance."""
    return any(isinstance(stage, Centring) and stage.weights is not None for stage in stages)


def unit_weights(X: np.ndarray, scaling: str) -> np.ndarray | None:
    """1 / each feature's standard deviation, or None where the features are left as they are.

    "if needed" scales only features that are plainly in different units. Pixels, histograms and
    embeddings share a unit, and scaling them would only blow up their noise.
    """
    if scaling == "none":
        return None
    variances = np.zeros(X.shape[1])
    first = X[0].astype(float)  # measured from one item, a constant feature is exactly zero
    total = np.zeros(X.shape[1])
    for rows in blocks(len(X), 2**18 // X.shape[1]):
        offsets = X[rows] - first
        total += offsets.sum(axis=0)
        variances += np.einsum("ij,ij->j", offsets, offsets)
    variances = (variances / len(X) - (total / len(X)) ** 2).clip(min=0)
    varying = variances > (1e-14 * first) ** 2
    if scaling == "if needed" and not _units_differ(np.sort(variances[varying])[::-1]):
        return None
    return varying / np.sqrt(np.where(varying, variances, 1))


def _units_differ(variances: np.ndarray) -> bool:
    """Whether these variances, largest first, are too uneven for features of one unit."""
    count = len(variances)
    if count <= _MOST_COLUMNS_OF_A_TABLE:
        return count > 1 and bool(variances[0] > 20**2 * variances[3 * count // 4])
    # Pictures and histograms have many nearly constant features, so more evidence is asked for.
    swamped = variances[: math.ceil(count / 5)].sum() > 0.99 * variances.sum()
    return bool(swamped and variances[0] > 20**2 * variances[count // 2])
