"""When learning uses float32: where there is enough work to gain from it, and it loses nothing.

float32 halves the memory traffic of large products, but keeps only seven digits.
"""

from typing import Any

import numpy as np

from metricscope.support.blocks import blocks

#: float32 gains nothing below these sizes, by what a method's work grows with: the entries of its
#: features, the items that it compares each with each, or its pairs.
LEAST_WORK = {"entries": 200_000, "items": 250, "pairs": 10_000}
#: Up to this ‖z‖², squared distances that are formed from dot products err by about 0.001.
_LARGEST_SQUARED_NORM = 1e4
#: An eigenvalue must be above this fraction of its matrix's trace to survive rounding.
_SMALLEST_EIGENVALUE = 1e-6


def float_type(size: int, unit: str, precision: str = "by size") -> Any:
    """The type for work on `size` of a unit in LEAST_WORK, unless `precision` settles it."""
    single = size >= LEAST_WORK[unit] if precision == "by size" else precision == "single"
    return np.float32 if single else np.float64


def single_holds_squares(magnitude: float) -> bool:
    """Whether sums of squares of numbers of this size stay well within float32's range."""
    return 1e-10 < magnitude < 1e10


def single_holds_distances(squared_norms: np.ndarray) -> bool:
    """Whether float32 will do for the distances between vectors of these squared lengths."""
    return bool(squared_norms.max() < _LARGEST_SQUARED_NORM)


def single_holds_eigenvalues(X: np.ndarray) -> bool:
    """Whether float32 will do for the eigenvalues of a stack of SPD matrices."""
    traces, n = np.linalg.trace(X), X.shape[1]
    try:
        for rows in blocks(len(X), 2**18 // n**2):
            floor = _SMALLEST_EIGENVALUE * traces[rows, None, None]
            np.linalg.cholesky(X[rows] - floor * np.eye(n))
    except np.linalg.LinAlgError:
        return False
    return bool(traces.max() < 1e6 * traces.min())
