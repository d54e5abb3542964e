"""The fixed distances between SPD matrices: affine-invariant, Stein and log-Euclidean."""

from collections.abc import Iterator

import numpy as np

from metricscope.evaluation.ranking import smallest
from metricscope.geometry.divergences import (
    BLOCK_ENTRIES,
    each_with_each,
    paired_aim,
    paired_stein,
    pairwise_stein,
    ratios,
    safe_log,
    with_whiteners,
)
from metricscope.geometry.euclidean import squared_distances
from metricscope.geometry.matrices import half_vectorize, matrix_function
from metricscope.learners.base import Learner
from metricscope.learners.metric import Metric
from metricscope.learners.plain import plain_metric, without_learning
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.learners.tuning.policy import Policy
from metricscope.optimize.iterate import StopReason
from metricscope.settings import setting
from metricscope.support.blocks import blocks, map_blocks

#: Bounds are loosened by this much, so that rounding cannot rule out a true neighbour.
_SLACK = 1e-6


class AffineInvariantMetric(Metric):
    """‖log(B^(−½)·A·B^(−½))‖. An embedding is the matrix with its whitener."""

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        return with_whiteners(prepared)

    def between(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return each_with_each(paired_aim, queries, gallery)

    def paired(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return paired_aim(queries, gallery)

    def nearest(
        self, queries: np.ndarray, gallery: np.ndarray, k: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Exact, though most distances are never computed.

        The log-Euclidean distance is a lower bound. Whitening by the gallery's centre leaves the
        distance as it is, and makes that bound tight.
        """
        if 4 * k > len(gallery):
            return super().nearest(queries, gallery, k)
        matrices = gallery[:, 0]
        centre = with_whiteners((matrices / np.linalg.trace(matrices)[:, None, None]).mean(axis=0))
        near, far = (
            half_vectorize(matrix_function(ratios(embeddings, centre), safe_log))
            for embeddings in (queries, gallery)
        )
        found = [
            self._pruned(queries[rows], gallery, np.sqrt(squared_distances(near[rows], far)), k)
            for rows in blocks(len(queries), 2**22 // len(gallery))
        ]
        distances, positions = map(np.concatenate, zip(*found, strict=True))
        return distances, positions

    def _pruned(
        self, queries: np.ndarray, gallery: np.ndarray, bounds: np.ndarray, k: int
    ) -> tuple[np.ndarray, np.ndarray]:
        distances = np.full(bounds.shape, np.inf)

        def measure(rows: np.ndarray, columns: np.ndarray) -> None:
            def fill(part: slice) -> None:
                i, j = rows[part], columns[part]
                distances[i, j] = paired_aim(queries[i], gallery[j])

            map_blocks(fill, len(rows), BLOCK_ENTRIES // gallery[0].size)

        likely = smallest(bounds, k)[1]
        measure(np.arange(len(queries)).repeat(k), likely.ravel())
        radius = np.take_along_axis(distances, likely, axis=1).max(axis=1, keepdims=True)
        measure(*np.nonzero((bounds <= radius * (1 + _SLACK) + _SLACK) & np.isinf(distances)))
        return smallest(distances, k)


class SteinMetric(Metric):
    """The square root of the Stein divergence, which obeys the triangle inequality."""

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        return prepared

    def between(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return np.sqrt(pairwise_stein(queries, gallery))

    def paired(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return np.sqrt(paired_stein(queries, gallery))


def affordable_eigenproblems(n: int) -> int:
    """About how many n×n matrices' eigenvalues a live frame can wait for."""
    return int(6e5 / (n**2 + n**3 / 150 + 5))


class SPDDistancePolicy(Policy):
    """Allows for the matrix decomposition that each pair may need."""

    learner: "SPDDistance"

    def affordable_distances(self, training: Training) -> int:
        if self.learner.metric == "log-euclidean":
            return super().affordable_distances(training)
        count = affordable_eigenproblems(training.X.shape[1])
        return max(count if self.learner.metric == "aim" else 8 * count, 100)


class SPDDistance(Learner):
    """A fixed distance between SPD matrices, which learns nothing.

        aim:            ‖log(Y^(−½)·X·Y^(−½))‖
        stein:          √(log det((X + Y)/2) − ½·log det(XY))
        log-euclidean:  ‖log X − log Y‖

    Fitting only stores the items that `predict` compares with.

    References
    ----------
    X. Pennec, P. Fillard and N. Ayache, "A Riemannian Framework for Tensor Computing", IJCV 2006.

    S. Sra, "A New Metric on the Manifold of Kernel Matrices with Application to Matrix Geometric
    Means", NIPS 2012.

    V. Arsigny, P. Fillard, X. Pennec and N. Ayache, "Log-Euclidean Metrics for Fast and Simple
    Calculus on Diffusion Tensors", Magnetic Resonance in Medicine, 2006.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("vowels")
    >>> model = ms.SPDDistance("stein").fit(data.X[::4], data.y[::4])
    >>> model.score(data.X[1::4], data.y[1::4]) > 0.5
    True
    """

    kinds = ("spd",)
    needs = "nothing"
    policy_class = SPDDistancePolicy

    metric: str = setting(
        "aim",
        "Distance",
        "The affine-invariant distance (aim), the root of the Stein divergence, or log-Euclidean.",
        choices=("aim", "stein", "log-euclidean"),
    )

    def learn(self, training: Training) -> Iterator[Step]:
        if self.metric == "log-euclidean":
            metric: Metric = plain_metric(training, "none")
        else:
            metric = AffineInvariantMetric() if self.metric == "aim" else SteinMetric()
        return without_learning(metric, StopReason.NOTHING_TO_LEARN)
