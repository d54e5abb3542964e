"""Ctrl-C as a request to stop soon, so that the work done so far can still be saved."""

import signal
from _thread import interrupt_main
from threading import Timer
from typing import Any, Self

#: After Ctrl-C, work may go on for this many seconds.
GRACE_SECONDS = 1.0


class Interrupts:
    """Within this context, Ctrl-C asks to stop. Pressed again, or after the grace, it raises."""

    def __init__(self) -> None:
        #: Whether Ctrl-C has been pressed.
        self.pressed = False
        self._is_pending = self._is_due = self._is_finishing = False
        self._deadline = Timer(GRACE_SECONDS, self._expire)

    def __enter__(self) -> Self:
        self._previous = signal.signal(signal.SIGINT, self._handle)
        return self

    def __exit__(self, *error: object) -> None:
        self.finish()
        signal.signal(signal.SIGINT, self._previous)

    def take(self) -> bool:
        """Whether a stop is asked for. It is told once, to the loop that is running."""
        is_pending, self._is_pending = self._is_pending, False
        return is_pending

    def finish(self) -> None:
        """Lift the deadline, so that only a second Ctrl-C can cut the rest short."""
        self._is_finishing = True
        self._deadline.cancel()

    def _handle(self, *_: Any) -> None:
        is_deadline, self._is_due = self._is_due, False
        if self.pressed and not (is_deadline and self._is_finishing):
            raise KeyboardInterrupt
        if not (self.pressed or self._is_finishing):
            self._deadline.start()
        self._is_pending = self.pressed = True

    def _expire(self) -> None:
        self._is_due = True
        interrupt_main()
