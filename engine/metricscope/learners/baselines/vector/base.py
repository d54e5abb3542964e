"""What the vector baselines share: PCA first, a dimension, and a choice of scoring."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

import numpy as np

from metricscope.errors import InputError
from metricscope.learners.baselines.blending import blend_with_identity, blended_root
from metricscope.learners.metric import VectorMetric
from metricscope.learners.preprocessing.features import Features
from metricscope.learners.preprocessing.sensitivity import stretching
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.learners.vector import VectorLearner, VectorPolicy
from metricscope.optimize.iterate import StopReason
from metricscope.settings import Setting, setting
from metricscope.support.lazy import lazy
from metricscope.support.memory import require_memory

#: PCA "if needed" never cuts below this, however few the similar pairs.
_FEWEST_DIMENSIONS = 16
#: For a numeric target, how far the features are first stretched along its gradients.
_STRETCH = 0.6


@dataclass(frozen=True, eq=False)
class Space:
    """Where a baseline learns: X is the features times `unit`, so their own units never matter."""

    features: Features
    unit: float
    p: int
    cosine: bool

    @lazy
    def X(self) -> np.ndarray:
        """The centred training items, (N, n)."""
        return self.features.X * self.unit

    @lazy
    def covariance(self) -> np.ndarray:
        """XᵀX / N."""
        return self.X.T @ self.X / len(self.X)

    def scaled(self, factor: float) -> "Space":
        """This space with every distance multiplied by `factor`."""
        return replace(self, unit=self.unit * factor)

    def frame(self) -> np.ndarray:
        """The L of the plain distance: the identity, or the first p principal axes."""
        n = self.X.shape[1]
        return np.eye(n) if self.p >= n else self.features.axes(self.p)[1]

    def narrowed(self, L: np.ndarray) -> np.ndarray:
        """L with p columns. If it has more, those that keep the most of the items' variance."""
        if L.shape[1] == self.p:
            return L
        if L.shape[1] < self.p:
            return np.pad(L, ((0, 0), (0, self.p - L.shape[1])))
        return L @ np.linalg.eigh(L.T @ self.covariance @ L)[1][:, ::-1][:, : self.p]

    def blended(self, L: np.ndarray, plain_weight: float) -> np.ndarray:
        """A factor of LLᵀ mixed with the identity, which gets `plain_weight` of the variance."""
        if not plain_weight or not L.any():
            return L
        if self.p < len(L):  # `narrowed` will put the axes in order
            return blended_root(L, self.covariance, plain_weight)
        return blend_with_identity(L @ L.T, self.covariance, plain_weight)

    def metric(self, L: np.ndarray) -> VectorMetric:
        """The distance ‖Lᵀδ‖ on X, as a metric on the items themselves."""
        return VectorMetric(self.unit * self.narrowed(L), self.cosine, stages=self.features.stages)


class BaselinePolicy(VectorPolicy):
    """Tries only those sizes of PCA that cut something and leave p dimensions."""

    def settings_for(self, training: Training) -> dict[str, Setting]:
        declared, learner = super().settings_for(training), self.learner
        first, *counts = declared["pca"].trials
        rank = min(learner.largest_dimension(training), len(training.X) - 1)
        useful = [count for count in counts if (learner.given_dimension or 1) <= count < rank]
        declared["pca"] = replace(declared["pca"], trials=(first, *useful))
        return declared


class Baseline(VectorLearner):
    """A learner of one linear map L, on the features or on their first principal components."""

    policy_class = BaselinePolicy
    #: PCA "if needed" keeps at most this many dimensions, so that the method stays tractable,
    most_dimensions: ClassVar[int] = 300
    #: and at most one for this many independent similar pairs, so that it is well posed.
    pairs_per_dimension: ClassVar[float] = 0

    # fmt: off
    n_components: int | None = setting(
        None, "Dimension", "The dimension of the result. None keeps all that PCA leaves.",
        symbol="p", choices=(None,), limits=(1, math.inf))
    _: KW_ONLY
    pca: Any = setting(
        "if needed", "PCA first",
        'The most principal components to learn on. None skips PCA, and "if needed" applies it '
        "where the method would otherwise be too slow or have too few pairs.",
        choices=("if needed", None), limits=(1, 100_000), slider=(1, 500),
        trials=("if needed", 40, 100))
    scoring: str = setting(
        "euclidean", "Scoring",
        "Whether embeddings are compared by position (euclidean) or by direction alone (cosine).",
        choices=("euclidean", "cosine"), trials=("euclidean", "cosine"), advanced=True)
    # fmt: on

    def check(self, training: Training) -> None:
        super().check(training)
        p = self.given_dimension
        if p and not isinstance(self.pca, str | None) and p > self.pca:
            raise InputError(
                f"n_components (p) is {p}, but pca keeps only {self.pca} dimensions. "
                "Lower n_components or raise pca."
            )
        n_items, most = len(training.X), self.largest_dimension(training)
        n = most if self.pca is None else min(most, self._pca_limit(training))
        require_memory(
            8 * n * (6 * n_items + 30 * n),
            f"{type(self).__name__} in {n:,} dimensions",
            "Set pca to fewer.",
        )

    def needed_dimension(self, training: Training) -> int:
        """The most dimensions that the method can work in on data of this shape."""
        most = min(self.most_dimensions, len(training.X) - 1)
        if not self.pairs_per_dimension:
            return most
        same = training.supervision.same
        if same is None or self.needs == "labels":  # a class of k items has k − 1 differences
            independent = len(training.X) - len(np.unique(training.labels))
        else:
            independent = int(same.sum())
        return min(most, max(int(independent / self.pairs_per_dimension), _FEWEST_DIMENSIONS))

    def _pca_limit(self, training: Training) -> int:
        if isinstance(self.pca, str):
            return max(self.needed_dimension(training), self.given_dimension or 1)
        return self.pca

    def space(self, training: Training) -> Space:
        """The features after any PCA, scaled to a mean variance of 1."""
        features = whole = self.features(training)
        if self.pca is not None and (count := self._pca_limit(training)) < whole.X.shape[1]:
            features = training.cached((whole, "pca", count), lambda: whole.principal(count))
        if training.supervision.values is not None:
            features = features.projected(stretching(training, features, _STRETCH))
        n = features.X.shape[1]
        unit = math.sqrt(n) / features.spread
        return Space(features, unit, self.given_dimension or n, self.scoring == "cosine")


def ratio_steps(
    space: Space, answer: np.ndarray, near: np.ndarray, far: np.ndarray, **details: Any
) -> Iterator[Step]:
    """The start and the answer of a closed-form method that has no cost of its own.

    They show tr(LᵀNL) / tr(LᵀFL), for the scatters of what should be near and what far.
    An answer of zero, which tells no items apart, gives way to the start.
    """
    start = space.frame()
    for iteration, whole in enumerate((start, answer if answer.any() else start)):
        L = space.narrowed(whole)
        M = L @ L.T
        ratio = float(np.vdot(M, near)) / max(float(np.vdot(M, far)), 1e-30)
        stop = StopReason.CLOSED_FORM if iteration else None
        yield Step(iteration, ratio, space.metric(L), stop=stop, parameters={"L": L}, **details)
