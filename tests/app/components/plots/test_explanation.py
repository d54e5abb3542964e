"""A distance broken down by feature and by direction."""

import base64
from dataclasses import replace

import numpy as np
import pytest

import metricscope as ms
from metricscope_app.components.catalogue import VIEWS
from tests.support.dashboards import on_a_loop, shown, started, table


@on_a_loop
async def test_a_table_is_explained_by_feature_names_in_parts_that_add_up():
    store, runner = await started(ms.Spec("table", "lfda", {"n_components": 2}), table())
    store.play()
    await runner.worker.idle()
    store.look_at(0, 1)
    await runner.worker.idle()
    distance = store.shown.frame.live.distances.paired(np.array([0]), np.array([1])).item()
    figures = shown(VIEWS["why"](store)._widget)["figures"]
    assert [figure["title"] for figure in figures] == ["By feature", "By direction"]
    for figure in figures:
        total = sum(float(text) for *_, text in figure["bars"])
        assert total == pytest.approx(distance**2, rel=0.02)
    assert shown(VIEWS["directions"](store)._widget)["figures"][0]["bars"][0][:2] == ["<b>e", 1]


@pytest.mark.parametrize("pixels", [True, False])
@on_a_loop
async def test_features_are_drawn_as_pictures_only_if_they_are_pixels(pixels):
    data = table()
    images = (data.X if pixels else data.X[:, ::-1]).reshape(-1, 3, 3)
    store, runner = await started(ms.Spec("table", "lfda"), replace(data, images=images))
    directions = VIEWS["directions"](store)
    store.play()
    await runner.worker.idle()
    first = shown(directions._widget)["figures"][0]
    assert ("picture" in first) == pixels
    if pixels:  # the classes differ in the middle pixel
        assert base64.b64decode(first["picture"]["levels"]).index(255) == 4
