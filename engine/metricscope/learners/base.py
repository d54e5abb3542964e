"""What every learner is: a scikit-learn estimator whose fit can be watched step by step."""

from collections.abc import Callable, Generator, Iterator
from copy import copy
from dataclasses import KW_ONLY, dataclass, field
from functools import wraps
from inspect import signature, unwrap
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike

from metricscope.data.table_features import Imputer
from metricscope.learners.docstrings import document_learner
from metricscope.learners.fitting import Fit
from metricscope.learners.inputs import COLUMN_ATTRIBUTES, check_items, check_training
from metricscope.learners.metric import Classifier, Metric
from metricscope.learners.plain import plain_metric
from metricscope.learners.prediction.predictor import Predictor
from metricscope.learners.prediction.scikit import check_is_fitted
from metricscope.learners.progress import run_with_progress
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.learners.tuning.policy import Policy
from metricscope.learners.tuning.search import SCORES, Search
from metricscope.optimize.iterate import StopReason
from metricscope.settings import setting


@document_learner
@dataclass_transform(eq_default=False)
@dataclass(eq=False, repr=False)
class Learner(Predictor):
    """The base class of all methods: a scikit-learn estimator that learns a distance.

    A user calls `fit`, or `steps` to watch the same fit, or `search` to watch only the choice of
    the settings that are left on "auto".

    The author of a method declares its settings with `setting`, and writes `learn`. That gives it
    a constructor, input checks, a search, widgets, flags, and the parameters in its docstring.
    `check`, `plain_metric` and `classifier` may be overridden too. Class attributes describe it:

    - `kinds`: the items that it takes, of "vectors", "spd" and "subspaces".
    - `needs`: the least that it learns from: "nothing", "pairs" (labels will do) or "labels".
    - `abilities`: of "distance", "transform" and "predict". Scores of the others show as n/a.
    - `weighs`: whether it heeds `sample_weight`, as any does that learns only from `pairs()`.
    - `policy_class`: a subclass of `Policy`, if the usual way to tune and show it will not do.

    Examples
    --------
    >>> import metricscope as ms
    >>> class Unchanged(ms.Learner):
    ...     def learn(self, training):
    ...         metric = self.plain_metric(training)
    ...         yield ms.Step(0, 0.0, metric, stop=ms.StopReason.NOTHING_TO_LEARN)
    >>> Unchanged().fit([[0.0], [1.0], [5.0]], ["a", "a", "b"]).predict([[4.0]]).tolist()
    ['b']
    """

    kinds: ClassVar[tuple[str, ...]] = ("vectors",)
    needs: ClassVar[str] = "pairs"
    abilities: ClassVar[tuple[str, ...]] = ("distance", "predict")
    weighs: ClassVar[bool] = False
    policy_class: ClassVar[type[Policy]] = Policy
    # With metadata routing on, these reach `fit` without being asked for.
    __metadata_request__fit: ClassVar = {"groups": True, "cameras": True}

    _: KW_ONLY
    maximize: str = setting(
        "balanced",
        "Score to maximise",
        'The validation score by which settings on "auto" are chosen. Balanced combines ranking '
        "and AUC.",
        choices=SCORES,
        advanced=True,
    )
    random_state: Any = 0
    target: str = "auto"
    verbose: Any = "auto"

    if TYPE_CHECKING:  # the fitted attributes, which `Fit` sets
        metric_: Metric = field(init=False)
        cost_: float = field(init=False)
        n_iter_: int = field(init=False)
        stop_reason_: StopReason | None = field(init=False)
        settings_: dict[str, Any] = field(init=False)
        search_: Search | None = field(init=False)
        classes_: Any = field(init=False)
        target_: str | None = field(init=False)
        imputer_: Imputer | None = field(init=False)
        #: The training items' embeddings and label codes or values, which `predict` compares with.
        reference_: tuple[np.ndarray, np.ndarray] | None = field(init=False)

    def __init_subclass__(cls, **options: Any) -> None:
        if "fit" not in vars(cls) and unwrap(cls.fit) is Learner.fit:
            cls.fit = Learner.fit if cls.weighs else _UNWEIGHTED_FIT  # type: ignore[method-assign]
        super().__init_subclass__(**options)
        written = cls.__doc__  # dataclass would put the signature in place of a missing one
        dataclass(eq=False, repr=False)(cls)
        cls.__doc__ = written
        document_learner(cls)

    # What a method's author writes.

    def learn(self, training: Training) -> Iterator[Step]:
        """Learn the distance, and yield every step on the way. Each method writes this.

        No setting is "auto" here, and `self` must not be changed.

        Parameters
        ----------
        training : Training
            The checked items `X`, with their `labels`, their `pairs()` and a seeded `rng()`.

        Yields
        ------
        Step
            Step 0 first. The last step has a `stop` reason.
        """
        raise NotImplementedError

    def check(self, training: Training) -> None:
        """Raise InputError if the settings do not suit the data. This runs before any work.

        Parameters
        ----------
        training : Training
            The data that `learn` would get. Settings may still be "auto".
        """

    def plain_metric(self, training: Training) -> Metric:
        """Give the plain distance, which learning has to beat.

        Parameters
        ----------
        training : Training
            The data that any scaling or PCA is fitted on.

        Returns
        -------
        Metric
            The Euclidean, log-Euclidean or projection distance, by the kind of items.
        """
        return plain_metric(training, "none")

    def classifier(self, training: Training) -> Classifier | None:
        """Fit a rule for `predict` that does not depend on the steps. Most methods have none.

        The search judges the distance alone, and does not call this.

        Parameters
        ----------
        training : Training
            The data that `learn` gets. They have class labels.

        Returns
        -------
        Classifier or None
            The rule, which every step's metric is then given.
        """
        return None

    # What a user calls.

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        pairs: ArrayLike | None = None,
        same: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        cameras: ArrayLike | None = None,
        folds: ArrayLike | None = None,
        protocol: str = "auto",
        sample_weight: ArrayLike | None = None,
        triplets: ArrayLike | None = None,
        relevance: ArrayLike | None = None,
        pair_weights: ArrayLike | None = None,
        is_query: ArrayLike | None = None,
    ) -> Self:
        """Choose the settings that are left on "auto", then learn the distance from all the data.

        Parameters
        ----------
        X : array-like of shape (N, n), (N, n, n) or (N, n, k)
            The training items: vectors, SPD matrices, or orthonormal bases of subspaces. The text
            columns of a DataFrame are encoded as categories, and its blanks are imputed. It may
            also hold pairs of items, as (m, 2, n) or (m, 2, n, n).
        y : array-like of shape (N,), optional
            The class of each item, with −1 for an unlabelled one; or a number to predict, see
            `target`. For pairs of items, it is 1 where they are similar and −1 where not. Items
            with several labels have a list each, or a row in a matrix of 0 and 1.
        pairs : array-like of shape (m, 2), optional
            Pairs of row numbers in `X`, to learn from in place of labels or beside them.
        same : array-like of shape (m,), optional
            Whether each pair is similar. Without it all are, and dissimilar pairs are drawn.
        groups : array-like of shape (N,), optional
            The subject or session of each item. The search then validates on whole groups.
        cameras : array-like of shape (N,), optional
            The camera of each item. Pairs are then drawn across cameras.
        folds : array-like of shape (m,), optional
            The fold of each pair. The search then validates on whole folds.
        protocol : str, default="auto"
            How the search holds out its validation data: "stratified", "identities", "grouped",
            "folds", "pairs" or "queries". With "auto", that follows from what is given.
        sample_weight : array-like of shape (N,), optional
            How much each item, or each pair in `X`, counts in learning. An item of weight 0 is left
            out. A method that cannot weigh items refuses any other differences in weight.
        triplets : array-like of shape (m, 3), optional
            In place of pairs: the row numbers of an anchor, a similar item and a dissimilar one.
        relevance : array-like of shape (m,), optional
            In place of `same`: each pair's grade, which is 0 if it is dissimilar, and higher the
            more it should count. Pairs that are not listed are taken as dissimilar.
        pair_weights : array-like of shape (m,), optional
            How much each pair or triplet counts in learning, such as its number of clicks.
        is_query : array-like of shape (N,), optional
            Flags the queries, which are compared only with the other items. By default, the pairs'
            first items are queries if none of them is ever second and `same` marks none dissimilar.

        Returns
        -------
        self
            The fitted learner.
        """
        run_with_progress(self._fit_of(locals()), self.verbose)
        return self

    def steps(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        pairs: ArrayLike | None = None,
        same: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        cameras: ArrayLike | None = None,
        folds: ArrayLike | None = None,
        protocol: str = "auto",
        sample_weight: ArrayLike | None = None,
        triplets: ArrayLike | None = None,
        relevance: ArrayLike | None = None,
        pair_weights: ArrayLike | None = None,
        is_query: ArrayLike | None = None,
    ) -> Generator[Step, None, None]:
        """Fit as `fit` does, but one step at a time.

        The input is checked at once. Any search runs when the first step is asked for. Leaving
        the loop early leaves a usable model: that of the best step so far.

        Parameters
        ----------
        X, y, pairs, same, groups, cameras, folds, protocol, sample_weight
            The training data, as for `fit`.
        triplets, relevance, pair_weights, is_query
            Further training data, as for `fit`.

        Returns
        -------
        generator of Step
            Step 0 first. The last step has a `stop` reason.
        """
        return self._fit_of(locals()).steps()

    def search(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        pairs: ArrayLike | None = None,
        same: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        cameras: ArrayLike | None = None,
        folds: ArrayLike | None = None,
        protocol: str = "auto",
        sample_weight: ArrayLike | None = None,
        triplets: ArrayLike | None = None,
        relevance: ArrayLike | None = None,
        pair_weights: ArrayLike | None = None,
        is_query: ArrayLike | None = None,
    ) -> Iterator[Search]:
        """Search for the settings that are left on "auto", without changing the learner.

        Parameters
        ----------
        X, y, pairs, same, groups, cameras, folds, protocol, sample_weight
            The training data, as for `fit`.
        triplets, relevance, pair_weights, is_query
            Further training data, as for `fit`.

        Returns
        -------
        iterator of Search
            The state after each optimiser step. `set_params(**state.best.settings)` adopts the
            best settings so far.
        """
        return self._fit_of(locals()).search_states()

    def encode(self, X: ArrayLike) -> np.ndarray:
        """Embed items, doing all the work that a distance needs only once for each item.

        Parameters
        ----------
        X : array-like
            Items of the shape that the learner was fitted on.

        Returns
        -------
        ndarray
            One embedding for each item, as `metric_.between`, `paired` and `nearest` take them.
        """
        check_is_fitted(self, "metric_")
        return self.metric_.encode(check_items(self, X, fitting=False))

    def pairwise_distances(
        self, queries: ArrayLike, gallery: ArrayLike | None = None
    ) -> np.ndarray:
        """Measure the learned distance from each query to each gallery item.

        Parameters
        ----------
        queries : array-like
            Items of the shape that the learner was fitted on.
        gallery : array-like, optional
            The items to compare them with. By default, these are the queries themselves.

        Returns
        -------
        ndarray of shape (len(queries), len(gallery))
            The distances.
        """
        embeddings = self.encode(queries)
        return self.metric_.between(
            embeddings, embeddings if gallery is None else self.encode(gallery)
        )

    @property
    def policy(self) -> Policy:
        """How the search and the dashboard treat this learner, with its present settings."""
        return self.policy_class(self)

    def _fit_of(self, arguments: dict[str, Any]) -> Fit:
        """The Fit for the `locals()` of `fit`, `steps` or `search`."""
        probe = copy(self)  # checking notes the columns, and refused data must leave no trace
        given = {name: value for name, value in arguments.items() if name != "self"}
        training, classes = check_training(probe, **given)
        columns = {name: value for name, value in vars(probe).items() if name in COLUMN_ATTRIBUTES}
        return Fit(self, training, classes, columns)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "metric_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.needs != "nothing"
        tags.input_tags.two_d_array = "vectors" in self.kinds
        tags.input_tags.three_d_array = "vectors" not in self.kinds
        return tags


def _without_weights(fit: Callable[..., Any]) -> Any:
    """`fit` with no sample_weight in its signature, by which scikit-learn tells who can weigh."""

    @wraps(fit)
    def unweighted(*arguments: Any, **keywords: Any) -> Any:
        return fit(*arguments, **keywords)

    whole = signature(fit)
    rest = [entry for name, entry in whole.parameters.items() if name != "sample_weight"]
    vars(unweighted)["__signature__"] = whole.replace(parameters=rest)
    return unweighted


_UNWEIGHTED_FIT = _without_weights(Learner.fit)
