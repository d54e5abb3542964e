"""Dashboards that run without a browser."""

import asyncio
import json
from dataclasses import replace
from functools import wraps

import numpy as np

import metricscope as ms
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.state.asked import SPEEDS
from metricscope_app.state.store import sample_spec


def on_a_loop(test):
    return wraps(test)(lambda *args, **kwargs: asyncio.run(test(*args, **kwargs)))


async def started(spec, dataset=None):
    dashboard = Dashboard(spec, dataset)
    dashboard.store.asked.speed = SPEEDS[-1]
    dashboard.runner.worker.wake()
    await dashboard.runner.worker.idle()
    return dashboard.store, dashboard.runner


def short(sample="rods", steps=8):
    return sample_spec(sample).with_settings(max_iter=steps, tolerance=0.0)


def content(name, store):
    return json.loads(VIEWS[name](store).widget.content)


def shown(widget):
    return json.loads(widget.content)


def table(**known):
    rng = np.random.default_rng(100)
    y = np.arange(120) % 3
    X = rng.normal(size=(120, 9))
    X[:, 4] += 6 * y
    data = ms.load(X, **(known or {"y": y}))
    return replace(data, feature_names=tuple(f"<b>{letter}" for letter in "abcdefghi"))
