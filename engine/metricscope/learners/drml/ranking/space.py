"""The coordinates in which the softmax loss is minimised: whitened, and then on principal axes."""

from dataclasses import dataclass

import numpy as np

from metricscope.learners.drml.ranking.batches import batches_of
from metricscope.learners.drml.setup import WHITENED_DIMENSION, principal
from metricscope.learners.metric import VectorMetric
from metricscope.learners.preprocessing.features import Features
from metricscope.learners.preprocessing.sensitivity import stretching
from metricscope.learners.training import Training
from metricscope.support.blocks import blocks
from metricscope.support.deferred import linalg
from metricscope.support.lazy import lazy

#: Features up to this wide are whitened whole.
_WIDEST = 1024
#: The coordinates of all the items are kept if they have no more entries than this.
MOST_KEPT = 2**25
#: Larger matrices go to SciPy, which is quicker on them. Its threads would slow small ones down.
_LARGE = 500


@dataclass(frozen=True, eq=False)
class Space:
    """The coordinates `features.X @ basis`, where `features` may be of a sample of `items`."""

    items: np.ndarray
    features: Features
    #: None stands for the identity.
    basis: np.ndarray | None

    @classmethod
    def whitened(
        cls,
        items: np.ndarray,
        sample: Training,
        features: Features,
        strength: float,
        p: int,
        whole: bool,
    ) -> "Space":
        """The principal axes of the whitened features, so that the first p are the closed form.

        Very wide features are first reduced by PCA, unless they are to be kept `whole`.
        """
        n_items, n = features.X.shape
        if not whole and n > min(_WIDEST, n_items):
            reduced = principal(sample, features, min(max(WHITENED_DIMENSION, p), n - 1))
            features = reduced if reduced.X.shape[1] >= p else features
        X = features.X

        def basis() -> np.ndarray:
            total = sample.cached((features, "total"), lambda: X.T @ X)
            A = np.eye(X.shape[1])
            if strength and sample.supervision.values is not None:
                A = stretching(sample, features, strength)
            elif strength:
                A = _whitener(sample.cached((features, "within"), within), strength)
            A = A.astype(X.dtype, copy=False)
            values, axes = _eigenpairs(A.T @ total @ A)
            # Directions without variance hold only rounding errors, which Adam would blow up.
            real = np.count_nonzero(values > 16 * np.finfo(X.dtype).eps * values[-1])
            A = A @ axes[:, ::-1][:, : max(real, p)]
            A[:, real:] = 0
            signs = np.where(np.random.default_rng(0).standard_normal(len(A)) @ A < 0, -1, 1)
            return A * signs.astype(X.dtype)

        def within() -> np.ndarray:
            return batches_of(sample).scatter(X).astype(X.dtype)

        return cls(items, features, sample.cached((features, "basis", strength, p), basis))

    @property
    def width(self) -> int:
        """The number of coordinates."""
        return (self.features.X if self.basis is None else self.basis).shape[1]

    def metric(self, L: np.ndarray | None, cosine: bool = False) -> VectorMetric:
        """The distance that maps these coordinates by L."""
        if self.basis is not None:
            L = self.basis if L is None else self.basis @ L
        return VectorMetric(L, cosine, stages=self.features.stages)

    def of_some(self, rows: np.ndarray | slice) -> np.ndarray:
        """The coordinates of these items, worked out afresh."""
        whole = len(self.features.X) == len(self.items)
        X = self.features.X[rows] if whole else self.metric(None).prepare(self.items[rows])
        return self.of_features(X)

    def of_features(self, X: np.ndarray) -> np.ndarray:
        """The coordinates of rows like those of `features.X`."""
        return X if self.basis is None else X @ self.basis

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return self.of_some(rows) if self._kept is None else self._kept[rows]

    @lazy
    def _kept(self) -> np.ndarray | None:
        if len(self.items) * self.width > MOST_KEPT:
            return None
        kept = np.empty((len(self.items), self.width), self.features.X.dtype)
        for rows in blocks(len(kept), 4096):
            kept[rows] = self.of_some(rows)
        return kept


def _whitener(scatter: np.ndarray, strength: float) -> np.ndarray:
    """A with AᵀCA = I, where C is the scatter shrunk by 1 − strength. Any such A will do."""
    n, typical = len(scatter), float(scatter.diagonal().mean(dtype=float))
    if not typical > 0:  # similar items are identical, so there is nothing to even out
        return np.eye(n)
    C = np.multiply(scatter, strength / typical, dtype=float)
    C[np.diag_indices(n)] += 1 - strength
    if n < _LARGE:
        return np.linalg.inv(np.linalg.cholesky(C)).T
    return linalg.lapack.dtrtri(linalg.cholesky(C.T, overwrite_a=True), overwrite_c=True)[0]


def _eigenpairs(S: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenpairs of a symmetric matrix. NumPy would work on float32 in float64."""
    if len(S) < _LARGE:
        return np.linalg.eigh(S)
    return linalg.eigh(S.T, driver="evd", overwrite_a=True)
