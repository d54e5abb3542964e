import holoviews as hv
import pytest
from bokeh.models import LogScale

from metricscope.errors import InputError
from metricscope.experiment.batch.compare import compare
from metricscope.experiment.batch.sweep import sweep
from metricscope_app.figures import comparison_chart, sweep_curves, sweep_heat_map

OPTIONS = {"seed": 100, "progress": False}


def test_the_chart_has_the_best_on_top_and_leaves_out_what_failed():
    methods = {"learned": "kissme", "pca": ("euclidean", {"n_components": 1}), "failed": "aim"}
    table = compare("stripes", methods, splits=3, tune=False, **OPTIONS)
    chart = comparison_chart(table)
    assert hv.render(chart, backend="bokeh").y_range.factors == ["pca", "learned"]
    assert list(chart.Scatter.Behind["accuracy"]) == [table.loc["pca", "mean"]]


def test_sweep_figures_show_the_table():
    grid = {"beta": [0.1, 3, 100], "n_components": [2, None, 9]}
    table = sweep("rods", "drml", grid, settings={"max_iter": 2}, **OPTIONS)
    curves = sweep_curves(table, "auc")
    assert list(curves.values()[0]["auc"]) == list(table["auc"][::3])
    assert isinstance(hv.render(curves, backend="bokeh").x_scale, LogScale)
    heat_map = sweep_heat_map(table, "auc")
    assert hv.render(heat_map, backend="bokeh").y_range.factors == ["2", "None", "9"]
    assert heat_map["3", "None"]["auc"] == table["auc"][4]


def test_one_setting_of_words_makes_a_curve_but_no_heat_map():
    table = sweep("rods", "euclidean", "scoring", **OPTIONS)
    assert hv.render(sweep_curves(table), backend="bokeh").x_range.factors == [
        "euclidean",
        "cosine",
    ]
    with pytest.raises(InputError, match="two settings"):
        sweep_heat_map(table)
