"""Running a lesson without a screen, to check the claims that it makes."""

from collections.abc import Iterator, Sequence

from metricscope_app.lessons.scenes.base import Scene
from metricscope_app.lessons.schema import Lesson, within
from metricscope_app.lessons.values import Check, fill, values_of


def proofread(lesson: Lesson) -> None:
    """Raise InputError if a part cannot start, or names a value that its scene lacks."""
    for number, part in enumerate(lesson.parts, 1):
        with within(f"{lesson.name}: part {number}"):
            first = next(part.scene.keyframes())
            values = values_of(part.scene, first, first)
            for text in *part.formula, part.takeaway:
                fill(text, values)
            for check in *part.checks, *(c for entry in part.tries for c in entry.checks):
                check.failure(values)


def false_claims(lesson: Lesson, other_seeds: Sequence[int]) -> Iterator[str]:
    """A sentence for each check that fails, on the lesson's own seed or on one of the others."""
    for number, part in enumerate(lesson.parts, 1):
        claims = {f"part {number}": (part.scene, part.checks)}
        for count, entry in enumerate(part.tries, 1):
            claims[f"part {number}, try {count}"] = (
                part.scene.changed(**entry.setting),
                entry.checks,
            )
        for place, (scene, checks) in claims.items():
            variants = {place: scene}
            if "seed" in scene.settings:
                variants |= {f"{place}, seed {s}": scene.changed(seed=s) for s in other_seeds}
            for label, variant in variants.items():
                with within(f"{lesson.name}: {label}"):
                    failures = _failures(variant, checks)
                yield from (f"{label}: {failure}" for failure in failures)


def _failures(scene: Scene, checks: Sequence[Check]) -> list[str]:
    values = values_of(scene, next(scene.keyframes()), scene.last())
    return [failure for check in checks if (failure := check.failure(values))]
