"""The manual's lists of names against the code. `mkdocs build` checks its links."""

import re
from importlib import import_module
from inspect import getmembers, isfunction
from operator import attrgetter
from pathlib import Path

import pytest

import metricscope as ms

DOCS = Path(__file__).parents[1] / "docs"


def test_the_reference_has_each_public_name_once():
    pages = "\n".join(page.read_text(encoding="utf-8") for page in DOCS.glob("reference/*.md"))
    assert sorted(re.findall(r"^::: metricscope\.(\w+)$", pages, re.MULTILINE)) == sorted(
        ms.__all__
    )


@pytest.mark.parametrize(("method", "n_equations"), [("drml", 22), ("set-to-set", 19)])
def test_every_equation_leads_to_code_that_exists(method, n_equations):
    page = (DOCS / "methods" / f"{method}.md").read_text(encoding="utf-8")
    section = page.split("## From the equations to the code")[1].split("\n## ")[0]
    rows = [line[2:-2].split(" | ") for line in section.splitlines() if line.startswith("|")][2:]
    numbers, _, plain, fast = zip(*rows, strict=True)
    listed = {int(n) for cell in numbers if cell[0].isdigit() for n in cell.split(", ")}
    assert listed == set(range(1, n_equations + 1))

    reference = import_module(f"metricscope.learners.{method.replace('-', '_')}.reference")
    functions = {
        name
        for name, function in getmembers(reference, isfunction)
        if function.__module__ == reference.__name__ and not name.startswith("_")
    }
    assert set(re.findall(r"`(\w+)`", " ".join(plain))) == functions

    for cell in fast:
        places = re.findall(r"`([\w.]+)` in `([\w/]+)\.py`", cell)
        assert places, cell
        for name, path in places:
            module = import_module(f"metricscope.{path.replace('/', '.')}")
            assert attrgetter(name)(module).__module__ == module.__name__
