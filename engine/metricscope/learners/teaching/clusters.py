"""What the items say without any marks: where they cluster.

Averaging each item with its nearest neighbours, again and again, moves it towards the centre of its
cluster. The move stands in for the difference from a class's mean, and the place reached for the
mean, so no number of clusters has to be chosen.
"""

from dataclasses import dataclass

import numpy as np

from metricscope.geometry.euclidean import squared_norms
from metricscope.learners.teaching.discriminant import discriminant, unit_trace
from metricscope.learners.teaching.space import Space, nearest_others, nearest_rows, some_of
from metricscope.support.blocks import blocks
from metricscope.support.deferred import sparse

#: The graph of neighbours is built on at most so many items.
_MOST_ITEMS = 3_000
#: An item's centre is its place after the first number of averagings; the scatters take the second.
_CENTRE_STEPS, _STEPS = 4, 12
#: The j-th neighbour has the weight j^−decay, and a neighbour that is not mutual has a share of it.
_DECAY, _ONE_WAY = 0.8, 0.2


@dataclass(frozen=True, eq=False)
class Clusters:
    """The scatters `within` and `between` the clusters of a space, each of trace 1.

    `members` are the rows that they were found from, and `centres` those rows' local centres.
    The centres of two neighbours are typically `spread` apart, as a squared distance.
    """

    space: Space
    members: np.ndarray
    within: np.ndarray
    between: np.ndarray
    centres: np.ndarray
    spread: float

    @classmethod
    def of(cls, space: Space) -> "Clusters":
        """The mean of two rounds: on the starting distance, and on what the first round learns."""
        members = some_of(len(space.X), _MOST_ITEMS)
        X = space.X[members, : space.n_learned]
        near = nearest_others(X, np.arange(len(X)), 8)
        within, between, centres = first = _averaged(X, X)
        Z = space.scaled(discriminant(within, between, space.variances, 0.1)(X))
        both = zip(first, _averaged(X, Z), strict=True)
        within, between, centres = ((one + other) / 2 for one, other in both)
        spread = max(float(np.median(squared_norms(centres - centres[near[:, -1]]))), 1e-12)
        return cls(space, members, within, between, centres, spread)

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


def _averaged(X: np.ndarray, Z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(within, between, centres) of the rows of X, whose neighbours are those of Z's rows."""
    n = len(X)
    # A small collection has small classes, across which many neighbours would reach.
    near = nearest_others(Z, np.arange(n), int(np.clip(n**0.75 / 14, 3, 14)))
    k = near.shape[1]
    weights = np.tile(np.arange(1, k + 1, dtype=np.float32) ** -_DECAY, n)
    links = sparse.csr_array((weights, (np.arange(n).repeat(k), near.ravel())), shape=(n, n))
    links = (links * links.T).sqrt() + _ONE_WAY * (links + links.T)
    average = (sparse.diags_array(1 / links.sum(axis=1)) @ links).astype(np.float32)
    moved = centres = np.ascontiguousarray(X)
    for step in range(1, _STEPS + 1):
        moved = average @ moved
        centres = moved if step == _CENTRE_STEPS else centres
    moves = X - moved
    return unit_trace(moves.T @ moves), unit_trace(moved.T @ moved), centres
