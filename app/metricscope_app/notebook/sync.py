"""Keeps a notebook's output in step with its kernel.

A notebook saves an output as it was first displayed, and draws that again after a reload, whatever
has happened since. So a newly drawn output asks the kernel for everything that has changed. While
the kernel does not answer, sync.js says so and turns the controls off.
"""

from collections.abc import Collection
from functools import partial
from typing import Any

import panel as pn
from bokeh.core.serialization import Serializer
from bokeh.models import Spacer

from metricscope_app.components.widget import widget
from metricscope_app.transport.channel import Channel


class KernelSync:
    """Answers a redrawn output with all that has changed since it was saved.

    Put `panel` just before the layout that it looks after, and `anchor` anywhere beside it.
    """

    def __init__(self, channel: Channel) -> None:
        self.panel = widget("sync", lambda asked: channel.submit(partial(self._answer, *asked)))
        #: Invisible. Its Bokeh model tells which document the output is in.
        self.anchor = pn.pane.Bokeh(Spacer(visible=False), margin=0)
        self._models: set[Any] = set()
        self._displayed: dict[tuple[Any, str], Any] = {}
        self._answered: str | None = None

    def remember(self) -> None:
        """Note the state in which the output has been displayed."""
        document = self.anchor.object.document
        self._models = set(document.models) if document else set()
        self._displayed = _encoded(self._models)

    def _answer(self, question: str, newly_drawn: bool) -> None:
        if question == self._answered:  # it was repeated while the kernel was busy
            return
        self._answered = question
        self.panel.show(None)  # the last answer is not among the changes
        if not self._models:  # it was displayed inside a layout of the user's
            self.remember()
        self.panel.show([question, self._changes() if newly_drawn else []])

    def _changes(self) -> list[dict[str, Any]]:
        """The events of a Bokeh patch, from the state that was displayed to the present one."""
        return [
            {"kind": "ModelChanged", "model": model.ref, "attr": name, "new": value}
            for (model, name), value in _encoded(self._models).items()
            if self._displayed.get((model, name), ...) != value
        ]


def _encoded(models: Collection[Any]) -> dict[tuple[Any, str], Any]:
    """The models' properties as JSON, in which any other model is written out where first met."""
    serializer = Serializer(references=set(models), deferred=False)
    return {
        (model, name): serializer.encode(value)
        for model in models
        if model.document is not None
        for name, value in sorted(model.properties_with_values(include_defaults=False).items())
        if not model.lookup(name).readonly
    }
