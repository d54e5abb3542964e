"""Descriptors of sets of any length: of pictures, of a signal's readings, of skeleton poses."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from metricscope.data.descriptor import Descriptor
from metricscope.data.descriptors.moments import (
    EARLIER_UNITS,
    RANK_TOLERANCE,
    check_stack_size,
    covariance,
    gaussian_embedding,
    regularized,
    ridge_setting,
    units_setting,
)
from metricscope.data.descriptors.pictures import edge_strengths, picture_batches, with_levels
from metricscope.data.descriptors.pixels import colour_setting, height_setting, width_setting
from metricscope.errors import InputError
from metricscope.settings import setting


def _numbers(item: Any, index: int, axes: tuple[str, ...]) -> np.ndarray:
    """One item as a finite float64 array with the named axes."""
    remedy = f"Give each item as numbers of shape ({', '.join(axes)})."
    try:
        array = np.asarray(item)
    except ValueError:
        raise InputError(f"The frames of item {index} differ in size. {remedy}") from None
    if array.ndim != len(axes) or not array.size or array.dtype.kind not in "buif":
        raise InputError(f"Item {index} has shape {array.shape} and type {array.dtype}. {remedy}")
    if not np.isfinite(array).all():
        raise InputError(f"Item {index} has NaN or infinite values. Fill them in or leave it out.")
    return array.astype(np.float64, copy=False)


def _holds_pictures(item: Any) -> bool:
    return bool(np.iterable(item) and np.ndim(next(iter(item), 0)) >= 2)


class SetDescriptor(Descriptor):
    """Reads each item as a (frames, n) array."""

    def frames(self, item: Any, index: int) -> np.ndarray:
        """The vectors of item number `index`, one a row."""
        raise NotImplementedError

    def each(self, items: Sequence[Any]) -> Iterator[tuple[Any, np.ndarray]]:
        """One item after another with its frames, which are all of one width."""
        if len(items) == 0:
            raise InputError("There are no items to describe. Pass at least one.")
        width = 0
        for index, item in enumerate(items):
            frames = self.frames(item, index)
            width = width or frames.shape[1]
            if frames.shape[1] != width:
                raise InputError(
                    f"Item {index} has {frames.shape[1]} values a frame, but item 0 has {width}. "
                    "Give all items the same channels, with time along the first axis."
                )
            yield item, frames

    def n_units(self, item: Any) -> int | None:
        """How many units the channels take turns in, or None if each may have its own."""
        return None

    def moments(
        self, items: Sequence[Any], ridge: float, units: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each item's mean (N, n) and positive definite covariance (N, n, n)."""
        means: list[np.ndarray] = []
        covariances, n_units = [], None
        for item, frames in self.each(items):
            check_stack_size(len(items), frames.shape[1])
            n_units = self.n_units(item) if not means else n_units
            means.append(frames.mean(axis=0))
            covariances.append(covariance(frames))
        return np.stack(means), regularized(np.stack(covariances), ridge, units, n_units)


class PicturesOrSignal(SetDescriptor):
    """A frame is one reading of a signal, or the pixels of one resized picture."""

    takes = ("picture sets", "signals")

    height: int = height_setting(20, advanced=True)
    width: int = width_setting(20, advanced=True)
    colour: bool = colour_setting(False, advanced=True)
    levels: str = setting(
        "given",
        "Grey levels",
        "Whether each picture's levels stay as given, get mean 0 and variance 1 (standardised), or "
        "are spread evenly (equalised). Both lessen the effect of lighting and of surface colour.",
        choices=("given", "standardised", "equalised"),
        advanced=True,
    )
    edges: bool = setting(
        False,
        "Edges",
        "Whether each picture is first replaced by the size of its gradient, which shows outlines.",
        choices=(False, True),
        advanced=True,
    )

    def n_units(self, item: Any) -> int | None:
        return 1 if _holds_pictures(item) else None

    def frames(self, item: Any, index: int) -> np.ndarray:
        if not _holds_pictures(item):
            return _numbers(item, index, ("time", "channels"))
        name = f"Picture {{}} of set {index}"
        batches = picture_batches(item, self.height, self.width, self.colour, name)
        pictures = np.concatenate(list(batches), dtype=float)
        pixels = (edge_strengths(pictures) if self.edges else pictures).reshape(len(pictures), -1)
        return with_levels(pixels, self.levels)


