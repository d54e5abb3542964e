"""The keyframes that visitors have in common."""

import pytest

from metricscope_app.lessons.animation import Animation


def test_a_animation_that_failed_halfway_goes_on_from_there():
    failures = [MemoryError()]

    def keyframes():
        yield from "ab"
        if failures:
            raise failures.pop()
        yield "c"

    animation = Animation(keyframes)
    assert [animation.keyframe(0), animation.keyframe(1)] == ["a", "b"]
    with pytest.raises(MemoryError):
        animation.keyframe(2)
    assert [animation.keyframe(2), animation.keyframe(3), animation.keyframes] == [
        "c",
        None,
        [*"abc"],
    ]
