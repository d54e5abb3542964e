"""One visitor's marks on one set of items, and the form in which their browser keeps them."""

import base64
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.experiment.teaching.marks import Marks
from metricscope.experiment.teaching.teacher import Teacher
from metricscope_app.state.search.corpus import Corpus
from metricscope_app.state.search.new_items import NewItem

MOST_MARKS, MOST_NEW_ITEMS, _MOST_UNDONE = 5_000, 200, 100


@dataclass(frozen=True, eq=False)
class Notes:
    """Each method gives a changed copy. Item n + j is the j-th new item, of a corpus of n."""

    marks: Marks = field(default_factory=Marks)
    #: The queries from outside the data that have been marked.
    new_items: tuple[NewItem, ...] = ()
    #: What Undo goes back to, the newest last.
    earlier: tuple[Marks, ...] = ()

    def number_of(self, query: int | NewItem, n_items: int) -> int:
        """A query's number in `marks`. A new item that has no marks yet comes after the others."""
        if not isinstance(query, NewItem):
            return query
        return n_items + (*self.new_items, query).index(query)

    def mark(self, query: int | NewItem, item: int, alike: bool | None, n_items: int) -> "Notes":
        """With a pair judged; or given None, with it unjudged."""
        notes, number = self, self.number_of(query, n_items)
        if isinstance(query, NewItem) and query not in self.new_items:
            notes = replace(self, new_items=(*self.new_items, query))
        marks = self.marks.remove(number, item)
        marks = marks if alike is None else marks.add(number, item, alike)
        if len(marks) > MOST_MARKS or len(notes.new_items) > MOST_NEW_ITEMS:
            raise InputError(
                f"The page holds up to {MOST_MARKS:,} marks, on up to {MOST_NEW_ITEMS} new "
                "queries. Download the marks and the model, and then clear the marks."
            )
        return notes._with(marks)

    def cleared(self) -> "Notes":
        """Without any marks, which Undo brings back."""
        return self._with(Marks())

    def undone(self) -> "Notes":
        """As before the last change. Past the changes of this visit, the newest mark goes."""
        if not self.earlier:
            return replace(self, marks=self.marks.undo())
        return replace(self, marks=self.earlier[-1], earlier=self.earlier[:-1])

    def _with(self, marks: Marks) -> "Notes":
        return replace(self, marks=marks, earlier=(*self.earlier, self.marks)[-_MOST_UNDONE:])

    def teach(self, corpus: Corpus) -> Teacher:
        """The teacher with these marks, but for those on new items of another descriptor."""
        teacher, described_by = corpus.teacher, corpus.described_by
        used = self.marks.pairs
        numbers = np.arange(max(len(corpus), used.max(initial=0) + 1))
        numbers[len(corpus) :] = -1
        for number, item in enumerate(self.new_items, len(corpus)):
            if number in used and item.described_by == described_by:
                teacher, numbers[number] = teacher.with_query(item.features, item.name)
        pairs = numbers[used]
        usable = (pairs >= 0).all(axis=1)
        return teacher.with_marks(teacher.marks + Marks(pairs[usable], self.marks.alike[usable]))

    def kept_items(self) -> list[Any]:
        """The new items as JSON data. Their features are kept, but no picture or text."""
        return [
            [item.name, item.described_by, item.features.shape, _as_text(item.features)]
            for item in self.new_items
        ]

    @classmethod
    def restored(cls, marks: Any, kept_items: Any, n_items: int) -> "Notes":
        """From `list(marks)` and `kept_items()`, as a browser has kept them."""
        try:
            new_items = tuple(
                NewItem(str(name), _as_array(text).reshape(shape), str(described_by))
                for name, described_by, shape, text in kept_items[:MOST_NEW_ITEMS]
            )
            notes = cls(Marks.from_rows(marks[:MOST_MARKS]), new_items)
            if notes.marks.pairs.max(initial=0) >= n_items + len(new_items):
                raise ValueError("There is no such item.")
        except (TypeError, ValueError, LookupError) as error:
            raise InputError(
                "The marks that this browser kept for these items are damaged, so they are not "
                "used. A new mark replaces them."
            ) from error
        return notes


def _as_text(features: np.ndarray) -> str:
    return base64.b64encode(features.astype("<f8").tobytes()).decode()


def _as_array(text: str) -> np.ndarray:
    return np.asarray_chkfinite(np.frombuffer(base64.b64decode(text), "<f8"))
