"""A data set: raw items, the descriptor that turns them into features, and what is known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

import numpy as np

from metricscope.data.descriptor import Descriptor
from metricscope.data.encoders.cache import kept_in
from metricscope.data.pixel_scale import PixelScale, on_scale
from metricscope.support.lazy import lazy

#: vectors: (N, n). spd: (N, n, n). subspaces: (N, n, k), orthonormal columns.
#: pictures: a sequence of (height, width) or (height, width, 3) arrays, which may load lazily.
#: picture sets: a sequence of such sequences. signals: a sequence of (time, channels) arrays,
#: which also serves for any set of vectors. skeletons: a sequence of (time, joints, 3) arrays.
#: texts: a sequence of str.
ItemKind = Literal[
    "vectors", "spd", "subspaces", "pictures", "picture sets", "signals", "skeletons", "texts"
]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Items with their labels or pairs, as `load` gives them. `X` and `y` are ready for `fit`.

    Parameters
    ----------
    name : str
        What the data set is called.
    items : array-like or sequence
        The raw items, or their features.
    kind : str
        What each item is: "vectors", "spd", "subspaces", "pictures", "picture sets", "signals",
        "skeletons" or "texts".
    descriptor : Descriptor, optional
        What turns the items into features. It is None where they are features already.
    y, groups, cameras : ndarray of shape (N,), optional
        Each item's label, group and camera, as the numbers or text that were given.
    is_test : ndarray of shape (N,), optional
        Flags the test items, where the data come with a split.
    is_query : ndarray of shape (N,), optional
        Flags the queries, where the data mark them. The other held-out items are the gallery; or
        with `relevance`, all the other items are the documents.
    pairs : ndarray of shape (m, 2), optional
        Pairs of item numbers.
    same, folds : ndarray of shape (m,), optional
        Whether each pair is similar, and its fold.
    relevance : ndarray of shape (m,), optional
        The grade of each pair, where the pairs are judgements and all others count as dissimilar.
    pair_weights : ndarray of shape (m,), optional
        How much each pair counts in learning.
    label_sets : ndarray of shape (N,), optional
        A tuple of labels for each item, in place of `y` where items have several.
    ids : ndarray of shape (N,), optional
        A name for each item.
    texts : ndarray of shape (N,), optional
        The start of each item's text, which galleries show.
    images : sequence, optional
        What galleries show: a picture, or a sequence of pictures, for each item. They may be loaded
        only when needed.
    feature_names : tuple of str, optional
        The name of each feature.
    categories : mapping, optional
        The values of each category column, which give features such as "colour=red".
    row_numbers : ndarray of shape (N,), optional
        Where a table has lost rows, each item's place among the rows that it had, from 0.
    protocol : str, default="auto"
        The way of holding out items that suits these data.
    about : str, optional
        A description of the data.
    notes : tuple of str, optional
        What the reader understood, left out or found doubtful, as sentences.
    presets : mapping, optional
        A sample's opening settings by method name. It opens with the first method.
    scale : PixelScale, optional
        The values of black and white in pictures that are not of 8 bits, as `items` keep their
        stored values.
    target : {"auto", "classes", "numbers"}, default="auto"
        Whether `y` holds classes, or a number to predict. `load` settles it.
    sources : ndarray of shape (k, channels), optional
        For simulated signals, the weight of each true source on each channel.
    is_validation : ndarray of shape (N,), optional
        Flags the validation items, where the data's own split has three parts.
    features : ndarray, optional
        What `descriptor` gives for `items`, where that is known already. `X` is then this.
    cache_folder : str, optional
        An existing folder in which a pretrained model's embeddings of these items are cached, in
        place of the user's cache, so that they go when that folder does.

    Attributes
    ----------
    X : ndarray
        The features, which are computed on first use.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("vowels")
    >>> len(data), data.X.shape
    (640, (640, 12, 12))
    """

    name: str
    items: Any
    kind: ItemKind
    descriptor: Descriptor | None = None
    y: np.ndarray | None = None
    groups: np.ndarray | None = None
    cameras: np.ndarray | None = None
    is_test: np.ndarray | None = None
    pairs: np.ndarray | None = None
    same: np.ndarray | None = None
    folds: np.ndarray | None = None
    ids: np.ndarray | None = None
    images: Sequence[Any] | np.ndarray | None = None
    feature_names: tuple[str, ...] | None = None
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    row_numbers: np.ndarray | None = None
    protocol: str = "auto"
    about: str = ""
    notes: tuple[str, ...] = ()
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    scale: PixelScale | None = None
    is_query: np.ndarray | None = None
    relevance: np.ndarray | None = None
    pair_weights: np.ndarray | None = None
    label_sets: np.ndarray | None = None
    texts: np.ndarray | None = None
    target: str = "auto"
    sources: np.ndarray | None = None
    is_validation: np.ndarray | None = None
    features: np.ndarray | None = None
    cache_folder: str | None = None

    @lazy
    def X(self) -> np.ndarray:
        """The features: (N, n) vectors, (N, n, n) SPD matrices or (N, n, k) subspaces."""
        if self.descriptor is None:
            return self.items
        if self.features is not None:
            return self.features
        with kept_in(self.cache_folder):
            return self.descriptor(on_scale(self.items, self.kind, self.scale))

    @property
    def supervision(self) -> dict[str, Any]:
        """All that is known of the items, as in `fit(data.X, **data.supervision)`."""
        names = ["y", "groups", "cameras", "pairs", "same", "folds", "relevance", "pair_weights"]
        known = {name: getattr(self, name) for name in names}
        known["y"] = self.label_sets if self.y is None else self.y
        known["is_query"] = self.is_query if self.is_collection else None
        return {name: value for name, value in known.items() if value is not None}

    @property
    def is_unlabelled(self) -> bool:
        """Whether there are neither labels nor pairs, so that the items can only be searched."""
        return self.y is None and self.label_sets is None and self.pairs is None

    @property
    def is_collection(self) -> bool:
        """Whether the items are queries and documents, with judgements between them."""
        return self.relevance is not None and self.is_query is not None

    def described_by(self, descriptor: Descriptor | None) -> "Dataset":
        """Copy this data set, with another descriptor for the same items.

        Parameters
        ----------
        descriptor : Descriptor or None
            The descriptor. None takes the items as features.

        Returns
        -------
        Dataset
            The copy.
        """
        features = self.features if _alike(descriptor, self.descriptor) else None
        return replace(self, descriptor=descriptor, features=features)

    def __len__(self) -> int:
        return len(self.items)

    def __repr__(self) -> str:
        return f"Dataset({self.name!r}, {len(self):,} {self.kind})"


def _alike(first: Descriptor | None, second: Descriptor | None) -> bool:
    """Whether two descriptors are of one class, with equal settings."""
    if first is None or type(first) is not type(second):
        return False
    return all(getattr(first, f.name) == getattr(second, f.name) for f in fields(first))
