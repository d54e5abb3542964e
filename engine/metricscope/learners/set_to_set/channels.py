"""What each projection Wₖ listens to, as weights on the channels."""

from typing import NamedTuple

import numpy as np

from metricscope.geometry.matrices import powm
from metricscope.learners.metric import Stage
from metricscope.learners.preprocessing.spd_stages import Congruence
from metricscope.learners.set_to_set.blend import BesideLogarithm
from metricscope.learners.set_to_set.metric import SetToSetMetric, project
from metricscope.support.deferred import optimize

_MOST_ITEMS = 200


class ChannelWeights(NamedTuple):
    """A row for each column of W, in W's order. Each row's largest entry is 1."""

    #: (m·p, n): how strongly the signal that the column extracts shows on each channel.
    learned: np.ndarray
    #: (m·p, n): the true source that is matched with each column, or NaN where none is.
    true: np.ndarray

    @property
    def likeness(self) -> float:
        """The mean correlation of the matched rows with their sources."""
        pairs = zip(self.learned, self.true, strict=True)
        return float(np.mean([np.corrcoef(a, b)[0, 1] for a, b in pairs if np.isfinite(b).all()]))


def channel_weights(
    metric: SetToSetMetric, X: np.ndarray, sources: np.ndarray | None = None
) -> ChannelWeights:
    """The weights of a metric on covariances X, beside those of any true `sources` (k, n).

    A column w extracts the signal wᵀx, and most of its own entries serve to cancel noise. So the
    weights given are C·w, for a mean covariance C: the signal's covariance with each channel.
    C is the harmonic mean, so that what leaks through in a few loud trials counts for little.
    Whitening is allowed for, but a matrix power and denoising are not.
    """
    X = X[:: max(len(X) // _MOST_ITEMS, 1)]
    filters = _whitener(metric.stages, X.shape[1]) @ metric.W
    small = project(X, filters, len(metric.M))[0].swapaxes(0, 1)
    columns = [W @ _unmixing(Y) for W, Y in zip(np.hsplit(filters, len(small)), small, strict=True)]
    learned = _peak_at_one(np.linalg.solve(np.linalg.inv(X).mean(axis=0), np.hstack(columns)).T)
    true = np.full(learned.shape, np.nan)
    if sources is not None:
        likeness = np.corrcoef(learned, sources)[: len(learned), len(learned) :]
        rows, matched = optimize.linear_sum_assignment(likeness, maximize=True)
        true[rows] = _peak_at_one(sources)[matched]
    return ChannelWeights(learned, true)


def _whitener(stages: tuple[Stage, ...], n: int) -> np.ndarray:
    first = stages[0] if stages else None
    if isinstance(first, BesideLogarithm):
        return _whitener(first.stages, n)
    return first.W if isinstance(first, Congruence) else np.eye(n)


def _unmixing(Y: np.ndarray) -> np.ndarray:
    """A basis in which the (N, p, p) matrices are near to diagonal, and as near to I as can be.

    A divergence is the same in every basis, so learning leaves a Wₖ's columns mixed. Unrelated
    sources vary only along the diagonal, so the axes of the matrices' main variation part them.
    """
    p, whitener = Y.shape[1], powm(Y.mean(axis=0), -0.5)
    Z = whitener @ Y @ whitener
    Z = (Z / np.linalg.trace(Z)[:, None, None]).reshape(len(Z), -1)
    main = np.linalg.svd(Z - Z.mean(axis=0), full_matrices=False)[2][0].reshape(p, p)
    basis = whitener @ np.linalg.eigh(main)[1]
    # This order does not depend on the sign of `main`, so rows stay put from step to step.
    return basis[:, optimize.linear_sum_assignment(np.abs(basis), maximize=True)[1]]


def _peak_at_one(rows: np.ndarray) -> np.ndarray:
    return rows / np.take_along_axis(rows, np.abs(rows).argmax(axis=1)[:, None], axis=1)
