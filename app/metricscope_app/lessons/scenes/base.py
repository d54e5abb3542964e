"""The base of scenes, which turn a lesson's settings into animated pictures and numbers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np

from metricscope.data.samples import SAMPLES
from metricscope.errors import InputError
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.settings import Setting
from metricscope_app.graphics.thumbnails import Sheet
from metricscope_app.runtime.preparation import Studies

SEED = Setting(100, "Seed", "Another seed splits the items anew.", limits=(0, 999))


@dataclass(frozen=True, eq=False)
class Keyframe:
    """One moment of a scene."""

    pictures: Sequence[dict[str, Any]]
    #: What formulas and takeaways may quote, and checks may compare.
    values: dict[str, float]
    caption: str
    sheet: Sheet | None = None


class Scene:
    """A subclass declares its settings, and gives the Keyframe `at` each stage of its animation.

    A scene never changes. Making one checks its settings and computes nothing.
    """

    SETTINGS: ClassVar[dict[str, Setting]]
    #: How many keyframes follow the first.
    length: ClassVar[int] = 24
    #: Whether `last` is quick enough to follow a drag.
    immediate: ClassVar[bool] = True

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.settings = {name: entry.default for name, entry in self.SETTINGS.items()} | dict(given)
        declared = self.declared()
        for name, value in self.settings.items():
            if name not in declared:
                raise InputError(f"There is no setting {name!r}. Use {', '.join(declared)}.")
            declared[name].check(name, value)
        self.check()

    def __getitem__(self, name: str) -> Any:
        return self.settings[name]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and other.settings == self.settings

    def __hash__(self) -> int:
        return hash(repr(self.settings))

    def declared(self) -> dict[str, Setting]:
        """The settings that it takes."""
        return self.SETTINGS

    def check(self) -> None:
        """Raise InputError for a setting that its declaration cannot judge."""

    def changed(self, **settings: Any) -> Self:
        """This scene with other settings."""
        return type(self)(self.settings | settings)

    def dragged(self, key: Any, x: float, y: float) -> Self:
        """This scene after a handle has moved to a place in its picture."""
        return self

    def clicked(self, key: Any) -> Self:
        """This scene after a click on a handle."""
        return self

    def at(self, stage: float) -> Keyframe:
        """The keyframe at a stage from 0 to 1."""
        raise NotImplementedError

    def keyframes(self) -> Iterator[Keyframe]:
        """The animation. It must start without a hint, as that is shown before the prediction."""
        return (self.at(number / self.length) for number in range(self.length + 1))

    def seconds_before(self, number: int) -> float:
        """How long the animation rests before that keyframe."""
        return 0.09

    def last(self) -> Keyframe:
        """The end of the animation, without the work of the rest."""
        return self.at(1.0)

    def numbers(self) -> dict[str, float]:
        """The settings that are numbers."""
        return {name: float(v) for name, v in self.settings.items() if isinstance(v, Real)}

    def array(self, name: str, shape: tuple[int, ...], example: str) -> np.ndarray:
        """A setting as finite numbers of a shape, whose first size may be −1 for any."""
        try:
            array = np.array(self[name], dtype=float)
        except (TypeError, ValueError):
            array = np.array(np.nan)
        array = array.reshape(0, *shape[1:]) if not array.size else array
        fits = array.ndim > 0 and array.shape[1:] == shape[1:] and shape[0] in (-1, len(array))
        if not (fits and np.isfinite(array).all()):
            raise InputError(f"{name} cannot be {self[name]!r}. Write it like {example}.")
        return array


def sample_setting(default: str) -> Setting:
    """The choice of a sample."""
    return Setting(default, "Data", "", choices=tuple(SAMPLES))


def study_of(sample: str, seed: int) -> Study:
    """A sample, split as on the Live page. Lessons show validation items, and never test items."""
    return Studies().get(Spec(sample, seed=seed), None)
