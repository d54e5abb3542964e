"""Descent on a cost that changes as it goes, such as one over a new batch of pairs each time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from metricscope.optimize.descent import minimize
from metricscope.optimize.iterate import Iterate, StopReason
from metricscope.optimize.problem import EvaluationT, Problem

#: The fraction of the first cost below which only rounding errors are left to chase.
_NEGLIGIBLE = 1e-6


def fixed_steps(
    problem_at: Callable[[Any], Problem[EvaluationT]], start: Any, rate: float, max_iter: int
) -> Iterator[Iterate[EvaluationT]]:
    """point ← retract(point, −rate·gradient), each time on the cost `problem_at(point)`.

    Nothing keeps the cost from rising. A step longer than 1 is cut to that length, so that too
    large a rate cannot overflow.
    """
    point, length = start, 0.0
    for iteration in range(max_iter + 1):
        problem = problem_at(point)
        here = problem.evaluate(point)
        gradient = problem.manifold.gradient(point, here.euclidean_gradient())
        norm = problem.manifold.norm(point, gradient)
        stop = StopReason.MAX_ITERATIONS if iteration == max_iter else None
        yield Iterate(iteration, here, norm, length, stop)
        if not stop:
            t = rate / max(rate * norm, 1.0)
            point, length = problem.manifold.retract(point, -t * gradient), t * norm


def minimize_in_rounds(
    problem_at: Callable[[Any], Problem[EvaluationT]],
    start: Any,
    optimizer: str,
    round_length: int,
    max_iter: int,
) -> Iterator[Iterate[EvaluationT]]:
    """`minimize`, taking up the cost `problem_at(point)` anew every `round_length` steps.

    The cost must not be negative, and never rises within a round. A round ends once its cost is
    next to nothing, and the run ends early if a round has no step to take.
    """
    point, done, nothing = start, 0, -1.0
    while True:
        for iterate in minimize(problem_at(point), point, optimizer, round_length):
            if not iterate.iteration:
                first_cost = iterate.evaluation.cost
                nothing = nothing if done else _NEGLIGIBLE * first_cost
            if iterate.evaluation.cost < nothing:
                iterate = replace(iterate, stop=StopReason.CONVERGED)
            if iterate.iteration == 0 and done and not iterate.stop:
                continue  # the point that the last round ended on
            iteration = done + max(iterate.iteration, bool(done))
            stop = iterate.stop if iterate.evaluation.cost >= first_cost else None
            stop = stop or (StopReason.MAX_ITERATIONS if iteration >= max_iter else None)
            yield replace(iterate, iteration=iteration, stop=stop)
            if stop:
                return
            if iterate.stop:
                break
        point, done = iterate.evaluation.point, iteration
