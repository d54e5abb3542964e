"""Riemannian sparse representation (Harandi, Sanderson, Hartley & Lovell 2012)."""

from collections.abc import Iterator
from dataclasses import field

import numpy as np

from metricscope.geometry.divergences import pairwise_stein
from metricscope.learners.baselines.spd.base import (
    LowestScore,
    SPDClassifier,
    within_class_fraction,
)
from metricscope.learners.metric import Stage, VectorMetric
from metricscope.learners.preprocessing.kernel_features import log_vectors
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.optimize.iterate import StopReason
from metricscope.settings import setting
from metricscope.support.deferred import importing
from metricscope.support.memory import require_memory

#: The least eigenvalue of the kernel matrix, which keeps the code of duplicate items unique.
_LEAST_EIGENVALUE = 1e-6


class SteinRows(Stage):
    """Each matrix as its Stein divergences from the dictionary's matrices."""

    dictionary: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return pairwise_stein(X, self.dictionary)


class SparseResiduals(VectorMetric):
    """An item's embedding is how badly each class's part of its sparse code rebuilds it."""

    #: The dictionary's kernel matrix, and the class of each of its items, counted from 0.
    K: np.ndarray = field(kw_only=True)
    owners: np.ndarray = field(kw_only=True)
    beta: float = field(kw_only=True)
    sparsity: float = field(kw_only=True)

    def sparse_code(self, k: np.ndarray) -> np.ndarray:
        """The a that minimises ½·aᵀKa − aᵀk + sparsity·‖a‖₁."""
        with importing:
            from sklearn.linear_model import lars_path_gram

        options = {"alpha_min": self.sparsity, "max_iter": 10 * len(k), "return_path": False}
        return lars_path_gram(k, self.K, n_samples=1, method="lasso", **options)[2]

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        # Each row is scaled to a largest value of 1. That leaves the order of the classes alone,
        # and an item far from the whole dictionary still gets a code that is not zero.
        rows = np.exp(-self.beta * (prepared - prepared.min(axis=1, keepdims=True)))
        return np.stack([self._residuals(k) for k in rows])

    def _residuals(self, k: np.ndarray) -> np.ndarray:
        """‖φ(x) − Σ aᵢφ(Xᵢ)‖² − ‖φ(x)‖² = aᵀKa − 2aᵀk, over each class's own atoms."""
        a = self.sparse_code(k)
        used = np.flatnonzero(a)
        a, owners = a[used], self.owners[used]
        K = self.K[np.ix_(used, used)] * (owners[:, None] == owners)
        return np.bincount(owners, a * (K @ a - 2 * k[used]), self.owners.max() + 1)


class RSR(SPDClassifier):
    """Riemannian sparse representation: rebuild an SPD matrix from a few training matrices.

    In the feature space φ of the kernel exp(−β·Stein), a query X gets the lasso coefficients

        v = argmin ‖φ(X) − Σ vᵢ·φ(Xᵢ)‖² + λ·‖v‖₁

    and the class whose own coefficients leave the least residual wins. It needs labels.

    This is a classifier, so compare it by accuracy. Its scores say little about other classes, so
    its distance is the plain one unless `distance` is "scores".

    References
    ----------
    M. Harandi, C. Sanderson, R. Hartley and B. Lovell, "Sparse Coding and Dictionary Learning for
    Symmetric Positive Definite Matrices: A Kernel Approach", ECCV 2012.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("vowels")
    >>> model = ms.RSR().fit(data.X[::4], data.y[::4])
    >>> model.score(data.X[1::4], data.y[1::4]) > 0.5
    True
    """

    sharpness: float = setting(
        1.0,
        "Kernel sharpness",
        "The kernel's β, in units of one over the mean divergence between training items.",
        symbol="β",
        limits=(1e-3, 1e3),
        slider=(0.1, 30.0),
        log=True,
        trials=(1.0, 0.3, 3.0, 10.0),
    )
    sparsity: float = setting(
        0.01,
        "Sparsity",
        "The lasso's weight, as a fraction of the least weight that makes every coefficient zero.",
        symbol="λ",
        limits=(1e-5, 0.99),
        slider=(1e-3, 0.9),
        log=True,
        trials=(0.01, 0.1, 0.001),
    )

    def check(self, training: Training) -> None:
        count = len(training.X)
        require_memory(40 * count**2, f"RSR on {count:,} items", "Train on fewer items.")

    def learn_on(self, training: Training) -> Iterator[Step]:
        logs, labels = log_vectors(training), training.labels
        yield Step(0, within_class_fraction(logs.X, labels), VectorMetric(stages=logs.stages))

        stage = training.cached("stein dictionary", lambda: SteinRows(training.X.copy()))
        S = training.cached("stein rows", lambda: stage(stage.dictionary))
        beta = self.sharpness / max(float(S.mean()), 1e-12)
        K = np.exp(-beta * S)
        # Below (n − 1)/2 only some β give a valid kernel. A shift keeps the lasso convex.
        K[np.diag_indices_from(K)] += max(_LEAST_EIGENVALUE - np.linalg.eigvalsh(K)[0], 0)
        classes, owners = np.unique(labels, return_inverse=True)
        metric = SparseResiduals(
            K=K,
            owners=owners,
            beta=beta,
            sparsity=float(self.sparsity),
            stages=(stage,),
            classifier=LowestScore(classes),
        )
        cost = within_class_fraction(metric.embed(S), labels)
        yield Step(1, cost, metric, stop=StopReason.CLOSED_FORM)
