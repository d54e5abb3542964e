"""A metric's scores beside those of the plain distance."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from metricscope.evaluation.protocols import PROTOCOLS
from metricscope.evaluation.report import Report
from metricscope.learners.base import Learner
from metricscope.learners.metric import Metric, VectorMetric
from metricscope.learners.plain import plain_metric
from metricscope.learners.training import Training
from metricscope.learners.tuning.calibration import plain_threshold
from metricscope.learners.vector import VectorLearner


@dataclass(frozen=True, eq=False)
class Scores:
    """A metric's scores beside the plain distance's, on the "validation" or the "test" part."""

    part: str
    learned: Report
    plain: Report
    #: Where `plain` comes after PCA: its dimension, and the plain distance with no PCA.
    pca: int | None = None
    full_plain: Report | None = None

    @property
    def counts(self) -> dict[str, int]:
        """How many queries, gallery items and pairs the scores rest on."""
        task = self.learned.task
        return {"queries": len(task.queries), "gallery": len(task.gallery), "pairs": len(task.same)}

    @property
    def caption(self) -> str:
        """What was scored, in a sentence."""
        task, counts = self.learned.task, self.counts
        return (
            f"{self.part.capitalize()} split{' (a random subset)' if task.subset else ''}, "
            f"{PROTOCOLS[task.protocol].lower()}: {counts['queries']:,} queries against "
            f"{counts['gallery']:,} items, and {counts['pairs']:,} pairs. {task.copy_count}"
        ).rstrip()

    @property
    def plain_title(self) -> str:
        """What `plain` is, as the heading of a column."""
        return plain_title(self.pca)

    @property
    def references(self) -> dict[str, Report]:
        """`plain` and any `full_plain`, by their headings."""
        full = {} if self.full_plain is None else {plain_title(None): self.full_plain}
        return {self.plain_title: self.plain} | full

    def rows(self) -> list[tuple[str, float, float]]:
        """(a name of SCORE_TITLES, the learned score, the plain one) for each score."""
        plain = self.plain.scores
        return [(name, value, plain[name]) for name, value in self.learned.scores.items()]

    def to_dict(self) -> dict[str, Any]:
        """The scores and their counts, ready for JSON."""
        task = self.learned.task
        about = {"split": self.part, "protocol": task.protocol, "subset": bool(task.subset)}
        about |= self.counts | {"copies": asdict(task.copy_count)}
        about |= {"learned": self.learned.scores, "plain": self.plain.scores}
        return about | {"pca": self.pca, "full_plain": (self.full_plain or self.plain).scores}


def plain_title(pca: int | None) -> str:
    """The name of the plain distance, or of that distance after PCA to some dimensions."""
    return "Plain distance" if pca is None else f"PCA to {pca}"


@dataclass(frozen=True, eq=False)
class PlainMetrics:
    """What a learner is measured against.

    Given p, its own plain distance comes after PCA, which is easier to beat than the distance with
    all the dimensions. `pca` is then p, and `full` is that other distance.
    """

    own: Metric
    pca: int | None = None
    full: Metric | None = None

    @classmethod
    def of(cls, learner: Learner, training: Training) -> "PlainMetrics":
        """The plain distances of a learner, fitted on `training`."""
        own = learner.plain_metric(training)
        if not (isinstance(learner, VectorLearner) and isinstance(own, VectorMetric)):
            return cls(own)
        if own.L is None:
            return cls(own)
        if getattr(learner, "kernel", None) == "precomputed":  # there are no features but its own
            return cls(own, own.L.shape[1], replace(own, L=None))
        if training.kind == "vectors" and own.L.shape == 2 * training.X.shape[1:]:
            return cls(own)  # PCA that keeps every dimension only turns the items
        return cls(own, own.L.shape[1], plain_metric(training, learner.scaling_for(training)))

    def threshold(self, metric: Metric, learner: Learner, training: Training) -> float:
        """The calibrated threshold of `own` or `full`, which are this learner's on `training`."""

        def metric_of(part: Training) -> Metric:
            found = self if part is training else self.of(learner, part)
            return found.own if metric is self.own or found.full is None else found.full

        return plain_threshold(learner, training, metric_of)

    def beside(self, part: str, learned: Report, score: Callable[[Metric], Report]) -> Scores:
        """A learned report beside those that `score` gives for the plain distances."""
        full = None if self.full is None else score(self.full)
        return Scores(part, learned, score(self.own), self.pca, full)
