"""Items under the distance that teaching or checking starts from."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.loader import load
from metricscope.errors import InputError
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.model.gallery import Gallery
from metricscope.experiment.model.plain_index import plain_learner
from metricscope.learners.base import Learner
from metricscope.learners.metric import Metric
from metricscope.learners.teaching.space import Space
from metricscope.support.lazy import lazy

Start = Model | Learner | Metric | None


@dataclass(frozen=True, eq=False)
class Collection:
    """A starting distance, and the items' embeddings under it.

    `model` reads new items, and its gallery has the ids and labels.
    """

    model: Model
    start: Metric
    embeddings: np.ndarray

    @classmethod
    def of(cls, items: Any, start: Start = None) -> "Collection":
        """The collection of a model's gallery, or of any items under `start`."""
        if isinstance(items, Model):
            if start is not None:
                raise InputError("A model has its own distance. Give no start beside it.")
            if items.teaching:
                return cls(items, items.teaching.start, items.teaching.embeddings)
            return cls(items, items.learner.metric_, items.searched.embeddings)
        if isinstance(start, Model):
            return cls.of(start.with_gallery(items))
        data = items if isinstance(items, Dataset) else load(items)
        if isinstance(start, Learner):
            return cls.of(Model.of(start, data))
        if not isinstance(start, Metric | None):
            raise InputError("start must be a Model, a fitted learner or its metric_.")
        learner = plain_learner(data.X)
        learner.metric_ = start or learner.metric_
        return cls.of(Model.of(learner, data))

    @property
    def gallery(self) -> Gallery:
        """The items' ids and labels."""
        return self.model.searched

    @lazy
    def space(self) -> Space:
        """The items as vectors."""
        return Space.of(self.start, self.embeddings)

    def untaught(self) -> Model:
        """The model of the starting distance."""
        return self.under(self.start, self.embeddings) if self.model.teaching else self.model

    def under(self, metric: Metric, embeddings: np.ndarray) -> Model:
        """The model with another distance. It predicts by its gallery, and has no threshold."""
        learner, gallery = copy(self.model.learner), replace(self.gallery, embeddings=embeddings)
        learner.metric_, learner.reference_, learner._threshold = metric, None, None
        return replace(self.model, learner=learner, gallery=gallery, teaching=None)
