"""What the baselines on SPD matrices share."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, replace

import numpy as np

from metricscope.data.pair_graph import PairGraph
from metricscope.data.pairs import Pairs, neighbour_pairs
from metricscope.errors import InputError
from metricscope.geometry.euclidean import squared_distances
from metricscope.learners.base import Learner
from metricscope.learners.common_settings import step_limit
from metricscope.learners.metric import Classifier, VectorMetric
from metricscope.learners.preprocessing.kernel_features import LogVectors, log_vectors
from metricscope.learners.preprocessing.spd_stages import Congruence
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.settings import setting


class SPDBaseline(Learner):
    """A learner of (N, n, n) SPD matrices, with optional PCA first. Subclasses write `learn_on`."""

    kinds = ("spd",)

    _: KW_ONLY
    pca: int | None = setting(
        None,
        "PCA first",
        "First reduce the matrices to this many leading eigenvectors of their mean.",
        choices=(None,),
        limits=(1, 100_000),
        slider=(1, 100),
    )

    def size(self, training: Training) -> int:
        """n, after any PCA."""
        return min(training.X.shape[1], self.pca or training.X.shape[1])

    def learn_on(self, training: Training) -> Iterator[Step]:
        """`learn`, for matrices that any PCA has been applied to."""
        raise NotImplementedError

    def learn(self, training: Training) -> Iterator[Step]:
        n = self.size(training)
        if n == training.X.shape[1]:
            yield from self.learn_on(training)
            return
        stage, reduced = training.cached(("reduced matrices", n), lambda: _reduce(training, n))
        for step in self.learn_on(reduced):
            yield replace(step, metric=replace(step.metric, stages=(stage, *step.metric.stages)))


def _reduce(training: Training, n: int) -> tuple[Congruence, Training]:
    stage = Congruence(np.linalg.eigh(training.X.mean(axis=0))[1][:, ::-1][:, :n].copy())
    return stage, replace(training, X=stage(training.X))


class LowestScore(Classifier):
    """Embeddings hold one score for each of `classes`, and the lowest names the class."""

    classes: np.ndarray

    def predict(self, embeddings: np.ndarray) -> np.ndarray:
        return self.classes[embeddings.argmin(axis=1)]

    def scores(self, embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.classes, -embeddings


class SPDClassifier(SPDBaseline):
    """A baseline that names classes. The metrics of `learn_on` embed items as class scores."""

    needs = "labels"

    _: KW_ONLY
    distance: str = setting(
        "plain",
        "Distance",
        "Whether items are compared by the log-Euclidean distance (plain), or by their class "
        "scores, which suit only the training classes. Predictions are the same.",
        choices=("plain", "scores"),
    )

    def learn(self, training: Training) -> Iterator[Step]:
        reduces = self.size(training) < training.X.shape[1]
        plain = None
        for step in super().learn(training):
            classifier = step.metric.classifier
            if self.distance == "scores" or classifier is None:
                yield step
                continue
            classifier = replace(classifier, scorer=replace(step.metric, classifier=None))
            plain = plain or (*step.metric.stages[:reduces], LogVectors())  # after any PCA
            yield replace(step, metric=VectorMetric(stages=plain, classifier=classifier))


def nearest_pairs(training: Training, n_similar: int, n_dissimilar: int) -> Pairs:
    """Each item with its log-Euclidean nearest items of its own class and of the others."""
    logs = log_vectors(training).X
    return neighbour_pairs(
        training.labels, lambda rows: squared_distances(logs[rows], logs), n_similar, n_dissimilar
    )


class LogEuclideanLearner(SPDBaseline):
    """A baseline that starts from the log-Euclidean distance and improves it on pairs."""

    weighs = True

    _: KW_ONLY
    sampling: str = setting(
        "neighbours",
        "Pair sampling",
        "Pair each item with its five nearest of each kind, or at random. Given pairs are kept.",
        choices=("neighbours", "random"),
        trials=("neighbours", "random"),
    )
    max_iter: int = step_limit(20, slider=80)

    def graph(self, training: Training) -> tuple[PairGraph, np.ndarray, float]:
        """The training pairs, their `same` flags, and their mean squared distance at the start."""
        near = self.sampling == "neighbours" and not training.supervision.shapes_pairs
        pairs = nearest_pairs(training, 5, 5) if near else training.pairs()
        graph = PairGraph(pairs.items, len(training.X))
        mean = float(graph.squared_distances(log_vectors(training).X).mean())
        if not mean:
            raise InputError("Every pair joins two equal matrices. Give pairs that differ.")
        return graph, pairs.same, mean


def class_residuals(embeddings: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each embedding less the mean of its class."""
    residuals = embeddings.astype(np.float64)
    for label in np.unique(labels):
        residuals[labels == label] -= residuals[labels == label].mean(axis=0)
    return residuals


def within_class_fraction(embeddings: np.ndarray, labels: np.ndarray) -> float:
    """The fraction of the variance that lies within classes: a closed-form method's cost."""
    total = embeddings.var(axis=0).sum()
    return float(class_residuals(embeddings, labels).var(axis=0).sum() / total) if total else 1.0
