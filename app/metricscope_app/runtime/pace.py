"""When a playing run computes its next scores, and how many steps it may take for them.

The work for one update of the page is a turn. With more visitors at work, turns are rarer and
shorter. Most turns give a Reading, which is scores and curves. Only some give a whole Frame, as
its gallery and map cost as much again, and no one can read them at that rate.
"""

from dataclasses import dataclass
from time import monotonic

_SECONDS_A_TURN = 1 / 30
#: Over all visitors. One event loop sends every update, and must have time left to answer controls.
_MOST_TURNS_A_SECOND = 450
_SECONDS_A_FRAME, _MOST_FRAMES_A_SECOND = 0.2, 15
#: A request to a worker process costs much beside a quick step, so in a crowd it serves some turns.
_STEPS_AHEAD, _LEAST_CROWD_AHEAD = 3, 8
#: Readings that came together are shown at least this part of a period apart.
_LEAST_GAP = 0.75


@dataclass(frozen=True)
class Turn:
    """At most so many steps, none begun after so many seconds; and whether to make a Frame."""

    steps: int
    seconds: float
    whole: bool
    #: How many further steps a worker process may take and score, for the next turns.
    ahead: int = 0


class Pace:
    """The timetable of one run, whose step 0 has just been shown. Its first turn is due at once."""

    def __init__(self) -> None:
        self._due = self._last_whole = self._not_before = monotonic()
        self._period = 0.0

    @property
    def wait(self) -> float:
        """The seconds until the next turn is due."""
        return max(self._due, self._not_before) - monotonic()

    def next_turn(self, speed: float, crowd: int) -> Turn:
        """Book a turn, at `speed` steps a second and with `crowd` visitors at work."""
        now, period = monotonic(), max(1 / speed, _SECONDS_A_TURN, crowd / _MOST_TURNS_A_SECOND)
        self._due, self._period = max(self._due + period, now), period
        between = max(_SECONDS_A_FRAME, crowd / _MOST_FRAMES_A_SECOND)
        whole = now - self._last_whole >= between
        # A Frame that falls due waits for the Readings at hand, so a slow run takes none ahead.
        worth_it = crowd >= _LEAST_CROWD_AHEAD and _STEPS_AHEAD * period < between
        ahead = _STEPS_AHEAD if worth_it and not whole else 0
        return Turn(round(period * speed), _SECONDS_A_TURN / crowd, whole, ahead)

    def leave_a_gap(self) -> None:
        """Keep the next turn, whose Reading is at hand, from following this one at once."""
        self._not_before = monotonic() + _LEAST_GAP * self._period

    def made_whole(self, began: float) -> None:
        """Take note of a turn that began at that time and gave a Frame."""
        self._last_whole = began
