"""A dashboard, or some of its views, as the output of a cell."""

from typing import Any

import panel as pn

from metricscope_app.notebook.loader import in_jupyter, packed
from metricscope_app.notebook.sync import KernelSync
from metricscope_app.transport.channel import Channel


class Output(pn.Column):
    """A layout that is saved compactly, and is brought up to date whenever it is drawn again."""

    def __init__(self, layout: pn.Column, channel: Channel) -> None:
        sync = KernelSync(channel)
        super().__init__(sync.panel, layout, sync.anchor, sizing_mode="stretch_width", margin=0)
        self._sync = sync

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        bundle = super()._repr_mimebundle_(include, exclude)
        self._sync.remember()
        return packed(bundle[0], bundle[1], owner=self) if in_jupyter() else bundle
