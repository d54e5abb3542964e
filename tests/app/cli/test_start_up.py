"""Commands start quickly because of what they do not import, and give the same results for it."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import metricscope as ms
import metricscope_app
from metricscope_app.cli import main

_SLOW = {"scipy", "sklearn", "pandas", "holoviews", "matplotlib", "panel", "h5py", "onnx", "torch"}
_COMMAND = """
import json, sys
from metricscope_app import cli
{prelude}
try:
    code = cli.main()
finally:
    print(json.dumps(list(sys.modules)))
sys.exit(code)
"""
_STOP_ON_LISTENING = """
from metricscope_app.cli import serve
listen = serve._listen
def listening(*arguments, **options):
    listen(*arguments, **options)
    sys.exit(0)
serve._listen = listening
"""


def run(words, prelude="", code=0):
    """A command's output and errors in a process of its own, and the modules that it imported."""
    command = [sys.executable, "-c", _COMMAND.format(prelude=prelude), *words.split()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == code, done.stderr
    *lines, modules = done.stdout.splitlines()
    return lines, done.stderr, set(json.loads(modules))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    y = np.arange(90) % 3
    X = np.random.default_rng(100).normal(size=(90, 4)) + y[:, None]
    rows = [f"{','.join(map(str, x))},kind {k}" for x, k in zip(X, y, strict=True)]
    (tmp_path / "table.csv").write_text("\n".join(["a,b,c,d,label", *rows]), encoding="utf-8")
    np.save("new.npy", X[:3])


def test_a_small_fit_needs_only_pandas_and_gives_what_a_program_gets(capsys):
    lines, _, modules = run("fit table.csv --out alone.msmodel")
    assert modules & _SLOW == {"pandas"}
    assert main(["fit", "table.csv", "--out", "inside.msmodel"]) == 0
    printed = capsys.readouterr().out.replace("inside.msmodel", "alone.msmodel")
    assert lines == printed.splitlines()
    alone, inside = (ms.load_model(f"{name}.msmodel") for name in ("alone", "inside"))
    assert alone.learner.get_params() == inside.learner.get_params()
    np.testing.assert_allclose(alone.transform("table.csv"), inside.transform("table.csv"))


def test_a_query_needs_pandas_only_for_a_table():
    data = ms.load("table.csv")
    ms.save(ms.DRML(max_iter=2).fit(data.X, data.y), "m.msmodel", data)
    from_array, _, modules = run("query m.msmodel new.npy -k 1")
    assert not modules & _SLOW
    from_table, _, modules = run("query m.msmodel table.csv -k 1")
    assert modules & _SLOW == {"pandas"}
    assert len(from_array) == 1 + 3 and len(from_table) == 1 + 90


def test_a_server_listens_with_panel_and_without_the_other_tabs():
    _, _, modules = run("serve --no-browser --port 0", _STOP_ON_LISTENING)
    assert modules & _SLOW == {"panel"}
    tabs = {name.split(".")[2] for name in modules if name.startswith("metricscope_app.pages.")}
    assert not tabs & {"search", "compare", "sweep", "shrink", "your_data", "save"}


def test_learners_without_scikit_learn_s_bases_have_the_same_parameters_and_errors():
    script = """
import json
from metricscope.support import standalone
standalone.declare()
import metricscope as ms, numpy as np
from metricscope.errors import InputError
learners = [method.build().set_params(target="numbers") for method in ms.methods().values()]
print(json.dumps([learner.get_params() for learner in learners]))
try:
    ms.Euclidean().fit([[0.0], [1.0]]).transform(np.ones((2, 3)))
except InputError as error:
    print(error)
"""
    parameters, error = subprocess.check_output([sys.executable, "-c", script]).splitlines()
    usual = {name: m.build().get_params() | {"target": "numbers"} for name, m in _built_in()}
    assert json.loads(parameters) == json.loads(json.dumps(list(usual.values())))
    assert b"X has 3 features, but Euclidean is expecting 1" in error


def test_scipy_is_imported_by_one_thread_at_a_time():
    """Outside the lock, two visitors' first requests could end in a deadlock error."""

    def unguarded(node):
        is_locked = isinstance(node, ast.With) and ast.unparse(node.items[0]) == "importing"
        if is_locked or getattr(node, "name", "") == "__sklearn_tags__":  # scikit-learn calls it
            return []
        if isinstance(node, ast.Import | ast.ImportFrom):
            return [node] * ast.unparse(node).split()[1].startswith(("scipy", "sklearn"))
        return [found for child in ast.iter_child_nodes(node) for found in unguarded(child)]

    files = [f for p in (ms, metricscope_app) for f in Path(p.__file__).parent.rglob("*.py")]
    found = {file.name for file in files if unguarded(ast.parse(file.read_bytes()))}
    assert found == {"deferred.py", "reference.py"}  # for type checkers, and for tests


def _built_in():
    """The methods, without any that another test has registered."""
    return [(name, m) for name, m in ms.methods().items() if isinstance(m.source, str)]
