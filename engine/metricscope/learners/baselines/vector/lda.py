"""Linear discriminant analysis, with its covariances shrunk towards their diagonals."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from metricscope.geometry.euclidean import squared_norms
from metricscope.geometry.principal import leading_axes
from metricscope.learners.baselines.blending import plain_share
from metricscope.learners.baselines.vector.base import Baseline, ratio_steps
from metricscope.learners.common_settings import plain_weight_setting
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.settings import setting
from metricscope.support.deferred import sparse

#: If most classes are smaller, they are too small to choose a shrinkage each, and share one.
_FEWEST_FOR_OWN_SHRINKAGE = 5


class LDA(Baseline):
    """Shrinkage LDA: the axes along which the classes differ most, against their own spread.

    With S_w and S_t the within-class and total covariances, each shrunk, the axes v solve

        (S_t − S_w)·v = λ·S_w·v,  with vᵀS_w·v = 1

    and those of the largest λ are kept: at most one fewer than there are classes. It needs labels.
    With `plain_weight=0` it is scikit-learn's `LinearDiscriminantAnalysis(solver="eigen")`, whose
    `shrinkage="auto"` is "ledoit-wolf" here. The cost shown is the within-class variance over the
    total.

    References
    ----------
    R. A. Fisher, "The Use of Multiple Measurements in Taxonomic Problems", Annals of Eugenics,
    1936. O. Ledoit and M. Wolf, "A Well-Conditioned Estimator for Large-Dimensional Covariance
    Matrices", Journal of Multivariate Analysis, 2004.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.LDA(n_components=2).fit(data.X, data.y)
    >>> model.transform(data.X[:5]).shape
    (5, 2)
    """

    needs = "labels"
    weighs = True
    most_dimensions = 1024

    # fmt: off
    shrinkage: Any = setting(
        "ledoit-wolf", "Shrinkage",
        'How far each covariance is moved towards a sphere. With "ledoit-wolf" a formula decides, '
        "and each feature keeps its own variance.",
        choices=("ledoit-wolf",), limits=(0.0, 1.0), slider=(1e-4, 1.0), log=True,
        trials=("ledoit-wolf", 0.1, 0.5, 0.01))
    plain_weight: Any = plain_weight_setting(adaptive=True)
    # fmt: on

    def learn(self, training: Training) -> Iterator[Step]:
        space, weights = self.space(training), training.supervision.item_weights
        X, labels = space.X, np.unique(training.labels, return_inverse=True)[1]
        weights = np.full(len(X), 1 / len(X)) if weights is None else weights / weights.sum()
        members = sparse.csc_array((weights, labels, np.arange(len(X) + 1)))
        residuals = X - (members @ X / members.sum(axis=1)[:, None])[labels]
        roots, sizes = np.sqrt(weights)[:, None], np.bincount(labels)
        residuals *= roots
        parts = [residuals]
        if isinstance(self.shrinkage, str) and np.median(sizes) >= _FEWEST_FOR_OWN_SHRINKAGE:
            parts = np.split(residuals[np.argsort(labels, kind="stable")], np.cumsum(sizes)[:-1])
        within = shrunk_scatter(parts, self.shrinkage)
        total = shrunk_scatter([roots * (X - weights @ X)], self.shrinkage)
        count = min(len(sizes) - 1, space.p, X.shape[1])
        floor = np.diag(1e-10 * (1 + within.diagonal()))
        L = leading_axes(total - within, within + floor, count)[1]
        plain = plain_share(self.plain_weight, training, X)
        if not self.plain_weight and self.given_dimension is None:
            space = replace(space, p=count)
        return ratio_steps(space, space.blended(L, plain), within, total)


def shrunk_scatter(parts: list[np.ndarray], shrinkage: Any) -> np.ndarray:
    """The sum of RᵀR over some sets of centred rows R, each shrunk by itself."""
    n = parts[0].shape[1]
    scatter, diagonal, short = np.zeros((n, n)), np.zeros(n), []
    for R in parts:
        variances = np.einsum("ij,ij->j", R, R)
        own = R.T @ R if len(R) >= n else None
        if isinstance(shrinkage, str):
            scales = np.where(variances > 1e-20, variances, variances.mean() or 1.0)
            share = _ledoit_wolf(R, own, scales)
            diagonal += share * np.mean(variances / scales) * scales
        else:
            share = shrinkage
            diagonal += share * variances.mean()
        if own is None:  # one product serves all the small classes
            short.append(np.sqrt(1 - share) * R)
        else:
            scatter += (1 - share) * own
    if short:
        R = np.concatenate(short)
        scatter += R.T @ R
    return scatter + np.diag(diagonal)


def _ledoit_wolf(R: np.ndarray, scatter: np.ndarray | None, scales: np.ndarray) -> float:
    """The shrinkage for ZᵀZ, with Z = R/√scales: its sampling error over its distance from μI."""
    Z = R / np.sqrt(scales)
    lengths = squared_norms(Z)
    # ‖ZᵀZ‖ = ‖ZZᵀ‖, so the smaller of the two serves.
    size = np.sum((Z @ Z.T) ** 2) if scatter is None else (1 / scales) @ scatter**2 @ (1 / scales)
    distance = size - lengths.sum() ** 2 / R.shape[1]
    error = lengths @ lengths - size / len(R)
    return float(np.clip(error / distance, 0, 1)) if distance > 1e-12 * size else 0.0
