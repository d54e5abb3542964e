"""The shots of a scene, computed once and shared by all visitors who watch it."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

from metricscope_app.lessons.scenes.base import Scene, Shot


class Film:
    """Shots that are made when first asked for. Use it from one thread at a time.

    A failure is never remembered, since its cause may pass: the room may have been full.
    """

    def __init__(self, make_shots: Callable[[], Iterator[Shot]]) -> None:
        self._make_shots = make_shots
        self._coming: Iterator[Shot] | None = None
        self.shots: list[Shot] = []

    def shot(self, number: int) -> Shot | None:
        """That shot, or None past the end. Ask for them in order."""
        if number == len(self.shots):
            # A generator that has raised is spent, so the next attempt starts another.
            coming, self._coming = self._coming or islice(self._make_shots(), number, None), None
            self.shots.extend(islice(coming, 1))
            self._coming = coming
        return self.shots[number] if number < len(self.shots) else None


@lru_cache(maxsize=24)
def film_of(scene: Scene) -> Film:
    """The shared film of a scene. In a room, everyone runs the same lesson at the same time."""
    return Film(scene.shots)
