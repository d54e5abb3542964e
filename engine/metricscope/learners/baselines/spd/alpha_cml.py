"""α-CML, reconstructed after Zhou, Wang, Zhang, Shi & Gao (2017)."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from metricscope.data.pair_graph import PairGraph
from metricscope.geometry.manifolds.flat import Positive
from metricscope.geometry.matrices import (
    expm,
    from_eigenpairs,
    half_vectorize,
    logdet,
    positive_eigenpairs,
)
from metricscope.learners.baselines.spd.base import LogEuclideanLearner
from metricscope.learners.losses import LOSSES, PairLoss
from metricscope.learners.metric import Stage, VectorMetric
from metricscope.learners.spd_transformer import SPDTransformer
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.optimize.descent import minimize
from metricscope.optimize.problem import Problem
from metricscope.settings import setting

#: Eigenvalues whose logarithms differ by less than this are one repeated eigenvalue.
_TIE = 1e-5
#: The loss sees squared distances on a scale where they start at this mean.
_SHARPNESS = 5.0


class Spectra(Stage):
    """(N, 1 + n, n): a row of ascending log eigenvalues less `offset`, then the eigenvectors.

    A power of an eigenvalue would depend on the data's units, which the offset takes out.
    """

    offset: float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        values, vectors = positive_eigenpairs(X)
        return np.concatenate([np.log(values)[:, None] - self.offset, vectors], axis=1)


def _average_over_ties(values: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """`values` averaged over each run of equal eigenvalues, whose eigenvectors have no order."""
    runs = np.cumsum(np.diff(logs, axis=1, prepend=-np.inf) > _TIE) - 1
    totals = np.bincount(runs, np.broadcast_to(values, logs.shape).ravel())
    return (totals / np.bincount(runs))[runs].reshape(logs.shape)


def powered_logarithms(spectra: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """log(U·diag(λᵢ^αᵢ)·Uᵀ) = U·diag(αᵢ·log λᵢ)·Uᵀ for each item."""
    logs, U = spectra[:, 0], spectra[:, 1:]
    return from_eigenpairs(_average_over_ties(alpha, logs) * logs, U)


class EigenvaluePowers(VectorMetric):
    """The log-Euclidean distance after raising each ordered eigenvalue to its own power."""

    alpha: np.ndarray = field(kw_only=True)

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        return half_vectorize(powered_logarithms(prepared, self.alpha))


@dataclass(eq=False)
class AlphaProblem(Problem["AlphaCost"]):
    """The logistic pair loss of scale·d², with a learned threshold, + λ·mean of (log αᵢ)²."""

    spectra: np.ndarray
    graph: PairGraph
    loss: PairLoss
    scale: float
    regularization: float

    def __post_init__(self) -> None:
        self.manifold = Positive(self.spectra.shape[2])

    def evaluate(self, point: np.ndarray) -> "AlphaCost":
        return AlphaCost(self, point)


class AlphaCost:
    """AlphaProblem's cost at one α."""

    def __init__(self, problem: AlphaProblem, point: np.ndarray) -> None:
        self._problem, self.point = problem, point
        self._Z = powered_logarithms(problem.spectra, point).reshape(len(problem.spectra), -1)
        self._u = problem.scale * problem.graph.squared_distances(self._Z)
        self._threshold = problem.loss.threshold(self._u)
        self.terms = {
            "pairs": float(problem.loss.values(self._u, self._threshold).sum()),
            "regularizer": problem.regularization * float(np.mean(np.log(point) ** 2)),
        }
        self.cost = sum(self.terms.values())

    def euclidean_gradient(self) -> np.ndarray:
        """With G an item's derivative in Z, its derivative in αᵢ is log λᵢ·uᵢᵀGuᵢ."""
        problem, alpha = self._problem, self.point
        logs, U = problem.spectra[:, 0], problem.spectra[:, 1:]
        slopes = problem.scale * problem.loss.slopes(self._u, self._threshold)
        G = 2 * problem.graph.laplacian_product(slopes, self._Z).reshape(U.shape)
        by_item = _average_over_ties(logs * np.einsum("kai,kai->ki", U, G @ U), logs)
        return by_item.sum(axis=0) + 2 * problem.regularization * np.log(alpha) / alpha / len(alpha)


class AlphaCML(SPDTransformer, LogEuclideanLearner):
    """α-CML: raise each ordered eigenvalue of an SPD matrix to a learned power of its own.

    With X(α) = U·diag(eigenvalueᵢ^αᵢ)·Uᵀ for X's eigenvectors U,

        d(X, Y) = ‖log X(α) − log Y(α)‖

    α minimises a logistic loss on pairs, plus λ times the mean of (log αᵢ)². It learns from labels
    or from pairs alone.

    This is a reconstruction from short descriptions of the paper, with a loss and an optimiser of
    its own. Do not cite its scores as those of the published method.

    References
    ----------
    L. Zhou, L. Wang, J. Zhang, Y. Shi and Y. Gao, "Revisiting Metric Learning for SPD Matrix
    Based Visual Representation", CVPR 2017.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("vowels")
    >>> model = ms.AlphaCML(max_iter=5).fit(data.X[::4], data.y[::4])
    >>> model.score(data.X[1::4], data.y[1::4]) > 0.5
    True
    """

    regularization: float = setting(
        0.1,
        "Regularization",
        "How strongly the powers are held near 1, which is the log-Euclidean distance.",
        symbol="λ",
        limits=(0.0, 1e6),
        slider=(1e-3, 10.0),
        log=True,
        trials=(0.1, 0.01, 1.0, 10.0),
    )

    def problem(self, training: Training) -> tuple[AlphaProblem, Stage]:
        """The cost to minimise, and the stage that prepares items for it."""
        X = training.X
        graph, same, mean = self.graph(training)
        stage = training.cached("spectra stage", lambda: Spectra(logdet(X).mean() / X.shape[1]))
        spectra = training.cached("spectra", lambda: stage(X))
        loss, scale = PairLoss(LOSSES["threshold"], same), _SHARPNESS / mean
        return AlphaProblem(spectra, graph, loss, scale, self.regularization), stage

    def _transformed(self, X: np.ndarray) -> np.ndarray:
        alpha = cast(EigenvaluePowers, self.metric_).alpha
        return expm(powered_logarithms(self.metric_.prepare(X), alpha))

    def learn_on(self, training: Training) -> Iterator[Step]:
        problem, stage = self.problem(training)
        start = np.ones(training.X.shape[1])
        for iterate in minimize(problem, start, "l-bfgs", self.max_iter, tolerance=1e-4):
            alpha, terms = iterate.evaluation.point, iterate.evaluation.terms
            metric = EigenvaluePowers(alpha=alpha, stages=(stage,))
            yield Step.of(iterate, metric, terms=terms, parameters={"alpha": alpha})
