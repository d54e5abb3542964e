"""The dashboard as an object in Python."""

import numpy as np
import pytest

import metricscope as ms
from tests.support.dashboards import content


def test_explore_gives_the_model_on_show_and_names_the_scaling():
    rods = ms.load("rods")
    X = rods.X * (1, 1, 1e4)
    dashboard = ms.explore(X, rods.y, settings={"n_components": 2})
    np.testing.assert_array_equal(
        dashboard.model.transform(X), dashboard.store.shown.frame.step.metric.encode(X)
    )
    assert "unit variance" in content("data", dashboard.store)["notes"][-1]
    with pytest.raises(ms.InputError, match="no view 'rock'"):
        dashboard.view("rock")
    with pytest.raises(ms.InputError, match="only 3 dimensions"):
        ms.explore("rods", settings={"n_components": 4})
