"""A method as published: from the switch and the command line into links, scripts and files."""

import json
from urllib.parse import parse_qsl

import pytest

import metricscope as ms
from metricscope.experiment.script import python_script
from metricscope_app.cli import main
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.runtime.sharing import run_key
from metricscope_app.state.query import from_query, to_query
from tests.support.dashboards import content, on_a_loop, started

PAPERS = [
    ("rods", "drml", ms.DRML.published(2, n_pairs=2000)),
    ("rings", "kdrml", ms.DRML.published(2, n_pairs=2000, kernel="rbf")),
    ("vowels", "set-to-set", ms.SetToSet.published(6, 2)),
]


def switch_of(store):
    return [f["value"] for f in content("method", store)["fields"] if f["key"] == "published"]


@pytest.mark.parametrize(("sample", "method", "paper"), PAPERS)
@on_a_loop
async def test_the_switch_gives_the_papers_run_and_a_link_to_it(sample, method, paper):
    store, runner = await started(ms.Spec(sample, method))
    usual, controls = store.shown.run.spec, VIEWS["method"](store)
    assert switch_of(store) == [False]
    controls.on_set("published", True)
    await runner.worker.idle()
    spec = store.shown.run.spec
    assert switch_of(store) == [True] and spec.learner().get_params() == paper.get_params()

    query = dict(parse_qsl(to_query(spec, {}, own=False)))
    linked, problems = from_query(query, ms.Spec())
    assert not problems and store.shown.study.opening_spec(linked) == spec

    controls.on_set("published", False)
    await runner.worker.idle()
    assert store.shown.run.spec == usual


@on_a_loop
async def test_the_switch_follows_to_another_paper_and_is_absent_for_a_baseline():
    store, runner = await started(ms.Spec("rods", published=True))
    for method, expected in ("kdrml", [True]), ("kissme", []), ("drml", [False]):
        VIEWS["method"](store).on_set("method", method)
        await runner.worker.idle()
        assert switch_of(store) == expected and not store.shown.error


def test_a_baseline_has_no_published_form():
    with pytest.raises(ms.InputError, match="one of drml, kdrml, set-to-set"):
        ms.Spec(method="nca", published=True)
    spec, problems = from_query({"published": "true", "method": "nca"}, ms.Spec())
    assert spec.method == "nca" and "no separate published form" in problems[0]


def test_it_is_never_shared_with_a_default_run():
    study = ms.Study(ms.Spec("rods"))
    assert len({run_key(ms.Spec("rods", published=flag), study) for flag in (False, True)}) == 2


def test_the_script_repeats_the_run(capsys):
    run = ms.Run(ms.Spec("rods", settings={"n_components": 2}, published=True))
    step, names = run.reach(4), {}
    exec(python_script(run, step), names)
    assert names["spec"].published and names["frame"].step.cost == pytest.approx(step.cost)


def test_a_sweep_keeps_the_papers_other_settings():
    spec = ms.Spec("rods", published=True)
    [job] = ms.Sweep(spec, ms.Study(spec), {"beta": [7.0]}).jobs[1:]
    assert (job.learner.beta, job.learner.loss) == (7.0, "logistic")


def test_fit_searches_nothing_and_the_model_file_remembers(tmp_path, capsys):
    out = str(tmp_path / "rods.msmodel")
    assert main(["fit", "rods", "--published", "--beta", "2", "--json", "--out", out]) == 0
    results, model = json.loads(capsys.readouterr().out), ms.load_model(out)
    assert results["search"] is None and results["spec"]["published"] and model.spec.published
    assert model.learner.get_params() == ms.DRML.published(beta=2).get_params()
    assert model.learner.target_ == "classes"


def test_compare_adds_a_row(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)  # for its journal
    words = ["compare", "rods", "--published", "--splits", "1", "--jobs", "1", "--json"]
    assert main([*words, "--methods", "drml", "--set", "n_components=2"]) == 0
    runs = {run["method"]: run for run in json.loads(capsys.readouterr().out)["runs"]}
    paper = ms.DRML.published(2).get_params()
    assert runs["drml as published"]["settings"].items() <= paper.items()
    assert not runs["drml"]["settings"].items() <= paper.items()
    assert main([*words, "--methods", "nca"]) == 2
