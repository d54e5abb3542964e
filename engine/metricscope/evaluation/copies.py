"""Exact and near copies among the items, which would flatter any score if a split parted them."""

from dataclasses import dataclass, replace

import numpy as np

from metricscope.evaluation.near_copies import near_copy_links
from metricscope.evaluation.supervision import Supervision
from metricscope.support.blocks import blocks
from metricscope.support.deferred import csgraph, sparse
from metricscope.support.rows import is_mapped, take_rows

#: Equal rows are copies if there are this many times more of them than chance explains.
_BEYOND_CHANCE = 5
#: Whole-number rows that occur this often on average are the few states of something.
_STATE_REPEATS = 10


@dataclass(frozen=True)
class CopyCount:
    """What a split found of copies."""

    #: Items that repeat another: a set of three copies counts two.
    found: int = 0
    #: Held-out items with a copy among the training items, which only a given split can have.
    across: int = 0
    #: Items that are not trained on, as a held-out class or group has a copy of them.
    left_out: int = 0

    def __str__(self) -> str:
        if not self.found:
            return ""
        found = f"Exact or near copies of another item: {self.found:,}."
        if self.across:
            return (
                f"{found} The given split has copies across it: {self.across:,} of its held-out "
                "items have one among the training items, which flatters the scores."
            )
        left_out = f", which leaves {self.left_out:,} of them unused" if self.left_out else ""
        return f"{found} Copies stay on one side of the split{left_out}."


def with_copies(supervision: Supervision, X: np.ndarray) -> Supervision:
    """`supervision` with the copies among these items marked, for `split` to keep together."""
    labels = supervision.labels
    if labels is None and supervision.pairs is not None:
        labels = linked(supervision.pairs[supervision.same], len(X))
    return replace(supervision, copies=find_copies(X, labels))


def find_copies(X: np.ndarray, labels: np.ndarray | None = None) -> np.ndarray | None:
    """A code for each item, which its exact and near copies share; or None if there are none.

    X holds vectors, SPD matrices or subspaces. Label codes help to tell a tight class from copies.
    """
    X = _as_rows(X)
    hashes = _hashes(X)
    _, firsts, codes, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    rows = np.sort(firsts)
    links = near_copy_links(X, rows, np.zeros_like(rows) if labels is None else labels[rows])
    if len(rows) < len(X):
        equal = np.column_stack([np.arange(len(X)), firsts[codes]])
        if _equal_by_chance(X, rows, hashes[rows], int((sizes > 1).sum())):
            equal = equal[np.isin(equal[:, 1], links)]
        links = np.concatenate([links, equal])
    return linked(links, len(X)) if len(links) else None


def linked(links: np.ndarray, n_items: int) -> np.ndarray:
    """A code for each item, shared by all that a chain of the (m, 2) links joins."""
    graph = sparse.coo_array((np.ones(len(links), bool), links.T), shape=(n_items, n_items))
    return csgraph.connected_components(graph, directed=False)[1]


def _as_rows(X: np.ndarray) -> np.ndarray:
    """Vectors as they are, and a short vector for each matrix."""
    if X.ndim == 2:
        return take_rows(X, np.arange(len(X))) if is_mapped(X) else X
    probes = np.random.default_rng(0).standard_normal((X.shape[1], 3))
    if X.shape[1] != X.shape[2]:  # YYᵀ is the same for every basis Y of a subspace
        return (X @ (X.mT @ probes)).reshape(len(X), -1)
    # Logarithms and correlations, so that neither an item's size nor a channel's unit matters.
    deviations = np.sqrt(X.diagonal(axis1=1, axis2=2))[:, :, None]
    mixed = X @ (probes / deviations) / deviations / np.sqrt(3)
    return np.concatenate([2 * np.log(deviations), mixed], axis=2).reshape(len(X), -1)


def _hashes(X: np.ndarray, columns: slice = slice(None)) -> np.ndarray:
    """A number for each row that is equal for equal rows. It is a sum over the columns."""
    drawn = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64)
    weights = np.asarray(2 * drawn + 1)
    hashes = np.empty(len(X), np.uint64)
    for rows in blocks(len(X), 2**16 // X.shape[1]):
        bits = np.add(X[rows, columns], 0.0, dtype=np.float64).view(np.uint64)  # −0 becomes 0
        bits ^= bits >> 32  # round numbers differ only in their highest bits
        bits *= weights[columns]
        bits ^= bits >> 29
        hashes[rows] = bits.sum(axis=1)
    return hashes


def _equal_by_chance(X: np.ndarray, rows: np.ndarray, hashes: np.ndarray, n_repeated: int) -> bool:
    """Whether the table has so few possible rows that independent items often coincide.

    If H pairs of distinct rows differ only in some columns, where two rows agree with probability
    c, then about H·c/(1 − c) more pairs agree there too.
    """
    n, step = X.shape[1], -(-len(rows) * X.shape[1] // 2**19)
    sample, hashes = X[rows[::step]], hashes[::step]
    if len(X) >= _STATE_REPEATS * len(rows) and len(np.unique(sample)) <= sample.size / 2:
        return True
    n_pairs = len(sample) * (len(sample) - 1) / 2
    for width in 2 ** np.arange(max(n // 2, 1).bit_length()):
        for start in np.unique(np.linspace(0, n - width, 8, dtype=int)):
            inside = _hashes(sample, slice(start, start + width))
            agree = _equal_pairs(inside) / (n_pairs + 1)
            expected = step**2 * _equal_pairs(hashes - inside) * agree / (1 - agree)
            if n_repeated <= _BEYOND_CHANCE * expected:
                return True
    return len(rows) < 10


def _equal_pairs(hashes: np.ndarray) -> float:
    sizes = np.unique(hashes, return_counts=True)[1]
    return float(sizes @ (sizes - 1) / 2)
