"""The nearest Riemannian class mean, known as MDM (Barachant, Bonnet, Congedo & Jutten 2012)."""

from collections.abc import Iterator
from dataclasses import field

import numpy as np

from metricscope.geometry.divergences import safe_log
from metricscope.geometry.mean import mean_estimates
from metricscope.learners.baselines.spd.base import LowestScore, SPDClassifier
from metricscope.learners.common_settings import step_limit
from metricscope.learners.metric import VectorMetric
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.optimize.iterate import StopReason


class DistancesToMeans(VectorMetric):
    """An item's embedding is its affine-invariant distance to each class's mean."""

    #: For each mean M, a matrix G with GᵀMG = I.
    whiteners: np.ndarray = field(kw_only=True)

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        spectra = np.stack([np.linalg.eigvalsh(G.T @ prepared @ G) for G in self.whiteners], axis=1)
        return np.linalg.norm(safe_log(spectra), axis=2)


class NearestMean(SPDClassifier):
    """Give an SPD matrix the class whose Riemannian mean is nearest. This is known as MDM.

    With δ the affine-invariant distance, the mean of a class's matrices Xᵢ is

        G = argmin Σ δ²(G, Xᵢ)

    and each step refines all the means. It needs labels.

    This is a classifier, so compare it by accuracy. Its scores say little about other classes, so
    its distance is the plain one unless `distance` is "scores".

    References
    ----------
    A. Barachant, S. Bonnet, M. Congedo and C. Jutten, "Multiclass Brain-Computer Interface
    Classification by Riemannian Geometry", IEEE Transactions on Biomedical Engineering, 2012.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("vowels")
    >>> model = ms.NearestMean().fit(data.X[::4], data.y[::4])
    >>> model.score(data.X[1::4], data.y[1::4]) > 0.5
    True
    """

    max_iter: int = step_limit(50, slider=200, tuned=False)

    def learn_on(self, training: Training) -> Iterator[Step]:
        labels = training.labels
        classes, sizes = np.unique(labels, return_counts=True)
        runs = [mean_estimates(training.X[labels == c], self.max_iter) for c in classes]
        means, fractions = [next(run) for run in runs], sizes / len(labels)
        for iteration in range(self.max_iter + 1):
            stop = StopReason.MAX_ITERATIONS if iteration == self.max_iter else None
            if all(mean.converged for mean in means):
                stop = StopReason.CONVERGED
            whiteners = np.stack([mean.whitener for mean in means])
            yield Step(
                iteration,
                float(fractions @ [mean.cost for mean in means]),
                DistancesToMeans(whiteners=whiteners, classifier=LowestScore(classes)),
                gradient_norm=float(fractions @ [mean.gradient_norm for mean in means]),
                stop=stop,
            )
            if stop:
                return
            means = [next(run, mean) for run, mean in zip(runs, means, strict=True)]
