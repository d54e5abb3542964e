"""Pages under a strip of tabs. On a server, each is built when it is first opened."""

from collections.abc import Callable, Mapping
from typing import Any

from metricscope_app.components.base import Scripted
from metricscope_app.components.playback.unlabelled import NeedsLabels
from metricscope_app.components.widget import box
from metricscope_app.state.store import Store

#: On other pages, the strip says what the controls at the side are waiting for.
_WITH_THEIR_OWN_STATUS = ("Live", "Lessons")


class Tabs(Scripted):
    """The strip, which is hidden for a single page. It shows the page that is asked for."""

    script = "tabs"
    follows = ("page", "busy", "dataset")

    def __init__(self, store: Store, pages: Mapping[str, Callable[[], Any]]) -> None:
        self._unbuilt, store.shown.pages = dict(pages), list(pages)
        #: Each in a plain box, as one that is laid out as a grid cannot be hidden.
        self.pages = {title: box("") for title in pages}
        self.needs_labels = NeedsLabels(store)
        super().__init__(store)

    def update(self) -> None:
        if self.store.asked.page in self.pages:
            for title, page in self.pages.items():
                showing = title == self.store.asked.page and not self.needs_labels.stands_in
                if title in self._unbuilt and (showing or not self.store.channel.served):
                    page.append(self._unbuilt.pop(title)())
                page.visible = showing
            super().update()

    def content(self) -> Any:
        page = self.store.asked.page
        busy = "" if page in _WITH_THEIR_OWN_STATUS else self.store.shown.busy
        return [list(self.pages), page, busy] if len(self.pages) > 1 else None

    def on_cancel(self) -> None:
        self.store.cancel()

    def on_open(self, title: str) -> None:
        if title in self.pages:
            self.store.asked.page = title
