import ast
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
PROBE = """
import sys
import metricscope as ms, metricscope_app, metricscope_samples
assert all(m.__file__.startswith(sys.argv[1]) for m in (ms, metricscope_app, metricscope_samples))
print(len(ms.explore("faces").model.transform(ms.load("faces").X)))
"""


def test_the_wheel_holds_everything_and_runs_outside_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        names = set(archive.namelist())
    for package in "app/metricscope_app", "sample_data/metricscope_samples":
        files = [p for p in (ROOT / package).rglob("*.*") if "__pycache__" not in p.parts]
        assert {p.relative_to((ROOT / package).parent).as_posix() for p in files} <= names
    assert any(name.endswith(".ipynb") for name in names)
    result = subprocess.run(
        [sys.executable, "-c", PROBE, str(tmp_path)],
        env={**os.environ, "PYTHONPATH": str(tmp_path / "site")},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.stdout.split()[-1:] == ["400"], result.stderr


def _plain(name):
    """The name in a requirement, spelled as package indexes compare it."""
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", name)[0]).lower()


def _imported(folder):
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


@pytest.mark.parametrize(
    ("folders", "extras_left_out"),
    [
        (["engine", "app", "notebooks", "sample_data"], {"test", "lint", "benchmark", "docs"}),
        (["tests", "harness", "benchmarks"], set()),
    ],
    ids=["source", "tests"],
)
def test_everything_that_is_imported_is_declared(folders, extras_left_out):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {_plain(entry) for entry in project["dependencies"]}
    for extra, entries in project["optional-dependencies"].items():
        declared |= set() if extra in extras_left_out else set(map(_plain, entries))
    modules = {module for folder in folders for module in _imported(folder)}
    foreign = {
        module
        for module in modules - sys.stdlib_module_names
        if not (module.startswith("metricscope") or module == "start" or (ROOT / module).is_dir())
    }
    installed = packages_distributions()

    def is_declared(module):
        if module in installed:
            return not declared.isdisjoint(map(_plain, installed[module]))
        return any(name.startswith(_plain(module)) for name in declared)  # as faiss-cpu does

    assert "numpy" in foreign
    assert sorted(module for module in foreign if not is_declared(module)) == []


def test_a_failed_installation_shows_why_and_is_tried_again(tmp_path):
    (tmp_path / "start.py").write_bytes((ROOT / "start.py").read_bytes())
    (tmp_path / "pyproject.toml").write_text(
        '[build-system]\nrequires = ["hatchling"]\n', encoding="utf-8"
    )
    result = subprocess.run(
        [sys.executable, "start.py"],
        env={**os.environ, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
    )
    assert result.returncode == 1
    assert b"No matching distribution" in result.stderr and b"network" in result.stderr
    assert not list((tmp_path / ".venv").glob("installed-*"))
