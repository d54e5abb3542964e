"""The dashboard in a notebook."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import panel as pn

from metricscope.data.readers.keywords import KeywordsWithoutY, takes_read_options
from metricscope.data.samples import OPENING_SAMPLE
from metricscope_app.notebook.loader import load_libraries
from metricscope_app.notebook.output import Output
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.state.store import open_data


class NotebookDashboard(Dashboard):
    """A dashboard whose layouts are the outputs of cells."""

    def shown(self, layout: pn.Column) -> pn.Column:
        shown, channel = super().shown(layout), self.store.channel
        return shown if channel.served else Output(shown, channel)


@takes_read_options
def explore(
    data: Any = OPENING_SAMPLE,
    y: Any = None,
    *,
    method: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    published: bool = False,
    **options: Unpack[KeywordsWithoutY],
) -> Dashboard:
    """Open the dashboard in a notebook.

    Parameters
    ----------
    data : str, path, Dataset or array-like, default="groceries"
        A sample's name, or anything else that `load` takes.
    y : array-like of shape (N,), optional
        The label of each item, for data in memory.
    method : str, optional
        A name from `methods`. By default it is one that suits the data.
    settings : mapping, optional
        Values for the method's settings.
    seed : int, default=0
        The seed of the split and of the learner.
    published : bool, default=False
        Whether to run the method as its paper has it.
    **options

    Returns
    -------
    Dashboard
        Show it as a cell's value. Read its `model`, or show a part of it with `view("roc")`.

    Examples
    --------
    >>> import metricscope as ms
    >>> dashboard = ms.explore("rods", method="nca")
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
