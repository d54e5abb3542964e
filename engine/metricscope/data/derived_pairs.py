"""Training pairs that follow from a numeric target, or from weights."""

import numpy as np

from metricscope.data.pairs import Pairs, thin_pairs, usual_pair_count
from metricscope.geometry.ranges import draw_from_ranges

#: Values are similar within this many standard deviations, and dissimilar beyond this many.
_NEAR, _FAR = 0.15, 0.6


def value_gaps(values: np.ndarray) -> tuple[float, float]:
    """(the gap within which two values are similar, that beyond which they are dissimilar)."""
    # The interquartile range gives the deviation too, where a few values are huge.
    spread = float(values.std())
    spread = min(spread, float(np.ptp(np.percentile(values, [25, 75]))) / 1.35 or spread)
    near = max(_NEAR * spread, 1.001 * float(np.diff(np.sort(values)).min()))
    return near, max(_FAR * spread, near)


def value_pairs(values: np.ndarray, n_pairs: int | None, rng: np.random.Generator) -> Pairs:
    """Random pairs: similar where the two values are close, and dissimilar where far apart."""
    n_pairs = n_pairs or usual_pair_count(len(values))
    order = rng.permutation(len(values))
    order = order[np.argsort(values[order], kind="stable")]
    ordered, after = values[order], np.arange(1, len(values) + 1)
    near, far = (np.searchsorted(ordered, ordered + gap, "right") for gap in value_gaps(values))
    similar, dissimilar = (
        order[draw_from_ranges(starts, stops, n_pairs, rng)]
        for starts, stops in ((after, near), (far, np.full(len(values), len(values))))
    )
    same = np.arange(len(similar) + len(dissimilar)) < len(similar)
    return thin_pairs(Pairs(np.concatenate([similar, dissimilar]), same), n_pairs, rng)


def in_proportion(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` positions, each as often as its weight asks, to within one (systematic sampling)."""
    totals = np.cumsum(weights)
    marks = (np.arange(count) + rng.random()) * (totals[-1] / count)
    return np.searchsorted(totals, marks, side="right").clip(max=len(weights) - 1)


def weighted_pairs(
    pairs: Pairs, weights: np.ndarray, count: int, rng: np.random.Generator
) -> Pairs:
    """About `count` of the pairs, with repeats: of each kind, in proportion to their `weights`."""
    kinds = [rows for flag in (True, False) if len(rows := np.flatnonzero(pairs.same == flag))]
    rows = np.concatenate([r[in_proportion(weights[r], max(count // 2, 1), rng)] for r in kinds])
    return Pairs(pairs.items[rows], pairs.same[rows])
