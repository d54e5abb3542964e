"""The plain references."""

import math
from collections.abc import Iterator
from dataclasses import replace

from metricscope.learners.plain import plain_metric, without_learning
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.learners.vector import VectorLearner
from metricscope.optimize.iterate import StopReason
from metricscope.settings import setting


class Euclidean(VectorLearner):
    """The plain Euclidean or cosine distance, after PCA if `n_components` is given.

        d(x, x̃) = ‖x − x̃‖, or √(2 − 2·cos(x, x̃)) with cosine scoring

    It needs no labels, and is the reference that a learned distance has to beat.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.Euclidean(n_components=2).fit(data.X, data.y)
    >>> model.transform(data.X[:5]).shape
    (5, 2)
    """

    needs = "nothing"

    n_components: int | None = setting(
        None,
        "Dimension",
        "How many principal components to keep. None keeps the features as they are.",
        symbol="p",
        choices=(None,),
        limits=(1, math.inf),
    )
    scoring: str = setting(
        "euclidean",
        "Scoring",
        "Whether items are compared by position (euclidean) or by direction alone (cosine).",
        choices=("euclidean", "cosine"),
    )

    def learn(self, training: Training) -> Iterator[Step]:
        metric = plain_metric(training, self.scaling_for(training), self.n_components)
        scored = replace(metric, cosine=self.scoring == "cosine")
        return without_learning(scored, StopReason.NOTHING_TO_LEARN)
