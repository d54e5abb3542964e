"""How a method does on classes that it was not fitted to."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from metricscope.data.readers.keywords import ReadKeywords, takes_read_options
from metricscope.errors import InputError
from metricscope.evaluation.protocols import split
from metricscope.evaluation.task import sides_of
from metricscope.experiment.batch.prepared import study_of
from metricscope.experiment.scorer import Scorer, most_distances
from metricscope.experiment.scores import PlainMetrics, Scores
from metricscope.experiment.study import Study
from metricscope.learners.base import Learner
from metricscope.learners.fitting import Fit

#: With fewer classes, too few can be held out for their score to mean much.
FEWEST_CLASSES = 10
_HELD_OUT_FRACTION = 0.3


@takes_read_options
def score_new_classes(
    learner: Learner, data: Any, *, seed: int | None = None, **options: Unpack[ReadKeywords]
) -> Scores:
    """Fit a copy of a learner without 30% of the classes, and score it on those.

    Parameters
    ----------
    learner : Learner
        It is not changed. If it is fitted, the copy takes the settings that it was fitted with.
    data : str, path, Dataset or (X, y)
        A sample's name, or anything else that `load` takes. It needs four or more classes.
    seed : int, optional
        The seed that chooses the classes.
    **options

    Returns
    -------
    Scores
        `learned.scores` and `plain.scores` are the scores by name, and `caption` describes them.

    Examples
    --------
    >>> import metricscope as ms
    >>> scores = ms.score_new_classes(ms.KISSME(), "faces")
    >>> scores.plain.scores["rank1"] > 0.5
    True
    """
    trial = NewClasses(study_of(data, seed=seed, **options)[1], learner)
    for _ in trial.fit.steps(for_predict=False):
        pass
    return trial.scores()


def holds_out_classes(study: Study) -> bool:
    """Whether the study's own test is on classes that it does not train on."""
    labels, parts = study.supervision.labels, study.test
    if labels is None or parts.train_pairs is not None:
        return False
    queries = sides_of(study.supervision, parts).queries
    return bool(np.isin(labels[queries], labels[parts.train]).mean() < 0.5)


def needs_new_classes(study: Study) -> bool:
    """Whether there are many classes, and the study's own test has those of its training."""
    labels = study.supervision.labels
    if study.supervision.values is not None:
        return False
    if labels is None or study.test.train_pairs is not None or holds_out_classes(study):
        return False
    return len(np.unique(labels[study.supervision.identified])) >= FEWEST_CLASSES


class NewClasses:
    """A `fit` on the development items of most classes, and its `scores` on all of the others."""

    def __init__(self, study: Study, learner: Learner) -> None:
        if study.supervision.labels is None or study.supervision.values is not None:
            raise InputError("Holding out classes needs a class for each item. Give labels.")
        parts = split(study.supervision, "identities", study.seed, _HELD_OUT_FRACTION)
        parts = replace(parts, train=np.intersect1d(parts.train, study.test.train))
        training = study.training_of(parts)
        self.fit = Fit(replace(learner, **getattr(learner, "settings_", {})), training)
        self._scorer = Scorer(study, parts, training, most_distances(learner, training))

    def scores(self) -> Scores:
        """The scores beside the plain distance's, once the steps of `fit` have been taken."""
        learner, training = self.fit.learner, self.fit.training
        score = self._scorer.test
        return PlainMetrics.of(learner, training).beside("further", score(learner.metric_), score)
