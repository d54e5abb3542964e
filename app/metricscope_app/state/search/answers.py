"""What the Search page shows for a query. All of it is worked out in a thread."""

from dataclasses import dataclass

from metricscope.experiment.teaching.teacher import Neighbours, Teacher
from metricscope.experiment.teaching.verdict import Verdict
from metricscope_app.state.search.corpus import Corpus
from metricscope_app.state.search.new_items import NewItem
from metricscope_app.state.search.notes import Notes

N_NEIGHBOURS = 12
#: So many suggested pairs are at hand, for a visitor who skips some.
_SUGGESTED = 24


@dataclass(frozen=True, eq=False)
class Advice:
    """Whether a teacher's marks have helped, and the pairs of items to judge next."""

    teacher: Teacher
    verdict: Verdict
    pairs: list[tuple[int, int]]

    @classmethod
    def of(cls, teacher: Teacher) -> "Advice":
        """This takes longer than the neighbours, so it follows them."""
        pairs = [(a, b) for a, b in teacher.suggest(_SUGGESTED).tolist() if a < teacher.n_items]
        return cls(teacher, teacher.verdict(), pairs)


@dataclass(frozen=True, eq=False)
class Pooled:
    """What a room's marks on a sample have taught. It is learned once, for all pages."""

    #: The `key` of the sample's Source.
    key: str
    corpus: Corpus
    advice: Advice
    n_people: int
    #: On how many pairs people disagree.
    n_disputed: int


@dataclass(frozen=True, eq=False)
class Answer:
    """A query's neighbours, with all that they were worked out from."""

    corpus: Corpus
    #: The visitor's own marks, or the room's in their place.
    taught_by: Notes | Pooled
    query: int | NewItem
    teacher: Teacher
    neighbours: Neighbours

    @classmethod
    def of(
        cls, corpus: Corpus, taught_by: Notes | Pooled, query: int | NewItem, last: "Answer | None"
    ) -> "Answer":
        """Nothing is learned again if the `last` answer had the same marks."""
        if isinstance(taught_by, Pooled):
            teacher = taught_by.advice.teacher
        elif last is not None and last.corpus is corpus and last.taught_by is taught_by:
            teacher = last.teacher
        else:
            teacher = taught_by.teach(corpus)
        asked, plain = teacher, corpus.plain
        if isinstance(query, NewItem):
            asked, number = teacher.with_query(query.features, query.name)
            while len(plain.query_names) < len(asked.query_names):  # Both must number it alike.
                plain = plain.with_query(query.features)[0]
        else:
            number = query
        neighbours = asked.neighbours(number, N_NEIGHBOURS, against=plain)
        return cls(corpus, taught_by, query, teacher, neighbours)
