import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from metricscope.geometry.flat_index import FlatIndex

SHAPES = {
    "round": lambda Z: Z,
    "far from the origin": lambda Z: Z + 1e6,
    "too small for float32": lambda Z: Z * 1e-60,
    "too large for float32": lambda Z: Z * 1e60,
    "clumps that float32 cannot resolve": lambda Z: np.sign(Z[:, :1]) + 1e-7 * Z,
    "one outlier": lambda Z: Z * np.where(np.arange(len(Z)) == 500, 1e9, 1)[:, None],
    "full of ties": lambda Z: (Z > 0).astype(float),
    "all equal": np.zeros_like,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n_queries", "k"), [(1, 1), (140, 7), (3, 900), (2, 6000)])
def test_it_finds_what_measuring_everything_finds(shape, n_queries, k):
    Z = SHAPES[shape](np.random.default_rng(100).standard_normal((5200, 6)))
    queries, vectors = Z[:n_queries], Z[139:]
    distances, rows = FlatIndex(vectors).search(queries, k)
    every = cdist(queries, vectors)
    assert_array_equal(rows, np.argsort(every, axis=1, kind="stable")[:, :k])
    assert_allclose(distances, np.sort(every, axis=1)[:, :k], rtol=1e-12)


def test_a_query_too_far_for_float32_still_gets_finite_distances():
    vectors = np.random.default_rng(100).standard_normal((300, 4))
    assert_allclose(FlatIndex(vectors).search(np.full((1, 4), 1e60), 3)[0], 2e60)
