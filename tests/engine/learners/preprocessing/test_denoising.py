import numpy as np
import pytest
from scipy.linalg import expm, logm
from scipy.special import softmax
from sklearn.linear_model import RidgeCV

import metricscope as ms
from metricscope.data.pairs import sample_pairs
from metricscope.geometry.matrices import symmetric_part
from metricscope.learners.preprocessing.denoising import ClassRegression, Denoising
from tests.support.spd_data import fixed


def noisy_logarithms(count, seed=100, n=6):
    """Classes that differ a little in every entry, under noise in every entry."""
    y = np.arange(count) % 3
    means = np.random.default_rng(99).standard_normal((3, n, n))
    noise = np.random.default_rng(seed).standard_normal((count, n, n))
    return symmetric_part(0.1 * means[y] + 0.25 * noise), y


@pytest.mark.parametrize("count", [15, 90], ids=["fewer items than entries", "more"])
def test_the_regression_is_scikit_learns_leave_one_out_ridge(count):
    logs, y = noisy_logarithms(count)
    F, found = logs.reshape(count, -1), ClassRegression.fit(logs, y)
    peer = RidgeCV(F.var(axis=0).sum() * np.logspace(-3, 2, 11)).fit(F, np.eye(3)[y])
    sharpness = np.linalg.norm(found.weights) / np.linalg.norm(peer.coef_)
    new = noisy_logarithms(5, seed=101)[0]
    shares = softmax(sharpness * peer.predict(new.reshape(5, -1)), axis=1)
    means = np.stack([logs[y == k].mean(axis=0) for k in range(3)])
    assert found(new) == pytest.approx(np.einsum("ik,kab->iab", shares, means))


def test_the_stage_is_its_formula():
    logs, y = noisy_logarithms(30)
    regression, X = ClassRegression.fit(logs, y), expm(logs[:4])
    expected = expm(0.5 * (0.3 * logm(X) + 0.7 * regression(logm(X))))
    assert Denoising(0.5, 0.7, regression)(X) == pytest.approx(expected)


def test_it_averages_away_noise_that_projections_cannot():
    (logs, y), (new, labels) = noisy_logarithms(120, n=12), noisy_logarithms(300, 101, n=12)
    without, with_it = (
        fixed(n_manifolds=6, denoising=strength).fit(expm(logs), y).score(expm(new), labels)
        for strength in (0.0, 0.9)
    )
    assert 1 - with_it < (1 - without) / 3


def test_it_is_off_for_unseen_identities_and_for_pairs_alone():
    logs, y = noisy_logarithms(40)
    X, (pairs, same) = expm(logs), sample_pairs(y, 200, np.random.default_rng(0))
    model = ms.SetToSet(max_iter=1)
    assert model.fit(X, y).settings_["denoising"] == 0.9
    assert model.fit(X, np.arange(40) // 2).settings_["denoising"] == 0
    assert model.fit(X, pairs=pairs, same=same).settings_["denoising"] == 0
