"""When a playing run computes its next scores, and how many steps it may take for them.

The work for one update of the page is a turn. With more visitors at work, turns are rarer and
shorter. Most turns give a Reading, which is scores and curves. Only some give a whole Frame, as
its gallery and map cost as much again, and no one can read them at that rate.
"""

from dataclasses import dataclass
from time import monotonic

_SECONDS_A_TURN = 1 / 30
#: Over all visitors. One event loop sends every update, and must have time left to answer controls.
_MOST_TURNS_A_SECOND = 400
_SECONDS_A_FRAME, _MOST_FRAMES_A_SECOND = 0.2, 15


@dataclass(frozen=True)
class Turn:
    """At most so many steps, none begun after so many seconds; and whether to make a Frame."""

    steps: int
    seconds: float
    whole: bool


class Pace:
    """The timetable of one run, whose step 0 has just been shown. Its first turn is due at once."""

    def __init__(self) -> None:
        self._due = self._last_whole = monotonic()

    @property
    def wait(self) -> float:
        """The seconds until the next turn is due."""
        return self._due - monotonic()

    def next_turn(self, speed: float, crowd: int) -> Turn:
        """Book a turn, at `speed` steps a second and with `crowd` visitors at work."""
        now, period = monotonic(), max(1 / speed, _SECONDS_A_TURN, crowd / _MOST_TURNS_A_SECOND)
        self._due = max(self._due + period, now)
        whole = now - self._last_whole >= max(_SECONDS_A_FRAME, crowd / _MOST_FRAMES_A_SECOND)
        return Turn(round(period * speed), _SECONDS_A_TURN / crowd, whole)

    def made_whole(self, began: float) -> None:
        """Take note of a turn that began at that time and gave a Frame."""
        self._last_whole = began
