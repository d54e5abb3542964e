"""Every optimiser against one table of known minima."""

from dataclasses import dataclass

import numpy as np
import pytest

from metricscope.geometry.manifolds.flat import Flat, Positive
from metricscope.geometry.manifolds.spd import SPD, SPDPoint
from metricscope.geometry.manifolds.stiefel import Grassmann, Stiefel
from metricscope.optimize.descent import OPTIMIZERS, minimize
from metricscope.optimize.iterate import StopReason
from metricscope.optimize.problem import Problem


@dataclass
class Value:
    point: object
    cost: float
    euclidean_gradient: object


class Function(Problem):
    def __init__(self, manifold, cost, gradient):
        self.manifold, self.cost, self.gradient = manifold, cost, gradient

    def evaluate(self, point):
        return Value(point, float(self.cost(point)), lambda: self.gradient(point))


rng = np.random.default_rng(0)
S = SPD(6).random_point(rng).matrix
T = rng.standard_normal((6, 3))
PRIOR = SPDPoint.of(S)
MINIMA = {
    "quadratic": (Function(Flat(6), lambda x: x @ S @ x, lambda x: 2 * S @ x), 0),
    "eigenspace": (
        Function(Grassmann(6, 2), lambda W: np.trace(W.T @ S @ W), lambda W: 2 * S @ W),
        np.linalg.eigvalsh(S)[:2].sum(),
    ),
    "procrustes": (
        Function(Stiefel(6, 3), lambda W: -np.vdot(W, T), lambda W: -T),
        -np.linalg.svd(T)[1].sum(),
    ),
    "burg": (Function(SPD(6), lambda M: M.burg(PRIOR), lambda M: M.burg_gradient(PRIOR)), 0),
    "positive": (Function(Positive(4), lambda x: np.sum(x + 4 / x), lambda x: 1 - 4 / x**2), 16),
}
ROSENBROCK = Function(
    Flat(2),
    lambda x: (1 - x[0]) ** 2 + 100 * (x[1] - x[0] ** 2) ** 2,
    lambda x: np.array([2 * x[0] - 2 - 400 * x[0] * (x[1] - x[0] ** 2), 200 * (x[1] - x[0] ** 2)]),
)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("name", MINIMA)
def test_reaches_the_known_minimum_and_never_rises(name, optimizer):
    problem, minimum = MINIMA[name]
    start = problem.manifold.random_point(np.random.default_rng(1))
    iterates = list(minimize(problem, start, optimizer, max_iter=2000, tolerance=1e-10))
    costs = [iterate.evaluation.cost for iterate in iterates]
    assert costs[-1] == pytest.approx(minimum, abs=1e-6)
    assert np.all(np.diff(costs) <= 0)
    assert [iterate.iteration for iterate in iterates] == list(range(len(iterates)))
    assert [iterate.stop is not None for iterate in iterates] == [False] * len(costs[1:]) + [True]
    assert iterates[-1].stop is not StopReason.MAX_ITERATIONS


def test_memory_beats_plain_descent_in_a_curved_valley():
    ends = {
        name: list(minimize(ROSENBROCK, np.array([-1.2, 1.0]), name, 80, 0.0))[-1].evaluation.cost
        for name in OPTIMIZERS
    }
    assert max(ends["conjugate gradient"], ends["l-bfgs"]) < 1e-6 < ends["gradient descent"]


def test_stop_reasons():
    problem = MINIMA["quadratic"][0]
    assert [i.stop for i in minimize(problem, np.zeros(6))] == [StopReason.CONVERGED]
    assert [i.stop for i in minimize(problem, np.ones(6), max_iter=0)] == [
        StopReason.MAX_ITERATIONS
    ]
    misleading = Function(Flat(1), lambda x: x @ x, lambda x: -x)
    assert list(minimize(misleading, np.ones(1)))[-1].stop is StopReason.NO_PROGRESS
