"""A linear model as one matrix and offset, for any vector index."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.geometry.euclidean import squared_norms
from metricscope.learners.metric import Metric, VectorMetric


@dataclass(frozen=True, eq=False)
class LinearMap:
    """z = x @ matrix + offset, then scaled to length 1 if `normalize`.

    Centring, scaling and PCA are folded in. L2 distances between the z are the model's distances.
    """

    matrix: np.ndarray
    offset: np.ndarray
    normalize: bool
    #: The name of each row of `matrix`, where the features have names.
    feature_names: tuple[str, ...] | None = None

    @classmethod
    def of(
        cls, metric: Metric, item_shape: tuple[int, ...], feature_names: tuple[str, ...] | None
    ) -> "LinearMap":
        """The map of a metric. Raises InputError unless that is linear in the features."""
        if not isinstance(metric, VectorMetric):
            raise InputError(
                "This model's distance is not one between vectors, so no vector index can serve "
                "it. Search with nearest."
            )
        by_matrix = len(item_shape) == 1 and type(metric).embed is VectorMetric.embed
        affine = metric.affine(item_shape[0]) if by_matrix else None
        if affine is None:
            raise InputError(
                "This model is not linear in its features, so it has no matrix. "
                "Put the vectors from transform into an L2 index instead."
            )
        return cls(*affine, bool(metric.cosine), feature_names)

    def __call__(self, X: Any) -> np.ndarray:
        """The vectors for an L2 index: for stored items and for queries alike."""
        Z = np.atleast_2d(X) @ self.matrix + self.offset
        return VectorMetric(cosine=self.normalize).embed(Z)

    def inner_product_items(self, X: Any) -> np.ndarray:
        """The vectors to store in an inner-product index: [z, −‖z‖²/2]."""
        # [q, 1]·[z, −‖z‖²/2] = (‖q‖² − ‖q − z‖²)/2, which is largest for the nearest z.
        Z = self(X)
        return np.column_stack([Z, -squared_norms(Z) / 2])

    def inner_product_queries(self, X: Any) -> np.ndarray:
        """The vectors to ask an inner-product index with: [z, 1]."""
        Z = self(X)
        return np.column_stack([Z, np.ones(len(Z))])

    def to_npz(self) -> bytes:
        """The fields as an .npz file, which needs only NumPy to read."""
        file = io.BytesIO()
        np.savez(file, **{name: value for name, value in vars(self).items() if value is not None})
        return file.getvalue()
