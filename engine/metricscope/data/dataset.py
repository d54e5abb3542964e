"""A data set: raw items, the descriptor that turns them into features, and what is known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from metricscope.data.descriptor import Descriptor
from metricscope.data.pixel_scale import PixelScale, on_scale
from metricscope.support.lazy import lazy

#: vectors: (N, n). spd: (N, n, n). subspaces: (N, n, k), orthonormal columns.
#: pictures: a sequence of (height, width) or (height, width, 3) arrays, which may load lazily.
#: picture sets: a sequence of such sequences. signals: a sequence of (time, channels) arrays,
#: which also serves for any set of vectors. skeletons: a sequence of (time, joints, 3) arrays.
ItemKind = Literal[
    "vectors", "spd", "subspaces", "pictures", "picture sets", "signals", "skeletons"
]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Items with their labels or pairs. `X` and `y` are ready for any learner's `fit`."""

    name: str
    items: Any
    kind: ItemKind
    #: None where the items are features already.
    descriptor: Descriptor | None = None
    #: Labels, groups and cameras as the user gave them: numbers or text, one an item.
    y: np.ndarray | None = None
    groups: np.ndarray | None = None
    cameras: np.ndarray | None = None
    is_test: np.ndarray | None = None
    #: (m, 2) item numbers, with a flag and perhaps a fold for each pair.
    pairs: np.ndarray | None = None
    same: np.ndarray | None = None
    folds: np.ndarray | None = None
    ids: np.ndarray | None = None
    #: What galleries show: a picture, or a sequence of pictures, for each item. May load lazily.
    images: Sequence[Any] | np.ndarray | None = None
    feature_names: tuple[str, ...] | None = None
    #: The values of each category column, which give features such as "colour=red".
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: Where a table has lost rows, each item's place among the rows that it had, from 0.
    row_numbers: np.ndarray | None = None
    #: The protocol that suits these data, or "auto".
    protocol: str = "auto"
    about: str = ""
    #: What the reader understood, left out or found doubtful, as sentences.
    notes: tuple[str, ...] = ()
    #: A sample's opening settings by method name. The first method is the one it opens with.
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: Black and white in pictures that are not of 8 bits. `items` keep their stored values.
    scale: PixelScale | None = None

    @lazy
    def X(self) -> np.ndarray:
        """The features: (N, n) vectors, (N, n, n) SPD matrices or (N, n, k) subspaces."""
        if self.descriptor is None:
            return self.items
        return self.descriptor(on_scale(self.items, self.kind, self.scale))

    def described_by(self, descriptor: Descriptor | None) -> "Dataset":
        """The same items under another descriptor."""
        return replace(self, descriptor=descriptor)

    def __len__(self) -> int:
        return len(self.items)

    def __repr__(self) -> str:
        return f"Dataset({self.name!r}, {len(self):,} {self.kind})"
