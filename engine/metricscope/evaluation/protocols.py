"""Ways to hold items out, so that a score means what the task needs it to mean."""

from dataclasses import dataclass, field, replace

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.copies import CopyCount
from metricscope.evaluation.supervision import Supervision

PROTOCOLS = {
    "stratified": "New items of known classes",
    "identities": "Classes never seen in training",
    "grouped": "Groups never seen in training",
    "given": "The split that came with the data",
    "folds": "The folds of pairs that came with the data",
    "pairs": "Pairs with an item never seen in training",
    "queries": "Queries never seen in training",
}
_NEEDS = {
    "stratified": ("labels",),
    "identities": ("labels",),
    "grouped": ("labels", "groups"),
    "given": ("labels", "is_test"),
    "folds": ("folds",),
    "pairs": ("pairs",),
    "queries": ("relevance",),
}


@dataclass(frozen=True, eq=False)
class Split:
    """Item numbers to train on and to hold out; for a protocol of pairs, their rows too."""

    protocol: str
    train: np.ndarray
    held_out: np.ndarray
    train_pairs: np.ndarray | None = None
    held_out_pairs: np.ndarray | None = None
    copies: CopyCount = field(default_factory=CopyCount)


def protocols_for(supervision: Supervision) -> list[str]:
    """The protocols that these data allow."""
    if supervision.relevance is not None:
        return ["queries"] if supervision.is_test is None else ["given", "queries"]
    return [
        p
        for p in PROTOCOLS
        if all(getattr(supervision, need) is not None for need in _NEEDS[p])
        and (p != "identities" or supervision.values is None)
    ]


def choose_protocol(supervision: Supervision, protocol: str = "auto") -> str:
    """Check a protocol against the data, or for "auto" pick the strictest that they call for."""
    allowed = protocols_for(supervision)
    if not allowed:
        raise InputError("These data have no labels and no pairs. Give one or the other.")
    if protocol != "auto":
        if protocol not in allowed:
            raise InputError(
                f"The protocol {protocol!r} does not fit these data. Use {' or '.join(allowed)}."
            )
        return protocol
    if supervision.relevance is not None:
        return "given" if _distinct(supervision.is_test) > 1 else "queries"
    if supervision.labels is None or supervision.pairs is not None:
        return "folds" if _distinct(supervision.folds) > 1 else "pairs"
    if _distinct(supervision.is_test) > 1:
        return "given"
    if _distinct(supervision.groups) > 1:
        return "grouped"
    if supervision.values is not None:
        return "stratified"
    sizes = np.unique(supervision.labels, return_counts=True)[1]
    # Many classes of a few items each are identities, and the next one met will be new.
    few_each = len(sizes) >= 20 and np.median(sizes) <= 4
    marked = supervision.is_query is not None and len(sizes) >= 4
    return "identities" if few_each or marked or supervision.cameras is not None else "stratified"


def inner_protocol(supervision: Supervision, protocol: str) -> str:
    """The protocol for validating within a training part: the outer one, where it still applies."""
    spent = (
        protocol == "given"
        or (protocol == "grouped" and _distinct(supervision.groups) < 2)
        or (protocol == "folds" and _distinct(supervision.folds) < 2)
    )
    return choose_protocol(supervision, "auto" if spent else protocol)


def split(supervision: Supervision, protocol: str, seed: int, fraction: float) -> Split:
    """Hold out about `fraction` of the data.

    Folds and groups take turns, so that consecutive seeds cover them all. Marked copies stay on
    one side, unless the split came with the data. Junk is on neither, and distractors are held out.
    """
    protocol = choose_protocol(supervision, protocol)
    if supervision.relevance is not None:
        return _counted(_split_queries(supervision, protocol, seed, fraction), supervision.copies)
    if supervision.pairs is not None and protocol in ("folds", "pairs"):
        return _counted(_split_pairs(supervision, protocol, seed, fraction), supervision.copies)
    items = supervision.identified
    known = supervision if len(items) == supervision.n_items else supervision.take(items)
    held = _held_out(known, protocol, seed, fraction)
    trained = ~held
    if known.copies is not None and protocol != "given":
        # A copy in another class or group cannot change sides, as its class or group would too.
        trained &= ~np.isin(known.copies, known.copies[held])
    if not (trained.any() and held.any()):
        cause = "" if known.copies is None else ", as copies of one item must stay together"
        raise InputError(
            f"The {protocol} protocol leaves one side of the split empty{cause}. "
            "Give more items of each class, or use another protocol."
        )
    held_out = items[held]
    if supervision.is_distractor is not None:
        held_out = np.union1d(held_out, np.flatnonzero(supervision.is_distractor))
    parts = Split(protocol, items[trained], held_out)
    return _counted(parts, supervision.copies, left_out=int(np.count_nonzero(~held & ~trained)))


