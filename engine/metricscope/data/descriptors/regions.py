"""Region covariance (Tuzel, Porikli & Meer 2006): a picture as the covariance of local features.

Each feature map takes (some, height, width) grey levels and adds a last axis of features.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from metricscope.data.descriptors.moments import (
    EARLIER_UNITS,
    check_stack_size,
    covariance,
    regularized,
    ridge_setting,
    units_setting,
)
from metricscope.data.descriptors.pictures import grey
from metricscope.data.descriptors.pixels import PictureDescriptor, height_setting, width_setting
from metricscope.errors import InputError
from metricscope.settings import setting
from metricscope.support.deferred import importing

GABOR_WAVELENGTHS = (3, 5, 8)
GABOR_ORIENTATIONS = 8
DAISY_RADIUS = 6
DAISY_STEP = 4


def gradient_features(levels: np.ndarray) -> np.ndarray:
    """|Ix|, |Iy|, |Ixx|, |Iyy| and the gradient's length."""
    dy, dx = np.gradient(levels, axis=(1, 2))
    second = np.gradient(dx, axis=2), np.gradient(dy, axis=1)
    return np.abs(np.stack([dx, dy, *second, np.hypot(dx, dy)], axis=-1))


@cache
def gabor_bank() -> np.ndarray:
    """Complex Gabor filters, padded to one odd square: (filters, size, size)."""
    from skimage.filters import gabor_kernel

    angles = np.pi * np.arange(GABOR_ORIENTATIONS) / GABOR_ORIENTATIONS
    kernels = [gabor_kernel(1 / length, angle) for length in GABOR_WAVELENGTHS for angle in angles]
    size = max(max(kernel.shape) for kernel in kernels)
    return np.stack([np.pad(k, [((size - side) // 2,) * 2 for side in k.shape]) for k in kernels])


def gabor_features(levels: np.ndarray) -> np.ndarray:
    """The size of each Gabor filter's response, with the picture mirrored at its edges."""
    with importing:
        from scipy.signal import fftconvolve

    bank = gabor_bank().astype(np.complex64)
    margin = (bank.shape[-1] // 2,) * 2
    padded = np.pad(levels, [(0, 0), margin, margin], mode="symmetric")
    responses = fftconvolve(padded[:, None], bank[None], mode="valid", axes=(2, 3))
    return np.moveaxis(np.abs(responses), 1, -1)


def daisy_features(levels: np.ndarray) -> np.ndarray:
    """DAISY, a dense SIFT: 16 histograms of 8 gradient orientations at every fourth pixel."""
    from skimage.feature import daisy

    layout = {"step": DAISY_STEP, "radius": DAISY_RADIUS, "rings": 3, "histograms": 5}
    return np.stack([daisy(picture, normalization="l2", **layout) for picture in levels])


class RegionCovariance(PictureDescriptor):
    """The covariance, over a picture, of position, colour and the chosen local features."""

    name = "region-covariance"
    title = "Region covariance"
    gives = "spd"
    when_not_stored = EARLIER_UNITS

    height: int = height_setting(64)
    width: int = width_setting(64)
    features: str = setting(
        "gradients",
        "Local features",
        "5 derivatives, 24 Gabor filters, or 128 SIFT-like values with the 3×3 pixels around.",
        choices=("gradients", "gabor", "sift"),
    )
    position: bool = setting(
        True,
        "Position",
        "Include x and y: good for aligned objects, of no use for textures.",
        choices=(False, True),
    )
    ridge: float = ridge_setting(0.0)
    units: str = units_setting()

    def __call__(self, items: Sequence[Any]) -> np.ndarray:
        least = 2 * DAISY_RADIUS + DAISY_STEP + 1 if self.features == "sift" else 2
        if min(self.height, self.width) < least:
            raise InputError(
                f"{self.height}×{self.width} pixels are too few for {self.features!r} features. "
                f"Use a height and a width of at least {least}."
            )
        blank = np.zeros((1, least, least, 3 if self.colour else 1), np.float32)
        check_stack_size(len(items), self.describe(blank).shape[-1])
        return regularized(super().__call__(items), self.ridge, self.units)

    def describe(self, pictures: np.ndarray) -> np.ndarray:
        # Filters see the levels less one pixel's, so that a flat picture gives exactly zero.
        levels = grey(pictures - pictures[:, :1, :1])
        if self.features == "sift":
            maps = [_patches(pictures), daisy_features(levels)]
        else:
            local = gabor_features if self.features == "gabor" else gradient_features
            maps = [pictures, local(levels)]
        count, rows, columns, _ = maps[0].shape
        if self.position:
            places = np.dstack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)))
            maps.insert(0, np.broadcast_to(places, (count, rows, columns, 2)))
        return covariance(np.concatenate(maps, axis=-1).reshape(count, rows * columns, -1))


def _patches(pictures: np.ndarray) -> np.ndarray:
    """The 3×3 pixels around each place that `daisy_features` describes."""
    grid = slice(DAISY_RADIUS - 1, 1 - DAISY_RADIUS, DAISY_STEP)
    windows = sliding_window_view(pictures, (3, 3), axis=(1, 2))[:, grid, grid]
    return windows.reshape(*windows.shape[:3], -1)
