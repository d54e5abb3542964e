"""What a model gives away of the items that it was fitted on."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from metricscope.errors import InputError
from metricscope.experiment.model.archive import record_fields
from metricscope.records import Record

if TYPE_CHECKING:
    from metricscope.experiment.model.fitted import Model

#: The fields of a distance that are training items, and that are the means of classes.
_ITEMS = {("KernelMap", "landmarks"), ("SteinRows", "dictionary"), ("LandmarkMap", "landmarks")}
_CLASS_MEANS = {("ClassRegression", "means"), ("DistancesToMeans", "whiteners")}
_AXES = {("Projection", "matrix")}


def contents(model: "Model") -> str:
    """What a file of this model holds, in a few sentences."""
    metric, reference, gallery = model.learner.metric_, model.learner.reference_, model.gallery
    held = []
    if reference is not None:
        held.append(f"the embeddings and labels of {len(reference[0]):,} training items")
    if gallery is not None:
        texts = "texts, " * (gallery.texts is not None)
        held.append(
            f"the embeddings, {texts}ids and any labels of {len(gallery):,} items to search"
        )
    if taught := model.teaching:
        held.append(f"{len(taught.alike):,} marks")
        if count := len(taught.queries):
            held.append(f"the embeddings and names of {count:,} marked queries")
    if count := count_items_within(metric):
        held.append(f"the features of {count:,} training items, within the distance")
    if held:
        text = (
            f"The file holds {', and '.join(held)}. Items can be recovered from it, so share it "
            "as you would share the data."
        )
    else:
        text = (
            "The file holds no items, only the distance: matrices fitted to the items, such "
            "as their mean, and the names of files, columns and categories."
        )
    if count := _count(metric, _CLASS_MEANS):
        text += f" It has the means of {count:,} classes, and a class of one item is that item."
    narrow = [axes.shape[1] for axes in _arrays(metric, _AXES) if axes.shape[1] < len(axes)]
    if narrow and not held:
        text += (
            f" It has {narrow[0]:,} principal axes: if there were hardly more training items than "
            "that, anyone who has an item can tell whether it was among them."
        )
    return text


def check_separable(metric: Record, labels: np.ndarray | None, title: str) -> None:
    """Raise InputError if the distance itself holds training items. `labels` are theirs."""
    if count := count_items_within(metric):
        raise InputError(
            f"This {title} distance compares new items with {count:,} training items, so it cannot "
            "be saved without them. Use a method without a kernel, such as DRML or LEML."
        )
    sizes = () if labels is None else np.unique(labels, return_counts=True)[1]
    if _count(metric, _CLASS_MEANS) and 1 in sizes:
        raise InputError(
            f"This {title} distance holds each class's mean, and a class has only one item, so it "
            "cannot be saved without items. Leave out such classes, or use another method."
        )


def count_items_within(metric: Record) -> int:
    """How many training items are part of the distance itself."""
    return _count(metric, _ITEMS)


def _count(metric: Record, wanted: set[tuple[str, str]]) -> int:
    # A precomputed kernel's landmarks are a vector of row numbers, and no items.
    return sum(len(array) for array in _arrays(metric, wanted) if array.ndim > 1)


def _arrays(value: Any, wanted: set[tuple[str, str]]) -> Iterator[np.ndarray]:
    """The arrays at any depth that are one of the (class, field) wanted."""
    if isinstance(value, tuple):
        for entry in value:
            yield from _arrays(entry, wanted)
    elif isinstance(value, Record):
        for name, entry in record_fields(value).items():
            if any((base.__name__, name) in wanted for base in type(value).__mro__):
                yield entry
            else:
                yield from _arrays(entry, wanted)
