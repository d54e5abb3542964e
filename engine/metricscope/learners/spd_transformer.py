"""`transform` for the methods on SPD matrices that reduce or embed them."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from metricscope.learners.inputs import check_items
from metricscope.learners.metric import Metric
from metricscope.learners.prediction.scikit import TransformerMixin, check_is_fitted


class SPDTransformer(TransformerMixin):
    """Lets a learner precede pyRiemann's or scikit-learn's estimators in a Pipeline."""

    abilities: ClassVar[tuple[str, ...]] = ("distance", "transform", "predict")
    metric_: Metric

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Map SPD matrices to the matrices, or for CDL the vectors, that the distance compares.

        SPDDR gives the reduced matrices. LEML and α-CML give matrices whose log-Euclidean distances
        are the learned ones. SetToSet gives its m small matrices as the blocks of one.

        Parameters
        ----------
        X : array-like of shape (N, n, n)
            SPD matrices of the size that the learner was fitted on.

        Returns
        -------
        ndarray of shape (N, p, p), or (N, p) for CDL
            The SPD matrices, which pyRiemann's classifiers take, or the vectors.
        """
        check_is_fitted(self, "metric_")
        return self._transformed(check_items(self, X, fitting=False))

    def _transformed(self, X: np.ndarray) -> np.ndarray:
        return self.metric_.prepare(X)
