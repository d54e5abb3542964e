"""What the items say without any marks: where they cluster.

Averaging each item with its nearest neighbours, again and again, moves it towards the centre of its
cluster. The move stands in for the difference from a class's mean, and the place reached for the
mean, so no number of clusters has to be chosen.
"""

from dataclasses import dataclass

import numpy as np

from metricscope.geometry.euclidean import squared_norms
from metricscope.learners.teaching.discriminant import FEW, discriminant, unit_trace
from metricscope.learners.teaching.space import Space, nearest_others, nearest_rows, some_of
from metricscope.support.blocks import blocks
from metricscope.support.deferred import sparse

#: The graph of neighbours is built on at most so many items.
_MOST_ITEMS = 3_000
#: So many neighbours are averaged at the fine scale, and at most so many at the broad one.
_FINE, _BROADEST = 4, 32
#: A small collection has small classes, so the broad scale has one neighbour for so many items.
_ITEMS_A_NEIGHBOUR = 42
#: Broad clusters count from the first of these shares of the variance, and fully from the second.
_TIGHT, _LOOSE = 0.12, 0.24
#: The neighbour whose centre gives `spread`.
_NEIGHBOUR = 8
#: An item's centre is its place after the first number of averagings; the scatters take the second.
_CENTRE_STEPS, _STEPS = 4, 12
#: The j-th neighbour has the weight j^−decay, and a neighbour that is not mutual has a share of it.
_DECAY, _ONE_WAY = 0.8, 0.2


@dataclass(frozen=True, eq=False)
class Clusters:
    """The scatters `within` and `between` the clusters of a space, each of trace 1.

    Both are (2, r, r): for fine clusters, and for broad ones.
    `members` are the rows that they were found from, and `centres` those rows' local centres.
    The centres of two neighbours are typically `spread` apart, as a squared distance.

    `looseness` is 1 for clusters that hold a fair share of the variance, and 0 for very tight ones.
    Those are runs of near copies, or stretches of a curve. Their scatter says nothing about what
    varies across a whole class, and it often lies along the very directions that part the classes.
    """

    space: Space
    members: np.ndarray
    within: np.ndarray
    between: np.ndarray
    centres: np.ndarray
    spread: float
    looseness: float

    @classmethod
    def of(cls, space: Space) -> "Clusters":
        """The mean of two rounds: on the starting distance, and on what the first round learns."""
        members = some_of(len(space.X), _MOST_ITEMS)
        X = space.X[members, : space.n_learned]
        rows = np.arange(len(X))
        k = int(np.clip(len(X) / _ITEMS_A_NEIGHBOUR, 3, _BROADEST))
        near = nearest_others(X, rows, max(k, _NEIGHBOUR))
        within, between, *_ = first = _at_both_scales(X, near[:, :k])
        Z = space.scaled(discriminant(within.sum(0), between.sum(0), space.variances, 10 * FEW)(X))
        both = zip(first, _at_both_scales(X, nearest_others(Z, rows, k)), strict=True)
        within, between, centres, share = ((one + other) / 2 for one, other in both)
        gaps = centres - centres[near[:, :_NEIGHBOUR][:, -1]]
        spread = max(float(np.median(squared_norms(gaps))), 1e-12)
        looseness = float(np.clip((share - _TIGHT) / (_LOOSE - _TIGHT), 0, 1))
        return cls(space, members, within, between, centres, spread, looseness)

    def centres_of(self, X: np.ndarray) -> np.ndarray:
        """The local centres of any rows: the mean of those of their nearest members."""
        r = self.centres.shape[1]
        members = self.space.X[self.members, :r]
        parts = blocks(len(X), 4096)
        return np.vstack(
            [self.centres[nearest_rows(X[rows, :r], members, 3)].mean(axis=1) for rows in parts]
        )

    def all_centres(self) -> np.ndarray:
        """The local centre of each row of the space."""
        X = self.space.X
        centres = np.empty((len(X), self.centres.shape[1]), np.float32)
        centres[self.members] = self.centres
        if len(others := np.setdiff1d(np.arange(len(X)), self.members)):
            centres[others] = self.centres_of(X[others])
        return centres


def _at_both_scales(X: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, ...]:
    """(within, between) at the fine and the broad scale, and (centres, share) at the broad one."""
    fine, broad = _averaged(X, near[:, :_FINE]), _averaged(X, near)
    return np.stack([fine[0], broad[0]]), np.stack([fine[1], broad[1]]), *broad[2:]


def _averaged(X: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, ...]:
    """(within, between, centres, share) of the rows of X, whose nearest neighbours are `near`.

    The share is the part of the variance that lies within the clusters.
    """
    n, k = near.shape
    weights = np.tile(np.arange(1, k + 1, dtype=np.float32) ** -_DECAY, n)
    links = sparse.csr_array((weights, (np.arange(n).repeat(k), near.ravel())), shape=(n, n))
    links = (links * links.T).sqrt() + _ONE_WAY * (links + links.T)
    average = (sparse.diags_array(1 / links.sum(axis=1)) @ links).astype(np.float32)
    moved = centres = np.ascontiguousarray(X)
    for step in range(1, _STEPS + 1):
        moved = average @ moved
        centres = moved if step == _CENTRE_STEPS else centres
    moves = X - moved
    share = squared_norms(moves).mean() / max(X.var(axis=0).sum(), 1e-20)
    return unit_trace(moves.T @ moves), unit_trace(moved.T @ moved), centres, share
