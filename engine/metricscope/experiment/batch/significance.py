"""Whether a gap between two methods on the same splits is more than noise."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from metricscope.evaluation.report import LOWER_IS_BETTER
from metricscope.experiment.batch.job import Outcome
from metricscope.support.deferred import special

LEVEL = 0.05
#: Fewer splits than this say next to nothing about their own spread.
FEWEST_SPLITS = 3
TESTS = {
    "t": "Nadeau and Bengio's corrected paired t-test",
    "z": "a z-test of two proportions of the test items",
}


@dataclass(frozen=True)
class Gap:
    """How far one method is behind another, with the two-sided p-value of there being no gap."""

    behind: float
    p_value: float
    #: A key of TESTS.
    test: str

    @property
    def within_noise(self) -> bool:
        """Whether chance could well account for it."""
        return self.p_value >= LEVEL


def gap(ours: Sequence[Outcome], theirs: Sequence[Outcome], score: str) -> Gap | None:
    """The gap on the splits where both have the score; None if there are none.

    This is the corrected resampled t-test (Nadeau & Bengio, 2003). Splits share training items,
    so the mean of k differences has the variance (1/k + n_test/n_train)·s², not s²/k.
    With too few splits, each score is instead taken as a proportion of all the items scored.
    """
    others = {o.seed: o.scores[score] for o in theirs if score in o.scores}
    shared = [o for o in ours if score in o.scores and o.seed in others]
    if not shared:
        return None
    both = np.array([(o.scores[score], others[o.seed]) for o in shared])
    differences = (both[:, 1] - both[:, 0]) * (-1 if score in LOWER_IS_BETTER else 1)
    k, behind = len(shared), float(differences.mean())
    n_scored = sum(o.n_scored for o in shared)
    if k >= FEWEST_SPLITS:
        overlap = n_scored / sum(o.n_fitted for o in shared)
        variance = (1 / k + overlap) * differences.var(ddof=1)
    else:
        means = both.mean(axis=0)
        variance = (means * (1 - means)).sum() / n_scored
    t = abs(behind) / math.sqrt(max(variance, 1e-24))
    if k >= FEWEST_SPLITS:
        return Gap(behind, 2 * float(special.stdtr(k - 1, -t)), "t")
    return Gap(behind, 2 * float(special.ndtr(-t)), "z")


def describe_tests(used: Collection[str]) -> str:
    """The tests of some Gaps, in words."""
    if len(used) == 1:
        return f"{TESTS[next(iter(used))]}, p ≥ {LEVEL}"
    return f"{TESTS['t']} with {FEWEST_SPLITS} or more splits, else {TESTS['z']}, p ≥ {LEVEL}"
