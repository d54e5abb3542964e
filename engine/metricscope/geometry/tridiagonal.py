"""The eigenvalues of thousands of tiny symmetric matrices at once, in double precision.

LAPACK spends most of its time on overhead for each matrix. This is its algorithm, Householder's
reduction and then root-free QL steps, with every scalar replaced by a vector over the matrices.
"""

import numpy as np

#: Beyond this p, or with fewer matrices than this, LAPACK is quicker.
_LARGEST, _FEWEST = 6, 1500
#: A squared off-diagonal entry below this, in a matrix whose largest entry is 1, is rounding.
_NEGLIGIBLE = 1e-31
#: The fraction of the matrices that may be left to LAPACK at each eigenvalue.
_STRAGGLERS = 0.01
_MOST_STEPS = 8


def eigenvalues(C: np.ndarray) -> np.ndarray:
    """`eigvalsh` for a stack (..., p, p) of positive definite matrices: (..., p), ascending."""
    p = C.shape[-1]
    if C.dtype != np.float64 or not 1 < p <= _LARGEST or C.size < _FEWEST * p * p:
        return np.linalg.eigvalsh(C)
    stack = C.reshape(-1, p, p)
    A = np.moveaxis(stack, 0, -1).copy()
    scales = np.einsum("iib->ib", A).max(axis=0)
    unsettled = np.zeros(len(stack), bool)
    with np.errstate(all="ignore"):  # a matrix that divides by 0 stays unsettled
        A /= scales
        d, e = _tridiagonal(A)
        for top in range(p - 2):
            for _ in range(_MOST_STEPS):
                _ql_step(d[top:], e[top:])
                if np.count_nonzero(e[top] > _NEGLIGIBLE) <= _STRAGGLERS * len(stack):
                    break
            unsettled |= e[top] > _NEGLIGIBLE
        first = _nearer_eigenvalue(d[-2:], e[-1:])
        d[-1] += d[-2] - first
        d[-2] = first
        values = np.sort((d * scales).T)
    unsettled |= ~np.isfinite(d.sum(axis=0))
    values[unsettled] = np.linalg.eigvalsh(stack[unsettled])
    return values.reshape(C.shape[:-1])


def _tridiagonal(A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The diagonal and squared off-diagonal of tridiagonal forms of A, (p, p, N), which is lost."""
    p = len(A)
    e = np.empty((p - 1, A.shape[-1]))
    for k in range(p - 2):
        v, rest = A[k, k + 1 :], A[k + 1 :, k + 1 :]
        e[k] = np.einsum("ib,ib->b", v, v)
        length = np.copysign(np.sqrt(e[k]), v[0])
        v[0] += length
        v /= np.sqrt(length * v[0])  # now I − vvᵀ reflects the row onto its first entry
        w = np.einsum("ijb,jb->ib", rest, v)
        w -= np.einsum("ib,ib->b", w, v) / 2 * v
        change = v[:, None] * w
        rest -= change
        rest -= change.swapaxes(0, 1)
    e[-1] = A[-1, -2] ** 2
    return np.einsum("iib->ib", A).copy(), e


def _nearer_eigenvalue(d: np.ndarray, e: np.ndarray) -> np.ndarray:
    """Of the leading 2×2 block's eigenvalues, the nearer to its first entry (Wilkinson's shift)."""
    half = (d[1] - d[0]) / 2
    return d[0] - e[0] / (half + np.copysign(np.sqrt(half * half + e[0]), half))


def _ql_step(d: np.ndarray, e: np.ndarray) -> None:
    """One shifted step of Pal, Walker and Kahan, in place. c and s are cos² and sin²."""
    shift = _nearer_eigenvalue(d, e)
    d -= shift
    gamma = d[-1].copy()
    pivot, s = gamma * gamma, None
    for i in reversed(range(len(e))):
        r = pivot + e[i]
        if s is not None:
            np.multiply(s, r, out=e[i + 1])
        c, s = pivot / r, e[i] / r
        earlier, gamma = gamma, c * d[i] - s * gamma
        np.add(earlier, d[i] - gamma, out=d[i + 1])
        pivot = gamma * gamma / c
    e[0], d[0] = s * pivot, gamma
    d += shift
