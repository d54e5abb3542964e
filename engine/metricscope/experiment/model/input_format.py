"""How a saved model turns new items, in any form, into features like those it was fitted on."""

import os
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from metricscope.data.dataset import Dataset, ItemKind
from metricscope.data.descriptor import Descriptor
from metricscope.data.descriptors.sets import Gaussian
from metricscope.data.loader import SUFFIXES, Preview, preview
from metricscope.data.pixel_scale import PixelScale, on_scale
from metricscope.data.readers.arrays import one_picture
from metricscope.data.readers.files import suffix_of
from metricscope.data.readers.formats.documents import as_texts
from metricscope.data.readers.formats.pictures import picture_stack
from metricscope.data.readers.options import NONE, AmbiguousInput, listed
from metricscope.data.readers.tables.prose import is_file_name
from metricscope.data.table_features import (
    Imputer,
    TableFeatures,
    column_of,
    imputed_by_group,
    rearranged,
)
from metricscope.errors import InputError
from metricscope.geometry.mean import recentre
from metricscope.learners.inputs import check_features
from metricscope.records import Record

#: The reading options that tell what data mean. The others tell how one file was written.
_CARRIED_OVER = ("label", "text", "id", "id_like", "group", "variable", "kind", "samples", "frames")
#: Questions that may not arise once the labels and groups are left unread.
_AVOIDABLE = ("label", "incomplete", "similar_labels", "na_labels")


