"""What the room remembers of one student, whichever of their pages they use."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import chain, count

from metricscope_app.lessons.progress import Progress

#: A lesson's name, and the number of one of its parts.
Place = tuple[str, int]


@dataclass
class Student:
    """`name` is theirs alone. `predictions` and `settled` are as in Progress."""

    name: str
    predictions: dict[Place, str] = field(default_factory=dict)
    settled: frozenset[Place] = frozenset()
    #: Whether they were away when everyone was last sent to a lesson, and have not been back.
    missed: bool = False

    def take(self, progress: Progress, before: dict[Place, str]) -> None:
        """Take what one page has changed since `before`. A settled prediction stands."""
        for place, option in progress.predictions.items():
            if option != before.get(place) and place not in self.settled:
                self.predictions[place] = option
        self.settled |= progress.settled

    def give(self, progress: Progress) -> None:
        """Bring one page up to date."""
        progress.param.update(predictions=dict(self.predictions), settled=self.settled)


def distinct_name(name: str, others: Collection[Student]) -> str:
    """The name; or if another student has it, such as "Ana (2)"."""
    taken = {other.name.casefold() for other in others}
    names = chain([name], (f"{name} ({number})" for number in count(2)))
    return next(name for name in names if name.casefold() not in taken)
