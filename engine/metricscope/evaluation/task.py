"""The questions that a split puts to a metric: which queries, which gallery, which pairs."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from metricscope.errors import InputError
from metricscope.evaluation.protocols import Split
from metricscope.evaluation.supervision import Supervision
from metricscope.geometry.ranges import draw_from_ranges

_SINGLE_SHOT_REPEATS = 20


@dataclass(frozen=True, eq=False)
class Task:
    """`items` are the data set's item numbers. Every other array speaks of positions in it."""

    protocol: str
    items: np.ndarray
    #: Label codes. With pairs alone, items that similar pairs link share a code.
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

    def barred(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """Which broadcast (query, gallery item) do not count: itself, or from its own camera."""
        if self.cameras is None:
            return queries == gallery
        return self.cameras[queries] == self.cameras[gallery]


def make_task(
    supervision: Supervision, split: Split, seed: int, max_distances: int | None = None
) -> Task:
    """The task of a split: on everything, or on a seeded subset of about `max_distances`."""
    rng = np.random.default_rng(seed)
    limit = max_distances or np.iinfo(np.int64).max
    if split.held_out_pairs is not None:
        return _pair_task(supervision, split, split.held_out_pairs, limit, rng)
    assert supervision.labels is not None
    queries = split.held_out
    closed = bool(
        np.isin(supervision.labels[queries], supervision.labels[split.train]).mean() >= 0.5
    )
    gallery = split.train if closed else queries
    subset = len(queries) * len(gallery) > limit
    if subset and closed:
        queries = _some(queries, max(int((limit / 2) ** 0.5), limit // len(gallery)), rng)
        gallery = _some(gallery, limit // len(queries), rng)
    elif subset:
        queries = gallery = _whole_classes(queries, supervision.labels, int(limit**0.5), rng)
    items = np.union1d(queries, gallery)
    part = supervision.take(items)
    task = Task(
        split.protocol,
        items,
        supervision.labels[items],
        np.searchsorted(items, queries),
        np.searchsorted(items, gallery),
        closed,
        subset,
        part.cameras,
        part.groups,
    )
    task = _with_cells(task, min(max(limit // 25, 1_500), 500_000), rng)
    return task if closed else replace(task, shots=_single_shots(task, rng))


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
    cells = cells[~task.barred(task.queries[cells[:, 0]], task.gallery[cells[:, 1]])]
    cells = cells[np.argsort(cells[:, 0], kind="stable")]
    pairs = np.column_stack([task.queries[cells[:, 0]], task.gallery[cells[:, 1]]])
    same = asked[cells[:, 0]] == offered[cells[:, 1]]
    _check_both_kinds(same)
    return replace(task, pairs=pairs, same=same, cells=cells)


def _single_shots(task: Task, rng: np.random.Generator) -> np.ndarray | None:
    """One random gallery column for each identity (and camera), many times over."""
    units = task.labels[task.gallery]
    if task.cameras is not None:
        units = units * (task.cameras.max() + 1) + task.cameras[task.gallery]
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
    links = sparse.coo_array((np.ones(same.sum()), pairs[same].T), shape=(len(items),) * 2)
    labels = connected_components(links, directed=False)[1]
    sought = pairs[_some(np.flatnonzero(same), min(int(limit**0.5), 5_000), rng)]
    queries, gallery = np.unique(sought[:, 0]), np.unique(sought[:, 1])
    subset = len(kept) < len(rows) or len(sought) < same.sum()
    return Task(
        split.protocol, items, labels, queries, gallery, False, subset, pairs=pairs, same=same
    )


def _check_both_kinds(same: np.ndarray) -> None:
    if same.all() or not same.any():
        missing = "dissimilar" if same.any() else "similar"
        raise InputError(
            f"The held-out items have no {missing} pairs, so they cannot be scored. "
            "Give more items of each class, or use another protocol."
        )
