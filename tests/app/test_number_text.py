import re
from pathlib import Path

import pytest

import metricscope_app
from metricscope_app.number_text import fixed_text, percent_text, short_text


@pytest.mark.parametrize("dust", [-0.0, -2.22e-16, 2.22e-16])
def test_a_rounding_error_is_a_plain_zero(dust):
    texts = fixed_text(dust, 2), percent_text(dust), short_text(dust, beside=0.5)
    assert texts == ("0.00", "0%", "0")


def test_small_and_negative_values_stay():
    assert short_text(-2.22e-16, beside=1e-15) == "-2.22e-16" and short_text(-0.0) == "0"
    assert (percent_text(-0.004), percent_text(-0.004, 1)) == ("0%", "-0.4%")


@pytest.mark.parametrize("folder", ["components", "exports", "lessons", "pages", "room"])
def test_no_view_rounds_a_number_in_a_way_that_can_give_a_negative_zero(folder):
    files = list((Path(metricscope_app.__file__).parent / folder).rglob("*.py"))
    unsafe = re.compile(r"\{[^{}\n]*:,?\.\d+[f%]\}")
    found = {file.name: unsafe.findall(file.read_text(encoding="utf-8")) for file in files}
    assert files and not {name: forms for name, forms in found.items() if forms}, "Use number_text."
