"""Sends a widget each item's thumbnail when it first shows it. pictures.js is the other end."""

from collections.abc import Iterable
from typing import Any

from metricscope_app.graphics.thumbnails import Thumbnails


class PictureFeed:
    """Remembers what one widget has been sent, so that a gallery of any size costs the same."""

    def __init__(self) -> None:
        self._thumbnails: Thumbnails | None = None
        self._edition = 0
        self._sent: set[int] = set()

    def parcel(self, thumbnails: Thumbnails, items: Iterable[int]) -> dict[str, Any]:
        """(item, label, picture, text) for those of `items` that the widget lacks."""
        if thumbnails is not self._thumbnails:
            self._thumbnails, self._edition, self._sent = thumbnails, self._edition + 1, set()
        new = sorted(set(items) - self._sent)
        self._sent.update(new)
        texts, labels = thumbnails.texts, thumbnails.labels
        entries = [
            (item, labels[item], thumbnails.uri(item), None)
            if texts is None
            else (item, labels[item], None, texts[item])
            for item in new
        ]
        return {"edition": self._edition, "new": entries}

    def forget(self) -> None:
        """Send everything again, as the page has been reloaded or has missed a frame."""
        self._sent.clear()
