"""Near copies: a few items that lie far closer together than chance or their class explains.

Sorted by distance, an item's neighbours show a gap after its copies. Among honest items in d
dimensions, the j-th neighbour is nearer than t times the next one with probability t^(d·j). That
tells the gaps of copies from those that a dense cloud in two dimensions has by chance.
"""

from collections.abc import Iterator

import numpy as np

from metricscope.geometry.euclidean import class_means, squared_norms
from metricscope.support.blocks import blocks

#: Copies are apart by at most this fraction of their class's width, and of the distance to their
#: next neighbour.
GAP = 0.3
#: So many neighbours of every item are searched for a gap. Larger sets are found one by one.
_NEIGHBOURS = 40
#: A larger set lies within this fraction of its class's width, as a wider one may be a subclass.
_TIGHT = 0.1
#: The search for larger sets ends after so many failures in a row, or so many products in all.
_PATIENCE, _MOST_PRODUCTS = 32, 2**34
#: The fraction of the near copies found that may be owed to chance.
_FALSE_DISCOVERIES = 0.01
_SKETCH_WIDTH, _LEAF, _TREES, _SAMPLE = 32, 192, 4, 1000
#: A column with no more distinct values holds counts or categories.
_FEW_LEVELS = 20


def near_copy_links(X: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(m, 2) item numbers of near copies among the distinct `rows` of X, which have `labels`."""
    if len(rows) < 10:
        return np.empty((0, 2), np.intp)
    rng = np.random.default_rng(0)
    Z = _sketch(X, rows, rng)
    trees = [_leaves(Z, rng) for _ in range(_TREES if len(Z) > _LEAF else 1)]
    nearest = _neighbour_distances(Z, trees)
    most, farthest = _class_limits(Z, labels)
    large = rows[_large_sets(Z, nearest[:, -1], most, farthest, rng)]
    n_others, gaps = _gaps(nearest, most, farthest)
    suspects = np.flatnonzero(n_others)
    if not len(suspects):
        return large
    reach = np.zeros(len(Z), np.float32)
    reach[suspects] = nearest[suspects, n_others[suspects] - 1] / np.sqrt(gaps[suspects])
    links = _links_within(Z, trees, reach)
    suspects, first = np.unique(links[:, 0], return_index=True)
    # Rows of a table that agree in most columns lie in a space of as few dimensions as remain.
    dimensions = _columns_that_differ(X, rows[links[first]]).clip(1, _dimension(nearest))
    chances = gaps[suspects].astype(float) ** (dimensions * n_others[suspects])
    # Benjamini and Hochberg's rule.
    ordered = np.sort(chances)
    passed = ordered[ordered <= _FALSE_DISCOVERIES * np.arange(1, len(ordered) + 1) / len(Z)]
    links = links[np.isin(links[:, 0], suspects[chances <= passed.max(initial=-1)])]
    return np.concatenate([rows[links], large])


def _large_sets(
    Z: np.ndarray,
    crowding: np.ndarray,
    most: np.ndarray,
    reach: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Links within sets that hold all of an item's listed neighbours, such as a video's frames.

    `crowding` is the distance to the last of those. Chance leaves no gap after so many items.
    """
    tight = reach * (_TIGHT / GAP)
    waiting = (crowding < tight) & (most >= _NEIGHBOURS)
    links, failures = [np.empty((0, 2), np.intp)], 0
    for item in rng.permutation(np.flatnonzero(waiting)):
        if failures == _PATIENCE or len(links) * Z.size > _MOST_PRODUCTS:
            break
        if not waiting[item]:
            continue
        distances = np.sqrt(squared_norms(Z - Z[item]))
        near = np.flatnonzero(distances < tight[item] / GAP)
        near = near[np.argsort(distances[near])]
        ordered = np.append(distances[near], tight[item] / GAP)
        places = np.flatnonzero(ordered[:-1] < GAP * ordered[1:])
        places = places[(places >= _NEIGHBOURS) & (places <= most[item])]
        failures = 0 if len(places) else failures + 1
        if len(places):
            members = near[: places[-1] + 1]
            waiting[members] = False
            links.append(np.column_stack([np.full(len(members), item), members]))
    return np.concatenate(links)


def _sketch(X: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows in at most _SKETCH_WIDTH dimensions, with no column's unit drowning the others."""
    n = X.shape[1]
    count = int(np.clip(2**20 // n, 50, _SAMPLE))
    sample = X[rows[:: -(-len(rows) // count)]].astype(np.float64)
    sample -= (origin := sample[0].copy())  # a constant column then has no deviation at all
    deviations = sample.std(axis=0)
    # Small columns are not scaled up, as they may hold nothing but the noise between copies.
    scales = np.maximum(deviations, np.median(deviations[deviations > 0]) if sample.any() else 1)
    if n <= _SKETCH_WIDTH:
        levels = 1 + np.count_nonzero(np.diff(np.sort(sample, axis=0), axis=0), axis=0)
        scales = np.where((levels > 1) & (levels <= _FEW_LEVELS), deviations, scales)
        return (X[rows] - origin) / scales
    dtype = np.result_type(X.dtype, np.float32)
    axes = (rng.standard_normal((n, _SKETCH_WIDTH)) / scales[:, None]).astype(dtype)
    origin, parts = origin.astype(dtype), blocks(len(rows), 2**18 // n)
    return np.concatenate([(X[rows[part]] - origin) @ axes for part in parts], dtype=np.float32)


def _leaves(Z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Item numbers of shape (leaves, size), from halving along one random direction after another.

    Items that lie close together nearly always share a leaf. Places left over hold −1.
    """
    depth = max(int(np.ceil(np.log2(len(Z) / _LEAF))), 0)
    order = np.full(-(-len(Z) // 2**depth) << depth, -1, np.int32)
    order[: len(Z)] = np.arange(len(Z))
    heights = rng.standard_normal((depth, Z.shape[1])).astype(Z.dtype) @ Z.T
    for level, height in enumerate(heights):
        # Each empty place follows a random item, so that they do not all end in one leaf.
        height = height[order]
        height[order < 0] = rng.choice(heights[level], len(order) - len(Z))
        height = height.reshape(2**level, -1)
        halves = np.argpartition(height, height.shape[1] // 2, axis=1)
        order = np.take_along_axis(order.reshape(height.shape), halves, axis=1).ravel()
    return order.reshape(2**depth, -1)


def _within_leaves(Z: np.ndarray, leaves: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some leaves at a time, with the squared distances from each of their items to the others."""
    size = leaves.shape[1]
    for part in blocks(len(leaves), 2**18 // size**2):
        items = leaves[part]
        points = Z[items]
        points = (points - points.mean(axis=1, keepdims=True)).astype(np.float32)
        # The small surplus outweighs rounding, so that no distance is negative or merely noise.
        norms = np.where(items < 0, np.inf, (points**2).sum(axis=2) * np.float32(1 + 2e-6) + 1e-30)
        squared = points @ (-2 * points).mT
        squared += norms[:, :, None]
        squared += norms[:, None, :]
        squared[:, np.arange(size), np.arange(size)] = np.inf
        yield items, squared


def _neighbour_distances(Z: np.ndarray, trees: list[np.ndarray]) -> np.ndarray:
    """For each item, upper bounds on the distances to its nearest neighbours, nearest first."""
    count = min(_NEIGHBOURS, len(Z) - 1)
    nearest = np.full((len(Z) + 1, count), np.inf, np.float32)  # the last row is for empty places
    for leaves in trees:
        for items, squared in _within_leaves(Z, leaves):
            squared.sort(axis=2)
            nearest[items] = np.minimum(nearest[items], squared[:, :, :count])
    return np.sqrt(nearest.clip(min=1e-30, out=nearest), out=nearest)[:-1]


def _class_limits(Z: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each item, how many near copies it can have and how far away, judged by its class.

    A clump that is as wide as its class, or holds much of it, is the class and not copies.
    """
    sizes = np.bincount(labels)
    squares = squared_norms(Z - class_means(Z.astype(float), labels).astype(Z.dtype)[labels])
    variances = np.bincount(labels, squares) / (sizes - 1).clip(min=1)
    variances[sizes < 2] = Z.var(axis=0).sum()
    most = np.where(sizes < 2, 10, np.maximum(sizes // 5, (sizes // 2).clip(3, 10)))
    return most[labels] - 1, GAP * np.sqrt(2 * variances)[labels]


def _gaps(
    nearest: np.ndarray, most: np.ndarray, reach: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How many neighbours come before each item's outermost gap (0 if none), and its ratio."""
    n_others, ratios = np.zeros(len(nearest), np.intp), np.ones(len(nearest), np.float32)
    items, places = np.nonzero(nearest[:, :-1] < GAP * nearest[:, 1:])
    allowed = (places < most[items]) & (nearest[items, places] < reach[items])
    items, places = items[allowed], places[allowed]
    np.maximum.at(n_others, items, places + 1)
    ratios[items] = nearest[items, n_others[items] - 1] / nearest[items, n_others[items]]
    return n_others, ratios


def _links_within(Z: np.ndarray, trees: list[np.ndarray], reach: np.ndarray) -> np.ndarray:
    """(item, other item) for the others that share a leaf with it and are within its reach."""
    limits, found = np.pad(reach, (0, 1)) ** 2, np.empty(0, np.int64)
    for leaves in trees:
        keys = [found]
        for items, squared in _within_leaves(Z, leaves[limits[leaves].any(axis=1)]):
            close = np.flatnonzero(squared < limits[items][:, :, None])
            leaf, first, second = np.unravel_index(close, squared.shape)
            keys.append(items[leaf, first].astype(np.int64) * len(Z) + items[leaf, second])
        found = np.sort(np.concatenate(keys))
        found = found[np.diff(found, prepend=-1) > 0]
    return np.column_stack(np.divmod(found, len(Z)))


def _columns_that_differ(X: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    counts = np.empty(len(pairs))
    for part in blocks(len(pairs), 2**18 // X.shape[1]):
        counts[part] = np.count_nonzero(X[pairs[part, 0]] != X[pairs[part, 1]], axis=1)
    return counts


def _dimension(nearest: np.ndarray) -> float:
    """The d for which the number of neighbours within a distance r grows like r^d."""
    growth = np.median(nearest[:, -1] / nearest[:, nearest.shape[1] // 2 - 1])
    return max(np.log(2) / np.log(max(growth, 1.01)), 1.0)
