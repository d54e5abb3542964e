"""The dashboard as a page of its own."""

import logging
from collections.abc import Callable
from typing import Any

import panel as pn

from metricscope.data.dataset import Dataset
from metricscope.data.samples import OPENING_SAMPLE
from metricscope.experiment.spec import Spec
from metricscope_app.components.widget import box, web_file, widget
from metricscope_app.pages.address import Address
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.state.store import Store, sample_spec
from metricscope_app.transport.visit import Visit

_TAGLINE = "Watch a distance being learned"
_CANNOT_START = "The dashboard cannot start. The server's log says why."
_HEAD = """
{% block postamble %}
{{ super() }}
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{{ connection_style | safe }}</style>
<script>
{{ connection_script | safe }}
watchConnection({{ connection | tojson }})
</script>
{% endblock %}
"""

#: Makes panels to go above the dashboard.
Extras = Callable[[Store, Visit], list[Any]]


def make_page(
    spec: Spec | None = None,
    dataset: Dataset | None = None,
    extras: Extras = lambda store, visit: [],
) -> Any:
    """The page for one visitor of a server; or if it cannot work, a page that says so."""
    try:
        # Saved links that leave the data out are of a Spec's default data, not the opening sample.
        page = _dashboard_page(opening_dashboard(spec, dataset), spec or sample_spec(), extras)
    except Exception:
        logging.getLogger(__name__).exception("The dashboard cannot start.")
        return apology(_CANNOT_START)
    _watch_connection(expecting=True)
    return page


def opening_dashboard(spec: Spec | None, dataset: Dataset | None) -> Dashboard:
    """The dashboard that a server's pages open with. Without a Spec, it is on the groceries."""
    return Dashboard(spec or sample_spec(OPENING_SAMPLE), dataset)


def apology(sentence: str) -> pn.pane.Str:
    """A page with a sentence in place of the dashboard. A reloaded tab still finds its session."""
    _watch_connection(expecting=False)
    return pn.pane.Str(sentence)


def _dashboard_page(dashboard: Dashboard, linked: Spec, extras: Extras) -> pn.Column:
    """A CSS grid, as panel-material-ui's Page takes half a second longer to show its plots."""
    store = dashboard.store
    if store.channel.loop is None:
        raise RuntimeError("The server has given the page no event loop, so no run can start.")
    heartbeat = widget("heartbeat", lambda message: visit.hear(message))
    heartbeat.answers_often = True
    visit: Visit = Visit(store.channel, heartbeat.show)
    address = Address(store, pn.state.session_args, linked)
    above = extras(store, visit)
    pn.state.on_session_destroyed(lambda context: visit.end())
    pn.state.on_session_destroyed(lambda context: dashboard.runner.close())
    bar = widget("bar")
    bar.show({"title": "Metricscope", "tagline": _TAGLINE, "style": web_file("document.css")})
    main = dashboard.shown(box("stack", address.panel, *above, dashboard.main()))
    top = box("bar", bar, heartbeat)
    return box("page", top, box("pane side", dashboard.sidebar()), box("pane", main))


def _watch_connection(expecting: bool) -> None:
    """Put connection.js in the page's head, in place of Bokeh's own reconnecting.

    That gives up after five attempts, and does not notice a silent cut.
    """
    document = pn.state.curdoc
    if document is None or document.session_context is None:
        return
    document.config.update(reconnect_session=False, notify_connection_status=False)
    document.template = _HEAD
    document.template_variables.update(
        connection={"session": document.session_context.id, "expecting": expecting},
        connection_script=web_file("connection.js"),
        connection_style=web_file("connection.css"),
    )