class InputFormat(Record):
    """What comes before the learner: the items' kind, descriptor, column names and recentring."""

    stored_as: ClassVar = {"InputFormat": "Intake"}

    #: The shape of one item's features.
    shape: tuple[int, ...]
    kind: ItemKind
    descriptor: Descriptor | None = None
    feature_names: tuple[str, ...] | None = None
    recentre: bool = False
    #: The scale of the training pictures, where they were not of 8 bits.
    scale: PixelScale | None = None
    #: A table's category columns, each with its values, and what stands in for its blanks.
    categories: tuple[tuple[str, tuple[str, ...]], ...] = ()
    imputer: Imputer | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that a table of new items must have."""
        sources = column_of(self.feature_names or (), dict(self.categories))
        return tuple(dict.fromkeys(sources.values()))

    def dataset(self, items: Any, earlier: Mapping[str, Any], **options: Any) -> Dataset:
        """`items` as a Dataset. `earlier` are the options that the training data were read with."""
        if isinstance(items, Dataset):
            return items
        if self.kind == "texts" and (texts := _texts(items, options.get("kind"))) is not None:
            return Dataset("texts", texts, "texts")
        if self.feature_names:
            items = _as_table(items)
        is_table = hasattr(items, "columns") and (self.feature_names or self.kind == "texts")
        if _is_path(items) or is_table:
            return self._read(items, {"kind": self.kind, **earlier}, options)
        if self.kind == "pictures" and hasattr(items, "convert"):  # a picture of Pillow's
            items = [items]
        elif not isinstance(items, list | tuple) and hasattr(items, "__array_interface__"):
            items = np.asanyarray(items)
        if self.descriptor is None or self._are_features(items):
            X = _stacked(items)
            X = X[None] if X.shape == self.shape else X
            is_last = X.ndim == 3 or earlier.get("samples") == "columns"
            if is_last and X.shape[:-1] == self.shape != X.shape[1:]:
                X = np.moveaxis(X, -1, 0)
            return Dataset("features", X, "vectors")
        items = [items] if self._is_one(items) else items
        if self.kind == "pictures" and isinstance(items, list | tuple):
            items = [
                one_picture(p) if hasattr(p, "convert") or getattr(p, "ndim", 0) == 3 else p
                for p in items
            ]
        elif self.kind == "pictures" and getattr(items, "ndim", 0) == 4:
            items = picture_stack(items)
        return Dataset("items", items, self.kind)

    def features(self, data: Dataset) -> np.ndarray:
        """The features of a Dataset's items, by the model's descriptor and not by its own."""
        if self.descriptor is not None and data.kind in self.descriptor.takes:
            X = self._described(data, self.descriptor)
        elif data.kind in ("vectors", "spd", "subspaces"):
            X = self._in_order(data)
        else:
            raise InputError(
                f"The model was fitted on {self.kind}, but these items are {data.kind}. "
                "Give items like those it was fitted on."
            )
        if X.shape[1:] != self.shape or not len(X):
            raise InputError(
                f"The model takes {self.kind} whose features have shape {self.shape}, but these "
                f"give {len(X):,} of shape {X.shape[1:]}. Give items like those it was fitted on."
            )
        if not self.recentre:
            return self._imputed(X)
        if data.groups is None:
            raise InputError(
                "The model was fitted on recentred groups, so new items need groups too. "
                "Give a file with groups, or ms.load(items, groups=...). On the command line, "
                "--one-group says that the queries come from one subject or session."
            )
        return recentre(check_features(imputed_by_group(X, data.groups)), data.groups)

    def _imputed(self, X: np.ndarray) -> np.ndarray:
        if self.imputer is not None and (isinstance(X, TableFeatures) or self.imputer.unseen.any()):
            return self.imputer(X if isinstance(X, TableFeatures) else check_features(X))
        if isinstance(X, TableFeatures) and len(blanks := np.argwhere(np.isnan(X))):
            item, feature = blanks[0].tolist()
            name = self.feature_names[feature] if self.feature_names else feature
            raise AmbiguousInput(
                f"Feature {name!r} of item {item} is empty, and this model holds no values for "
                "blanks. Fill it in, fit the model again, or leave the item out.",
                "incomplete",
                ("drop rows",),
            )
        return np.asarray(X)

    def _described(self, data: Dataset, descriptor: Descriptor) -> np.ndarray:
        """Features of raw items, with pictures on the training scale and signals upright."""
        if descriptor.matches(data.descriptor, data.kind) and data.scale is self.scale:
            return data.X
        if data.kind != "signals":
            return descriptor(on_scale(data.items, data.kind, self.scale or data.scale))
        channels = self.shape[0] - isinstance(descriptor, Gaussian)

        def upright(signal: Any) -> Any:
            shape: tuple[int, ...] = getattr(signal, "shape", ())
            return signal.T if len(shape) == 2 and shape[0] == channels != shape[1] else signal

        return descriptor([upright(signal) for signal in data.items])

    def _read(self, source: Any, earlier: Mapping[str, Any], options: dict[str, Any]) -> Dataset:
        if self.feature_names:
            options = {"features": self.columns, **options}
        options = {"categories": tuple(dict(self.categories)), **options}
        while more := self._answers(seen := preview(source, **options), earlier, options):
            options = options | more
        if seen.problem is not None:
            raise seen.problem
        assert seen.dataset is not None
        if seen.dataset.kind == "pictures" and self.kind == "picture sets":
            return _as_sets(seen.dataset)
        return seen.dataset

    def _answers(
        self, seen: Preview, earlier: Mapping[str, Any], options: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Further options, where the model knows better than the reader could."""
        answers = {
            name: earlier[name]
            for name in _CARRIED_OVER
            if name in earlier and name not in options and earlier[name] != seen.resolved.get(name)
            if earlier[name] in seen.choices.get(name, ())
        }
        # Rows that cannot be the model's features are one matrix, signal or picture a file.
        data, asks = seen.dataset, isinstance(seen.problem, AmbiguousInput)
        are_rows = (
            data is not None and data.kind == "vectors" and data.items.shape[1:] != self.shape
        )
        if self.kind == "texts" and "kind" not in options and (are_rows or data is None):
            return {"kind": self.kind}
        if len(self.shape) == 2 and "kind" not in options and (are_rows or asks):
            return {"kind": self.kind}
        if answers or options.get("label") not in (None, NONE, earlier.get("label")):
            return answers
        # New items need no labels: doubtful or missing ones are no reason to refuse them.
        problem, data = seen.problem, seen.dataset
        asks = isinstance(problem, AmbiguousInput) and problem.option in _AVOIDABLE
        one_short = data and data.kind == "vectors" and (data.items.shape[1] + 1,) == self.shape
        if (asks or one_short) and options.get("label") != NONE:
            return {"label": NONE}
        unused = ("camera", "split") if self.recentre else ("camera", "split", "group")
        return {role: NONE for role in unused if asks and role not in options}

    def _in_order(self, data: Dataset) -> np.ndarray:
        if not (self.feature_names and data.feature_names):
            return np.asanyarray(data.items)
        present = {*column_of(data.feature_names, data.categories).values(), *data.categories}
        present -= dict(self.categories).keys() ^ data.categories.keys()
        if absent := [name for name in self.columns if name not in present]:
            raise InputError(
                f"The model needs the feature {listed(absent)}. Add it to the data, and read them "
                "with the model's `read`."
            )
        return rearranged(data.items, data.feature_names, self.feature_names)

    def _are_features(self, items: Any) -> bool:
        """Raw items can have the features' shape, as 8×8 pictures and 8×8 covariances do."""
        if not isinstance(items, np.ndarray) or items.dtype.kind != "f":
            return False
        if items.ndim == 3 and items.shape[:2] == self.shape != items.shape[1:]:
            items = np.moveaxis(items, -1, 0)
        if self.shape not in (items.shape, items.shape[1:]):
            return False
        if len(self.shape) == 1:
            return True
        if self.shape[0] == self.shape[1]:
            return bool(np.abs(items - items.mT).max(initial=0) <= 1e-4 * items.max(initial=0))
        return np.allclose(items.mT @ items, np.eye(self.shape[1]), atol=1e-4)

    def _is_one(self, items: Any) -> bool:
        """Whether an array is a single raw item, not a stack of them."""
        if not isinstance(items, np.ndarray):
            return False
        has_colour = "picture" in self.kind and items.shape[-1:] in ((1,), (3,), (4,))
        if self.kind == "pictures" and items.ndim == 3 and len(items) == 3:
            has_colour |= getattr(self.descriptor, "colour", True)  # Channels first, as in PyTorch.
        axes = 2 if self.kind in ("pictures", "signals") else 3
        return items.ndim == axes or (has_colour and items.ndim == axes + 1)


