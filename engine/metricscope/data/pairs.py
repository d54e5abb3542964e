"""Similar and dissimilar pairs, drawn without ever listing all N² of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from metricscope.geometry.ranges import draw_from_ranges
from metricscope.support.blocks import blocks


class Pairs(NamedTuple):
    """`items` is (m, 2) item numbers, and `same` is (m,) flags."""

    items: np.ndarray
    same: np.ndarray


def balanced_weights(same: np.ndarray) -> np.ndarray:
    """A weight for each pair, such that the similar pairs add up to ½ and so do the dissimilar."""
    return 0.5 / np.where(same, np.count_nonzero(same), np.count_nonzero(~same))


def usual_pair_count(n_items: int) -> int:
    """How many pairs to draw when none is asked for: 20 an item, within bounds."""
    return int(np.clip(20 * n_items, 5_000, 200_000))


def sample_pairs(
    labels: np.ndarray,
    n_pairs: int | None,
    rng: np.random.Generator,
    cameras: np.ndarray | None = None,
) -> Pairs:
    """Distinct random pairs: half of each kind, or as near to that as the labels allow.

    With `cameras`, only pairs across two cameras are drawn, provided both kinds exist.
    """
    n_pairs = n_pairs or usual_pair_count(len(labels))
    order = np.argsort(labels, kind="stable")
    class_end = np.searchsorted(labels[order], labels[order], side="right")
    # In label order, an item's later partners are two ranges: the rest of its class, then all else.
    ranges = (
        (np.arange(1, len(labels) + 1), class_end),
        (class_end, np.full(len(labels), len(labels))),
    )
    wanted = n_pairs if cameras is None else 3 * n_pairs
    similar, dissimilar = (order[draw_from_ranges(a, b, wanted, rng)] for a, b in ranges)
    pairs = Pairs(
        np.concatenate([similar, dissimilar]),
        np.arange(len(similar) + len(dissimilar)) < len(similar),
    )
    if cameras is not None:
        across = cameras[pairs.items[:, 0]] != cameras[pairs.items[:, 1]]
        if 0 < pairs.same[across].sum() < across.sum():
            pairs = Pairs(pairs.items[across], pairs.same[across])
    return thin_pairs(pairs, n_pairs, rng)


def thin_pairs(pairs: Pairs, n_pairs: int | None, rng: np.random.Generator) -> Pairs:
    """At most `n_pairs` of the pairs, in their order, as evenly of both kinds as can be."""
    if n_pairs is None or n_pairs >= len(pairs.same):
        return pairs
    similar, dissimilar = np.flatnonzero(pairs.same), np.flatnonzero(~pairs.same)
    n_similar = min(len(similar), max(n_pairs // 2, n_pairs - len(dissimilar)))
    chosen = (
        rng.choice(similar, n_similar, replace=False),
        rng.choice(dissimilar, n_pairs - n_similar, replace=False),
    )
    rows = np.sort(np.concatenate(chosen))
    return Pairs(pairs.items[rows], pairs.same[rows])


def neighbour_pairs(
    labels: np.ndarray,
    distances: Callable[[np.ndarray], np.ndarray],
    n_similar: int,
    n_dissimilar: int,
    anchors: np.ndarray | None = None,
    cameras: np.ndarray | None = None,
) -> Pairs:
    """Each anchor (by default every item), first, with its nearest of its own and other classes.

    `distances(rows)` gives a new array of those items' distances to all items. An anchor has
    fewer pairs where it has fewer partners. With `cameras`, dissimilar partners are from another.
    """
    anchors = np.arange(len(labels)) if anchors is None else anchors
    items, same = [], []
    for block in blocks(len(anchors), 2**22 // len(labels)):
        rows = anchors[block]
        D = distances(rows)
        D[np.arange(len(rows)), rows] = np.inf
        alike = labels[rows, None] == labels
        unlike = ~alike if cameras is None else ~alike & (cameras[rows, None] != cameras)
        for flag, allowed, count in (True, alike, n_similar), (False, unlike, n_dissimilar):
            count = min(count, len(labels))
            if count:
                masked = np.where(allowed, D, np.inf)
                nearest = np.sort(np.argpartition(masked, count - 1, axis=1)[:, :count], axis=1)
                row, place = np.nonzero(np.take_along_axis(masked, nearest, axis=1) < np.inf)
                items.append(np.column_stack([rows[row], nearest[row, place]]))
                same.append(np.full(len(row), flag))
    return Pairs(np.concatenate(items), np.concatenate(same))
