"""Dashboards that run without a browser."""

import asyncio
import json
from functools import wraps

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
