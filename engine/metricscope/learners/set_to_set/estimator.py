"""The set-to-set metric: many small projections of an SPD matrix, each with its own divergence.

Gao, Wu & Jia, "Set-to-Set Distance Metric Learning on SPD Manifolds", PRCV 2018.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from metricscope.data.pairs import Pairs
from metricscope.geometry.manifolds.constrained import Bounded, Frozen, Scaled
from metricscope.geometry.manifolds.flat import Flat, Positive
from metricscope.geometry.manifolds.product import Product
from metricscope.geometry.manifolds.spd import SPD, SPDPoint
from metricscope.geometry.manifolds.stiefel import QRStiefel, Stiefel
from metricscope.geometry.matrices import symmetric_part
from metricscope.learners.metric import Classifier
from metricscope.learners.plain import without_learning
from metricscope.learners.set_to_set import setup
from metricscope.learners.set_to_set.blend import Blender
from metricscope.learners.set_to_set.cost import Hinge, Point, SetToSetEvaluation, SetToSetProblem
from metricscope.learners.set_to_set.metric import SetToSetMetric
from metricscope.learners.set_to_set.policy import MOST_CLASSES, SetToSetPolicy
from metricscope.learners.set_to_set.prediction import tangent_classifier
from metricscope.learners.set_to_set.settings import DIVERGENCE_LIMITS, SetToSetSettings
from metricscope.learners.spd_transformer import SPDTransformer
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.optimize.batches import fixed_steps, minimize_in_rounds
from metricscope.optimize.iterate import Iterate, StopReason

#: The paper's ζs and ζd.
PUBLISHED_MARGINS = (5.0, 100.0)
#: Pairs are drawn anew after this many steps.
_ROUND = 10
#: Where most classes have fewer items, the nearest item predicts in place of a regression.
_FEWEST_TO_REGRESS = 3


class SetToSet(SPDTransformer, SetToSetSettings):
    """Learn a distance between SPD matrices from many small projections of each.

    An n×n matrix is projected to m matrices of size p×p. The distance (Eqs. 2 to 4) is

        dₖ = the (αₖ, βₖ) log-determinant divergence of WₖᵀXWₖ from WₖᵀYWₖ
        D(X, Y) = dᵀ M d

    W, every α and β, and the SPD matrix M are learned together. The cost penalises similar pairs
    that are farther than one margin and dissimilar pairs that are nearer than another, and adds
    λ times the Burg divergence of M from the identity.

    By default a part of the log-Euclidean distance is kept in D, so that it also suits classes
    that were not trained on, and `predict` uses regressions in the tangent space.

    It takes matrices of shape (N, n, n), and learns from labels or from pairs alone. Settings on
    "auto" are chosen on a validation part of the training data. `SetToSet.published` fixes them
    as in the paper's Algorithm 1.

    References
    ----------
    Z. Gao, Y. Wu and Y. Jia, "Set-to-Set Distance Metric Learning on SPD Manifolds", PRCV 2018.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("vowels")
    >>> model = ms.SetToSet(max_iter=5).fit(data.X[::4], data.y[::4])
    >>> model.pairwise_distances(data.X[:2], data.X[:3]).shape
    (2, 3)
    """

    kinds = ("spd",)
    weighs = True
    policy_class = SetToSetPolicy

    def learn(self, training: Training) -> Iterator[Step]:
        if not self.learning:
            yield from without_learning(self.plain_metric(training), StopReason.UNLEARNED)
            return
        denoising = 0.0 if training.supervision.labels is None else self.denoising
        single = self.precision == "single"
        space = setup.coordinates(training, self.whitening, denoising, self.power, single)
        p, m = self.shape_for(space.X.shape[1])
        start = (
            setup.starting_frame(training, space, self.init, m * p),
            np.tile([float(self.alpha), float(self.beta)], (m, 1)),
            SPDPoint.of(np.eye(m)),
        )
        problem_at = self._batches(training, space.X, start)
        if self.learning_rate is None:
            iterates = minimize_in_rounds(problem_at, start, "l-bfgs", _ROUND, self.max_iter)
        else:
            iterates = fixed_steps(problem_at, start, self.learning_rate, self.max_iter)
        blend = Blender(training, space, self.plain_weight) if self.plain_weight else None
        for iterate in iterates:
            yield _step(iterate, space, blend)

    def classifier(self, training: Training) -> Classifier | None:
        # The regressions cannot heed weights or given pairs, nor leave distractors out.
        supervision = training.supervision
        every_item_counts = len(supervision.identified) == len(training.X)
        if self.prediction == "nearest" or supervision.shapes_pairs or not every_item_counts:
            return None
        sizes = np.unique(training.labels, return_counts=True)[1]
        if not 1 < len(sizes) <= MOST_CLASSES or np.median(sizes) < _FEWEST_TO_REGRESS:
            return None
        return training.cached("tangent classifier", lambda: tangent_classifier(training))

    @classmethod
    def published(
        cls, n_components: int | None = None, n_manifolds: int | None = None, **settings: Any
    ) -> Self:
        """Make a learner that runs the paper's Algorithm 1, and searches for nothing.

        The paper gives no start, learning rate or number of steps, so these are ours. Each step
        uses a new batch of `n_pairs` pairs, where the paper uses them all. The manual's page on
        set-to-set lists every difference.

        Parameters
        ----------
        n_components, n_manifolds : int, optional
            The size p of each small matrix, and their number m.
        **settings
            Any other settings of `SetToSet`, in place of the paper's.

        Returns
        -------
        SetToSet
            An unfitted learner.
        """
        paper: dict[str, Any] = {
            "regularization": 0.01,
            "margins": "published",
            "sampling": "random",
        }
        start = {"init": "random", "alpha": 1.0, "beta": 1.0}
        as_given = {"power": 1.0, "whitening": 0.0, "denoising": 0.0}
        paper |= {"plain_weight": 0.0, "prediction": "nearest"}
        descent = {"learning_rate": 3e-5, "n_pairs": 300, "max_iter": 300}
        return cls(
            n_components, n_manifolds, **{**paper, **as_given, **start, **descent, **settings}
        )

    def _transformed(self, X: np.ndarray) -> np.ndarray:
        if not isinstance(self.metric_, SetToSetMetric):  # the plain distance was kept
            return X.copy()
        small = self.metric_.small_matrices(self.metric_.prepare(X))
        _, m, p, _ = small.shape
        joined = np.einsum("nkij,kl->nkilj", symmetric_part(small), np.eye(m))
        return joined.reshape(len(X), m * p, m * p)

    def _manifold(self, start: Point) -> Product:
        W, A, _ = start
        fixed_rate = self.learning_rate is not None  # then the updates are those of Eqs. 18 and 19
        divergences = (Flat if fixed_rate else Positive)(*A.shape)
        free = (
            (QRStiefel if fixed_rate else Stiefel)(*W.shape),
            Bounded(Scaled(divergences, self.divergence_rate), *DIVERGENCE_LIMITS),
            SPD(len(A)),
        )
        frozen = self.freeze_w, self.freeze_a, self.freeze_m
        return Product(
            *(Frozen(x) if held else f for x, held, f in zip(start, frozen, free, strict=True))
        )

    def _batches(
        self, training: Training, X: np.ndarray, start: Point
    ) -> Callable[[Point], SetToSetProblem]:
        """point → the cost on a new batch of pairs. The first batch sets the margins."""
        rng, manifold = training.rng(), self._manifold(start)
        hinge = Hinge(*PUBLISHED_MARGINS) if self.margins == "published" else None

        def problem_at(point: Point) -> SetToSetProblem:
            nonlocal hinge
            drawn = setup.draw_pairs(training, X, point, self.sampling, self.n_pairs, rng)
            items, places = np.unique(drawn.items.ravel(), return_inverse=True)
            problem = SetToSetProblem(
                X if len(items) == len(X) else X[items],
                Pairs(places.reshape(-1, 2), drawn.same),
                manifold,
                hinge or Hinge(*PUBLISHED_MARGINS),
                self.regularization,
                not self.freeze_w,
            )
            if hinge is None:
                hinge = Hinge.calibrated(problem.evaluate(point).distances, drawn.same)
            return replace(problem, hinge=hinge)

        return problem_at


def _step(
    iterate: Iterate[SetToSetEvaluation], space: setup.Coordinates, blend: Blender | None
) -> Step:
    here = iterate.evaluation
    W, A, M = here.point
    metric = SetToSetMetric(space.unit * W, A, M.matrix, stages=space.stages)
    pair_cost = partial(_pair_cost, here.problem.hinge, here.terms["regularizer"])
    return Step.of(
        iterate,
        blend(metric) if blend else metric,
        terms=here.terms,
        parameters={"W": W, "A": A, "M": M.matrix},
        pair_cost=None if blend else pair_cost,  # the cost is not one of blended distances
    )


def _pair_cost(hinge: Hinge, burg: float, distances: np.ndarray, same: np.ndarray) -> float:
    return float(hinge(distances, same)[0].sum()) + burg
