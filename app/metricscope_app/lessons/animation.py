"""The keyframes of a scene, computed once and shared by all visitors who watch it."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

from metricscope_app.lessons.scenes.base import Keyframe, Scene


class Animation:
    """Keyframes that are made when first asked for. Use it from one thread at a time.

    A failure is never remembered, since its cause may pass: the room may have been full.
    """

    def __init__(self, make_keyframes: Callable[[], Iterator[Keyframe]]) -> None:
        self._make_keyframes = make_keyframes
        self._coming: Iterator[Keyframe] | None = None
        self.keyframes: list[Keyframe] = []

    def keyframe(self, number: int) -> Keyframe | None:
        """That keyframe, or None past the end. Ask for them in order."""
        if number == len(self.keyframes):
            # A generator that has raised is spent, so the next attempt starts another.
            coming, self._coming = (
                self._coming or islice(self._make_keyframes(), number, None),
                None,
            )
            self.keyframes.extend(islice(coming, 1))
            self._coming = coming
        return self.keyframes[number] if number < len(self.keyframes) else None


@lru_cache(maxsize=24)
def animation_of(scene: Scene) -> Animation:
    """A scene's animation. It is cached, as a whole room runs the same lesson at once."""
    return Animation(scene.keyframes)
