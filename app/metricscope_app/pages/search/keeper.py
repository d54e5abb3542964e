"""Keeps a visitor's marks in their browser, so that they outlast the session and the server."""

import json
from typing import Any

from metricscope_app.pages.search.base import SearchView
from metricscope_app.state.search.notes import Notes
from metricscope_app.state.store import Store


class MarkKeeper(SearchView):
    """Invisible. The browser sends what it has kept, and stores each change that is made here."""

    script = "keeper"
    watches = ("corpus", "notes")

    def __init__(self, store: Store) -> None:
        self._restored: Notes | None = None
        self._sent: tuple[Any, ...] = ()
        super().__init__(store)

    def update(self) -> None:
        search = self.search
        if search.corpus is None or search.source is None:
            return
        key, notes = search.source.key, search.notes
        changed = key in search.kept and notes is not self._restored
        if changed and self._sent != (key, notes.new_items):
            self._sent = key, notes.new_items
            self.widget.assets = json.dumps([key, notes.kept_items()])
        self.widget.show({"key": key, "marks": list(notes.marks) if changed else None})

    def on_restore(self, key: str, marks: Any, new_items: Any) -> None:
        """Take the marks of an earlier visit, or those that another tab has just changed."""
        search = self.search
        if search.corpus is None or search.source is None or search.source.key != key:
            return
        if marks != [list(mark) for mark in search.notes.marks]:
            self._restored = Notes.restored(marks, new_items, len(search.corpus))
            search.keep(self._restored)

    def on_full(self) -> None:
        self.search.error = (
            "This browser cannot keep the marks, so they last only for this visit. Download them."
        )
