import json
from xml.etree import ElementTree

import pytest

from benchmarks import charts
from benchmarks.measure import Row, against, report


@pytest.mark.parametrize("name", charts.CHARTS)
def test_each_chart_shows_its_pages_tables(name):
    tabled = charts.CHARTS[name][0]((charts.DOCS / f"{name}.md").read_text(encoding="utf-8"))
    drawn = ElementTree.parse(charts.DOCS / "images" / f"{name}.svg").findtext(".//{*}description")
    assert tabled and json.loads(drawn) == tabled, "Run `python -m benchmarks charts`."


def test_printed_tables_can_be_charted_and_keep_targets_out(capsys):
    rows = [
        against("A, small", 1, 4, 2),
        Row("B", 3, "MB", at_most=2),
        against("A, large", 1, 1500, 2),
    ]
    assert report(rows) == 1
    printed = capsys.readouterr()
    assert charts.speed_ratios(printed.out) == {"A": [4, 1500]}
    assert "| B | 3.00 MB |" in printed.out and "≤" not in printed.out
    assert printed.err == "Missed: B is 3.00 MB, and its target is ≤ 2.\n"


def test_a_worse_answer_is_marked_in_the_table(capsys):
    assert report([against("A", 1, 4, 2, sound=False)]) == 1
    assert "failed its check" in capsys.readouterr().out
