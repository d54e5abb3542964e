"""A scene's numbers, quoted in a lesson's text and compared by its checks."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from metricscope.errors import InputError
from metricscope_app.graphics.palette import BLUE
from metricscope_app.lessons.scenes.base import Keyframe, Scene
from metricscope_app.number_text import percent_text

_NAME, _NUMBER = r"[a-z][\w.]*", r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
_QUOTE = re.compile(r"<<\s*(.*?)\s*(%?)\s*>>")
_CHECK = re.compile(
    rf"\s*({_NAME})\s*([<>=])\s*({_NAME}|{_NUMBER})\s*(?:(\+-|[-+*])\s*({_NUMBER}))?\s*"
)
_OPERATORS = {
    "<": operator.lt, ">": operator.gt, "+": operator.add, "-": operator.sub, "*": operator.mul,
}  # fmt: skip


def values_of(scene: Scene, first: Keyframe, keyframe: Keyframe) -> dict[str, float]:
    """The scene's numeric settings and a keyframe's values, with the first's as start.NAME."""
    start = {f"start.{name}": value for name, value in first.values.items()}
    return {
        name: float(value) for name, value in (scene.numbers() | keyframe.values | start).items()
    }


def look_up(name: str, values: Mapping[str, float]) -> float:
    """The value of that name."""
    if name not in values:
        known = ", ".join(other for other in values if not other.startswith("start."))
        raise InputError(f"The scene has no value {name!r}. Use {known}, or start. before one.")
    return values[name]


def fill(text: str, values: Mapping[str, float], tex: bool = False) -> str:
    """The text with each <<name>> as a number, and each <<name %>> as a percentage."""

    def quote(match: re.Match[str]) -> str:
        value = look_up(match[1], values)
        number = percent_text(value) if match[2] else _short(value)
        return rf"\textcolor{{{BLUE}}}{{{number}}}".replace("%", r"\%") if tex else number

    return _QUOTE.sub(quote, text)


def _short(value: float) -> str:
    """Three digits, or a whole number in full."""
    if abs(value) >= 100:
        return str(round(value))
    return np.format_float_positional(round(value, 4) + 0.0, 3, fractional=False, trim="-")


@dataclass(frozen=True)
class Check:
    """A claim about values: `a > b`, `a < 0.5`, `a > b + 0.1`, `a > b * 2` or `a = b +- 0.01`."""

    text: str

    def __post_init__(self) -> None:
        match = _CHECK.fullmatch(self.text)
        if not match or (match[2] == "=") != (match[4] == "+-"):
            raise InputError(
                f'The check {self.text!r} is not understood. Write it like "a.auc > 0.9", '
                '"a.auc > b.auc + 0.1", "a.cost < b.cost * 0.5" or "a.cost = b.cost +- 0.01".'
            )

    def failure(self, values: Mapping[str, float]) -> str:
        """Nothing if it holds; otherwise a sentence with the numbers found."""
        match = _CHECK.fullmatch(self.text)
        assert match
        name, relation, other, change, amount = match.groups()
        left = look_up(name, values)
        right = look_up(other, values) if other[0].isalpha() else float(other)
        if relation == "=":
            holds = abs(left - right) <= float(amount)
        else:
            bound = _OPERATORS[change](right, float(amount)) if change else right
            holds = _OPERATORS[relation](left, bound)
        return "" if holds else f"“{self.text}” is false: it compares {left:.4g} with {right:.4g}."
