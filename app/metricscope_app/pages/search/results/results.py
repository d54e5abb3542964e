"""A query's neighbours before and after learning, and beside them the state of the teaching."""

import random
from typing import Any

from metricscope.experiment.teaching.teacher import Ranking
from metricscope_app.number_text import short_text
from metricscope_app.pages.search.base import ItemsView
from metricscope_app.state.search.answers import Answer, Pooled
from metricscope_app.state.search.new_items import NewItem
from metricscope_app.state.store import Store

_NO_PICTURES = "A saved model holds no pictures. To see them, open its items under Your data first."


class Results(ItemsView):
    """A mark names the query that was on screen, so it holds even if another is on its way."""

    script = "results"
    watches = ("source", "corpus", "section", "notes", "answer", "advice")

    def __init__(self, store: Store) -> None:
        #: The suggested pairs that the visitor would rather not judge.
        self._skipped: set[frozenset[int]] = set()
        #: The items' rows, and the pair of them that is on show.
        self._offered: tuple[Any, tuple[int, int] | None] = None, None
        super().__init__(store)

    def content(self) -> Any:
        search, answer = self.search, self.search.answer
        if answer is None or search.section != "search":
            return None
        corpus, query, marks = answer.corpus, answer.query, search.notes.marks
        number = search.notes.number_of(query, len(corpus))
        marked = {} if isinstance(query, NewItem) else corpus.teacher.marks.of(query)
        marked |= marks.of(number)
        sides = answer.neighbours.after, answer.neighbours.before
        is_blind = corpus.shown is None and corpus.model.input_format.kind == "picture sets"
        return {
            "about": self.about(corpus),
            "asked": _name_of(query),
            "query": self._query(answer),
            "sides": [self._cards(answer, side, marked) for side in sides],
            "titles": self._titles(answer),
            "note": _NO_PICTURES if is_blind else "",
            "stale": search.source is None or not search.ready,
            "teaching": self._teaching(answer),
        }

    def _query(self, answer: Answer) -> dict[str, Any]:
        query, corpus = answer.query, answer.corpus
        if isinstance(query, NewItem):
            return {"name": query.name, "text": query.text, "picture": query.picture, "kind": "New"}
        kind = "Held out" if query in corpus.unseen else "Not held out"
        return self.card(corpus, query) | {"kind": kind if corpus.uses_labels else ""}

    def _cards(self, answer: Answer, side: Ranking, marked: dict[int, bool]) -> list[Any]:
        corpus, query = answer.corpus, answer.query
        label = None
        if corpus.has_classes and not isinstance(query, NewItem):
            label = corpus.caption(query)["label"]
        columns = (a.tolist() for a in (side.positions, side.distances, side.other_ranks))
        cards = [
            self.card(corpus, item)
            | {"distance": short_text(distance, side.distances[-1], 3), "other": rank}
            | {"mark": marked.get(item)}
            for item, distance, rank in zip(*columns, strict=True)
        ]
        return [card | {"right": card["label"] == label if label else None} for card in cards]

    def _titles(self, answer: Answer) -> list[str]:
        """What the distances after and before have learned from."""
        count, is_room = len(answer.teacher.marks.standing), isinstance(answer.taught_by, Pooled)
        marks = f"{count:,} {'pooled ' * is_room}mark{'s' * (count != 1)}"
        before = "the saved model" if self.search.opened else "the plain distance"
        if answer.corpus.uses_labels:
            method = answer.corpus.model.title
            return [f"by {method} and {marks}" if count else f"by {method}", before]
        if self.search.opened and answer.corpus.teacher.marks:
            before = "without the marks"
        return [f"from {marks}" if count else "", before]

    def _teaching(self, answer: Answer) -> dict[str, Any]:
        search, notes = self.search, self.search.notes
        advice, alike, pooled = search.advice, notes.marks.alike, search.room_marks
        pair = self._suggested(answer)
        has_verdict = advice is not None and bool(advice.teacher.marks)
        return {
            "counts": [int(alike.sum()), int((~alike).sum())],
            "saved": bool(answer.corpus.teacher.marks),
            "undo": bool(notes.marks or notes.earlier),
            "verdict": [advice.verdict.outcome, advice.verdict.sentence] if has_verdict else None,
            "current": advice is not None and advice.teacher is answer.teacher,
            "room": pooled and [pooled.n_people, pooled.n_disputed],
            "pair": [self.card(answer.corpus, item) for item in pair] if pair else None,
        }

    def _suggested(self, answer: Answer) -> tuple[int, int] | None:
        """It stays until it is judged or skipped, so that it never changes under a hand."""
        search, rows = self.search, answer.corpus.rows
        if self._offered[0] is not rows:
            self._offered, self._skipped = (rows, None), set()
        done = self._skipped | {frozenset(pair) for pair in search.notes.marks.pairs.tolist()}
        if (pair := self._offered[1]) is None or frozenset(pair) in done:
            suggested = search.advice.pairs if search.advice else []
            left = [pair for pair in suggested if frozenset(pair) not in done]
            if search.room_marks:  # A room has one list for all, so each visitor takes any pair.
                random.shuffle(left)
            self._offered = rows, next(iter(left), None)
        return self._offered[1]

    def on_mark(self, asked: int | str, item: int, alike: bool | None) -> None:
        search = self.search
        on_show = search.answer and search.answer.query
        query: Any = on_show if asked == _name_of(on_show) else asked
        search.mark(query, item, None if alike is None else bool(alike))

    def on_skip(self, query: int, item: int) -> None:
        self._skipped.add(frozenset((query, item)))
        self.update()

    def on_undo(self) -> None:
        self.search.keep(self.search.notes.undone())

    def on_clear(self) -> None:
        self.search.keep(self.search.notes.cleared())


def _name_of(query: int | NewItem) -> int | str:
    return f"new {id(query)}" if isinstance(query, NewItem) else query
