"""The dashboard as a page of its own."""

import gc
import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import panel as pn
from bokeh.settings import settings as bokeh_settings
from tornado.websocket import WebSocketClosedError

from metricscope.data.dataset import Dataset
from metricscope.experiment.spec import Spec
from metricscope_app.components.widget import box, web_file, widget
from metricscope_app.pages.address import Address
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.runtime.cores import halve_blas
from metricscope_app.state.store import Store

_TAGLINE = "Watch a distance being learned"


@cache
def _tune_the_process() -> None:
    """Settings of the whole process, made once, for a server with many visitors."""
    halve_blas()  # for good, as light turns are taken on the event loop
    # Or else Bokeh searches the environment for this, for each array of each frame.
    bokeh_settings.simple_ids = True
    # The libraries' objects never become garbage, and frames leave next to none in cycles.
    gc.freeze()
    gc.set_threshold(20_000)
    logging.getLogger("asyncio").addFilter(_is_a_fault)


def _is_a_fault(record: logging.LogRecord) -> bool:
    """Panel logs a traceback when a tab closes with a message on its way, which harms no one."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def make_page(
    spec: Spec | None = None,
    dataset: Dataset | None = None,
    extras: Callable[[Store], list[Any]] = lambda store: [],
) -> pn.Column:
    """The page for one visitor of a server. `extras` makes panels to go above the dashboard.

    It is a CSS grid, as panel-material-ui's Page takes half a second longer to show its plots.
    """
    _tune_the_process()
    dashboard = Dashboard(spec, dataset)
    address = Address(dashboard.store, pn.state.session_args)
    above = extras(dashboard.store)
    pn.state.on_session_destroyed(lambda context: dashboard.runner.close())
    bar = widget("bar")
    bar.show({"title": "Metricscope", "tagline": _TAGLINE, "style": web_file("document.css")})
    main = dashboard.shown(box("stack", address.panel, *above, dashboard.main()))
    return box("page", box("bar", bar), box("pane side", dashboard.sidebar()), box("pane", main))
