"""What the Search page's views share. item_cards.js is the other end of their pictures."""

import json
from typing import Any, ClassVar

from metricscope.errors import InputError
from metricscope_app.components.base import Scripted
from metricscope_app.runtime.background_call import BackgroundCall
from metricscope_app.state.search.corpus import Corpus
from metricscope_app.state.search.searching import search_of
from metricscope_app.state.store import Store

_MOST_PICTURES_AT_ONCE = 12


class SearchView(Scripted):
    """A view of the visitor's search."""

    follows: ClassVar[tuple[str, ...]] = ()
    #: The fields of the Searching whose changes call `update`.
    watches: ClassVar[tuple[str, ...]]

    def __init__(self, store: Store) -> None:
        self.search = search_of(store)
        super().__init__(store)
        self.search.param.watch(lambda *events: self.update(), list(self.watches))

    def receive(self, message: list[Any]) -> None:
        """As for any view, but an InputError is shown here and not on the Live page."""
        name, *arguments = message

        def attempt() -> None:
            try:
                getattr(self, f"on_{name}")(*arguments)
            except InputError as error:
                self.search.error = str(error)

        self.store.channel.submit(attempt)


class ItemsView(SearchView):
    """A view that shows items. Its script asks for each picture once, so no answer waits for it."""

    def __init__(self, store: Store) -> None:
        self.drawing = BackgroundCall(store.channel)
        super().__init__(store)

    def about(self, corpus: Corpus) -> dict[str, Any]:
        """What item_cards.js needs to know of all the items."""
        return {
            "edition": corpus.edition,
            "worded": corpus.portraits is None,
            "lacks_photos": corpus.shown is None and corpus.model.input_format.kind == "pictures",
        }

    def card(self, corpus: Corpus, item: int) -> dict[str, Any]:
        """An item as item_cards.js shows it."""
        return {"item": int(item), **corpus.caption(int(item))}

    def on_pick(self, item: int | None = None) -> None:
        self.search.pick(item)

    def on_pictures(self, ticket: float, items: list[int]) -> None:
        corpus = self.search.corpus
        known = [
            item for item in items[:_MOST_PICTURES_AT_ONCE] if item in range(len(corpus or ()))
        ]

        def draw() -> str:
            return json.dumps([ticket, [(item, _picture(corpus, item)) for item in known]])

        self.drawing.start("Drawing", draw, lambda sent: self.widget.param.update(assets=sent))


def _picture(corpus: Corpus, item: int) -> str:
    try:
        return corpus.picture(item)
    except (InputError, OSError):  # its file has gone since it was described; it has a name still
        return ""
