"""Dimensionality reduction on SPD manifolds (Harandi, Salzmann & Hartley 2014)."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from metricscope.data.pairs import Pairs
from metricscope.errors import InputError
from metricscope.geometry.divergences import (
    BLOCK_ENTRIES,
    log_eigenvalues,
    ratios,
    safe_log,
    with_whiteners,
)
from metricscope.geometry.manifolds.stiefel import Grassmann
from metricscope.geometry.matrices import from_eigenpairs, logm
from metricscope.learners.baselines.spd.base import SPDBaseline, nearest_pairs
from metricscope.learners.common_settings import step_limit
from metricscope.learners.preprocessing.spd_stages import Congruence
from metricscope.learners.spd_distance import (
    AffineInvariantMetric,
    SteinMetric,
    affordable_eigenproblems,
)
from metricscope.learners.spd_transformer import SPDTransformer
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.learners.tuning.policy import Policy
from metricscope.optimize.descent import minimize
from metricscope.optimize.problem import Problem
from metricscope.settings import Setting, is_auto, setting
from metricscope.support.blocks import blocks, map_blocks

#: Each divergence is Σ f(log λ) over the eigenvalues λ of XY⁻¹. These are f and f′.
_SPECTRAL_FORMS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], ...]] = {
    "aim": (np.square, lambda s: 2 * s),
    "stein": (lambda s: np.log(np.cosh(s / 2)), lambda s: np.tanh(s / 2) / 2),
}


@dataclass(eq=False)
class ReductionProblem(Problem["ReductionCost"]):
    """The mean of G·d(WᵀXᵢW, WᵀXⱼW) over the pairs: G is +1 if similar and −1 if not.

    d is the squared affine-invariant distance or the Stein divergence. Neither depends on the
    basis of W's span, so W lives on the Grassmann manifold.
    """

    X: np.ndarray
    pairs: Pairs
    divergence: str
    p: int

    def __post_init__(self) -> None:
        self.manifold = Grassmann(self.X.shape[1], self.p)
        self.weights = np.where(self.pairs.same, 1.0, -1.0) / len(self.pairs.same)

    def evaluate(self, point: np.ndarray) -> "ReductionCost":
        try:
            return ReductionCost(self, point)
        except np.linalg.LinAlgError as error:
            raise InputError(
                "The channels' units differ so widely that a projection loses the smaller ones. "
                "Rescale the channels to like sizes."
            ) from error


class ReductionCost:
    """ReductionProblem's cost at one W."""

    def __init__(self, problem: ReductionProblem, point: np.ndarray) -> None:
        self._problem, self.point = problem, point
        self._XW = problem.X @ point
        self._Y = with_whiteners(point.T @ self._XW)
        self._block = BLOCK_ENTRIES // problem.p**2
        f = _SPECTRAL_FORMS[problem.divergence][0]

        def divergences(rows: slice) -> np.ndarray:
            first, second = problem.pairs.items[rows].T
            return f(log_eigenvalues(self._Y[first], self._Y[second])).sum(axis=1)

        parts = map_blocks(divergences, len(problem.weights), self._block)
        self.cost = float(problem.weights @ np.concatenate(parts))

    def euclidean_gradient(self) -> np.ndarray:
        """With Yᵢv = λYⱼv and vᵀYⱼv = 1, log λ has derivative vvᵀ/λ in Yᵢ and −vvᵀ in Yⱼ."""
        problem, Y = self._problem, self._Y
        by_item = np.zeros_like(Y[:, 0])
        for rows in blocks(len(problem.weights), self._block):
            first, second = problem.pairs.items[rows].T
            values, vectors = np.linalg.eigh(ratios(Y[first], Y[second]))
            logs, V = safe_log(values), Y[second, 1].mT @ vectors
            slopes = problem.weights[rows, None] * _SPECTRAL_FORMS[problem.divergence][1](logs)
            np.add.at(by_item, first, from_eigenpairs(slopes * np.exp(-logs), V))
            np.subtract.at(by_item, second, from_eigenpairs(slopes, V))
        return 2 * (self._XW @ by_item).sum(axis=0)


