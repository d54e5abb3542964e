"""Learns from the browser when it has mounted the page, and when it has drawn each frame."""

from metricscope_app.components.base import View
from metricscope_app.components.widget import widget
from metricscope_app.state.store import Store
from metricscope_app.transport.channel import NOTEBOOK_FRAMES_PER_ANSWER


class FrameAcknowledger(View):
    """Invisible. It numbers the frames, and its script sends numbers back once drawn."""

    follows = ("reading",)

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.panel = widget("acknowledger", self._acknowledge)
        self.panel.answers_often = True
        if not store.channel.served:
            self.panel.assets = str(NOTEBOOK_FRAMES_PER_ANSWER)
        self.follow()

    def update(self) -> None:
        self.panel.show(self.store.channel.number(self.store.shown.reading))

    def _acknowledge(self, message: list[int]) -> None:
        number, first = message
        channel = self.store.channel
        channel.seen = max(channel.seen, number)
        for wake in channel.on_mount if first else ():
            channel.submit(wake)
