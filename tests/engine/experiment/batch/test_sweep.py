import numpy as np
import pytest

from metricscope.errors import InputError
from metricscope.experiment.batch.prepared import study_of
from metricscope.experiment.batch.sweep import Sweep, sweep
from metricscope.experiment.live.run import Run
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study

OPTIONS = {"settings": {"max_iter": 4}, "seed": 100, "progress": False}


def test_a_point_scores_as_a_live_run_with_those_settings_does():
    table = sweep(
        "rods", "drml", {"beta": np.array([1.0, 9.0]), "kernel": [None, "rbf"]}, **OPTIONS
    )
    assert table[["beta", "kernel"]].to_numpy().tolist() == [
        [1, None], [1, "rbf"], [9, None], [9, "rbf"]
    ]  # fmt: skip
    run = Run(Spec("rods", settings={**table.attrs["fixed"], "beta": 9.0}, seed=100))
    while not run.finished:
        run.advance()
    assert table.loc[2, "map"] == pytest.approx(run.frame().report.scores["map"])
    assert table.attrs["unlearned"]["map"] == pytest.approx(run.frame().plain.scores["map"])


def test_test_items_have_no_say():
    X, y = np.random.default_rng(0).normal(size=(80, 4)), np.arange(80) % 2
    before = sweep((X, y), "drml", {"beta": [1, 9]}, **OPTIONS)
    X[study_of((X, y), seed=100)[1].test.held_out] *= 50
    assert sweep((X, y), "drml", {"beta": [1, 9]}, **OPTIONS).equals(before)


def test_a_name_alone_spans_the_slider_as_far_as_the_data_allow():
    spec = Spec("rods")
    assert Sweep(spec, Study(spec), "n_components").grid == {"n_components": [1, 2, 3]}
    assert Sweep(spec, Study(spec), ["beta", "loss"]).grid["beta"] == [0.1, 0.562, 3.16, 17.8, 100]


def test_a_point_that_fails_is_noted():
    table = sweep("rods", "drml", {"n_components": [2, 9]}, **OPTIONS)
    assert table["auc"].isna().tolist() == [False, True]
    assert "only 3 dimensions" in table.loc[1, "note"]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (["beta", "loss", "init"], "one or two"),
        ("betta", "no setting"),
        ({"beta": 3}, "list of values"),
        ({"beta": ["auto"]}, "list of values"),
        ({"beta": [-1]}, "beta"),
        ({"beta": range(1, 100), "max_iter": range(100)}, "9,900 points"),
    ],
)
def test_a_bad_grid_is_named(grid, message):
    with pytest.raises(InputError, match=message):
        sweep("rods", "drml", grid, **OPTIONS)
