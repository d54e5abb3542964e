"""Log-Euclidean metric learning, reconstructed after Huang, Wang, Shan, Li & Chen (2015)."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from metricscope.data.pair_graph import PairGraph
from metricscope.data.pairs import balanced_weights
from metricscope.geometry.manifolds.spd import SPD, SPDPoint
from metricscope.geometry.matrices import expm, half_vectorize, logm
from metricscope.learners.baselines.spd.base import LogEuclideanLearner
from metricscope.learners.metric import Stage, VectorMetric
from metricscope.learners.spd_transformer import SPDTransformer
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.optimize.descent import minimize
from metricscope.optimize.problem import Problem
from metricscope.settings import setting

#: Pairs closer than this fraction of their bound are twins, which no metric can part.
_TWINS = 1e-9


class CentredLogarithms(Stage):
    """log X − mean."""

    mean: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return logm(X) - self.mean


class TangentMap(VectorMetric):
    """‖Wᵀ(log X − log Y)W‖_F."""

    W: np.ndarray = field(kw_only=True)

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        return half_vectorize(self.W.T @ prepared @ self.W)


@dataclass(eq=False)
class LEMLProblem(Problem["LEMLCost"]):
    """mean of (r − log r − 1) over the pairs + (λ/n)·Burg(Q, I), for Q = WWᵀ.

    r is a pair's squared distance over its bound, or 1 if the pair keeps its bound. This is what
    remains of LogDet-penalised slack variables once each has taken its best value. Similar
    and dissimilar pairs each have half the weight.
    """

    T: np.ndarray
    graph: PairGraph
    same: np.ndarray
    bounds: np.ndarray
    regularization: float

    def __post_init__(self) -> None:
        n = self.T.shape[1]
        self.manifold, self.identity = SPD(n), SPDPoint.of(np.eye(n))
        self.weights = balanced_weights(self.same)

    def evaluate(self, point: SPDPoint) -> "LEMLCost":
        return LEMLCost(self, point)


class LEMLCost:
    """LEMLProblem's cost at one Q."""

    def __init__(self, problem: LEMLProblem, point: SPDPoint) -> None:
        self._problem, self.point, W = problem, point, point.root
        self._TW = problem.T @ W
        embeddings = (W.T @ self._TW).reshape(len(problem.T), -1)
        ratios = problem.graph.squared_distances(embeddings) / problem.bounds
        broken = np.where(problem.same, ratios > 1, (ratios < 1) & (ratios > _TWINS))
        self._r = np.where(broken, ratios, 1)
        self.terms = {
            "pairs": float(problem.weights @ (self._r - np.log(self._r) - 1)),
            "regularizer": problem.regularization / len(W) * point.burg(problem.identity),
        }
        self.cost = sum(self.terms.values())

    def euclidean_gradient(self) -> np.ndarray:
        """d² = tr(QTQT) has the derivative 2·TQT = 2·(TW)(TW)ᵀ, for T a pair's difference."""
        problem, TW = self._problem, self._TW
        slopes = problem.weights * (1 - 1 / self._r) / problem.bounds
        LTW = problem.graph.laplacian_product(slopes, TW.reshape(len(TW), -1)).reshape(TW.shape)
        burg = problem.regularization / TW.shape[1] * self.point.burg_gradient(problem.identity)
        return 2 * np.tensordot(LTW, TW, axes=([0, 2], [0, 2])) + burg


class LEML(SPDTransformer, LogEuclideanLearner):
    """Log-Euclidean metric learning: a learned distance between SPD matrices' logarithms.

        d(X, Y) = ‖Wᵀ(log X − log Y)W‖

    W is square. A pair that misses its bound by a ratio r costs r − log r − 1, and a Burg term
    holds WWᵀ near the identity. It learns from labels or from pairs alone.

    This is a reconstruction from short descriptions of the paper, with a loss and an optimiser of
    its own. Do not cite its scores as those of the published method.

    References
    ----------
    Z. Huang, R. Wang, S. Shan, X. Li and X. Chen, "Log-Euclidean Metric Learning on Symmetric
    Positive Definite Manifold with Application to Image Set Classification", ICML 2015.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("vowels")
    >>> model = ms.LEML(max_iter=5).fit(data.X[::4], data.y[::4])
    >>> model.score(data.X[1::4], data.y[1::4]) > 0.5
    True
    """

    regularization: float = setting(
        0.1,
        "Regularization",
        "How strongly WWᵀ is held near the identity, which is the log-Euclidean distance.",
        symbol="λ",
        limits=(1e-9, 1e6),
        slider=(1e-3, 10.0),
        log=True,
        trials=(0.1, 1.0, 0.01),
    )
    margin: float = setting(
        1.25,
        "Margin",
        "Similar pairs should lie below the mean squared distance by this factor, and dissimilar "
        "pairs above it.",
        limits=(1.0, 100.0),
        slider=(1.0, 10.0),
        trials=(1.25, 2.0, 4.0),
    )

    def problem(self, training: Training) -> tuple[LEMLProblem, Stage]:
        """The cost to minimise, and the stage that prepares items for it."""
        graph, same, mean = self.graph(training)
        logs = training.cached("logarithms", lambda: logm(training.X))
        stage = training.cached("centred logarithms", lambda: CentredLogarithms(logs.mean(axis=0)))
        bounds = mean * np.where(same, 1 / self.margin, self.margin)
        return LEMLProblem(logs - stage.mean, graph, same, bounds, self.regularization), stage

    def _transformed(self, X: np.ndarray) -> np.ndarray:
        W = cast(TangentMap, self.metric_).W
        return expm(W.T @ self.metric_.prepare(X) @ W)

    def learn_on(self, training: Training) -> Iterator[Step]:
        problem, stage = self.problem(training)
        for iterate in minimize(problem, problem.identity, max_iter=self.max_iter, tolerance=1e-4):
            W, terms = iterate.evaluation.point.root, iterate.evaluation.terms
            metric = TangentMap(W=W, stages=(stage,))
            yield Step.of(iterate, metric, terms=terms, parameters={"W": W})
