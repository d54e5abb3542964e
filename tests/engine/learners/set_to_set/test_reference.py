"""Whole runs of the published set-to-set metric against the reference's Algorithm 1."""

import numpy as np
import pytest

import metricscope as ms
from metricscope.data.pairs import sample_pairs
from metricscope.learners.set_to_set import reference
from tests.support.spd_data import covariances

X = covariances(12, 8)
PAIRS, SAME = sample_pairs(np.arange(12) % 3, 100, np.random.default_rng(0))


def test_published_takes_the_steps_of_algorithm_1():
    model = ms.SetToSet.published(2, 3, learning_rate=1e-5, max_iter=6, precision="double")
    assert not model.policy.free_settings()
    steps = list(model.steps(X, pairs=PAIRS, same=SAME))
    start = (steps[0].parameters[name] for name in "WAM")
    printed = reference.algorithm1(*start, X, PAIRS, SAME, 1e-5)
    assert len(steps) == 7 and steps[-1].cost < steps[0].cost
    for step, (*point, loss) in zip(steps, printed, strict=False):
        assert step.cost == pytest.approx(loss)
        for name, value in zip("WAM", point, strict=True):
            assert step.parameters[name] == pytest.approx(value, abs=1e-10)


def test_a_rate_that_leaves_the_divergences_domain_is_named():
    steps = reference.algorithm1(np.eye(8, 6), np.ones((3, 2)), np.eye(3), X, PAIRS, SAME, -1e3)
    next(steps)
    with pytest.raises(ValueError, match="Lower eta"):
        next(steps)
