"""Euclidean distances and means of the rows of matrices."""

import numpy as np

from metricscope.support.deferred import sparse

#: Up to this many multiplications, a dense product takes less time than making a sparse matrix.
_DENSE_PRODUCTS = 2**20


def squared_norms(A: np.ndarray) -> np.ndarray:
    """‖a‖² for each row."""
    return np.einsum("ij,ij->i", A, A)


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """‖a − b‖² for every row a of A and b of B, shape (len(A), len(B)). Equal rows give 0."""
    # ‖a − b‖² = ‖a‖² + ‖b‖² − 2a·b is one product, but cancels far from the origin: centre first.
    centre = B.mean(axis=0) if len(B) else 0
    A, B = A - centre, B - centre
    left, right = squared_norms(A), squared_norms(B)
    result = (-2 * A) @ B.T
    result += left[:, None]
    result += right
    # What remains of the cancellation matters only for near twins. Those are done directly.
    doubtful = np.flatnonzero(result < np.finfo(result.dtype).eps ** 0.5 * left[:, None])
    for block in np.array_split(doubtful, 1 + doubtful.size * A.shape[1] // 2**22):
        rows, columns = np.divmod(block, len(B))
        result[rows, columns] = squared_norms(A[rows] - B[columns])
    return result


def class_means(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean row of X for each label code, and zeros for a code that does not occur."""
    sizes, rows = np.bincount(labels), np.arange(len(X))
    shares = (1 / sizes[labels]).astype(X.dtype)
    if len(sizes) * X.size > _DENSE_PRODUCTS:
        return sparse.csr_array((shares, (labels, rows))) @ X
    members = np.zeros((len(sizes), len(X)), X.dtype)
    members[labels, rows] = shares
    return members @ X
