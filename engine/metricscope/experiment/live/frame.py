"""A Step evaluated for display. Views read Readings and Frames, and compute nothing."""

from dataclasses import dataclass

import numpy as np

from metricscope.evaluation.report import Report
from metricscope.experiment.live.neighbours import Neighbours
from metricscope.experiment.live.projection import Map
from metricscope.experiment.scorer import Scored
from metricscope.experiment.scores import Scores
from metricscope.learners.explanation import Breakdown, Directions, Explainer
from metricscope.learners.metric import VectorMetric
from metricscope.learners.step import Step

N_NEIGHBOURS = 6
N_DIRECTIONS = 5
FILTERS = ("all", "fixed", "broken", "still wrong")
_BINS = 30
_ROC_PLACES = np.linspace(0, 1, 80)


@dataclass(frozen=True, eq=False)
class Histograms:
    """The fraction of similar and of dissimilar pairs in each bin of distance."""

    edges: np.ndarray
    similar: np.ndarray
    dissimilar: np.ndarray

    @classmethod
    def of(cls, report: Report) -> "Histograms":
        """The histograms of a report's pairs. The farthest hundredth falls in the last bin."""
        ordered, same = report.roc.thresholds[1:], report.task.same
        low, high = ordered[0], ordered[int(0.99 * (len(ordered) - 1))]
        width = (high - low) / _BINS or 1.0
        bins = np.minimum((report.pair_distances - low) / width, _BINS - 1).astype(np.intp)
        counts = np.bincount(bins + _BINS * same, minlength=2 * _BINS).reshape(2, _BINS)
        dissimilar, similar = counts / counts.sum(axis=1, keepdims=True)
        return cls(low + width * np.arange(_BINS + 1), similar, dissimilar)


def roc_outline(report: Report) -> np.ndarray:
    """Few enough points of a report's ROC to draw: rows of false and true positive rates."""
    roc = report.roc
    places = (_ROC_PLACES * (len(roc.thresholds) - 1) + 0.5).astype(np.intp)
    return np.array([roc.false_positive[places], roc.true_positive[places]])


@dataclass(frozen=True, eq=False)
class Contributions:
    """The parts of one pair's distance, for a metric that offers `shares`."""

    pair: tuple[int, int]
    values: np.ndarray

    @classmethod
    def of(cls, scored: Scored, pair: tuple[int, int]) -> "Contributions | None":
        """The fractions of a (query, gallery item), or None if the metric has no parts."""
        shares = getattr(scored.distances.metric, "shares", None)
        return (
            None if shares is None else cls(pair, shares(*scored.distances.embeddings[list(pair)]))
        )


@dataclass(eq=False)
class Explanation:
    """A pair's breakdown and the metric's directions. Both are None until `work_out` is called."""

    explainer: Explainer
    #: The pair's features, and its embeddings.
    items: np.ndarray
    embeddings: np.ndarray
    #: Whether the metric is a linear map other than the identity.
    has_directions: bool
    breakdown: Breakdown | None = None
    #: The first N_DIRECTIONS.
    directions: Directions | None = None

    @classmethod
    def of(cls, scored: Scored, pair: tuple[int, int], X: np.ndarray) -> "Explanation | None":
        """For a (query, gallery item) of the data X; None if the metric has no axes to tell of."""
        metric, embeddings = scored.distances.metric, scored.distances.embeddings[list(pair)]
        if not isinstance(metric, VectorMetric):
            return None
        explainer = Explainer(metric, X.shape[1:])
        if not explainer.linear and metric.L is None:  # the embeddings' axes would mean nothing
            return None
        mapped = explainer.linear and (metric.L is not None or embeddings.shape[1] < X.shape[1])
        return cls(explainer, X[scored.report.task.items[list(pair)]], embeddings, mapped)

    def work_out(self) -> None:
        """Fill both in. This takes an eigendecomposition, so it is left until they are wanted."""
        if self.breakdown is None:
            if self.has_directions:
                self.directions = self.explainer.directions(N_DIRECTIONS)
            self.breakdown = self.explainer.breakdown(self.items, self.embeddings)


@dataclass(frozen=True, eq=False)
class Reading:
    """One step's scores and curves on the validation items, beside the plain distance's."""

    step: Step
    #: Scores, curves and neighbours are all of the live queries, or for the last step of all.
    scores: Scores
    threshold: float
    histograms: Histograms
    #: `roc_outline` of `report` and of `plain`.
    roc: np.ndarray
    plain_roc: np.ndarray
    #: The cost of every step taken so far, which may be past this one. On the validation pairs it
    #: is NaN where the method's cost is not one of pairs.
    costs: np.ndarray
    validation_costs: np.ndarray

    @property
    def report(self) -> Report:
        """The step's scores and curves."""
        return self.scores.learned

    @property
    def plain(self) -> Report:
        """Those of the plain distance, which comes after PCA if `scores.pca` says so."""
        return self.scores.plain


@dataclass(frozen=True, eq=False)
class Frame(Reading):
    """A Reading with all that concerns single items: neighbours, a map, and one pair's parts."""

    before: Neighbours
    after: Neighbours
    #: The item that was asked for as the first query. No score or count includes its row.
    focus: int | None
    map: Map
    #: The (query, neighbour) whose distance is in parts, if the metric has either kind.
    pair: tuple[int, int]
    contributions: Contributions | None
    explanation: Explanation | None
    #: How much the metric stretches each of its axes, largest first; None unless it has vectors.
    stretches: np.ndarray | None
    #: The step's distances, for looking into a pair.
    live: Scored

    def rows(self, which: str = "all") -> np.ndarray:
        """Rows of `before` and `after` that pass one of FILTERS, by their nearest neighbour.

        Fixed less broken, over all, is the gain in rank-1. They come in the order of
        `Neighbours.order` under the plain distance, which does not change as the run plays.
        """
        was, now = self.before.found, self.after.found
        chosen = {"fixed": ~was & now, "broken": was & ~now, "still wrong": ~was & ~now}
        order = self.before.order
        return order if which == "all" else order[chosen[which][order]]
