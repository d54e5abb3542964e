"""Settings, declared once. Constructors, validation, widgets and flags derive from them."""

import math
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Final

from metricscope.errors import InputError

AUTO: Final = "auto"


@dataclass(frozen=True)
class Setting:
    """One setting of a learner or a descriptor. `setting` describes the fields.

    It takes any of `choices`, or a number within `limits` (both ends included; whole numbers if
    the limits are). With neither it takes an object, which its owner checks and no widget shows.
    """

    default: Any
    title: str
    help: str
    symbol: str = ""
    choices: tuple[Any, ...] = ()
    limits: tuple[float, float] | None = None
    slider: tuple[float, float] | None = None
    log: bool = False
    trials: tuple[Any, ...] = ()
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
        low, high = (format(end, "," if self.whole else "g") for end in self.limits)
        span = f"from {low} to {high}" if math.isfinite(self.limits[1]) else f"of {low} or more"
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


def setting(
    default: Any,
    title: str,
    help: str,
    *,
    symbol: str = "",
    choices: tuple[Any, ...] = (),
    limits: tuple[float, float] | None = None,
    slider: tuple[float, float] | None = None,
    log: bool = False,
    trials: tuple[Any, ...] = (),
    objects: bool = False,
    advanced: bool = False,
) -> Any:
    """Declare one setting of a learner, as the default value of a field in its class.

    The constructor's argument, its check, its text in the docstring, the dashboard's widget, the
    command's flag and the search's candidates all follow from this.

    Parameters
    ----------
    default : object
        The value that is used if none is given.
    title : str
        A short name for widgets and tables.
    help : str
        What the setting does, in a sentence or two.
    symbol : str, optional
        Its letter in the paper, such as "λ".
    choices : tuple, optional
        The words or other fixed values that it takes.
    limits : (low, high), optional
        The numbers that it takes, with both ends included. If `low` is an int, it takes only whole
        numbers.
    slider : (low, high), optional
        The part of `limits` that a slider spans.
    log : bool, default=False
        Whether the slider moves in equal ratios.
    trials : tuple, optional
        The values that the search tries. Giving them lets the setting be "auto". The first is used
        where no search can run.
    objects : bool, default=False
        Whether it also takes arrays and functions, which the learner's `check` must examine.
    advanced : bool, default=False
        Whether the dashboard puts it under "Advanced".

    Returns
    -------
    Field
        A dataclass field.

    Examples
    --------
    >>> import metricscope as ms
    >>> class Mine(ms.Euclidean):
    ...     rate: float = ms.setting(0.1, "Rate", "The size of a step.", limits=(0.0, 1.0))
    >>> Mine(rate=0.5).get_params()["rate"]
    0.5
    """
    declared = Setting(
        default, title, help, symbol, choices, limits, slider, log, trials, objects, advanced
    )
    return field(default=default, metadata={"setting": declared})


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
