"""The two building blocks of views: a scripted widget, and a box with a CSS layout.

A widget's script, NAME.js, defines `mount(root, send)`, which returns the function that shows
its content. Content travels as one JSON string and is set as text, so it is never markup.
A line `// uses OTHER.js` brings in a script that several widgets share, and any OTHER.css.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import panel as pn
import param
from panel.custom import JSComponent

from metricscope_app.transport.internals import DirectContent, share_data_model
from metricscope_app.transport.shortcuts import hear_directly, set_content

#: Scripts and styles stand beside the Python that uses them, each under a name of its own.
_WEB_FILES = {
    file.name: file
    for kind in ("js", "css")
    for file in Path(__file__).parents[1].rglob(f"*.{kind}")
}

_to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


@cache
def web_file(name: str) -> str:
    """The text of one of the app's scripts or styles; empty if there is none."""
    return _WEB_FILES[name].read_text(encoding="utf-8") if name in _WEB_FILES else ""


class Widget(DirectContent, JSComponent):
    """A script in the page, and the JSON that it is sent.

    `content` may change with every frame. `assets` is for what is large and seldom changes.
    """

    content = param.String("null")
    assets = param.String("null")
    #: Whether the script answers every change of content, with a list of scalars.
    answers_often = False

    def __init__(self, receive: Callable[[Any], None], **params: Any) -> None:
        super().__init__(margin=0, sizing_mode="stretch_width", **params)
        self._receive = receive

    def show(self, content: Any) -> None:
        """Send content, unless the browser has it already."""
        set_content(self, _to_json(content))

    def _server_event(self, doc: Any, event: Any) -> None:
        if self.answers_often:
            hear_directly(
                getattr(doc.session_context, "session", None), event.model.id, self._receive
            )
        super()._server_event(doc, event)

    def _handle_msg(self, data: Any) -> None:
        self._receive(data)


@cache
def _scripted(name: str) -> type[Widget]:
    shared = re.findall(r"^// uses (\S+)$", web_file(f"{name}.js"), re.MULTILINE)
    script = "".join(map(web_file, ["widget.js", *shared, f"{name}.js"]))
    style = "".join(web_file(f"{Path(part).stem}.css") for part in ["widget", *shared, name])
    members = {"_esm": script, "_stylesheets": [style], "__module__": __name__}
    scripted: Any = type(f"Metricscope{name.title()}", (Widget,), members)
    share_data_model(scripted, Widget)
    return scripted


def widget(name: str, receive: Callable[[Any], None] = lambda message: None) -> Widget:
    """The widget of NAME.js and NAME.css. `receive` gets what it sends."""
    return _scripted(name)(receive)


def box(classes: str, *children: Any) -> pn.Column:
    """A container that components/layout.css arranges by its classes."""
    return pn.Column(
        *children,
        css_classes=classes.split(),
        stylesheets=[web_file("layout.css")],
        sizing_mode="stretch_width",
        margin=0,
    )
