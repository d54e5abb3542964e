import pytest

from metricscope_app.number_text import fixed_text, percent_text, short_text


@pytest.mark.parametrize("dust", [-0.0, -2.22e-16, 2.22e-16])
def test_a_rounding_error_is_a_plain_zero(dust):
    texts = fixed_text(dust, 2), percent_text(dust), short_text(dust, beside=0.5)
    assert texts == ("0.00", "0%", "0")


def test_small_and_negative_values_stay():
    assert short_text(-2.22e-16, beside=1e-15) == "-2.22e-16" and short_text(-0.0) == "0"
    assert (percent_text(-0.004), percent_text(-0.004, 1)) == ("0%", "-0.4%")
