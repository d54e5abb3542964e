"""DRML and kDRML: a subspace W and a metric M within it, learned together.

Harandi, Salzmann & Hartley, "Joint Dimensionality Reduction and Metric Learning: A Geometric
Take", ICML 2017.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Self
from weakref import ref

import numpy as np

from metricscope.data.pairs import usual_pair_count
from metricscope.errors import InputError
from metricscope.learners.drml import setup
from metricscope.learners.drml.cost import DRMLEvaluation, DRMLProblem
from metricscope.learners.drml.geometries import GEOMETRIES
from metricscope.learners.drml.policy import DRMLPolicy
from metricscope.learners.drml.ranking.space import MOST_KEPT
from metricscope.learners.drml.ranking.steps import ranking_steps
from metricscope.learners.drml.settings import SAMPLE_SIZE, USUAL_DIMENSION, DRMLSettings
from metricscope.learners.losses import LOSSES, Loss, PairLoss
from metricscope.learners.metric import Metric, VectorMetric
from metricscope.learners.plain import without_learning
from metricscope.learners.preprocessing.features import Features, borrowed
from metricscope.learners.preprocessing.kernel_features import (
    check_span,
    feature_dimension,
    kernel_features,
    kernels_to_try,
)
from metricscope.learners.preprocessing.precision import LEAST_WORK, float_type
from metricscope.learners.step import Step
from metricscope.learners.teaching.fitting import steps_from_marks
from metricscope.learners.teaching.space import usual_start
from metricscope.learners.training import Training
from metricscope.optimize.descent import minimize
from metricscope.optimize.iterate import Iterate, StopReason
from metricscope.settings import is_auto

#: The margin loss's gradient grows as β², and past this its square may overflow float32.
_SHARPEST_IN_SINGLE = 1e4


class DRML(DRMLSettings):
    """Learn a subspace W and a metric M within it together. A `kernel` makes it kDRML.

    The distance (Eq. 5) is

        d²(x, x̃) = (x − x̃)ᵀ W M Wᵀ (x − x̃)

    where W is n×p with orthonormal columns, and M is symmetric positive definite. It learns from
    labels or from pairs alone. Settings on "auto" are chosen on a validation part of the training
    data.

    By default it starts from within-class whitening and PCA. It then minimises, in minibatches, a
    softmax loss that ranks each item's matches ahead of other items. A few marks on a search's
    neighbours are learned from in closed form instead, as `Teacher` does (`loss="marks"`).

    `DRML.published` is the paper's method. It minimises a cost on pairs (Eq. 9) by Riemannian
    conjugate gradient, where the sign is + for a similar pair:

        cost = Σ log(1 + exp(±β·d²)) + λ·Burg(M, M₀)

    References
    ----------
    M. Harandi, M. Salzmann and R. Hartley, "Joint Dimensionality Reduction and Metric Learning:
    A Geometric Take", ICML 2017.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.DRML(n_components=2).fit(data.X, data.y)
    >>> model.transform(data.X[:5]).shape
    (5, 2)
    """

    weighs = True
    policy_class = DRMLPolicy

    def learn(self, training: Training) -> Iterator[Step]:
        if not self.learning:
            yield from without_learning(self.plain_metric(training), StopReason.UNLEARNED)
            return
        if self.loss == "marks":
            start = VectorMetric(stages=self.features(training).stages) if self.kernel else None
            start = start or usual_start(training, self.scaling)
            yield from steps_from_marks(training, start, self.given_dimension)
            return
        if self.whitening and not isinstance(self.init, str):
            raise InputError("A given init cannot be combined with whitening. Set whitening=0.")
        if self.ranks:
            sample = training.sample(max(SAMPLE_SIZE, self.n_landmarks))
            features, p = self._features_and_dimension(sample, self._kernel_components(training))
            yield from ranking_steps(self, training, sample, features, p)
            return
        problem, features = self.problem(training)
        start = problem.factorization.start
        for iterate in minimize(problem, start, self.optimizer, self.max_iter, self.tolerance):
            yield _step(iterate, problem, features)

    def _kernel_components(self, training: Training) -> int | None:
        """How many of a kernel's principal components the softmax loss works on. None is all."""
        if not isinstance(self.init, str):
            return None
        useful = max(8 * training.X[0].size, 256)  # a kernel of few features has few that matter
        affordable = max(MOST_KEPT // len(training.X), setup.WHITENED_DIMENSION)
        return max(min(useful, affordable), self.given_dimension or 0)

    def _features_and_dimension(
        self, training: Training, most: int | None = None
    ) -> tuple[Features, int]:
        size = training.X.size if self.kernel is None else len(training.X) ** 2
        if not self.ranks:  # many pairs are much work, however few the features
            given = training.supervision.pairs
            usual = usual_pair_count(len(training.X)) if given is None else len(given)
            n_pairs = min(self.n_pairs or usual, usual)
            size = max(size, n_pairs * LEAST_WORK["entries"] // LEAST_WORK["pairs"])
        precision = "double" if self.beta > _SHARPEST_IN_SINGLE else self.precision
        features = self.features(training, float_type(size, "entries", precision), most)
        n_items, n = features.X.shape
        p = self.given_dimension or min(USUAL_DIMENSION, n, n_items - 1)
        check_span(features, p)
        return features, p

    def problem(self, training: Training) -> tuple[DRMLProblem, Features]:
        """Prepare the features, the pairs and the start, and give a pair loss's cost with them."""
        features, p = self._features_and_dimension(training)
        if isinstance(self.init, str):
            features = setup.in_span(training, features, p)
            if self.whitening:
                features = setup.whitened(training, features, self.whitening, p)
        prior = setup.prior_point(self.prior, p)
        # Rotations change the cost unless M₀ is a multiple of I, and then there is no quotient.
        geometry = (
            "product" if np.ndim(self.prior) and self.geometry == "quotient" else self.geometry
        )
        problem = DRMLProblem(
            features.X,
            setup.choose_pairs(training, features, self.sampling, self.n_pairs),
            GEOMETRIES[geometry](setup.starting_frame(training, features, self.init, p), prior),
            prior,
            LOSSES[self.loss] if isinstance(self.loss, str) else self.loss,
            beta=self.beta,
            regularization=self.regularization,
            cosine=self.scoring == "cosine",
            normalize=self.normalize,
        )
        return problem, features

    def features(
        self, training: Training, dtype: Any = np.float64, most: int | None = None
    ) -> Features:
        if self.kernel is None:
            plain = self.scoring == "euclidean" and self.scaling_for(training) == "none"
            may_borrow = (
                plain and not self.ranks and dtype == np.float32 and training.kind == "vectors"
            )
            own = training.cached("borrowed", lambda: borrowed(training.X)) if may_borrow else None
            return own or super().features(training, dtype)
        return kernel_features(
            training,
            self.kernel,
            n_landmarks=self.n_landmarks,
            bandwidth=self.bandwidth,
            degree=self.degree,
            scaling=self.scaling_for(training),
            dtype=dtype,
            most=most,
        )

    def plain_metric(self, training: Training) -> Metric:
        p = self.given_dimension
        if p is None and self.nested:  # the principal axes are in order, and the features are not
            p = min(USUAL_DIMENSION, feature_dimension(training), len(training.X) - 1)
            return replace(self, n_components=p).plain_metric(training)
        if self.kernel == "precomputed" or (p or 0) > feature_dimension(training):
            # The features themselves have no distance of this dimension; the kernel's is used.
            kernel = kernels_to_try(training)[0] if is_auto(self.kernel) else self.kernel
            features = replace(self, kernel=kernel, bandwidth=1.0).features(training)
            return VectorMetric(features.axes(p)[1] if p else None, stages=features.stages)
        return super().plain_metric(training)

    @classmethod
    def published(cls, n_components: int | None = None, **settings: Any) -> Self:
        """Make a learner with the paper's loss and geometry, which searches for nothing.

        It differs from the printed paper in its units. It keeps `normalize=True`, so each kind of
        pair has half the weight, β is divided by the mean d² at the start, and λ by p. With as
        many pairs of each kind, that cost is Eq. 9 in other units. `normalize=False` is Eq. 9 as
        printed. The paper gives no β, λ or start, so these are ours: 1, 0.01 and PCA. The manual's
        page on DRML lists every difference.

        Parameters
        ----------
        n_components : int, optional
            The dimension p of the subspace.
        **settings
            Any other settings of `DRML`, in place of the paper's.

        Returns
        -------
        DRML
            An unfitted learner.
        """
        paper = {"beta": 1.0, "regularization": 0.01, "loss": "logistic", "max_iter": 25}
        plain = {"init": "pca", "sampling": "random", "scoring": "euclidean", "scaling": "none"}
        bare = {"whitening": 0.0, "bandwidth": 1.0, "gathering": 0.0, "prediction": "nearest"}
        return cls(n_components, **{**paper, **plain, **bare, **settings})


def _step(iterate: Iterate[DRMLEvaluation], problem: DRMLProblem, features: Features) -> Step:
    """An iterate as a Step, whose metric is the map L with LLᵀ = FMFᵀ."""
    here = iterate.evaluation
    F, M = problem.factorization.factors(here.point)
    values, vectors = M.eigenpairs
    R = (vectors * np.sqrt(values))[:, ::-1].astype(F.dtype)  # the most stretched axis first
    total = float(problem.loss.weights.sum())
    scale = problem.loss.loss, problem.beta, here.threshold, total, here.terms["regularizer"]
    step = Step.of(
        iterate,
        VectorMetric(F @ R, problem.cosine, stages=features.stages),
        terms=here.terms,
        parameters={"W": F, "M": problem.factorization.regularized(here.point).matrix},
        pair_cost=partial(_pair_cost, *scale),
    )
    return replace(
        step, training_embeddings=_TrainingEmbeddings(here, VectorMetric(R, problem.cosine))
    )


class _TrainingEmbeddings:
    """X·L is Z·R, and the optimiser has Z. The reference is weak, so that kept Steps stay small."""

    def __init__(self, here: DRMLEvaluation, of_Z: VectorMetric) -> None:
        self._here, self._of_Z = ref(here), of_Z

    def __call__(self) -> np.ndarray | None:
        here = self._here()
        return None if here is None else self._of_Z.embed(here.point_and_Z[1])


def _pair_cost(
    loss: Loss, beta: float, b: float, total: float, burg: float, d: np.ndarray, same: np.ndarray
) -> float:
    return total * float(PairLoss(loss, same).values(beta * d**2, b).sum()) + burg
