"""When a playing run computes its next frame, and how many steps it may take for it.

The work for one frame is a turn. With more visitors at work, turns are rarer and shorter.
"""

import math
from dataclasses import dataclass
from time import monotonic

_SECONDS_A_FRAME = 1 / 30
#: Over all visitors. One event loop sends every frame, and must have time left to answer controls.
_MOST_FRAMES_A_SECOND = 105
#: With _CROWD visitors or more at work, a turn shorter than _LIGHT_SECONDS uses no thread.
_CROWD, _LIGHT_SECONDS = 6, 0.012


@dataclass(frozen=True)
class Turn:
    """The work for one frame: at most so many steps, and no new step after so many seconds."""

    steps: int
    seconds: float
    on_the_loop: bool


class Pace:
    """The timetable of one run. Its first turn is due at once."""

    def __init__(self) -> None:
        self._due = monotonic()
        #: The processor time of the last turn; infinite if the next may be heavy.
        self.turn_seconds = math.inf

    @property
    def wait(self) -> float:
        """The seconds until the next turn is due."""
        return self._due - monotonic()

    def next_turn(self, speed: float, crowd: int) -> Turn:
        """Book a turn, at `speed` steps a second and with `crowd` visitors at work."""
        period = max(1 / speed, _SECONDS_A_FRAME, crowd / _MOST_FRAMES_A_SECOND)
        self._due = max(self._due + period, monotonic())
        # In a crowd, switching between threads costs more than a short turn itself.
        on_the_loop = crowd >= _CROWD and self.turn_seconds < _LIGHT_SECONDS
        return Turn(round(period * speed), _SECONDS_A_FRAME / crowd, on_the_loop)
