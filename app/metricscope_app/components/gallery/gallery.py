"""Queries and their nearest neighbours, before and after learning."""

from dataclasses import asdict
from typing import Any

import numpy as np

from metricscope.experiment.live.frame import FILTERS, Frame
from metricscope.experiment.live.neighbours import Neighbours
from metricscope_app.components.base import Card
from metricscope_app.components.pictures import PictureFeed
from metricscope_app.components.scores.pins import PIN_COLOURS
from metricscope_app.components.widget import box, widget
from metricscope_app.graphics.thumbnails import set_members
from metricscope_app.number_text import short_text
from metricscope_app.state.pins import pins_of

_ROWS = 6


def _cells(neighbours: Neighbours, row: int) -> list[tuple[int, str, int]]:
    columns = (a[row].tolist() for a in (neighbours.items, neighbours.distances, neighbours.right))
    found = [cell for cell in zip(*columns, strict=True) if cell[1] < np.inf]
    return [
        (item, short_text(distance, found[-1][1], 3 if distance >= 0.1 else 2), int(right))
        for item, distance, right in found
    ]


def _is_document(frame: Frame) -> bool:
    """Whether the item in focus is a document, for which no other is judged right or wrong."""
    relevance = frame.report.task.relevance
    return relevance is not None and not relevance.symmetric and frame.focus in relevance.answers


def _single_shot_note(frame: Frame) -> str:
    task = frame.report.task
    if task.shots is None:
        return ""
    return (
        f"Single-shot: each query is sought in {len(task.shots)} galleries, each with one random "
        "item of every class. A row is one search."
    )


class Gallery(Card):
    """The searches behind the rank-1 tile, a page at a time."""

    title, shape, always = "Nearest neighbours", "large", True
    help = (
        "Each row is a validation item and the items nearest to it, with their labels and "
        "distances. The filters go by the nearest one, so fixed less broken is the gain in rank-1. "
        "Click an item to look it up, which changes no count, or a learned distance to see its "
        "parts."
    )

    def build(self) -> Any:
        self._filter, self._page = FILTERS[0], 0
        self._sent: tuple[Any, Any] = None, None
        self._gallery, self._feed = widget("gallery", self.receive), PictureFeed()
        self._members = widget("members")
        self._pins = pins_of(self.store)
        self._pins.param.watch(lambda event: self.update(), "overlays")
        return box("", self._members, self._gallery)

    def draw(self, frame: Frame) -> None:
        self._send_members(frame.focus)
        passing = {name: frame.rows(name) for name in FILTERS}
        rows = passing[self._filter]
        pinned = [] if frame.focus is None else [0]
        size = _ROWS - len(pinned)
        pages = max(-(-len(rows) // size), 1)
        self._page = min(self._page, pages - 1)
        shown = [*pinned, *rows[self._page * size :][:size]]
        overlays = self._pins.scored_on(self.store.shown.run.task)
        sides = [frame.before, *(o.neighbours(frame) for o in overlays.values()), frame.after]
        lines = [(int(frame.after.queries[r]), [_cells(side, r) for side in sides]) for r in shown]
        items = [cell[0] for _, found in lines for cells in found for cell in cells]
        items += [query for query, _ in lines]
        self._gallery.show(
            {
                "filters": {name: len(found) for name, found in passing.items()},
                "filter": self._filter,
                "page": [self._page, pages],
                "focus": frame.focus,
                "opened": self._members.visible,
                "pair": (frame.contributions or frame.explanation) and frame.pair,
                "pins": [(pin.letter, PIN_COLOURS[pin.letter]) for pin in overlays],
                "before": frame.scores.plain_title,
                "note": _single_shot_note(frame),
                "worded": self.store.shown.thumbnails.texts is not None,
                "unjudged": _is_document(frame),
                "rows": lines,
                "pictures": self._feed.parcel(self.store.shown.thumbnails, items),
            }
        )

    def _send_members(self, focus: int | None) -> None:
        """Send the members of a query that is a set, when it changes."""
        store, thumbnails = self.store, self.store.shown.thumbnails
        if self._sent != (thumbnails, focus):
            item = None if focus is None else store.shown.run.task.items[focus]
            members = None if item is None else set_members(store.shown.study, item)
            self._members.show(members and asdict(members))
            self._members.visible = members is not None
        self._sent = thumbnails, focus

    def on_missing(self) -> None:
        self._feed.forget()
        self.update()

    def on_filter(self, name: str) -> None:
        self._filter, self._page = name, 0
        self.update()

    def on_page(self, page: int) -> None:
        self._page = max(page, 0)
        self.update()

    def on_look(self, item: int | None, neighbour: int | None = None) -> None:
        self.store.look_at(item, neighbour)
