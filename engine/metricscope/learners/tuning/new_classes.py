"""A check of the search's winner on classes that it was not fitted to."""

from dataclasses import replace
from typing import Any

import numpy as np

from metricscope.evaluation.report import evaluate
from metricscope.learners.metric import Metric
from metricscope.learners.training import Training
from metricscope.learners.tuning.validation import Validator, Verdict

#: How far the nearest neighbour's accuracy may fall below the plain distance's.
_ALLOWED_LOSS = 0.03


class NewClassValidator(Validator):
    """Holds out whole classes. A metric is harmful if it finds clearly fewer right neighbours."""

    @classmethod
    def of(cls, learner: Any, training: Training, turn: int = 0) -> Validator | None:
        by_class = replace(training, X=training.given, protocol="identities")
        validator = super().of(learner, by_class, turn)
        if validator:
            validator.set_reference(learner.plain_metric(validator.training))
        return validator

    def __call__(self, metric: Metric) -> Verdict:
        report = evaluate(self._task, self._measure(metric), n_neighbours=0, first_ranks_only=True)
        ranks = report.ranking.first_rank
        score = float(np.mean(ranks[ranks > 0] == 1))
        harmful = score < self._reference.get("rank1", 0.0) - _ALLOWED_LOSS
        return Verdict(score, {"rank1": score}, harmful)
