"""One moment of a run."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.learners.metric import Metric
from metricscope.optimize.iterate import Iterate, StopReason


@dataclass(frozen=True, eq=False)
class Step:
    """The state of a learner after some number of steps. It cannot be changed.

    Parameters
    ----------
    iteration : int
        The number of steps taken, which is 0 at the start.
    cost : float
        The training cost, which must be finite.
    metric : Metric
        The distance at this step, ready for use.
    terms : mapping of str to float, optional
        The named parts of the cost, which add up to it.
    gradient_norm, step_size : float, default=0
        The length of the gradient, and of the step that led here.
    stop : StopReason, optional
        Why the run ends here. Only the last step has one.
    kept : int, optional
        On the last step, the iteration whose metric the model keeps. By default it is the last.
    parameters : mapping of str to ndarray, optional
        The method's own quantities under the paper's letters, such as "W", "M" and "A".
    pair_cost : callable, optional
        Gives this step's cost on other pairs, from their distances and their `same` flags. It is
        None if the cost is not one of pairs.
    label_cost : callable, optional
        Gives this step's cost on other items, from their embeddings and their label codes. It is
        for a cost of rankings, which single pairs cannot give. In place of labels it takes a
        matrix of grades, with a row for each of the first items and a column for each of the rest.
    training_embeddings : callable, optional
        Gives the embeddings of the training items, up to rounding, while the learner has them at
        hand, and None after that. The scores of a playing run then need not embed those items.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> first, *_, last = ms.DRML.published(2).steps(data.X, data.y)
    >>> first.iteration, last.cost < first.cost
    (0, True)
    """

    iteration: int
    cost: float
    metric: Metric = field(repr=False)
    terms: Mapping[str, float] = field(default_factory=dict)
    gradient_norm: float = 0.0
    step_size: float = 0.0
    stop: StopReason | None = None
    kept: int | None = None
    parameters: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)
    pair_cost: Callable[[np.ndarray, np.ndarray], float] | None = field(default=None, repr=False)
    label_cost: Callable[[np.ndarray, np.ndarray], float] | None = field(default=None, repr=False)
    training_embeddings: Callable[[], np.ndarray | None] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not math.isfinite(self.cost):
            raise InputError(
                f"The cost became {self.cost} at step {self.iteration}. "
                "Use less extreme settings, or more regularization."
            )
        object.__setattr__(self, "terms", MappingProxyType(dict(self.terms)))
        object.__setattr__(self, "parameters", MappingProxyType(dict(self.parameters)))
        if self.stop is not None and self.kept is None:
            object.__setattr__(self, "kept", self.iteration)

    def better_of(self, earlier: "Step | None") -> "Step":
        """Choose the step to keep: the cheaper one, unless this one ends the run and names itself.

        Parameters
        ----------
        earlier : Step or None
            The step that has been kept so far.

        Returns
        -------
        Step
            This step or the earlier one.
        """
        if earlier is None or self.cost <= earlier.cost or self.kept == self.iteration:
            return self
        return earlier

    @classmethod
    def of(
        cls,
        iterate: Iterate[Any],
        metric: Metric,
        *,
        terms: Mapping[str, float] | None = None,
        parameters: Mapping[str, np.ndarray] | None = None,
        pair_cost: Callable[[np.ndarray, np.ndarray], float] | None = None,
    ) -> "Step":
        """Make the Step for one iterate of an optimiser.

        Parameters
        ----------
        iterate : Iterate
            What `minimize` yielded. It gives the iteration, cost, step size and stop reason.
        metric, terms, parameters, pair_cost
            As for `Step`.

        Returns
        -------
        Step
            The step to yield from `learn`.
        """
        return cls(
            iterate.iteration,
            float(iterate.evaluation.cost),
            metric,
            gradient_norm=iterate.gradient_norm,
            step_size=iterate.step_size,
            stop=iterate.stop,
            terms=terms or {},
            parameters=parameters or {},
            pair_cost=pair_cost,
        )


def closed_form(
    start: Metric, solve: Callable[[], Metric], cost: Callable[[Metric], float]
) -> Iterator[Step]:
    """Yield the two steps of a method that has a closed form: its start, and then its answer.

    Parameters
    ----------
    start : Metric
        The distance at step 0.
    solve : callable
        Takes nothing, and gives the learned Metric. It is called after step 0 is yielded.
    cost : callable
        Gives the cost of a Metric.

    Yields
    ------
    Step
        Step 0, and then step 1.

    Examples
    --------
    >>> import metricscope as ms
    >>> from metricscope.learners.step import closed_form
    >>> steps = closed_form(ms.VectorMetric(), ms.VectorMetric, lambda metric: 1.0)
    >>> [step.iteration for step in steps]
    [0, 1]
    """
    yield Step(0, cost(start), start)
    answer = solve()
    yield Step(1, cost(answer), answer, stop=StopReason.CLOSED_FORM)
