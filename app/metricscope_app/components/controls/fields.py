"""Declared settings as the fields that components/controls/form.js draws."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from metricscope.settings import Setting

_WORDS = {"True": "on", "False": "off"}


def value_text(value: Any) -> str:
    """A setting's value in few characters."""
    if isinstance(value, float):
        return f"{value:.4g}"
    return str(value) if isinstance(value, str | int | np.generic | None) else "given in Python"


def setting_name(declared: Setting) -> str:
    """A setting's title, with its symbol if it has one."""
    return f"{declared.title} ({declared.symbol})" if declared.symbol else declared.title


def setting_words(declared: Setting, value: Any) -> str:
    """Such as "β 3" or "kernel rbf"."""
    text = value_text(value)
    return f"{declared.symbol or declared.title.lower()} {_WORDS.get(text, text)}"


def menu(key: str, title: str, options: Mapping[Any, str], value: Any, help: str = "") -> dict:
    """A choice among `options`, which map each value to its text."""
    return {"key": key, "title": title, "help": help, "value": value, "options": [*options.items()]}


def switch(key: str, title: str, value: bool, help: str) -> dict:
    """A switch that is on or off."""
    return {"key": key, "title": title, "help": help, "value": value, "switch": True}


def field(key: str, declared: Setting, value: Any) -> dict[str, Any] | None:
    """A menu, or a slider with a box to type in. None for a setting that takes only objects."""
    if not (declared.choices or declared.limits):
        return None
    value = value.item() if isinstance(value, np.generic) else value
    options = {choice: _WORDS.get(str(choice), str(choice)) for choice in declared.choices}
    if not (value is None or isinstance(value, str | int | float)):
        value = "given in Python"
    if declared.limits is None:
        options.setdefault(value, str(value))
    entry = menu(key, declared.title, options, value, declared.help) | {"symbol": declared.symbol}
    if declared.limits is None:
        return entry
    (least, most), (low, high) = declared.limits, declared.slider or declared.limits
    low = max(low, least)
    high = min(high if math.isfinite(high) else 100 * max(low, 1), most)
    span: dict[str, Any] = {"low": min(low, high), "high": high, "log": declared.log and low > 0}
    span |= {"least": least, "most": most if math.isfinite(most) else None}
    return entry | {"span": span | {"whole": declared.whole, "range": declared.number_range}}


def fields_of(
    prefix: str, declared: Mapping[str, Setting], owner: Any, advanced: bool | None = None
) -> list[dict[str, Any]]:
    """The fields for an object's settings, those with a symbol first; or only the `advanced`."""
    chosen = [name for name in declared if advanced in (None, declared[name].advanced)]
    chosen.sort(key=lambda name: not declared[name].symbol)
    entries = (field(f"{prefix}.{name}", declared[name], getattr(owner, name)) for name in chosen)
    return [entry for entry in entries if entry]
