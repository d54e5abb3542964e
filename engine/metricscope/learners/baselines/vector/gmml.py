"""GMML: a point on the SPD geodesic between what similar and dissimilar pairs each ask for."""

from collections.abc import Iterator

import numpy as np

from metricscope.learners.baselines.vector.base import Baseline
from metricscope.learners.baselines.vector.pair_covariances import pair_covariances, ridge_setting
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.optimize.iterate import StopReason
from metricscope.settings import setting


class GMML(Baseline):
    """Geometric mean metric learning: a compromise between what each kind of pair asks for.

    With S and D the covariances of the similar and of the dissimilar pairs' differences, plus μI,

        M = S⁻¹ #ₜ D

    is the point at t on the geodesic from S⁻¹ to D. It minimises (1 − t)·δ²(M, S⁻¹) + t·δ²(M, D),
    where δ is the affine-invariant distance. This closed form learns from labels or pairs alone.

    References
    ----------
    P. Zadeh, R. Hosseini and S. Sra, "Geometric Mean Metric Learning", ICML 2016.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.GMML(n_components=2).fit(data.X, data.y)
    >>> model.transform(data.X[:5]).shape
    (5, 2)
    """

    weighs = True
    most_dimensions = 500

    # fmt: off
    balance: float = setting(
        0.5, "Balance",
        "The balance between drawing similar pairs in (0) and pushing dissimilar pairs out (1).",
        symbol="t", limits=(0.0, 1.0), trials=(0.5, 0.1, 0.3))
    regularization: float = ridge_setting(0.1, 1.0, 0.001)
    # fmt: on

    def learn(self, training: Training) -> Iterator[Step]:
        space, t = self.space(training), self.balance
        identity = np.eye(space.X.shape[1])
        S, D = (C + self.regularization * identity for C in pair_covariances(training, space))

        def step(L: np.ndarray, to_S: float, to_D: float, stop: StopReason | None) -> Step:
            terms = {"similar": (1 - t) * to_S, "dissimilar": t * to_D}
            cost, iteration = sum(terms.values()), int(stop is not None)
            return Step(iteration, cost, space.metric(L), terms, stop=stop, parameters={"L": L})

        to_S, to_D = (_log_length(np.linalg.eigvalsh(C)) for C in (S, D))
        yield step(identity, to_S, to_D, None)
        # With S = RRᵀ and RᵀDR = UΛUᵀ, S⁻¹ #ₜ D = R⁻ᵀUΛᵗUᵀR⁻¹.
        R = np.linalg.cholesky(S)
        values, U = np.linalg.eigh(R.T @ D @ R)
        values = values.clip(min=self.regularization**2)  # as S, D ⪰ μI, bar rounding
        L = np.linalg.solve(R.T, U * values ** (t / 2))[:, ::-1]
        length = _log_length(values)
        yield step(L, t**2 * length, (1 - t) ** 2 * length, StopReason.CLOSED_FORM)


def _log_length(eigenvalues: np.ndarray) -> float:
    """δ²(A, I), from A's eigenvalues."""
    return float(np.sum(np.log(eigenvalues) ** 2))