class Covariance(PicturesOrSignal):
    """The n×n covariance of the frames."""

    name = "covariance"
    title = "Covariance"
    gives = "spd"
    when_not_stored = EARLIER_UNITS

    ridge: float = ridge_setting(0.0)
    units: str = units_setting()

    def __call__(self, items: Sequence[Any]) -> np.ndarray:
        return self.moments(items, self.ridge, self.units)[1]


class Gaussian(PicturesOrSignal):
    """The frames' mean and covariance in one (n+1)×(n+1) matrix of determinant 1."""

    name = "gaussian"
    title = "Gaussian embedding"
    gives = "spd"
    when_not_stored = EARLIER_UNITS

    ridge: float = ridge_setting(0.0)
    units: str = units_setting()

    def __call__(self, items: Sequence[Any]) -> np.ndarray:
        return gaussian_embedding(*self.moments(items, self.ridge, self.units))


class Subspace(PicturesOrSignal):
    """An orthonormal basis of the k-dimensional subspace that fits the uncentred frames best."""

    name = "subspace"
    title = "Subspace"
    gives = "subspaces"

    dimension: int = setting(
        5,
        "Dimension",
        "How many directions describe a set. Every set needs at least as many frames.",
        symbol="k",
        limits=(1, 1000),
        slider=(1, 20),
    )

    def __call__(self, items: Sequence[Any]) -> np.ndarray:
        return np.stack([self._basis(frames, i) for i, (_, frames) in enumerate(self.each(items))])

    def _basis(self, frames: np.ndarray, index: int) -> np.ndarray:
        k, n = self.dimension, frames.shape[1]
        if k >= n:
            raise InputError(
                f"Frames have {n} values, so subspaces of dimension {k} cannot differ. "
                f"Use a dimension below {n}."
            )
        basis, singular_values, _ = np.linalg.svd(frames.T, full_matrices=False)
        rank = np.count_nonzero(singular_values > np.sqrt(RANK_TOLERANCE) * singular_values[0])
        if rank < k:
            raise InputError(
                f"The {len(frames)} frames of item {index} span only {rank} dimensions, not {k}. "
                "Lower the dimension, or leave the item out."
            )
        return basis[:, :k]


class JointDifferences(SetDescriptor):
    """The Gaussian embedding of each joint's movement from the pose before and to the pose after.

    Twenty joints in 3-D give 120 values a frame, and a 121×121 matrix.
    """

    name = "joint-differences"
    title = "Skeleton joint differences"
    takes = ("skeletons",)
    gives = "spd"
    when_not_stored = EARLIER_UNITS

    lag: int = setting(
        1,
        "Lag",
        "How many frames away the poses before and after are.",
        limits=(1, 100),
        slider=(1, 5),
    )
    ridge: float = ridge_setting(0.001)
    units: str = units_setting()

    def __call__(self, items: Sequence[Any]) -> np.ndarray:
        return gaussian_embedding(*self.moments(items, self.ridge, self.units))

    def n_units(self, item: Any) -> int:
        return np.shape(item)[2]

    def frames(self, item: Any, index: int) -> np.ndarray:
        poses = _numbers(item, index, ("time", "joints", "coordinates"))
        # Trackers write a pose of zeros where they lose the body.
        poses = poses.reshape(len(poses), -1)[poses.any(axis=(1, 2))]
        lag = self.lag
        if len(poses) < 2 * lag + 2:
            raise InputError(
                f"Item {index} has {len(poses)} tracked poses, but a lag of {lag} needs "
                f"{2 * lag + 2}. Leave it out, or lower the lag."
            )
        moves = poses[lag:] - poses[:-lag]
        return np.hstack([moves[:-lag], moves[lag:]])
