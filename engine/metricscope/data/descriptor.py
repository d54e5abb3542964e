"""The contract of a descriptor."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from metricscope.records import Record
from metricscope.settings import check_settings


class Descriptor(Record):
    """Turns raw items into features, each item by itself.

    Nothing is fitted, so describing test items together with training items leaks nothing.
    Subclasses declare their fields with `setting`.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    #: The kinds of item it takes, and what it gives: "vectors", "spd" or "subspaces".
    takes: ClassVar[tuple[str, ...]]
    gives: ClassVar[str]

    def __post_init__(self) -> None:
        check_settings(self)

    def pinned(self, kind: str) -> "Descriptor":
        """This descriptor as a model file records it, with nothing left to a later default."""
        return self

    def matches(self, other: "Descriptor | None", kind: str) -> bool:
        """Whether `other` is known to give the same features, so that its results can be kept."""
        return other is self

    def __call__(self, items: Sequence[Any]) -> np.ndarray:
        """The features of `items`, stacked along the first axis."""
        raise NotImplementedError
