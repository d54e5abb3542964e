"""Marks that come with a data set, as its pairs."""

from dataclasses import replace

from metricscope.data.dataset import Dataset
from metricscope.experiment.teaching.marks import Marks
from metricscope.learners.baselines.vector.euclidean import Euclidean
from metricscope.learners.inputs import check_training
from metricscope.learners.teaching.fitting import are_marks


def marks_of(data: Dataset) -> Marks:
    """The pairs as marks, without any that joins an item to itself."""
    assert data.pairs is not None and data.same is not None
    two = data.pairs[:, 0] != data.pairs[:, 1]
    return Marks(data.pairs[two], data.same[two])


def labels_and_marks(data: Dataset) -> tuple[Dataset, Marks | None]:
    """Labelled data without their pairs, and those as marks; or `data` and None if they are not.

    Pairs otherwise take the labels' place, but a few marks tell far less than the labels do.
    """
    if data.same is None or data.is_collection:
        return data, None
    names = ("pairs", "same", "folds", "relevance", "pair_weights")
    known = {name: value for name, value in data.supervision.items() if name in names}
    if not are_marks(check_training(Euclidean(), data.X, None, **known)[0]):
        return data, None
    features = data.X if data.descriptor else None
    labelled = replace(data, pairs=None, same=None, relevance=None, features=features)
    return labelled, marks_of(data)
