"""Settings, declared once. Constructors, validation, widgets and flags derive from them."""

import math
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Final

from metricscope.errors import InputError

AUTO: Final = "auto"


@dataclass(frozen=True)
class Setting:
    """One setting of a learner or a descriptor.

    It takes any of `choices`, or a number within `limits` (both ends included; whole numbers if
    the limits are). With neither it takes an object, which its owner checks and no widget shows.
    """

    default: Any
    title: str
    help: str
    symbol: str = ""
    choices: tuple[Any, ...] = ()
    limits: tuple[float, float] | None = None
    #: The part of `limits` that a slider spans, and whether in equal ratios.
    slider: tuple[float, float] | None = None
    log: bool = False
    #: Values for the search to try when the setting is "auto". The first is the fallback.
    trials: tuple[Any, ...] = ()
    #: Arrays and callables are taken too, and checked by the owner.
    objects: bool = False
    advanced: bool = False

    @property
    def whole(self) -> bool:
        """Whether numbers must be whole."""
        return self.limits is not None and isinstance(self.limits[0], int)

    @property
    def number_range(self) -> str:
        """The numbers that it takes, in words, such as "a whole number from 1 to 8"."""
        assert self.limits is not None
        low, high = self.limits
        span = f"from {low:,} to {high:,}" if math.isfinite(high) else f"of {low:,} or more"
        return f"a {'whole ' if self.whole else ''}number {span}"

    def check(self, name: str, value: Any) -> None:
        """Raise InputError unless the setting takes `value`."""
        plain = value is None or isinstance(value, str | Real)
        if (self.objects and not plain) or not (self.choices or self.limits):
            return
        words = (*self.choices, *([AUTO] if self.trials else []))
        if plain and value in words:
            return
        options = [repr(word) for word in words]
        if self.limits:
            low, high = self.limits
            number = isinstance(value, Integral if self.whole else Real)
            if number and not isinstance(value, bool) and low <= float(value) <= high:
                return
            options.insert(0, self.number_range)
        symbol = f" ({self.symbol})" if self.symbol else ""
        raise InputError(f"{name}{symbol} cannot be {value!r}. Use {' or '.join(options)}.")


def setting(default: Any, title: str, help: str, **details: Any) -> Any:
    """Declare a dataclass field as a Setting; `details` are that class's other fields."""
    return field(default=default, metadata={"setting": Setting(default, title, help, **details)})


def settings_of(owner: Any) -> dict[str, Setting]:
    """The settings of a learner or descriptor (class or instance), its own ones first."""
    ordered = sorted(fields(owner), key=lambda entry: entry.kw_only is True)
    return {e.name: e.metadata["setting"] for e in ordered if "setting" in e.metadata}


def check_settings(owner: Any) -> None:
    """Raise InputError for the first of an instance's settings that is out of range."""
    for name, declared in settings_of(owner).items():
        declared.check(name, getattr(owner, name))


def is_auto(value: Any) -> bool:
    """Whether a setting's value is left to the search. Safe for arrays."""
    return isinstance(value, str) and value == AUTO
