"""How `SetToSet` names classes: by two regressions in the tangent space, with their scores added.

A logistic regression does best where items outnumber the matrices' entries. A ridge regression
does where they do not and, with a Gaussian kernel, where a class has several clusters.
"""

from collections import deque
from dataclasses import replace

import numpy as np

from metricscope.geometry.matrices import expm, logm
from metricscope.learners.baselines.spd.base import LowestScore
from metricscope.learners.baselines.spd.tangent_logistic import (
    ClassScores,
    logistic_steps,
    tangent_features,
)
from metricscope.learners.metric import Classifier, Metric
from metricscope.learners.preprocessing.class_ridge import MOST_AXES, class_ridge
from metricscope.learners.preprocessing.features import Features
from metricscope.learners.preprocessing.kernel_features import kernel_features
from metricscope.learners.preprocessing.spd_stages import in_blocks
from metricscope.learners.training import Training

_LANDMARKS, _LOGISTIC_STEPS = 1000, 100


class SummedScores(Metric):
    """It embeds an item as the sum of its embeddings under each of `parts`."""

    parts: tuple[Metric, ...]

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        return np.sum([part.encode(prepared) for part in self.parts], axis=0)


def tangent_classifier(training: Training) -> Classifier:
    """Fit both regressions, at the log-Euclidean mean of the training items."""
    centre = expm(in_blocks(logm, training.X).mean(axis=0))
    tangent = tangent_features(training.X, centre, MOST_AXES)
    bare = Features((), tangent.X)
    (last,) = deque(logistic_steps(bare, training.labels, 1.0, _LOGISTIC_STEPS), maxlen=1)
    vectors = replace(training, X=tangent.X, kind="vectors")
    curved = kernel_features(vectors, "rbf", n_landmarks=_LANDMARKS)
    _, ridge = min((_ridge(f, training.labels) for f in (bare, curved)), key=lambda fit: fit[0])
    scorer = SummedScores((replace(last.metric, classifier=None), ridge), stages=tangent.stages)
    return LowestScore(np.unique(training.labels), scorer=scorer)


def _ridge(features: Features, labels: np.ndarray) -> tuple[float, ClassScores]:
    """A ridge regression's leave-one-out error, and its scores."""
    fit = class_ridge(features.X, labels, _LANDMARKS)
    return fit.error, ClassScores(-fit.weights.T, intercepts=-fit.offsets, stages=features.stages)
