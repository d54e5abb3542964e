"""How far to go along a direction."""

import math
from collections.abc import Callable

import numpy as np

from metricscope.optimize.problem import EvaluationT

_SUFFICIENT_DECREASE = 1e-4
_MAX_EVALUATIONS = 20


def search_line(
    line: Callable[[float], EvaluationT],
    cost: float,
    slope: float,
    t: float,
    slack: float,
    least_gain: float = 0.0,
) -> tuple[float, EvaluationT] | None:
    """A step and its evaluation that satisfy Armijo's condition, or None if none is found.

    `cost` and `slope` (negative) are the line's at 0, and `t` is the first guess. Each trial
    fits a parabola; the search ends once the parabola's minimum is within a factor `slack` of
    the trial, or following it has stopped paying. It gives up on steps too short for `least_gain`.
    """
    best: tuple[float, EvaluationT] | None = None
    for _ in range(_MAX_EVALUATIONS):
        with np.errstate(over="ignore", invalid="ignore"):  # a wild guess is merely rejected
            trial = line(t)
            value = trial.cost if math.isfinite(trial.cost) else math.inf
        if best is not None and value >= best[1].cost:
            break
        curvature = value - cost - slope * t
        ratio = -slope * t / (2 * curvature) if curvature > 0 else math.inf
        if value <= cost + _SUFFICIENT_DECREASE * slope * t and value < cost:
            refined, best = best is not None, (t, trial)
            if 1 / slack <= ratio <= slack or (refined and ratio < 2):
                break
        t *= min(max(ratio, 0.1), 4.0)
        if ratio < 1 and -slope * t < least_gain:
            break
    return best
