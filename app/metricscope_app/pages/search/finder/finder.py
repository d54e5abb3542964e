"""Takes a query: typed, dropped as a file, or picked from a list of the items."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from metricscope.experiment.model.fitted import Model
from metricscope.experiment.model_file import SUFFIX, load_model
from metricscope_app.pages.search.base import ItemsView
from metricscope_app.runtime.background_call import BackgroundCall
from metricscope_app.state.search import new_items
from metricscope_app.state.search.corpus import Corpus
from metricscope_app.state.search.new_items import NewItem
from metricscope_app.state.store import Store
from metricscope_app.uploads.delivery import Delivery, photo_side, size_limit

_A_PAGE = 20
#: What a new item of each kind is called.
_NOUNS = {
    "pictures": "a photo",
    "picture sets": "a set of photos",
    "spd": "a matrix",
    "subspaces": "a basis",
    "signals": "a signal",
    "skeletons": "a movement",
}


class Finder(ItemsView):
    """It also says what the search is waiting for, and what went wrong."""

    script = "finder"
    watches = ("source", "corpus", "section", "doing", "error")

    def __init__(self, store: Store) -> None:
        self.filtering = BackgroundCall(store.channel)
        #: While the visitor browses: the corpus, and those of its items that pass the filter.
        self._listed: tuple[Corpus, np.ndarray] | None = None
        self._page, self._words = 0, ""
        #: The files that are arriving, the browser's name for them, and how much is here.
        self._arriving: Delivery | None = None
        self._ticket, self._received = 0.0, 0
        super().__init__(store)
        self.search.reading.param.watch(lambda *events: self.update(), ["doing", "error"])

    def content(self) -> Any:
        search, corpus = self.search, self.search.corpus
        waiting = "Preparing the search" if corpus is None and not self.store.shown.error else ""
        error = search.error or search.reading.error
        doing = "Uploading" if self._arriving else search.reading.doing or search.doing or waiting
        status = {
            "doing": "" if error else doing,
            "stoppable": bool(self._arriving or search.reading.doing),
            "error": error,
            "upload": [self._ticket, self._received if self._arriving else None],
            "limit": asdict(size_limit()),
            "photo_side": photo_side(),
        }
        if corpus is None or search.section != "search":
            return status
        return status | {"about": self.about(corpus), "entry": _entry(corpus), "list": self._list()}

    def _list(self) -> dict[str, Any] | None:
        if self._listed is None or self._listed[0].rows is not self.search.corpus.rows:
            return None
        corpus, items = self._listed
        pages = max(-(-len(items) // _A_PAGE), 1)
        page = min(self._page, pages - 1)
        cards = [self.card(corpus, item) for item in items[page * _A_PAGE :][:_A_PAGE]]
        return {"cards": cards, "page": [page, pages], "count": len(items), "words": self._words}

    def on_browse(self, words: str | None) -> None:
        """List the items that have these words; or given None, close the list."""
        corpus = self.search.corpus

        def show(items: np.ndarray | None) -> None:
            self._listed, self._page = None if items is None else (corpus, items), 0
            self._words = words or ""
            self.update()

        if words is None or corpus is None:
            self.filtering.cancel()
            show(None)
        else:
            self.filtering.start("Filtering", partial(corpus.matching, str(words)[:200]), show)

    def on_page(self, page: int) -> None:
        self._page = max(int(page), 0)
        self.update()

    def on_pick(self, item: int | None = None) -> None:
        self.on_browse(None)
        super().on_pick(item)

    def on_type(self, text: str) -> None:
        if text := str(text).strip():
            self.on_browse(None)
            self.search.ask("Reading your query", lambda corpus: new_items.typed(corpus, text))

    def on_begin(self, ticket: float, listing: Sequence[Sequence[Any]]) -> None:
        self.on_cancel()
        self._ticket, self._received = ticket, 0
        self._arriving = Delivery(listing)
        self.update()

    def on_piece(self, ticket: float, offset: int, piece: bytes) -> None:
        if (delivery := self._arriving) is None or (ticket, offset) != (
            self._ticket,
            self._received,
        ):
            return
        self._arriving = None  # and so it stays if the piece is refused
        self._received = delivery.write(piece)
        if self._received < delivery.size:
            self._arriving = delivery
        elif (name := _name(delivery)).lower().endswith(SUFFIX):
            self.search.open_model(name, partial(_model_in, delivery))
        else:
            self.on_browse(None)
            self.search.ask(f"Reading {name}", partial(_item_in, delivery))
        self.update()

    def on_cancel(self) -> None:
        self._arriving, self.search.error = None, ""
        self.search.reading.cancel()
        self.update()


def _entry(corpus: Corpus) -> dict[str, Any]:
    """How a new item is given: the `prompt` of a box to type in, or else the `noun` of a file."""
    taken = corpus.model.input_format
    if taken.kind == "texts":
        return {"prompt": "Type a sentence to search for"}
    if taken.kind != "vectors":
        return {"noun": _NOUNS[taken.kind], "several": taken.kind == "picture sets"}
    values = ", ".join(taken.columns[:8]) or f"{taken.shape[0]:,} numbers"
    return {"prompt": f"Paste a row: {values}{', …' * (len(taken.columns) > 8)}", "noun": "a file"}


def _name(delivery: Delivery) -> str:
    names = sorted(name for names in delivery.dropped.values() for name in names)
    return names[0] if len(names) == 1 else f"{len(names):,} files"


def _model_in(delivery: Delivery) -> Model:
    try:
        return load_model(delivery.entries[0].path)
    finally:
        delivery.delete()


def _item_in(delivery: Delivery, corpus: Corpus) -> NewItem:
    try:
        return new_items.dropped(corpus, [e.path for e in delivery.entries], _name(delivery))
    finally:
        delivery.delete()
