"""The base of the methods that map items to vectors."""

from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.learners.base import Learner
from metricscope.learners.inputs import check_items
from metricscope.learners.metric import Metric, VectorMetric
from metricscope.learners.plain import needs_scaling, plain_metric
from metricscope.learners.prediction.scikit import (
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    check_is_fitted,
)
from metricscope.learners.preprocessing.features import SCALINGS, Features, centre
from metricscope.learners.preprocessing.kernel_features import (
    KERNELS,
    feature_dimension,
    kernel_features,
)
from metricscope.learners.training import Training
from metricscope.learners.tuning.policy import Policy
from metricscope.settings import Setting, is_auto, setting


class VectorPolicy(Policy):
    """Narrows `n_components`, where there is one, to the dimensions that the data have."""

    learner: "VectorLearner"

    def settings_for(self, training: Training) -> dict[str, Setting]:
        declared = super().settings_for(training)
        if "n_components" in declared:
            most = self.learner.largest_dimension(training)
            declared["n_components"] = replace(
                declared["n_components"], limits=(1, most), slider=(1, min(most, 200))
            )
        return declared


class VectorLearner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Learner):
    """The base class of the methods that map items to vectors, and so have `transform`.

    Its steps carry a `VectorMetric`, which is the distance ‖Lᵀx − Lᵀx̃‖. SPD matrices and subspaces
    reach it through kernel PCA. If a subclass has a setting `n_components`, that is the dimension p
    of its result. `Learner` describes what a subclass writes.

    Examples
    --------
    >>> import numpy as np
    >>> import metricscope as ms
    >>> class FirstFeature(ms.VectorLearner):
    ...     def learn(self, training):
    ...         features = self.features(training)
    ...         metric = ms.VectorMetric(np.eye(features.X.shape[1], 1), stages=features.stages)
    ...         yield ms.Step(0, 0.0, metric, stop=ms.StopReason.CLOSED_FORM)
    >>> data = ms.load("rods")
    >>> FirstFeature().fit_transform(data.X, data.y).shape
    (300, 1)
    """

    kinds = ("vectors", "spd", "subspaces")
    abilities = ("distance", "transform", "predict")
    policy_class = VectorPolicy

    _: KW_ONLY
    scaling: str = setting(
        "if needed",
        "Feature scaling",
        "When to give every feature unit variance: if their units differ, always, or never.",
        choices=SCALINGS,
        advanced=True,
    )

    def features(self, training: Training, dtype: Any = np.float64) -> Features:
        """Give the training items as centred vectors, scaled as `scaling` says.

        Parameters
        ----------
        training : Training
            The data that `learn` was given.
        dtype : dtype, default=float64
            The floating-point type to work in.

        Returns
        -------
        Features
            The vectors `X`, which are shared and must not be written to, and the `stages` that
            prepare new items in the same way. Pass those on to the `VectorMetric`.
        """
        if training.kind != "vectors":
            return kernel_features(training, KERNELS[training.kind][0], dtype=dtype)
        scaling = self.scaling_for(training)
        key = ("centred", scaling, dtype)
        return training.cached(key, lambda: centre(training.X, scaling, dtype))

    def scaling_for(self, training: Training) -> str:
        """`scaling`, with "if needed" settled as "standard" or "none"."""
        if self.scaling != "if needed" or training.kind != "vectors":
            return self.scaling
        return "standard" if training.cached("scales", lambda: needs_scaling(training)) else "none"

    @property
    def given_dimension(self) -> int | None:
        """p, where the user has given one."""
        p = getattr(self, "n_components", None)
        return None if is_auto(p) else p

    def largest_dimension(self, training: Training) -> int:
        """The most that p can be on these data."""
        return feature_dimension(training)

    def check(self, training: Training) -> None:
        p, most = self.given_dimension, self.largest_dimension(training)
        if p is not None and p > most:
            raise InputError(
                f"n_components (p) is {p}, but the data have only {most} dimensions "
                f"(n_features={training.X.shape[1]}, n_samples={len(training.X)}). "
                f"Use {most} or less."
            )

    def plain_metric(self, training: Training) -> Metric:
        return plain_metric(training, self.scaling_for(training), self.given_dimension)

    def transform(self, X: Any) -> np.ndarray:
        """Map items to vectors whose Euclidean distances are the learned ones.

        Parameters
        ----------
        X : array-like
            Items of the shape that the learner was fitted on.

        Returns
        -------
        ndarray of shape (len(X), p)
            The embeddings. They are float32 if `X` is, and otherwise float64.
        """
        check_is_fitted(self, "metric_")
        X = check_items(self, X, fitting=False)
        embeddings = self.metric_.encode(X)
        return embeddings.astype(np.float32) if X.dtype == np.float32 else embeddings

    @property
    def components_(self) -> np.ndarray:
        """(p, n) such that (x − x̃) @ components_.T is the difference of the transformed items.

        With cosine scoring, that holds only before `transform` scales each item to length 1.
        """
        check_is_fitted(self, "metric_")
        metric = self.metric_
        affine = metric.affine(self.item_shape_[0]) if isinstance(metric, VectorMetric) else None
        if affine is None:
            raise AttributeError("A kernel model has no components_. Use transform.")
        return affine[0].T

    def get_mahalanobis_matrix(self) -> np.ndarray:
        """Give the matrix M for which the squared distance is (x − x̃)ᵀM(x − x̃).

        Returns
        -------
        ndarray of shape (n, n)
            M, in the units of the features as they were given.

        Raises
        ------
        InputError
            If the distance has no such matrix, as with a kernel or cosine scoring.
        """
        check_is_fitted(self, "metric_")
        if not hasattr(self, "components_"):
            raise InputError("A kernel model has no Mahalanobis matrix. Use get_metric.")
        if getattr(self.metric_, "cosine", False):
            raise InputError(
                "This model compares directions (cosine scoring), which no Mahalanobis matrix "
                "does. Fit with scoring='euclidean', or use get_metric."
            )
        L = self.components_
        return L.T @ L

    @property
    def _n_features_out(self) -> int:
        assert isinstance(self.metric_, VectorMetric)
        return self.metric_.dimension(self.item_shape_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        # This makes cross-validation cut a kernel matrix's columns as well as its rows.
        tags.input_tags.pairwise = getattr(self, "kernel", None) == "precomputed"
        return tags
