"""The dashboard in a notebook."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import panel as pn

from metricscope.experiment.spec import Spec
from metricscope_app.notebook.loader import load_libraries
from metricscope_app.notebook.output import Output
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.state.store import open_data


class NotebookDashboard(Dashboard):
    """A dashboard whose layouts are the outputs of cells."""

    def shown(self, layout: pn.Column) -> pn.Column:
        shown, channel = super().shown(layout), self.store.channel
        return shown if channel.served else Output(shown, channel)


def explore(
    data: Any = Spec.data,
    y: Any = None,
    *,
    method: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    published: bool = False,
    **options: Any,
) -> Dashboard:
    """The dashboard on a sample's name, a path, a Dataset, or features with labels `y`.

    With `published`, the method opens as its paper has it.
    `options` are those of `load`, such as `images`, `groups` or `label`. Show the result as a
    cell's value; read its `model`, or show a part of it with `view("roc")`.
    """
    load_libraries()
    spec, dataset = open_data(data, **options, **({} if y is None else {"y": y}))
    spec = replace(
        spec,
        method=method or spec.method,
        settings=dict(settings or {}),
        seed=seed,
        published=published,
    )
    dashboard = NotebookDashboard(spec, dataset)
    dashboard.runner.prepare()
    return dashboard
