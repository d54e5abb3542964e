"""What a model consists of, and how it turns raw items into embeddings and distances."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.readers.keywords import ReadKeywords, takes_read_options
from metricscope.errors import InputError
from metricscope.experiment.model.gallery import Gallery, shown_texts
from metricscope.experiment.model.input_format import InputFormat
from metricscope.experiment.model.teaching import Teaching
from metricscope.experiment.spec import Spec
from metricscope.learners import catalogue
from metricscope.learners.base import Learner


@dataclass(frozen=True, eq=False, repr=False)
class Measuring:
    """The parts of a `Model`, and those of its methods that need no labels and no gallery."""

    learner: Learner
    method: str
    input_format: InputFormat
    spec: Spec | None = None
    gallery: Gallery | None = None
    teaching: Teaching | None = None

    @takes_read_options
    def read(self, items: Any, **options: Unpack[ReadKeywords]) -> Dataset:
        """Read new items as the training data were read, except where an option says otherwise.

        Parameters
        ----------
        items : array-like, DataFrame, Dataset or path
            The new items.
        **options

        Returns
        -------
        Dataset
            The items, which every other method takes.
        """
        return self.input_format.dataset(items, self.spec.read if self.spec else {}, **options)

    def features(self, items: Any) -> np.ndarray:
        """Turn items into the features that the learner takes.

        Parameters
        ----------
        items : array-like, DataFrame, Dataset or path
            Raw items, or their features.

        Returns
        -------
        ndarray
            The features, one row or matrix for each item.
        """
        return self.input_format.features(self.read(items))

    def transform(self, items: Any) -> np.ndarray:
        """Map items to vectors whose Euclidean distances are the learned ones.

        Parameters
        ----------
        items : array-like, DataFrame, Dataset or path
            Raw items, or their features.

        Returns
        -------
        ndarray of shape (N, p)
            The embeddings; or SPD matrices, for a method that reduces those. A method that has
            neither raises InputError.
        """
        if "transform" not in self.learner.abilities:
            raise InputError(f"{self.title} gives distances, but no vectors. Search with nearest.")
        return self.learner.transform(self.features(items))

    def pairwise_distances(self, queries: Any, gallery: Any = None) -> np.ndarray:
        """Measure the learned distance from each query to each gallery item.

        Parameters
        ----------
        queries : array-like, DataFrame, Dataset or path
            Raw items, or their features.
        gallery : array-like, DataFrame, Dataset or path, optional
            The items to compare them with. By default, these are the queries themselves.

        Returns
        -------
        ndarray of shape (len(queries), len(gallery))
            The distances.
        """
        others = None if gallery is None else self.features(gallery)
        return self.learner.pairwise_distances(self.features(queries), others)

    def encode(self, items: Any, ids: Any = None, labels: Any = None) -> Gallery:
        """Embed items, and keep their ids and labels beside them.

        Parameters
        ----------
        items : array-like, DataFrame, Dataset or path
            Raw items, or their features.
        ids, labels : array-like of shape (N,), optional
            By default, those that the items come with. Items without ids are numbered from 0.

        Returns
        -------
        Gallery
            The `embeddings`, `ids` and `labels`, and the start of any `texts`.
        """
        data = self.read(items)
        embeddings = self.learner.encode(self.features(data))
        ids, labels = data.ids if ids is None else ids, data.y if labels is None else labels
        ids = np.arange(len(embeddings)) if ids is None else np.asarray(ids)
        labels = None if labels is None else np.asarray(labels)
        return Gallery(embeddings, ids, labels, shown_texts(data))

    @property
    def title(self) -> str:
        """The method's title, and whether marks have added to what it learned."""
        return catalogue.method(self.method).title + " with marks" * bool(self.teaching)

    @property
    def searched(self) -> Gallery:
        """The gallery, or an InputError if there is none."""
        if self.gallery is None:
            raise InputError(
                "This model was saved without items to search. Give it some: with_gallery(items) "
                "in Python, or --gallery DATA on the command line."
            )
        return self.gallery
