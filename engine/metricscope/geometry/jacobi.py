"""Thousands of tiny eigenproblems at once.

LAPACK solves them one by one, and spends most of its time on overhead. Here row r of every matrix
lies in one long row, so that each operation of Jacobi's method is one vectorised pass. Read as
complex numbers a + ib, that row pairs neighbouring columns a and b, and a product rotates them.
"""

import numpy as np

from metricscope.geometry.divergences import safe_log
from metricscope.geometry.euclidean import squared_norms

#: Beyond this p, or with fewer matrices than this, LAPACK is quicker.
_LARGEST, _FEWEST = 24, 100
#: The mean squared cosine between columns at which they count as orthogonal.
_SETTLED = 3e-9
_MOST_SWEEPS = 12


def gram_spectra(F: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """log λ as (..., p), and the unit eigenvectors in columns, of FFᵀ for a stack (..., p, p).

    float32 stacks go by Jacobi's method; float64 stacks go to LAPACK.
    """
    p = F.shape[-1]
    if F.dtype != np.float32 or p > _LARGEST or F.size < _FEWEST * p * p:
        double = F.astype(np.float64, copy=False)
        values, vectors = np.linalg.eigh(double @ double.mT)
        return safe_log(values), vectors.astype(F.dtype, copy=False)
    # Rotating F's columns leaves FFᵀ as it is. Once they are orthogonal, column u is √λᵤ·vᵤ.
    stack = np.moveaxis(F, -2, 0).copy()
    rows = stack.reshape(p, -1)
    _orthogonalize(rows)
    values = squared_norms(rows.T)
    rows /= np.sqrt(values)
    return np.log(values, dtype=np.float64).reshape(F.shape[:-1]), np.moveaxis(stack, 0, -2)


def _orthogonalize(rows: np.ndarray) -> None:
    """Make the columns of each p×p matrix orthogonal, where `rows` holds them side by side.

    Neighbours are rotated and change places, so that in p rounds every two have met.
    """
    p, length = rows.shape
    pairings = [
        rows[:, start : length - (length - start) % 2].view(np.complex64) for start in (0, 1)
    ]
    # The last column of one matrix lies beside the first of the next, and must be left alone.
    # With an even p, only the odd rounds have such seams. With an odd p, the rounds share them.
    if p % 2:
        seams = slice(p // 2, None, p), slice(p - 1, None, p)
    else:
        seams = slice(0), slice(p // 2 - 1, None, p // 2)
    spare = np.empty_like(pairings[0])
    for turn in range(_MOST_SWEEPS * p):
        z, seam = pairings[turn % 2], seams[turn % 2]
        # Σ(a + ib)² = (a·a − b·b) + 2i·a·b has twice the angle that makes a and b orthogonal.
        squares = np.square(z, out=spare[:, : z.shape[1]])
        w = squares.view(np.float32).sum(axis=0).view(np.complex64)
        w[seam] = 1
        if turn >= 2 * p and turn % 3 == 0 and _settled(z, w):
            return
        # w ± |w| has half that angle. Swapping its parts turns back by it, and a quarter turn on.
        halfway = np.copysign(np.abs(w) + 1e-30, w.real) + w.real
        w.real, w.imag = w.imag, halfway
        w *= 1 / np.abs(w)
        w[seam] = 1
        z *= w


def _settled(z: np.ndarray, w: np.ndarray) -> bool:
    """Whether the pairs of columns that are about to meet, a fair sample, are orthogonal."""
    norms = squared_norms(z.view(np.float32).T)
    squared_cosines = (w.imag / norms[::2]) * (w.imag / norms[1::2]) / 4
    return bool(squared_cosines.mean() <= _SETTLED)
