"""Logistic regression in the tangent space at the training items' Riemannian mean."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from metricscope.geometry.manifolds.flat import Flat
from metricscope.geometry.matrices import half_vectorize, powm
from metricscope.geometry.mean import riemannian_mean, whitened_logarithms
from metricscope.learners.baselines.spd.base import LowestScore, SPDClassifier
from metricscope.learners.common_settings import step_limit
from metricscope.learners.metric import Stage, VectorMetric
from metricscope.learners.preprocessing.features import Features, centre
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.optimize.descent import minimize
from metricscope.optimize.problem import Problem
from metricscope.settings import setting
from metricscope.support.deferred import special


class TangentVectors(Stage):
    """log(M^(−½)·X·M^(−½)) as a vector, whose length is X's affine-invariant distance from M."""

    whitener: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return half_vectorize(whitened_logarithms(X, self.whitener))


class ClassScores(VectorMetric):
    """It embeds x as x @ L + intercepts: each class's −log probability, up to a constant."""

    intercepts: np.ndarray = field(kw_only=True)

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        return super().embed(prepared) + self.intercepts


@dataclass(eq=False)
class LogisticProblem(Problem["LogisticCost"]):
    """The mean cross-entropy + ½·Σ penaltiesᵢ·Bᵢₖ², with probabilities softmax(−Z·B)."""

    Z: np.ndarray
    targets: np.ndarray
    penalties: np.ndarray

    def __post_init__(self) -> None:
        self.manifold = Flat(self.Z.shape[1], int(self.targets.max()) + 1)

    def evaluate(self, point: np.ndarray) -> "LogisticCost":
        return LogisticCost(self, point)


class LogisticCost:
    """LogisticProblem's cost at one B."""

    def __init__(self, problem: LogisticProblem, point: np.ndarray) -> None:
        self._problem, self.point = problem, point
        self._targets = np.arange(len(problem.Z)), problem.targets
        self._log_probabilities = special.log_softmax(-problem.Z @ point, axis=1)
        self.terms = {
            "cross-entropy": -float(self._log_probabilities[self._targets].mean()),
            "regularizer": float((problem.penalties @ point**2).sum()) / 2,
        }
        self.cost = sum(self.terms.values())

    def euclidean_gradient(self) -> np.ndarray:
        """Zᵀ·(targets − probabilities)/N, plus the penalty's."""
        problem, errors = self._problem, -np.exp(self._log_probabilities)
        errors[self._targets] += 1
        return problem.Z.T @ errors / len(errors) + problem.penalties[:, None] * self.point


def tangent_features(X: np.ndarray, mean: np.ndarray, most_axes: int | None = None) -> Features:
    """The tangent vectors at `mean` on their principal axes, a rotation that no fit can notice."""
    stage = TangentVectors(powm(mean, -0.5))
    centred = centre(stage(X))
    count = min(*centred.X.shape, most_axes or len(X))
    return Features((stage, *centred.stages), centred.X).principal(count)


class TangentLogistic(SPDClassifier):
    """Logistic regression on SPD matrices, in the tangent space at their Riemannian mean G.

    The features of a matrix X are the upper triangle of

        log(G^(−½)·X·G^(−½))

    as in pyRiemann's TangentSpace followed by scikit-learn's LogisticRegression. It needs labels.

    This is a classifier, so compare it by accuracy. Its scores say little about other classes, so
    its distance is the plain one unless `distance` is "scores".

    References
    ----------
    A. Barachant, S. Bonnet, M. Congedo and C. Jutten, "Multiclass Brain-Computer Interface
    Classification by Riemannian Geometry", IEEE Transactions on Biomedical Engineering, 2012.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("vowels")
    >>> model = ms.TangentLogistic().fit(data.X[::4], data.y[::4])
    >>> model.score(data.X[1::4], data.y[1::4]) > 0.5
    True
    """

    regularization: float = setting(
        1.0,
        "Regularization",
        "The weight of the squared coefficients: scikit-learn's 1/C.",
        symbol="λ",
        limits=(1e-9, 1e9),
        slider=(1e-3, 1e3),
        log=True,
        trials=(1.0, 0.1, 10.0, 0.01, 100.0),
    )
    max_iter: int = step_limit(100, slider=400)

    def learn_on(self, training: Training) -> Iterator[Step]:
        X = training.X
        features = training.cached(
            "tangent features", lambda: tangent_features(X, riemannian_mean(X))
        )
        return logistic_steps(features, training.labels, self.regularization, self.max_iter)


def logistic_steps(
    features: Features, labels: np.ndarray, regularization: float, max_iter: int
) -> Iterator[Step]:
    """Fit a logistic regression to uncorrelated features. Each step's metric is its scores."""
    classes, targets = np.unique(labels, return_inverse=True)
    # With two classes the usual model has one coefficient vector, which is twice ours.
    penalty = regularization * (2 if len(classes) == 2 else 1) / len(targets)
    # Each axis is rescaled to about unit curvature, which saves steps and changes no result.
    units = (features.X.var(axis=0) / len(classes) + penalty) ** -0.5
    Z = np.column_stack([features.X * units, np.ones(len(targets))])
    problem = LogisticProblem(Z, targets, np.append(penalty * units**2, 0))
    # The start names the nearest class mean μ: it scores (½‖μ‖² − μᵀx) over the variance.
    means = np.column_stack([features.X[targets == k].mean(axis=0) for k in range(len(classes))])
    start = np.vstack([-means / units[:, None], (means**2).sum(axis=0) / 2]) / features.spread**2
    classifier = LowestScore(classes)
    for iterate in minimize(problem, start, "l-bfgs", max_iter):
        B = iterate.evaluation.point
        metric = ClassScores(
            units[:, None] * B[:-1],
            intercepts=B[-1],
            stages=features.stages,
            classifier=classifier,
        )
        yield Step.of(iterate, metric, terms=iterate.evaluation.terms)
