import numpy as np
import pytest

from metricscope.geometry.ellipses import axes_of, from_axes, outline


@pytest.mark.parametrize("seed", range(100, 105))
def test_an_ellipse_is_the_unit_ball_of_the_inverse_and_gives_its_axes_back(seed):
    axes = np.random.default_rng(seed).uniform((1.1, 0.1, 0), (3, 1, 180))
    S = from_axes(*axes)
    points = outline(S)
    np.testing.assert_allclose(np.einsum("ij,jk,ik->i", points, np.linalg.inv(S), points), 1)
    np.testing.assert_allclose(axes_of(S), axes)


def test_angles_go_anticlockwise_from_the_first_axis():
    np.testing.assert_allclose(from_axes(3**0.5, 1, 45), [[2, 1], [1, 2]])