def _is_path(items: Any) -> bool:
    first = items[0] if isinstance(items, list | tuple) and items else items
    return isinstance(first, str | os.PathLike)


def _texts(items: Any, kind: str | None) -> np.ndarray | None:
    """One string or several as texts, or None for anything else. A string is never opened."""
    items = [items] if isinstance(items, str) else items
    is_listed = isinstance(items, list | tuple) or getattr(items, "ndim", None) == 1
    if not is_listed or not any(isinstance(item, str) for item in items):
        return None
    texts = as_texts(items)
    if kind is None and len(texts) == 1 and names_a_file(texts[0]):
        raise InputError(
            f"{texts[0]!r} looks like a file's name, but a model of texts takes a string as a "
            "text. Pass a file as a pathlib.Path, or set kind to 'texts' to search for these words."
        )
    return texts


def names_a_file(text: str) -> bool:
    """Whether a string is one word that ends as a file of data does."""
    return " " not in text and is_file_name(text) and suffix_of(text) in SUFFIXES


def _as_table(items: Any) -> Any:
    """A DataFrame of items whose values have names: a row of one, a dict, or a list of dicts."""
    if hasattr(items, "to_frame") and all(isinstance(name, str) for name in items.index):
        items = items.to_dict()
    if isinstance(items, Mapping) and not any(map(np.ndim, items.values())):
        items = [items]
    if not isinstance(items[0] if isinstance(items, list) and items else items, Mapping):
        return items
    import pandas as pd

    return pd.DataFrame(items)


def _stacked(items: Any) -> np.ndarray:
    try:
        return np.atleast_1d(items.toarray() if hasattr(items, "toarray") else items)
    except ValueError as error:
        raise InputError("The items differ in shape. Give features of one shape.") from error


def _as_sets(pictures: Dataset) -> Dataset:
    """Pictures as sets: one for each folder that they lie in."""
    assert pictures.ids is not None
    folders = np.array([str(name).rpartition("/")[0] for name in pictures.ids])
    names = np.unique(folders)
    sets = [pictures.items[np.flatnonzero(folders == name)] for name in names]
    ids = np.array([name or pictures.name for name in names])
    return Dataset(pictures.name, sets, "picture sets", ids=ids)
