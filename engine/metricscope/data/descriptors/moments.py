"""From a set of vectors to an SPD matrix: its covariance, or its Gaussian as one matrix."""

from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.geometry.matrices import from_eigenpairs, logdet, symmetric_part
from metricscope.settings import setting

#: An eigenvalue below this fraction of the largest counts as zero.
RANK_TOLERANCE = 1e-10
#: The most variance that a missing direction is given, as a fraction of the trace.
LARGEST_FILL = 1e-5
#: Axes share a unit up to the first ratio of variances, and have their own past the second.
_AXIS_SPREADS = (100, 1000)
#: Model files from before the `units` setting treated all channels alike.
EARLIER_UNITS = {"units": "shared"}
#: The most numbers in one stack of matrices: 2 GiB.
MOST_ENTRIES = 2**28


def ridge_setting(default: float) -> Any:
    """Declare the ridge of a covariance."""
    return setting(
        default,
        "Ridge",
        "Adds δ·trace to every variance, or with separate units each channel's own share; the "
        "set-to-set paper has 0.001. At 0, only a rank-deficient covariance is changed.",
        symbol="δ",
        limits=(0.0, 1.0),
        slider=(0.0, 0.01),
    )


def units_setting() -> Any:
    """Declare whether a covariance's channels are repaired each in its own unit."""
    return setting(
        "auto",
        "Channel units",
        "Separate scales the ridge and any repair to each channel's own variance. Shared treats "
        "all channels alike. Auto is shared for pixels or with a ridge, unless a skeleton's axes "
        "differ greatly in size, and otherwise separate.",
        choices=("auto", "separate", "shared"),
        advanced=True,
    )


def check_stack_size(count: int, n: int) -> None:
    """Refuse a stack of `count` n×n matrices that is too large, before any is computed."""
    if count * n * n > MOST_ENTRIES:
        raise InputError(
            f"{count:,} matrices of {n:,}×{n:,} would take more than 2 GiB. Use fewer items or "
            "smaller pictures, and check that signals have shape (time, channels)."
        )


def covariance(vectors: np.ndarray) -> np.ndarray:
    """The unbiased covariance of (..., count, n) vectors, in float64."""
    # Taking the first vector off leaves a constant channel exactly zero, which its mean may not.
    centred = np.subtract(vectors, vectors[..., :1, :], dtype=np.float64)
    centred -= centred.mean(axis=-2, keepdims=True)
    return centred.mT @ centred / max(vectors.shape[-2] - 1, 1)


def regularized(
    C: np.ndarray, ridge: float, units: str = "auto", n_units: int | None = None
) -> np.ndarray:
    """A stack of covariances made positive definite, each by itself.

    After the ridge, a matrix of full rank stays as it is. In any other, only the eigenvalues that
    are zero change: to half the smallest of the rest, or to 1e-5 of the trace if that is less.
    With separate units all this is done to the correlations, so that rescaling a channel only
    rescales its row and column of the result. Under "auto", `n_units` says how many units
    the channels take turns in: 1 for pixels, and 3 for coordinates in space.
    """
    traces = np.linalg.trace(C)
    if not traces.all():
        raise InputError(
            f"Item {traces.argmin()} never varies, so it has no covariance. "
            "Leave it out, or give it at least two different frames."
        )
    variances = C.diagonal(axis1=1, axis2=2)
    if units == "auto" and n_units and n_units > 1:
        variances = _axis_units(variances, n_units)
    elif units == "shared" or (units == "auto" and (ridge > 0 or n_units)):
        return _lifted(C, ridge)
    # A constant channel shows no unit. It takes the smallest, so that it cannot drown another.
    least = variances.min(axis=1, where=variances > 0, initial=np.inf, keepdims=True)
    deviations = np.sqrt(np.maximum(variances, least))
    scales = deviations[:, :, None] * deviations[:, None, :]
    C = symmetric_part(C)
    correlations = C / scales
    return C + (_lifted(correlations, ridge) - correlations) * scales


def _axis_units(variances: np.ndarray, n_axes: int) -> np.ndarray:
    """A variance for each channel: one for all, unless the axes are too unlike to share a unit.

    The change is gradual, so that similar items get similar matrices.
    """
    axes = variances.reshape(len(variances), -1, n_axes).mean(axis=1)
    least = axes.min(axis=1, where=axes > 0, initial=np.inf, keepdims=True)
    spread = axes.max(axis=1, keepdims=True) / least
    power = np.interp(np.log(spread), np.log(_AXIS_SPREADS), (0, 1))
    return np.tile(axes**power, variances.shape[1] // n_axes)


def _lifted(C: np.ndarray, ridge: float) -> np.ndarray:
    n, traces = C.shape[-1], np.linalg.trace(C)
    C = C + ridge * traces[:, None, None] * np.eye(n)
    if ridge <= RANK_TOLERANCE:
        deficient = _rank_deficient(C)
        values, vectors = np.linalg.eigh(C[deficient])
        seen = values > RANK_TOLERANCE * values[:, -1:]
        smallest = values.min(axis=1, where=seen, initial=np.inf)
        fill = np.minimum(smallest / 2, LARGEST_FILL * traces[deficient])
        C[deficient] = from_eigenpairs(np.where(seen, values, fill[:, None]), vectors)
    return symmetric_part(C)


def _rank_deficient(C: np.ndarray) -> np.ndarray:
    """Judged on correlations, so that a channel in small units does not count as missing."""
    deviations = np.sqrt(C.diagonal(axis1=1, axis2=2))
    deviations[deviations == 0] = 1
    values = np.linalg.eigvalsh(C / deviations[:, :, None] / deviations[:, None, :])
    return values[:, 0] <= RANK_TOLERANCE * values[:, -1]


def gaussian_embedding(means: np.ndarray, C: np.ndarray) -> np.ndarray:
    """|C|^(−1/(n+1))·[[C + μμᵀ, μ], [μᵀ, 1]] for (N, n) means and (N, n, n) SPD covariances."""
    n = C.shape[-1]
    extended = np.column_stack([means, np.ones(len(means))])
    embedded = extended[:, :, None] * extended[:, None, :]
    embedded[:, :n, :n] += C
    return embedded * np.exp(-logdet(C) / (n + 1))[:, None, None]
