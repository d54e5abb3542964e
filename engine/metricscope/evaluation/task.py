"""The questions that a split puts to a metric: which queries, which gallery, which pairs."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.copies import CopyCount, linked
from metricscope.evaluation.protocols import Split
from metricscope.evaluation.ranking import DEPTH
from metricscope.evaluation.relevance import IGNORED, Relevance
from metricscope.evaluation.supervision import Supervision
from metricscope.geometry.ranges import draw_from_ranges

_SINGLE_SHOT_REPEATS = 20
_FEWEST_QUERIES = 20


@dataclass(frozen=True, eq=False)
class Task:
    """`items` are the data set's item numbers. Every other array speaks of positions in it."""

    protocol: str
    items: np.ndarray
    #: Label codes. With pairs alone, items that similar pairs link share a code. With
    #: `relevance`, they are all 0.
    labels: np.ndarray
    queries: np.ndarray
    gallery: np.ndarray
    #: Whether the gallery is the training items, so that queries can be classified.
    closed: bool
    #: Whether items were left out to save time.
    subset: bool
    cameras: np.ndarray | None = None
    groups: np.ndarray | None = None
    #: The pairs for verification, (m, 2), and which are similar.
    pairs: np.ndarray = None  # type: ignore[assignment]
    same: np.ndarray = None  # type: ignore[assignment]
    #: The pairs' (row, column) in the query-by-gallery matrix, by row; None for given pairs.
    cells: np.ndarray | None = None
    #: For single-shot CMC, (repeats, identities) gallery columns.
    shots: np.ndarray | None = None
    #: Where the queries are also the gallery, a code that an item shares with its copies.
    copies: np.ndarray | None = None
    #: The queries that were left out to save time, where their items are still in `items`.
    skipped: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    #: Each item's numeric target, if there is one. `labels` are then its bands.
    values: np.ndarray | None = None
    #: What the split found of copies.
    copy_count: CopyCount = field(default_factory=CopyCount)
    #: Under judgements, what says which answers are right, in place of the labels.
    relevance: Relevance | None = None
    #: How many results nDCG and recall look at.
    depth: int = DEPTH

    def grades(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """For each broadcast (query, gallery item), a flag or grade that is above 0 for a match."""
        if self.relevance is None:
            return self.labels[queries] == self.labels[gallery]
        return self.relevance(queries, gallery)

    def matches(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """Whether each broadcast gallery item is a right answer to its query."""
        return self.grades(queries, gallery) > 0

    def barred(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """Which broadcast (query, gallery item) do not count.

        They are the query itself and its copies and, by the rule of Market-1501, the items of
        both its person and its camera. Other people from its camera count as wrong answers.
        """
        copies = self.copies
        barred = queries == gallery if copies is None else copies[queries] == copies[gallery]
        if self.cameras is not None:
            views = self.labels * (self.cameras.max() + 1) + self.cameras
            barred = barred | (views[queries] == views[gallery])
        if self.relevance is not None and self.relevance.symmetric:
            grades = self.relevance(queries, gallery)
            barred = (barred & (grades <= 0)) | (grades == IGNORED)
        return barred


class Sides(NamedTuple):
    """The item numbers of a split's queries and gallery."""

    queries: np.ndarray
    gallery: np.ndarray
    #: Whether the gallery is the training items.
    closed: bool = False
    #: Whether the data's own marks chose the queries.
    marked: bool = False


def sides_of(supervision: Supervision, split: Split) -> Sides:
    """Who asks and who is searched, under a protocol with labels."""
    labels, held = supervision.labels, split.held_out
    assert labels is not None
    if supervision.values is not None:
        return Sides(held, split.train, closed=True)
    asks = np.ones(len(held), bool)
    if supervision.is_distractor is not None:
        asks = ~supervision.is_distractor[held]
    if supervision.is_query is not None and split.protocol in ("given", "identities"):
        marks = supervision.is_query[held]
        if marks.any() and (asks & ~marks).any():
            return Sides(held[marks & asks], held[~marks], marked=True)
    if np.isin(labels[held[asks]], labels[split.train]).mean() >= 0.5:
        return Sides(held[asks], np.sort(np.append(split.train, held[~asks])), closed=True)
    return Sides(held[asks], held)


def make_task(
    supervision: Supervision,
    split: Split,
    seed: int,
    max_distances: int | None = None,
    whole_gallery: bool = False,
) -> Task:
    """The task of a split: on everything, or on a seeded subset of about `max_distances`.

    With `whole_gallery`, a subset has fewer queries and pairs but the whole task's items, gallery
    and single shots, so its scores estimate the whole task's. Without it the gallery shrinks too.
    That affords more queries, but makes ranks look better, so it serves only to compare metrics.
    """
    rng, everything = np.random.default_rng(seed), np.iinfo(np.int64).max
    limit = max_distances or everything
    item_limit, n_pairs = everything if whole_gallery else limit, max(limit // 25, 1_500)
    if split.held_out_pairs is None:
        task = _label_task(supervision, split, item_limit, rng)
    elif supervision.relevance is not None:
        task = _search_task(supervision, split, split.held_out_pairs, item_limit, rng)
    else:
        task = _pair_task(supervision, split, split.held_out_pairs, item_limit, rng)
    if whole_gallery:
        task = _with_fewer_queries(task, limit, rng)
    if split.held_out_pairs is None:
        return _with_cells(task, min(n_pairs, 500_000), rng)
    if len(task.same) <= n_pairs:
        return task
    kept = _some(np.arange(len(task.same)), n_pairs, rng)
    _check_both_kinds(task.same[kept])
    return replace(task, pairs=task.pairs[kept], same=task.same[kept], subset=True)


def _label_task(
    supervision: Supervision, split: Split, limit: int, rng: np.random.Generator
) -> Task:
    """The queries and gallery under a protocol with labels, still without pairs."""
    assert supervision.labels is not None
    sides = sides_of(supervision, split)
    subset = len(sides.queries) * len(sides.gallery) > limit
    queries, gallery = _subset(sides, supervision.labels, limit, rng) if subset else sides[:2]
    items = np.union1d(queries, gallery)
    part, shared = supervision.take(items), not (sides.closed or sides.marked)
    task = Task(
        split.protocol,
        items,
        supervision.labels[items],
        np.searchsorted(items, queries),
        np.searchsorted(items, gallery),
        sides.closed,
        subset,
        part.cameras,
        part.groups,
        copies=part.copies if shared else None,
        values=part.values,
        copy_count=split.copies,
    )
    if shared and task.cameras is None and len(queries) == len(gallery):
        return replace(task, shots=_single_shots(task, rng))
    return task


def _with_fewer_queries(task: Task, limit: int, rng: np.random.Generator) -> Task:
    """As many queries as `limit` distances afford, each class in proportion; but never very few."""
    count = max(limit // len(task.gallery), int(limit**0.5) // 5, _FEWEST_QUERIES)
    if count >= len(task.queries):
        return task
    queries = rng.permutation(task.queries)
    if not task.closed:  # a query with no match would count in no ranking score
        offered = np.bincount(task.labels[task.gallery], minlength=task.labels.max() + 1)
        matched = offered[task.labels[queries]] > np.isin(queries, task.gallery)
        queries = queries[matched] if matched.any() else queries
    queries = queries[np.argsort(task.labels[queries], kind="stable")]
    kept = np.unique(queries[((np.arange(count) + 0.5) * len(queries) / count).astype(np.intp)])
    return replace(task, queries=kept, skipped=np.setdiff1d(task.queries, kept), subset=True)


def _subset(
    sides: Sides, labels: np.ndarray, limit: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Queries and a gallery with about `limit` distances between them."""
    queries, gallery = sides.queries, sides.gallery
    if sides.closed:
        queries = _some(queries, max(int((limit / 2) ** 0.5), limit // len(gallery)), rng)
        return queries, _some(gallery, limit // len(queries), rng)
    if np.array_equal(queries, gallery):
        return (_whole_classes(queries, labels, int(limit**0.5), rng),) * 2
    count = max(int((limit * len(queries) / len(gallery)) ** 0.5), limit // len(gallery), 2)
    queries = _whole_classes(queries, labels, count, rng)
    # The queries' matches come first, and other items fill the rest of the room.
    gallery = rng.permutation(gallery)
    order = np.argsort(~np.isin(labels[gallery], labels[queries]), kind="stable")
    return queries, np.sort(gallery[order[: max(limit // len(queries), 2)]])


def _some(values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return np.sort(rng.permutation(values)[: max(count, 1)])


def _whole_classes(
    items: np.ndarray, labels: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """About `count` items, taken a class at a time so that queries keep their matches."""
    items = rng.permutation(items)
    turn = rng.permutation(labels.max() + 1)[labels[items]]
    order = np.argsort(turn, kind="stable")
    place = np.arange(len(items)) - np.searchsorted(turn[order], turn[order])
    most = max(count // min(len(np.unique(turn)), 10), 2)  # no one class may fill the subset
    return np.sort(items[order][place < most][:count])


def _with_cells(task: Task, count: int, rng: np.random.Generator) -> Task:
    """Add up to `count` matching cells and `count` others, as the pairs for verification."""
    asked, offered = task.labels[task.queries], task.labels[task.gallery]
    order = np.argsort(offered, kind="stable")
    starts, stops = (np.searchsorted(offered[order], asked, side) for side in ("left", "right"))
    # In label order a query's matches are one range; wrapping round, the rest are another.
    spans = (starts, stops), (stops, starts + len(order))
    cells = np.concatenate([draw_from_ranges(*span, count, rng) for span in spans])
    cells[:, 1] = order[cells[:, 1] % len(order)]
    ends = task.queries[cells[:, 0]], task.gallery[cells[:, 1]]
    barred, alike = task.barred(*ends), task.labels[ends[0]] == task.labels[ends[1]]
    if (ends[0] != ends[1])[alike].any() and barred[alike].all():
        if task.cameras is None:
            raise InputError(
                "The only matches of the held-out items are their own copies, so they cannot be "
                "scored. Give two or more different items of each class."
            )
        raise InputError(
            "No held-out person has a match from another camera, and matches from the query's "
            "own camera do not count. Give each person items from two cameras, or set camera to "
            "'none' to score without cameras."
        )
    cells = cells[~barred]
    cells = cells[np.argsort(cells[:, 0], kind="stable")]
    pairs = np.column_stack([task.queries[cells[:, 0]], task.gallery[cells[:, 1]]])
    same = asked[cells[:, 0]] == offered[cells[:, 1]]
    _check_both_kinds(same)
    return replace(task, pairs=pairs, same=same, cells=cells)


def _single_shots(task: Task, rng: np.random.Generator) -> np.ndarray | None:
    """One random gallery column for each identity, many times over."""
    units = task.labels[task.gallery]
    order = np.argsort(units, kind="stable")
    _, starts, sizes = np.unique(units[order], return_index=True, return_counts=True)
    if sizes.max() == 1:
        return None
    return order[starts + rng.integers(sizes, size=(_SINGLE_SHOT_REPEATS, len(sizes)))]


def _pair_task(
    supervision: Supervision, split: Split, rows: np.ndarray, limit: int, rng: np.random.Generator
) -> Task:
    """Verify the held-out pairs; and for ranking, seek each similar pair's second item."""
    assert supervision.pairs is not None and supervision.same is not None
    kept = _some(rows, max(limit // 25, 1_500), rng)
    same = supervision.same[kept]
    _check_both_kinds(same)
    items, flat = np.unique(supervision.pairs[kept].ravel(), return_inverse=True)
    pairs = flat.reshape(-1, 2)
    labels = linked(pairs[same], len(items))
    sought = pairs[_some(np.flatnonzero(same), min(int(limit**0.5), 5_000), rng)]
    queries, gallery = np.unique(sought[:, 0]), np.unique(sought[:, 1])
    subset = len(kept) < len(rows) or len(sought) < same.sum()
    task = Task(split.protocol, items, labels, queries, gallery, False, subset)
    return replace(task, pairs=pairs, same=same, copy_count=split.copies)


def _search_task(
    supervision: Supervision, split: Split, rows: np.ndarray, limit: int, rng: np.random.Generator
) -> Task:
    """Rank all the documents, or else all the other items, for each held-out query."""
    assert supervision.pairs is not None and supervision.same is not None
    similar, documents = supervision.pairs[rows[supervision.same[rows]]], supervision.documents
    gallery = known = np.union1d(split.train, split.held_out)
    if documents is not None:
        gallery = np.intersect1d(gallery, documents)
    else:
        similar = np.concatenate([similar, similar[:, ::-1]])
    similar = similar[np.isin(similar[:, 0], split.held_out) & np.isin(similar[:, 1], gallery)]
    queries = np.unique(similar[:, 0])
    if subset := len(queries) * len(gallery) > limit:
        queries = _some(queries, max(int((limit / 4) ** 0.5), limit // len(gallery)), rng)
        # An answer to each query comes first, then its others, and other items fill the room.
        sought = rng.permutation(similar[np.isin(similar[:, 0], queries)])
        firsts = sought[np.unique(sought[:, 0], return_index=True)[1], 1]
        room = limit // len(queries)
        answers = np.union1d(firsts, sought[: room // 2, 1])
        gallery = np.union1d(answers, _some(gallery, room - len(answers), rng))
    items = np.union1d(queries, gallery)
    part, judged = supervision.take(items), supervision.take(items, rows)
    assert judged.pairs is not None and judged.same is not None
    relevance = Relevance.of(supervision.take(known), np.searchsorted(known, items))
    queries = np.searchsorted(items, queries)
    # Verification takes the held-out judgements, and random wrong answers to even out the kinds.
    lacking = 2 * int(judged.same.sum()) - len(judged.same)
    drawn = relevance.wrong_pairs(queries, max(lacking, 0), rng)
    same = np.append(judged.same, np.zeros(len(drawn), bool))
    _check_both_kinds(same)
    labels, gallery = np.zeros(len(items), np.intp), np.searchsorted(items, gallery)
    task = Task(split.protocol, items, labels, queries, gallery, False, subset, None, part.groups)
    return replace(
        task,
        pairs=np.concatenate([judged.pairs, drawn]),
        same=same,
        copies=part.copies if documents is None else None,
        copy_count=split.copies,
        relevance=relevance,
    )


def _check_both_kinds(same: np.ndarray) -> None:
    if same.all() or not same.any():
        missing = "dissimilar" if same.any() else "similar"
        raise InputError(
            f"The held-out items have no {missing} pairs, so they cannot be scored. "
            "Give more items of each class, or use another protocol."
        )
