"""The state of one call to `load`: what the user asked for, and what the readers decided."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from metricscope.data.readers.options import ROLES, AmbiguousInput, ReadOptions, listed
from metricscope.errors import InputError


@dataclass(frozen=True, eq=False)
class Reading:
    """Options, and the account of a reading that notes and previews are made from."""

    options: ReadOptions
    notes: list[str] = field(default_factory=list)
    #: Names of columns, variables and files, by the reason why they were left out.
    left_out: dict[str, list[str]] = field(default_factory=dict)
    #: The value that each option took, and the values it could have taken.
    resolved: dict[str, Any] = field(default_factory=dict)
    choices: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    #: The top of the table as text, its column names first.
    rows: list[list[str]] = field(default_factory=list)
    #: The table's columns that were taken as features, though they may have no header.
    features: list[str] = field(default_factory=list)
    #: Those of them that are categories. The first of several files decides for the others.
    categories: list[str] = field(default_factory=list)
    #: The number of items, where a second file or `y` has told it.
    n_items: int | None = None
    #: The columns of the labels file. An option that names one of them may not be meant here.
    elsewhere: Sequence[str] = ()

    def with_options(self, **options: Any) -> "Reading":
        """A reading under other options that writes to the same account."""
        return replace(self, options=replace(self.options, **options))

    def choose(self, option: str, choices: Sequence[Any], default: Any, question: str = "") -> Any:
        """The user's value of `option`, else `default`. With neither, ask `question`."""
        self.choices[option] = choices = tuple(choices)
        value = getattr(self.options, option)
        if value is None or (option in ROLES and value in self.elsewhere and value not in choices):
            if default is None:
                raise AmbiguousInput(question, option, choices)
            value = default
        elif value not in choices:
            alike = [c for c in choices if str(c).casefold() == str(value).strip().casefold()]
            if len(alike) != 1:
                raise InputError(
                    f"{option} cannot be {value!r} for these data. Use {listed(choices, 'or', 20)}."
                )
            value = alike[0]
        self.resolved[option] = value
        return value

    def leave_out(self, name: str, reason: str) -> None:
        """Record that a column, variable or file is not used. `reason` is a short phrase."""
        names = self.left_out.setdefault(reason, [])
        if name not in names[-100:]:  # Several files may drop the same column.
            names.append(name)

    def sentences(self) -> tuple[str, ...]:
        """The account as a Dataset's notes."""
        left_out = [f"Left out {listed(names)}: {why}." for why, names in self.left_out.items()]
        return tuple(dict.fromkeys([*self.notes, *left_out]))
