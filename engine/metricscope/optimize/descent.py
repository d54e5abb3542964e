"""Gradient descent, conjugate gradient and L-BFGS: one loop, three rules for the direction."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from metricscope.optimize.directions import Conjugate, QuasiNewton, Steepest
from metricscope.optimize.iterate import Iterate, StopReason
from metricscope.optimize.line_search import search_line
from metricscope.optimize.problem import EvaluationT, Problem

OPTIMIZERS = {"gradient descent": Steepest, "conjugate gradient": Conjugate, "l-bfgs": QuasiNewton}

_PATIENCE = 3
#: In a narrow valley, one step can shrink the gradient a hundredfold with most of the gain to come.
_LOOSEST_GRADIENT = 1e-3


def minimize(
    problem: Problem[EvaluationT],
    start: Any,
    optimizer: str = "conjugate gradient",
    max_iter: int = 100,
    tolerance: float = 1e-6,
) -> Iterator[Iterate[EvaluationT]]:
    """Yield the start, then each iterate. The cost never rises, and the last one says why it is.

    It stops when the gradient's norm is below `tolerance` (at most 0.001) times its first value, or
    when three steps in a row each gain less than `tolerance` times all that has been gained.
    """
    manifold = problem.manifold
    rule = OPTIMIZERS[optimizer](manifold)
    here = problem.evaluate(start)
    first_cost, first_norm, length, gain, stalls = here.cost, 0.0, 0.0, 0.0, 0
    for iteration in count():
        point = here.point
        gradient = manifold.gradient(point, here.euclidean_gradient())
        norm = manifold.norm(point, gradient)
        first_norm = first_norm or norm
        stop = None
        if norm <= min(tolerance, _LOOSEST_GRADIENT) * first_norm:
            stop = StopReason.CONVERGED
        elif stalls >= _PATIENCE:
            stop = StopReason.NO_PROGRESS
        elif iteration >= max_iter:
            stop = StopReason.MAX_ITERATIONS
        yield Iterate(iteration, here, norm, length, stop)
        if stop:
            return

        direction = rule.direction(point, gradient)
        slope = manifold.inner(point, gradient, direction)
        if slope >= 0:
            rule.forget()
            direction, slope = -gradient, -(norm**2)
        size = manifold.norm(point, direction)
        # Guess that this step will gain what the last one did (Nocedal & Wright, Eq. 3.60).
        guess = 1.0 if rule.scaled else min(2 * gain / -slope, 4 * length / size) or 0.5 / size
        line, least = problem.line(here, direction), problem.resolution * abs(here.cost)
        found = search_line(line, here.cost, slope, guess, rule.slack, least)
        if found is None:
            rule.forget()
            length, gain, stalls = 0.0, 0.0, stalls + 2
            continue
        t, there = found
        rule.moved(direction, t)
        length, gain, here = t * size, here.cost - there.cost, there
        stalls = stalls + 1 if gain <= tolerance * (first_cost - here.cost) else 0
