"""Every public name has a real signature and a numpydoc docstring whose example runs."""

import doctest
import inspect
import re
import subprocess
import sys
from dataclasses import fields
from pkgutil import resolve_name
from typing import get_args, get_type_hints

import pandas as pd
import pytest

import metricscope as ms
from metricscope.learners import catalogue

#: The names that the manual and the notebooks import from their own modules.
DEEP = {
    "metricscope.data.descriptors.catalogue": "make_descriptor",
    "metricscope.evaluation.ranking": "cmc_curve rank_matches",
    "metricscope.evaluation.verification": "roc_curve",
    "metricscope.geometry.matrices": "powm",
    "metricscope.geometry.mean": "recentre riemannian_mean",
    "metricscope.learners.step": "closed_form",
    "metricscope.experiment.model_file": "model_bytes",
    "metricscope.experiment.tables": "embeddings_csv neighbours_csv scores_csv",
    "metricscope.experiment.script": "python_script",
    "metricscope_app.figures": "comparison_chart sweep_curves sweep_heat_map",
    "metricscope_app.exports.plots": "plot_image",
    "metricscope_app.exports.report": "html_report",
    "metricscope_notebooks.checks": "check",
}
METHODS = {
    "Learner": "fit steps search encode pairwise_distances predict score learn check plain_metric "
    "predict_proba decision_function pair_distance pair_score set_threshold calibrate_threshold",
    "VectorLearner": "features transform",
    "DRML": "published",
    "SetToSet": "published",
    "VectorMetric": "encode between paired nearest pairwise",
    "Step": "of better_of",
    "Dataset": "described_by",
    "Spec": "with_settings from_dict",
    "Run": "reach frame model score_on_test",
    "Model": "of from_run read features transform pairwise_distances predict score encode "
    "with_gallery nearest neighbours_of index query",
    "Comparison": "resume results finish table",
}
NAMES = [f"metricscope:{name}" for name in ms.__all__] + [
    f"{module}:{name}" for module, names in DEEP.items() for name in names.split()
]
MEMBERS = [f"metricscope:{cls}.{name}" for cls, names in METHODS.items() for name in names.split()]
#: These take no arguments of their own, or only those that `load` describes.
NO_PARAMETERS = {"metricscope:InputError", "metricscope:StopReason", "metricscope:ReadOptions"}


def entries(documented, title):
    """The names that one section of a docstring describes."""
    pattern = rf"^{title}\n-+\n(.*?)(?:\n\n|\Z)"
    section = re.search(pattern, inspect.getdoc(documented), re.MULTILINE | re.DOTALL)
    assert section, f"There is no {title} section."
    heads = re.findall(r"^(\S.*?)(?: : .*)?\n +\S", section[1], re.MULTILINE)
    return {name.lstrip("*") for head in heads for name in head.split(", ")}


@pytest.mark.parametrize("name", [n for n in NAMES + MEMBERS if n not in NO_PARAMETERS])
def test_the_docstring_describes_exactly_the_parameters(name):
    documented = resolve_name(name)
    parameters = inspect.signature(documented).parameters
    assert entries(documented, "Parameters") == set(parameters) - {"self"}
    # Only a learner's own settings cannot be listed beforehand.
    open_ended = {n for n, p in parameters.items() if p.kind is p.VAR_KEYWORD}
    assert open_ended <= {"settings", "implied"}


@pytest.mark.parametrize("name", NAMES)
def test_the_example_runs_and_prints_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(catalogue, "_METHODS", catalogue.methods())  # one example registers
    text = resolve_name(name).__doc__
    assert re.search(r"Examples\n *-+\n *>>> ", text)
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


@pytest.mark.parametrize("method", ms.methods())
def test_a_method_gives_its_formula_its_source_and_the_attributes_that_it_has(method):
    learner = ms.methods()[method].learner
    assert getattr(ms, learner.__name__) is learner
    assert "\n\n    " in learner.__doc__.partition("Parameters\n")[0]
    assert "\nReferences\n" in learner.__doc__ or learner is ms.Euclidean
    assert ("components_" in entries(learner, "Attributes")) == issubclass(
        learner, ms.VectorLearner
    )


@pytest.mark.parametrize("name", ["load", "preview", "compare", "sweep", "explore"])
def test_type_checkers_see_every_read_option(name):
    function = getattr(ms, name)
    (keywords,) = get_args(get_type_hints(function)["options"])
    own = {"y"} if name == "explore" else set()
    assert set(get_type_hints(keywords)) == {field.name for field in fields(ms.ReadOptions)} - own


def test_the_attributes_that_are_described_exist():
    table = pd.DataFrame({"size": range(12), "colour": ["red", "blue"] * 6})
    model = ms.Euclidean().fit(table)
    on_pairs = ms.Euclidean().fit(table, pairs=[[0, 1], [0, 9]], same=[True, False])
    described = entries(ms.Euclidean, "Attributes")
    assert [name for name in described if not hasattr(model, name)] == ["threshold_"]
    assert on_pairs.threshold_ > 0


@pytest.mark.parametrize("written", [None, "Mine.", "Mine.\n\nNotes\n-----\nSee above."])
def test_a_users_own_learner_lists_its_settings(written):
    class Mine(ms.Learner):
        __doc__ = written
        rate: float = ms.setting(0.1, "Rate", "The size of a step.", limits=(0.0, 1.0))

    assert entries(Mine, "Parameters") == {"rate", *Mine().get_params()}
    assert "rate : float, default=0.1\n    The size of a step. It takes a number" in Mine.__doc__
    assert Mine.__doc__.endswith("See above.") == ("Notes" in (written or ""))


def test_importing_the_package_and_listing_its_names_imports_no_library():
    code = "import sys, metricscope; assert 'DRML' in dir(metricscope); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not [name for name in loaded if name.startswith(("numpy", "metricscope."))]
