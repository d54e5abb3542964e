import numpy as np
import pytest

from metricscope.learners.losses import LOSSES, PairLoss


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("sharpness", [1e-3, 1, 30, 1e6])
@pytest.mark.parametrize("error", [0, 0.3, -5, 1e9])
def test_a_guess_however_poor_does_not_change_the_threshold(balanced, sharpness, error):
    rng = np.random.default_rng(0)
    same = rng.random(500) < 0.2
    u = sharpness * (rng.normal(size=500) + 2 * ~same) ** 2
    loss = PairLoss(LOSSES["threshold"], same, balanced)
    best = loss.threshold(u)
    found = loss.threshold(u, best + error)
    assert loss.values(u, found).sum() == pytest.approx(loss.values(u, best).sum(), rel=1e-12)
    assert abs(loss.slopes(u, found).sum()) < 1e-7 * loss.weights.sum()
