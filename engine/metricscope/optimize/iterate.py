"""What an optimiser yields, and why it stops."""

from dataclasses import dataclass
from enum import Enum
from typing import Generic

from metricscope.optimize.problem import EvaluationT


class StopReason(Enum):
    """Why a run ended. The value of each member is the reason in words.

    Examples
    --------
    >>> import metricscope as ms
    >>> ms.Euclidean().fit([[0.0], [1.0]]).stop_reason_.value
    'This distance learns nothing'
    """

    CONVERGED = "The gradient has vanished"
    NO_PROGRESS = "The cost has stopped falling"
    MAX_ITERATIONS = "The step limit was reached"
    CLOSED_FORM = "Solved in closed form"
    NOTHING_TO_LEARN = "This distance learns nothing"
    UNLEARNED = "The plain distance is kept"


@dataclass(frozen=True)
class Iterate(Generic[EvaluationT]):
    """The state after `iteration` steps. Only the last has a `stop`."""

    iteration: int
    evaluation: EvaluationT
    gradient_norm: float
    step_size: float
    stop: StopReason | None
