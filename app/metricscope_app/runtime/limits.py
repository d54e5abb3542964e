"""How much one visitor may ask for: almost anything when alone, and less in a workshop."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from metricscope.data import limits as readers
from metricscope.data.dataset import Dataset
from metricscope.data.descriptors.pretrained import Pretrained
from metricscope.errors import InputError
from metricscope.settings import Setting

_MB = 10**6
#: The side of the pictures that most models take, and how many texts cost about as much as one.
_USUAL_SIDE, _TEXTS_A_PICTURE = 224, 20


@dataclass(frozen=True)
class Limits:
    """The limits for all visitors of a server. They apply to links as well as to controls."""

    #: Whether counts, such as pairs and steps, end where their sliders do.
    counts_end_at_sliders: bool = False
    #: The most memory for the features of one data set, and for those of all open data sets.
    feature_bytes: float = math.inf
    all_feature_bytes: float = math.inf
    #: The most memory for what runs can use again, such as kernels, over all open data sets.
    cache_bytes: float = math.inf
    #: The most memory for the earlier steps of one run, which the timeline can go back to.
    history_bytes: int = 64 * _MB
    #: Scales the number of distances behind live scores. The last frame uses them all.
    effort: float = 1.0
    upload_bytes: int | None = None
    #: The most work for a pretrained model on one data set, in pictures of its usual size.
    embedded_pictures: float = math.inf
    #: Lower values for the readers' limits, by name, since a small file can unpack to a large one.
    reading: Mapping[str, int] = field(default_factory=dict)

    def narrowed(self, declared: Mapping[str, Setting]) -> dict[str, Setting]:
        """The settings, with the ranges that are open to a visitor."""
        return {name: self._narrowed(setting) for name, setting in declared.items()}

    def check(self, settings: Mapping[str, Any], declared: Mapping[str, Setting]) -> None:
        """Raise InputError for a value past its range here."""
        for name, value in settings.items():
            if name in declared and (open_ := self._narrowed(declared[name])) is not declared[name]:
                try:
                    open_.check(name, value)
                except InputError as error:
                    raise InputError(f"The room shares one computer, so {error}") from None

    def check_embedding(self, dataset: Dataset) -> None:
        """Raise InputError if a pretrained model would keep the computer busy for too long."""
        model = dataset.descriptor
        if not isinstance(model, Pretrained) or dataset.features is not None:
            return
        count = sum(map(len, dataset.items)) if dataset.kind == "picture sets" else len(dataset)
        side = _USUAL_SIDE if isinstance(model.size, str) else model.size
        things, each = "pictures of this size", (_USUAL_SIDE / side) ** 2
        if dataset.kind == "texts":
            things, each = "texts", _TEXTS_A_PICTURE
        if count > (most := self.embedded_pictures * each):
            raise InputError(
                f"The room shares one computer, so a pretrained model embeds at most {most:,.0f} "
                f"{things}, and these are {count:,}. Use fewer items, or another descriptor."
            )

    def admit(self, dataset: Dataset, open_bytes: int) -> None:
        """Raise InputError if the features, estimated from one item, would pass the limits."""
        if math.isinf(self.feature_bytes):
            return
        self.check_embedding(dataset)
        describe = dataset.descriptor or np.asarray
        first = describe([dataset.items[0]]) if dataset.features is None else dataset.features[0]
        size = len(dataset) * first.nbytes
        if size > self.feature_bytes:
            raise InputError(
                f"These features would take {size / _MB:,.0f} MB, and the room's limit is "
                f"{self.feature_bytes / _MB:,.0f} MB. Choose a smaller descriptor or fewer items."
            )
        if size + open_bytes > self.all_feature_bytes and size > _MB:
            raise InputError(
                "The room has as many large data sets open as it can hold; each seed counts as "
                "one. Go back to the sample's own seed and descriptor, or choose a small sample."
            )

    def _narrowed(self, setting: Setting) -> Setting:
        if not (self.counts_end_at_sliders and setting.whole and setting.limits and setting.slider):
            return setting
        least, most = setting.limits
        usual = [value for value in (setting.default, *setting.trials) if isinstance(value, int)]
        end = max([setting.slider[1], *usual])
        return replace(setting, limits=(least, end)) if end < most else setting


ROOM = Limits(
    counts_end_at_sliders=True,
    feature_bytes=32 * _MB,
    all_feature_bytes=100 * _MB,
    cache_bytes=300 * _MB,
    history_bytes=14 * _MB,
    effort=0.3,
    upload_bytes=10 * _MB,
    embedded_pictures=500,
    reading={
        "UNPACKED_BYTES": 64 * _MB,
        "SPARSE_CELLS": 4_000_000,
        "SHEET_CELLS": 2_000_000,
        "PIXELS": 3_200_000,  # a colour pixel takes about 30 bytes while it is described
    },
)
_current = Limits()


def current() -> Limits:
    """The limits in force."""
    return _current


def impose(limits: Limits) -> None:
    """Put other limits in force, for as long as the process lives."""
    global _current
    _current = limits
    for name, most in limits.reading.items():
        setattr(readers, name, replace(getattr(readers, name), most=most))
