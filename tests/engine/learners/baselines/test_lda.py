"""Shrinkage LDA against scikit-learn's."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import metricscope as ms
from tests.support.catalogue_data import classes_in_noise


@pytest.mark.parametrize("shape", [(200, 8, 4), (90, 30, 6)])
@pytest.mark.parametrize(("ours", "theirs"), [("ledoit-wolf", "auto"), (0.3, 0.3), (0.0, None)])
def test_its_distances_are_scikit_learns(shape, ours, theirs):
    X, y = classes_in_noise(*shape)
    Z = ms.LDA(shrinkage=ours, plain_weight=0, scaling="none").fit_transform(X, y)
    expected = LinearDiscriminantAnalysis("eigen", theirs).fit_transform(X, y)
    assert Z.shape == expected.shape
    np.testing.assert_allclose(pdist(Z), pdist(expected), rtol=1e-6)


def test_a_weight_is_a_repeat():
    X, y = classes_in_noise(60, 6, 3)
    weights = np.random.default_rng(100).integers(4, size=60)
    model = ms.LDA(shrinkage=0.2, plain_weight=0, scaling="none")
    weighted = model.fit(X, y, sample_weight=weights).transform(X)
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).transform(X)
    np.testing.assert_allclose(pdist(weighted), pdist(repeated), rtol=1e-6)