class SPDDRPolicy(Policy):
    """Tries sizes around the usual one, and allows for the cost of an eigenproblem a pair."""

    learner: "SPDDR"

    def settings_for(self, training: Training) -> dict[str, Setting]:
        declared, n = super().settings_for(training), self.learner.size(training)
        usual = _usual_dimension(n)
        sizes = {max(usual // 2, 1), min(usual * 3 // 2, n)} - {usual}
        declared["n_components"] = replace(
            declared["n_components"], limits=(1, n), slider=(1, n), trials=(None, *sorted(sizes))
        )
        return declared

    def affordable_distances(self, training: Training) -> int:
        p = None if is_auto(self.learner.n_components) else self.learner.n_components
        return max(
            affordable_eigenproblems(p or _usual_dimension(self.learner.size(training))), 100
        )


class SPDDR(SPDTransformer, SPDBaseline):
    """AIM-DR and Stein-DR: project SPD matrices to smaller ones on which the classes lie apart.

    The n×p matrix W, with orthonormal columns, minimises the mean over pairs of

        ±d(WᵀXᵢW, WᵀXⱼW)

    The sign is + for an item's nearest classmates, and − for its nearest items of other classes.
    d is the squared affine-invariant distance or the Stein divergence. It needs labels.

    References
    ----------
    M. Harandi, M. Salzmann and R. Hartley, "From Manifold to Manifold: Geometry-Aware
    Dimensionality Reduction for SPD Matrices", ECCV 2014.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("vowels")
    >>> model = ms.SPDDR("stein", max_iter=5).fit(data.X[::4], data.y[::4])
    >>> model.score(data.X[1::4], data.y[1::4]) > 0.5
    True
    """

    needs = "labels"
    policy_class = SPDDRPolicy

    divergence: str = setting(
        "aim",
        "Divergence",
        "What is optimised, and then measured, between the reduced matrices.",
        choices=tuple(_SPECTRAL_FORMS),
    )
    n_components: int | None = setting(
        None,
        "Dimension",
        "The size of the reduced matrices. None is three quarters of n, and at most 24.",
        symbol="p",
        choices=(None,),
        limits=(1, math.inf),
        trials=(None,),
    )
    n_similar: int = setting(
        5,
        "Neighbours within",
        "How many of each item's nearest classmates are drawn in.",
        limits=(1, 1000),
        slider=(1, 20),
        trials=(5, 2),
    )
    n_dissimilar: int = setting(
        5,
        "Neighbours between",
        "How many of each item's nearest items of other classes are pushed out.",
        limits=(1, 1000),
        slider=(1, 20),
        trials=(5, 10, 3),
    )
    max_iter: int = step_limit(20, slider=80)

    def check(self, training: Training) -> None:
        p, n = self.n_components, self.size(training)
        if p is not None and not is_auto(p) and p > n:
            raise InputError(
                f"n_components (p) is {p}, but the matrices are only {n}×{n}. Use {n} or less."
            )

    def problem(self, training: Training) -> ReductionProblem:
        """The cost to minimise, with neighbours by the log-Euclidean distance."""
        pairs = nearest_pairs(training, self.n_similar, self.n_dissimilar)
        p = self.n_components or _usual_dimension(training.X.shape[1])
        return ReductionProblem(training.X, pairs, self.divergence, p)

    def learn_on(self, training: Training) -> Iterator[Step]:
        problem = self.problem(training)
        axes = training.cached("varying axes", lambda: _varying_axes(training.X))
        metric = AffineInvariantMetric if self.divergence == "aim" else SteinMetric
        for iterate in minimize(problem, axes[:, : problem.p], max_iter=self.max_iter):
            W = iterate.evaluation.point
            yield Step.of(iterate, metric(stages=(Congruence(W),)), parameters={"W": W})


def _usual_dimension(n: int) -> int:
    return min(max(3 * n // 4, 1), 24)


def _varying_axes(X: np.ndarray) -> np.ndarray:
    """The directions in which the matrices' logarithms vary, from the most to the least."""
    T = logm(X)
    T -= T.mean(axis=0)
    return np.linalg.eigh(np.tensordot(T, T, axes=([0, 2], [0, 2])))[1][:, ::-1].copy()