def _held_out(supervision: Supervision, protocol: str, seed: int, fraction: float) -> np.ndarray:
    labels, rng = supervision.labels, np.random.default_rng(seed)
    assert labels is not None
    if protocol == "stratified":
        originals, places = _originals(supervision)
        return _stratified(labels[originals], fraction, rng)[places]
    if protocol == "identities":
        classes = rng.permutation(np.unique(labels))
        if len(classes) < 4:
            raise InputError(
                f"Holding out whole classes needs 4 or more, but there are {len(classes)}. "
                "Use the stratified protocol."
            )
        count = np.clip(round(fraction * len(classes)), 2, len(classes) - 2)
        return np.isin(labels, classes[:count])
    if supervision.groups is not None and protocol == "grouped":
        return _in_turn(supervision.groups, fraction, seed, "groups")
    return np.asarray(supervision.is_test, dtype=bool)


def _originals(supervision: Supervision) -> tuple[np.ndarray, np.ndarray]:
    """(one item for each set of copies or single item, each item's place among those)."""
    if supervision.copies is None:
        return (np.arange(supervision.n_items),) * 2
    _, originals, places = np.unique(supervision.copies, return_index=True, return_inverse=True)
    return originals, places


def _counted(parts: Split, copies: np.ndarray | None, left_out: int = 0) -> Split:
    if copies is None:
        return parts
    across = 0
    if parts.protocol in ("given", "folds"):
        unseen = np.setdiff1d(parts.held_out, parts.train)  # folds can share an item
        across = int(np.isin(copies[unseen], copies[parts.train]).sum())
    return replace(parts, copies=CopyCount(len(copies) - _distinct(copies), across, left_out))


def _distinct(values: np.ndarray | None) -> int:
    return 0 if values is None else len(np.unique(values))


def _stratified(labels: np.ndarray, fraction: float, rng: np.random.Generator) -> np.ndarray:
    """Flag `fraction` of each class, leaving at least one item of it to train on."""
    # A shuffle, not one uniform number an item: data simulated from the same seed often begin with
    # those very numbers, and would be split along that feature.
    order = np.lexsort((rng.permutation(len(labels)), labels))
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    # Rounding the running total keeps the overall fraction right when classes are small.
    counts = np.diff(np.round(fraction * np.cumsum(sizes)), prepend=0).clip(max=sizes - 1)
    held = np.empty(len(labels), dtype=bool)
    held[order] = np.arange(len(labels)) - np.repeat(starts, sizes) < np.repeat(counts, sizes)
    return held


def _in_turn(units: np.ndarray, fraction: float, seed: int, name: str) -> np.ndarray:
    """Flag the members of about `fraction` of the units."""
    distinct = np.unique(units)
    if len(distinct) < 2:
        raise InputError(f"Holding out {name} needs two or more of them. Use another protocol.")
    count = int(np.clip(round(fraction * len(distinct)), 1, len(distinct) - 1))
    lap, turn = divmod(seed, len(distinct) // count)
    if count > 1:
        distinct = np.random.default_rng(lap).permutation(distinct)
    return np.isin(units, distinct[turn * count : (turn + 1) * count])


def _split_pairs(supervision: Supervision, protocol: str, seed: int, fraction: float) -> Split:
    pairs = supervision.pairs
    assert pairs is not None
    if supervision.folds is not None and protocol == "folds":
        held = _in_turn(supervision.folds, fraction, seed, "folds")
    else:
        # A pair is held out if either end is, so items go at the rate 1 − √(1 − fraction).
        originals, places = _originals(supervision)
        turns = np.random.default_rng(seed).permutation(len(originals))
        unseen = turns < len(originals) * (1 - np.sqrt(1 - fraction))
        held = unseen[places[pairs]].any(axis=1)
    train_rows, held_rows = np.flatnonzero(~held), np.flatnonzero(held)
    return Split(protocol, np.unique(pairs[~held]), np.unique(pairs[held]), train_rows, held_rows)


def _split_queries(supervision: Supervision, protocol: str, seed: int, fraction: float) -> Split:
    """Hold out queries with all their judgements. Every document is on the training side.

    Where no documents are set apart, any item with a similar one can be held out as a query.
    """
    pairs, same, documents = supervision.pairs, supervision.same, supervision.documents
    assert pairs is not None and same is not None
    asks = np.zeros(supervision.n_items, bool)
    asks[pairs[same] if documents is None else pairs[same, 0]] = True
    if protocol == "given":
        held = np.array(supervision.is_test, dtype=bool)
    else:
        # Without documents, a pair is lost if either end is, as in `_split_pairs`.
        share = fraction if documents is not None else 1 - np.sqrt(1 - fraction)
        units = _originals(supervision)[1]
        if supervision.groups is not None and _distinct(supervision.groups[asks]) > 1:
            units = supervision.groups
        turns = np.random.default_rng(seed).permutation(np.unique(units[asks]))
        held = np.isin(units, turns[: max(round(share * len(turns)), 1)])
    if documents is not None:
        held[documents] = False
    is_held = held[pairs].any(axis=1)
    if not (same[is_held].any() and same[~is_held].any()):
        raise InputError(
            "There are too few queries to hold some out and learn from the others. "
            "Give similar pairs or judgements for more of them."
        )
    train_rows, held_rows = np.flatnonzero(~is_held), np.flatnonzero(is_held)
    return Split(protocol, np.flatnonzero(~held), np.flatnonzero(held), train_rows, held_rows)
