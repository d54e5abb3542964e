import numpy as np
import pytest

from metricscope.errors import InputError
from metricscope.geometry.spd_checks import as_spd


@pytest.mark.parametrize("rounding", [0, -1e-13])
def test_a_flat_channel_is_repaired_in_the_smallest_unit(rounding):
    units = np.array([1e-6, 1e-13, 1e-13, 100])
    C = np.cov((np.random.default_rng(100).normal(size=(80, 4)) * units * [1, 1, 0, 1]).T)
    expected = C / np.outer(units, units)
    C[2, 2] = rounding
    repaired = as_spd(C[None])[0] / np.outer(units, units)
    np.testing.assert_allclose(repaired, expected, atol=1e-5)
    assert np.linalg.eigvalsh(repaired)[0] > 1e-7


def test_a_channel_without_variance_cannot_covary():
    with pytest.raises(InputError, match="indefinite"):
        as_spd(np.array([[[1, 0.5], [0.5, 0]]]))
