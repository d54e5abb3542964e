"""Covariances of channels in very different units, such as volts beside teslas."""

import numpy as np
import pytest

import metricscope as ms
from metricscope.geometry.matrices import logdet, logm

y = np.arange(40) % 2


def covariances(unit):
    """The classes differ in one of three channels that are `unit` times the size of the others."""
    signals = np.random.default_rng(100).standard_normal((40, 6, 200))
    signals[:, 2] *= 1 + y[:, None]
    signals = (signals + 0.3 * signals[:, ::-1]) * np.array([1, unit, unit, unit, 1, 1])[:, None]
    return signals @ signals.mT


def test_the_logarithm_keeps_the_small_eigenvalues():
    X = covariances(1e-9)
    assert np.linalg.trace(logm(X)) == pytest.approx(logdet(X), abs=1e-5)
    assert logm(X[0]) == pytest.approx(logm(X)[0])


@pytest.mark.parametrize(
    "name", ["log-euclidean", "drml", "set-to-set", "alpha-cml", "nearest-mean", "tangent-logistic"]
)
def test_the_small_channels_still_tell_classes_apart(name):
    X = covariances(1e-9)
    assert ms.methods()[name].build().fit(X[:20], y[:20]).score(X[20:], y[20:]) >= 0.9


def test_a_projection_that_loses_them_says_so():
    with pytest.raises(ms.InputError, match="Rescale the channels"):
        ms.SPDDR(n_components=5).fit(covariances(1e-15), y)
