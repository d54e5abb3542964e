"""`check`, which tries a student's function and says what to look at next."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope_notebooks.exercises import EXERCISES, Case

_TRIES = 5


def check(function: Callable[..., Any]) -> None:
    """Try an answer to an exercise, and print "correct", "not yet" or "not right", with a hint.

    Parameters
    ----------
    function : callable
        The answer. Its name says which exercise it is for.

    Examples
    --------
    >>> from metricscope_notebooks.checks import check
    >>> def auc(*inputs):
    ...     return None
    >>> check(auc)  # doctest: +ELLIPSIS
    auc: not yet...
    """
    fault = _first_fault(function)
    print(f"{function.__name__}: {fault or 'correct.'}")


def unsolved(*functions: Callable[..., Any]) -> list[str]:
    """Name the answers that `check` would not call correct.

    Parameters
    ----------
    *functions : callable
        The answers.

    Returns
    -------
    list of str
        The names of those that are missing or wrong.

    Examples
    --------
    >>> from metricscope_notebooks.checks import unsolved
    >>> def auc(*inputs):
    ...     return 0.5
    >>> unsolved(auc)
    ['auc']
    """
    return [function.__name__ for function in functions if _first_fault(function)]


def _first_fault(function: Callable[..., Any]) -> str | None:
    name = getattr(function, "__name__", None)
    if name not in EXERCISES:
        raise InputError(
            f"Pass the function itself, as in check(auc), named one of {', '.join(EXERCISES)}."
        )
    rng = np.random.default_rng(0)
    faults = (_fault(function, EXERCISES[name](rng)) for _ in range(_TRIES))
    return next(filter(None, faults), None)


def _fault(function: Callable[..., Any], case: Case) -> str | None:
    try:
        answer = function(*deepcopy(case.arguments))
    except Exception as error:  # a student's slip is feedback, and must not stop Run All
        shapes = ", ".join(str(np.shape(argument)) for argument in case.arguments)
        return f"not right. Given shapes {shapes}, it raised {type(error).__name__}: {error}"
    if answer is None or answer is Ellipsis:
        return f"not yet. Hint: {case.hint}"
    try:
        answer = np.asarray(answer, dtype=float)
    except (TypeError, ValueError):
        return "not right. Return one number or one array."
    if answer.shape != np.shape(case.expected):
        wanted = f"shape {np.shape(case.expected)}" if np.ndim(case.expected) else "one number"
        return f"not right. It should give {wanted}, but gave shape {answer.shape}. {case.hint}"
    if not np.isfinite(answer).all():
        return f"not right. It gave NaN or infinity. {case.hint}"
    seen = case.judged_by(answer)
    if np.allclose(seen, case.expected, atol=1e-6):
        return None
    known = (advice for advice, value in case.mistakes.items() if np.allclose(seen, value))
    return f"not right. {next(known, f'Hint: {case.hint}')}"
