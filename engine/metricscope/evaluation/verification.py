"""Same or different? The ROC curve and its scores, from the distances of pairs."""

from dataclasses import dataclass

import numpy as np

from metricscope.errors import InputError


@dataclass(frozen=True, eq=False)
class ROC:
    """The rates at which pairs are called "same" when their distance is at most each threshold.

    It starts at (0, 0), with a threshold of −∞. Tied distances make one diagonal segment.
    """

    thresholds: np.ndarray
    false_positive: np.ndarray
    true_positive: np.ndarray

    @property
    def auc(self) -> float:
        """The chance that a similar pair is nearer than a dissimilar one; a tie counts half."""
        return float(np.trapezoid(self.true_positive, self.false_positive))

    @property
    def eer(self) -> float:
        """The error rate where false accepts and false rejects are equally likely."""
        balance = self.false_positive + self.true_positive  # rises strictly; it is 1 at the EER
        return float(np.interp(1.0, balance, self.false_positive))

    @property
    def best_threshold(self) -> float:
        """The threshold of the highest `accuracy`, midway between two of these distances."""
        best = 1 + int((self.true_positive - self.false_positive)[1:].argmax())
        around = self.thresholds[best : best + 2]
        return float(around[0] + around[-1]) / 2

    def rates(self, threshold: float) -> tuple[float, float]:
        """(false positive rate, true positive rate) at a threshold."""
        at = np.searchsorted(self.thresholds, threshold, side="right") - 1
        return float(self.false_positive[at]), float(self.true_positive[at])

    def accuracy(self, threshold: float) -> float:
        """The mean of the accuracies on similar and on dissimilar pairs, so that chance is ½."""
        false_positive, true_positive = self.rates(threshold)
        return (true_positive + 1 - false_positive) / 2


def roc_curve(distances: np.ndarray, same: np.ndarray) -> ROC:
    """Compute the ROC curve for calling pairs similar when their distance is small.

    Parameters
    ----------
    distances : ndarray of shape (m,)
        The distance of each pair.
    same : ndarray of shape (m,)
        Whether each pair is similar. Both kinds must occur.

    Returns
    -------
    ROC
        The curve, with its `auc`, its equal error rate `eer` and its `best_threshold`.

    Examples
    --------
    >>> from metricscope.evaluation.verification import roc_curve
    >>> roc_curve([0.1, 0.4, 0.3, 0.9], [True, True, False, False]).auc
    0.75
    """
    same = np.asarray(same, dtype=bool)
    n_similar = np.count_nonzero(same)
    if n_similar in (0, len(same)):
        raise InputError("An ROC curve needs similar and dissimilar pairs. Give some of each.")
    ordered, flags = sort_with_flags(np.asarray(distances), same)
    thresholds, hits = np.concatenate([[-np.inf], ordered]), np.zeros(len(same) + 1)
    hits[1:] = flags.cumsum()
    misses = np.arange(len(hits), dtype=float) - hits
    if (tied := thresholds[1:] == thresholds[:-1]).any():
        last = np.append(~tied, True)
        thresholds, hits, misses = thresholds[last], hits[last], misses[last]
    return ROC(thresholds, misses / (len(same) - n_similar), hits / n_similar)


def check_distances(distances: np.ndarray) -> None:
    """Refuse NaN and negative distances."""
    if distances.size and not distances.min() >= 0:
        raise InputError(
            "Some distances are NaN or negative. Check the items for missing values, and give "
            "distances rather than similarities."
        )


def sort_with_flags(distances: np.ndarray, flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distances sorted along the last axis, and their flags. Among ties, False comes first."""
    check_distances(distances)
    # Non-negative floats sort like their bits, and the sign bit is free to make room for the
    # flag: one plain sort, which is several times quicker than an argsort.
    keys = np.asarray(distances, dtype=np.float64).view(np.uint64) << 1
    keys |= flags
    keys.sort(axis=-1)
    ordered_flags = keys.astype(np.uint8) & 1
    keys >>= 1
    return keys.view(np.float64), ordered_flags.view(bool)
