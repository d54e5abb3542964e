"""The nearest Riemannian class mean, known as MDM (Barachant, Bonnet, Congedo & Jutten 2012)."""

from collections.abc import Iterator
from dataclasses import field

import numpy as np

from metricscope.geometry.divergences import safe_log
from metricscope.geometry.mean import mean_estimates
from metricscope.learners.baselines.spd.base import LowestScore, SPDBaseline, step_limit
from metricscope.learners.metric import VectorMetric
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.optimize.iterate import StopReason


class DistancesToMeans(VectorMetric):
    """An item's code is its affine-invariant distance to each class's mean."""

    #: For each mean M, a matrix G with GᵀMG = I.
    whiteners: np.ndarray = field(kw_only=True)

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        spectra = np.stack([np.linalg.eigvalsh(G.T @ prepared @ G) for G in self.whiteners], axis=1)
        return np.linalg.norm(safe_log(spectra), axis=2)


class NearestMean(SPDBaseline):
    """Names the class whose Riemannian mean is nearest. Each step refines all the means."""

    needs = "labels"

    max_iter: int = step_limit(50, tuned=False)

    def learn_on(self, training: Training) -> Iterator[Step]:
        labels = training.labels
        classes, sizes = np.unique(labels, return_counts=True)
        runs = [mean_estimates(training.X[labels == c], self.max_iter) for c in classes]
        means, shares = [next(run) for run in runs], sizes / len(labels)
        for iteration in range(self.max_iter + 1):
            stop = StopReason.MAX_ITERATIONS if iteration == self.max_iter else None
            if all(mean.converged for mean in means):
                stop = StopReason.CONVERGED
            whiteners = np.stack([mean.whitener for mean in means])
            yield Step(
                iteration,
                float(shares @ [mean.cost for mean in means]),
                DistancesToMeans(whiteners=whiteners, classifier=LowestScore(classes)),
                gradient_norm=float(shares @ [mean.gradient_norm for mean in means]),
                stop=stop,
            )
            if stop:
                return
            means = [next(run, mean) for run, mean in zip(runs, means, strict=True)]
