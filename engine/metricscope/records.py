"""Immutable plain data, which a model file can hold without pickles."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, dataclass_transform


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class Record:
    """Base of frozen dataclasses that a model file may name.

    Fields hold only numeric or text arrays, numbers, text, None, other Records and tuples of
    those. Class and field names are part of the file format, so one that is renamed in the code
    keeps its name in files through `stored_as`.
    """

    known: ClassVar[dict[str, type["Record"]]] = {}
    #: From the class's or a field's name in the code to its name in files, where they differ.
    stored_as: ClassVar[dict[str, str]] = {}
    #: For a field that older files lack, the value that gives their results, if not its default.
    when_not_stored: ClassVar[dict[str, Any]] = {}

    @classmethod
    def stored(cls, name: str) -> str:
        """The name under which files hold this class, or one of its fields."""
        return cls.stored_as.get(name, name)

    def __init_subclass__(cls) -> None:
        name = cls.stored(cls.__name__)
        taken = Record.known.get(name, cls).__module__
        if taken != cls.__module__ and taken.startswith("metricscope."):
            raise TypeError(f"Model files know {name} as a class of {taken}. Rename yours.")
        dataclass(frozen=True, eq=False)(cls)
        Record.known[name] = cls
