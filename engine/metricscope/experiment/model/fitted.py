"""A fitted learner with all that it takes to use it on raw items."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Unpack, cast

import numpy as np

from metricscope.data.dataset import Dataset, ItemKind
from metricscope.data.loader import load
from metricscope.data.readers.keywords import ReadKeywords, takes_read_options
from metricscope.data.readers.matching import some_items
from metricscope.errors import InputError
from metricscope.experiment.model.contents import check_separable
from metricscope.experiment.model.gallery import (
    Matches,
    search,
    search_within,
    with_estimates,
)
from metricscope.experiment.model.input_format import InputFormat
from metricscope.experiment.model.linear import LinearMap
from metricscope.experiment.model.plain_index import plain_learner
from metricscope.experiment.model.predicting import Predicting
from metricscope.experiment.model.quantized import first_axes, main_axes, quantized, rotation
from metricscope.experiment.provenance import portable
from metricscope.experiment.spec import Spec
from metricscope.learners import catalogue
from metricscope.learners.base import Learner
from metricscope.learners.inputs import kind_of
from metricscope.learners.step import Step

if TYPE_CHECKING:
    from metricscope.experiment.live.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Model(Predicting):
    """A fitted learner with all that it takes to use it on raw items: what a model file holds.

    Get one from `load_model`, `Model.of`, `Model.index` or `Model.from_run`. Its methods take items
    in any form: features, raw pictures, signals or texts, a DataFrame, a Dataset, or a path. Fitted
    attributes, such as `components_`, are the learner's.

    Parameters
    ----------
    learner : Learner
        The fitted learner.
    method : str
        The learner's name in `methods`.
    input_format : InputFormat
        How raw items become the learner's features.
    spec : Spec, optional
        The run that gave it. It is None for a learner that was fitted directly.
    gallery : Gallery, optional
        The items that `nearest` searches.
    teaching : Teaching, optional
        The marks that taught it and the distance before them, with which `Teacher` goes on. A
        model that is cut or given other items keeps the taught distance, but not the marks.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.Model.of(ms.KISSME().fit(data.X, data.y), data)
    >>> model.nearest(data.X[:2], k=1).positions.tolist()
    [[0], [1]]
    """

    @classmethod
    def of(cls, learner: Learner, data: Dataset | None = None, spec: Spec | None = None) -> "Model":
        """Make a Model of a fitted learner.

        Parameters
        ----------
        learner : Learner
            The fitted learner, which is copied.
        data : Dataset, optional
            The data that it was fitted on. They give it a descriptor, column names and a gallery.
        spec : Spec, optional
            The run that gave it.

        Returns
        -------
        Model
            The model.
        """
        if not isinstance(learner, Learner) or not hasattr(learner, "metric_"):
            raise InputError(
                f"This {type(learner).__name__} is not a fitted Metricscope learner. Call fit "
                "first; of a Pipeline or a grid search, pass the learner inside it."
            )
        if not isinstance(data, Dataset | None):
            raise InputError("data must be a Dataset. Use ms.load(X, y=y, ids=ids).")
        learner = copy(learner)
        names = learner.__dict__.pop("feature_names_in_", data.feature_names if data else None)
        # From here on the input format encodes the categories, and the learner gets numbers.
        names = learner.__dict__.pop("encoded_names_", names)
        categories = learner.__dict__.pop("categories_", data.categories if data else {})
        learner.n_features_in_ = learner.item_shape_[0]
        is_described = data is not None and data.descriptor is not None
        input_format = InputFormat(
            learner.item_shape_,
            data.kind if data else cast(ItemKind, kind_of(np.empty((0, *learner.item_shape_)))),
            data.descriptor.pinned(data.kind) if data and data.descriptor else None,
            None if names is None else tuple(names),
            bool(spec and spec.recentre),
            scale=data.scale if data else None,
            categories=tuple(categories.items()),
            imputer=None if is_described else getattr(learner, "imputer_", None),
        )
        method = spec.method.lower() if spec else _method_of(learner)
        model = cls(learner, method, input_format, spec and portable(spec, data))
        return model.with_gallery(data) if data else model

    @classmethod
    @takes_read_options
    def index(cls, items: Any, **options: Unpack[ReadKeywords]) -> "Model":
        """Make a Model that searches items by their plain distance. It needs no labels.

        Embeddings and other vectors of over 40 features are compared by centred cosine, tables by
        Euclidean distance, and SPD matrices by the log-Euclidean one. `Teacher` improves on it.

        Parameters
        ----------
        items : Dataset, or anything that `load` takes
            The items to search, such as a folder of photos or a list of sentences.
        **options

        Returns
        -------
        Model
            The model, with the items as its gallery.
        """
        data = items if isinstance(items, Dataset) and not options else load(items, **options)
        return cls.of(plain_learner(data.X), data)

    @classmethod
    def from_run(cls, run: "Run", step: Step | None = None) -> "Model":
        """Make a Model of a run, with all the run's items as its gallery.

        Parameters
        ----------
        run : Run
            The run.
        step : Step, optional
            By default, the step that the run keeps.

        Returns
        -------
        Model
            The model.
        """
        return cls.of(run.model(step), run.study.dataset, run.spec)

    def with_gallery(self, items: Any, ids: Any = None, labels: Any = None) -> "Model":
        """Copy this model, with other items to search. Of a collection, it takes the documents.

        Parameters
        ----------
        items, ids, labels
            As for `encode`.

        Returns
        -------
        Model
            The copy.
        """
        gallery = self.encode(_side(self.read(items), False), ids, labels)
        is_same = self.teaching is not None and gallery.repeats(self.searched)
        return replace(self, gallery=gallery, teaching=self.teaching if is_same else None)

    def distance_only(self) -> "Model":
        """Give this model without any items, ids or labels, so that it can be shared.

        It still describes raw items, transforms and measures. `with_gallery` gives it other items
        to search and to predict by.

        Returns
        -------
        Model
            The distance alone.

        Raises
        ------
        InputError
            If training items are part of the distance itself, as a kernel's landmarks are.
        """
        learner = copy(self.learner)
        labels = self.gallery.labels if self.gallery else None
        labels = labels if learner.reference_ is None else learner.reference_[1]
        learner.metric_ = replace(learner.metric_, classifier=None)
        check_separable(learner.metric_, labels, self.title)
        learner.reference_ = learner.search_ = None
        learner.classes_ = learner.classes_ if learner.target_ == "pairs" else None
        learner._threshold = getattr(learner, "threshold_", None)  # until then it keeps the items
        return replace(self, learner=learner, gallery=None, teaching=None)

    def cut(self, dimension: int | None = None, precision: str = "float32") -> "Model":
        """Give this model with smaller embeddings, in its gallery and in its exports too.

        The first axes are a good embedding by themselves only where they are ordered, as with
        `DRML(nested=True)`, PCA and LDA. A model that has learned no axes, as from `index`, takes
        its items' principal ones. `shrink` measures what each size loses. Distances change, so a
        threshold for pairs is dropped: set it again with the cut model's
        `learner.calibrate_threshold`.

        Parameters
        ----------
        dimension : int, optional
            How many of the first axes to keep. By default, all are kept.
        precision : str, default="float32"
            "float32", "int8" or "binary". The range of int8 is fitted to the model's own items.

        Returns
        -------
        Model
            The smaller model.
        """
        learner, gallery = copy(self.learner), self.gallery
        metric = first_axes(learner.metric_, self.input_format.shape, dimension)
        own = None if gallery is None else gallery.embeddings
        own = learner.reference_[0] if learner.reference_ else own
        axes = None
        is_unordered = metric is not learner.metric_ and getattr(learner.metric_, "L", 0) is None
        if is_unordered and dimension and own is not None:
            axes = main_axes(own, dimension, metric.cosine)
            metric = replace(metric, L=axes)

        def shorter(Z: np.ndarray) -> np.ndarray:
            # The old embeddings give the new ones: under cosine, only their direction counts.
            return replace(metric, L=axes).embed(Z[:, :dimension] if axes is None else Z)

        learner.metric_ = quantized(metric, precision, None if own is None else shorter(own))
        if learner.metric_ is not self.learner.metric_:
            learner._threshold = None  # it was a distance of the uncut model
        recode = replace(learner.metric_, L=rotation(metric, precision)).embed
        if learner.reference_:
            learner.reference_ = recode(shorter(learner.reference_[0])), learner.reference_[1]
        if gallery:
            gallery = replace(gallery, embeddings=recode(shorter(gallery.embeddings)))
        return replace(self, learner=learner, gallery=gallery, teaching=None)

    def nearest(self, queries: Any, k: int = 5) -> Matches:
        """Find each query's nearest items in the model's gallery. Of a collection, the queries ask.

        Parameters
        ----------
        queries : array-like, DataFrame, Dataset or path
            Raw items, or their features.
        k : int, default=5
            How many neighbours to find.

        Returns
        -------
        Matches
            The neighbours' `ids`, `labels` and `distances`, each of shape (len(queries), k).
        """
        asked = self.encode(_side(self.read(queries), True))
        return self._matches(partial(search, self.learner.metric_, asked, self.searched), k)

    @takes_read_options
    def query(self, items: Any, k: int = 5, **options: Unpack[ReadKeywords]) -> Matches:
        """Read new items and find the nearest of each, as `metricscope query` does.

        Parameters
        ----------
        items : str, path, picture, array-like, DataFrame or Dataset
            One item or several. For a model of texts, a str is a text and is never opened, so give
            a file as a `pathlib.Path`.
        k : int, default=5
            How many neighbours to find.
        **options

        Returns
        -------
        Matches
            The neighbours' `ids`, `labels`, `texts` and `distances`, as from `nearest`.
        """
        return self.nearest(self.read(items, **options), k)

    def neighbours_of(self, ids: Any = None, k: int = 5) -> Matches:
        """Find the nearest other items of items that are in the gallery already.

        Parameters
        ----------
        ids : id or sequence of ids, optional
            The items to ask about. By default, all are.
        k : int, default=5
            How many neighbours to find.

        Returns
        -------
        Matches
            The neighbours, as from `nearest`.
        """
        gallery = self.searched
        ids = [ids] if isinstance(ids, str | Integral) else ids
        chosen = np.arange(len(gallery)) if ids is None else gallery.find(ids)
        return self._matches(partial(search_within, self.learner.metric_, gallery, chosen), k)

    def _matches(self, find: Callable[[int], Matches], k: int) -> Matches:
        return with_estimates(find, k) if self.learner.target_ == "numbers" else find(k)

    def linear_map(self) -> LinearMap:
        """One matrix and offset from features to vectors. Raises InputError if there are none."""
        return LinearMap.of(
            self.learner.metric_, self.input_format.shape, self.input_format.feature_names
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not name.endswith("_"):
            raise AttributeError(f"A Model has no attribute {name!r}. Its `learner` may have.")
        return getattr(self.learner, name)

    def __repr__(self) -> str:
        kind, size = self.input_format.kind, len(self.gallery or ())
        return f"Model({self.title} on {kind}, gallery of {size:,})"


def _side(data: Dataset, queries: bool) -> Dataset:
    """The queries or else the documents of a collection; all of any other data."""
    if not data.is_collection:
        return data
    data = replace(data, pairs=None, same=None, folds=None, relevance=None, pair_weights=None)
    ids = np.arange(len(data)) if data.ids is None else data.ids
    return some_items(replace(data, ids=ids), np.flatnonzero(data.is_query == queries))


def _method_of(learner: Learner) -> str:
    """Of the methods with this learner's class, the one whose implied settings say most of it."""
    fitting = [m for m in catalogue.methods().values() if m.learner is type(learner)]
    if not fitting:
        name = type(learner).__name__
        raise InputError(
            f"{name} is not a known method. Call ms.register({name.lower()!r}, {name}) before "
            "saving it, and before loading it."
        )

    def agreement(method: catalogue.Method) -> int:
        implied = method.implied.items()
        return sum(
            1 if str(getattr(learner, name)) == str(value) else -1 for name, value in implied
        )

    return max(fitting, key=agreement).name
