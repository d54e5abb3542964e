from types import SimpleNamespace

import numpy as np
import pytest

from metricscope.geometry.manifolds.constrained import Bounded
from metricscope.geometry.manifolds.flat import Flat
from metricscope.optimize.batches import fixed_steps, minimize_in_rounds
from metricscope.optimize.iterate import StopReason
from metricscope.optimize.problem import Problem


class Bowl(Problem):
    def __init__(self, centre, manifold=None):
        self.centre, self.manifold = np.array(centre, float), manifold or Flat(2)

    def evaluate(self, point):
        slope = np.array([1.0, 10.0]) * (point - self.centre)
        cost = slope @ (point - self.centre) / 2
        return SimpleNamespace(point=point, cost=cost, euclidean_gradient=lambda: slope)


def test_fixed_steps_follow_the_gradient():
    iterates = list(fixed_steps(lambda _: Bowl([0, 0]), np.ones(2), 0.05, 3))
    assert iterates[-1].evaluation.point == pytest.approx([0.95**3, 0.5**3])
    assert [i.stop for i in iterates] == [None, None, None, StopReason.MAX_ITERATIONS]


@pytest.mark.parametrize("max_iter", [0, 3, 7])
def test_rounds_count_their_steps_through(max_iter):
    centres = ([k, -k] for k in range(2, 9))
    run = minimize_in_rounds(lambda _: Bowl(next(centres)), np.ones(2), "l-bfgs", 3, max_iter)
    iterates = list(run)
    assert [i.iteration for i in iterates] == list(range(max_iter + 1))
    assert [i.stop for i in iterates] == [None] * max_iter + [StopReason.MAX_ITERATIONS]


def test_rounds_end_at_the_walls_of_a_bounded_manifold():
    bowl = Bowl([5, -5], Bounded(Flat(2), 0.5, 2.0))
    *_, last = minimize_in_rounds(lambda _: bowl, np.ones(2), "l-bfgs", 4, 100)
    assert last.evaluation.point == pytest.approx([2.0, 0.5])
    assert last.stop is StopReason.CONVERGED


def test_rounds_end_once_the_cost_is_next_to_nothing():
    iterates = list(
        minimize_in_rounds(lambda _: Bowl([0, 0]), np.ones(2), "gradient descent", 4, 999)
    )
    *_, before, _, last = (iterate.evaluation.cost for iterate in iterates)
    assert last < 1e-6 * iterates[0].evaluation.cost < before
    assert iterates[-1].stop is StopReason.CONVERGED


def test_gains_below_the_resolution_are_not_chased():
    class Rounded(Bowl):
        resolution, evaluations = 1e-5, 0

        def evaluate(self, point):
            Rounded.evaluations += 1
            here = super().evaluate(point)
            here.cost = round(1 + here.cost, 6)
            return here

    start = np.full(2, 1e-4)
    *_, last = minimize_in_rounds(lambda _: Rounded([0, 0]), start, "l-bfgs", 10, 30)
    assert last.iteration == 2 and last.stop.name == "NO_PROGRESS"
    assert Rounded.evaluations < 12  # each failed search would otherwise take 20
