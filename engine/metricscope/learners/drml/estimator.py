"""DRML and kDRML: a subspace W and a metric M within it, learned together.

Harandi, Salzmann & Hartley, "Joint Dimensionality Reduction and Metric Learning: A Geometric
Take", ICML 2017.
"""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Any, Self

import numpy as np

from metricscope.errors import InputError
from metricscope.learners.drml import setup
from metricscope.learners.drml.cost import DRMLEvaluation, DRMLProblem
from metricscope.learners.drml.geometries import GEOMETRIES
from metricscope.learners.drml.plan import drml_plan
from metricscope.learners.losses import LOSSES, Loss, PairLoss
from metricscope.learners.metric import Metric, VectorMetric
from metricscope.learners.plain import without_learning
from metricscope.learners.preprocessing.features import Features, borrowed
from metricscope.learners.preprocessing.kernel_features import (
    ALL_KERNELS,
    check_kernel,
    kernel_features,
    kernel_setting,
    kernels_to_try,
)
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.learners.tuning.search import Plan
from metricscope.learners.vector import VectorLearner
from metricscope.optimize.descent import OPTIMIZERS, minimize
from metricscope.optimize.iterate import Iterate, StopReason
from metricscope.settings import AUTO, Setting, is_auto, setting
from metricscope.support.memory import require_memory

#: p where none is given, if the data have that many dimensions.
USUAL_DIMENSION = 100
#: Features with fewer entries than this gain nothing from float32.
_SINGLE_PRECISION_SIZE = 200_000


class DRML(VectorLearner):
    """d²(x, x̃) = (x − x̃)ᵀWMWᵀ(x − x̃), with W on the Stiefel manifold and M SPD (Eq. 5).

    It learns from labels or from pairs alone, and a `kernel` makes it kDRML. Settings on "auto"
    are chosen on a validation part of the training data. `published` is the paper's method.
    """

    # fmt: off
    n_components: int | None = setting(
        None, "Dimension", f"The dimension of the subspace. None means up to {USUAL_DIMENSION}.",
        symbol="p", choices=(None,), limits=(1, math.inf))
    beta: Any = setting(
        AUTO, "Sharpness", "How abruptly the loss turns from satisfied to violated.",
        symbol="β", limits=(1e-300, 1e300), slider=(0.1, 100.0), log=True, trials=(3.0, 1.0, 10.0))
    regularization: Any = setting(
        AUTO, "Regularization", "The weight of the Burg term, which holds M near the prior.",
        symbol="λ", limits=(0.0, 1e12), slider=(1e-4, 100.0), log=True, trials=(1.0, 0.03))
    loss: Any = setting(
        AUTO, "Loss", "logistic is the paper's; threshold and margin learn where same ends.",
        choices=tuple(LOSSES), trials=("threshold", "logistic", "margin"), objects=True)
    kernel: str | None = setting(
        None, "Kernel", "The similarity in whose feature space the metric is learned.",
        choices=(None, *ALL_KERNELS), trials=("rbf",))
    init: Any = setting(
        AUTO, "Start", "The first W: principal axes, the axes that separate pairs best, or random.",
        choices=("pca", "discriminant", "random"), trials=("pca", "discriminant"), objects=True,
        advanced=True)
    max_iter: Any = setting(
        AUTO, "Steps", "The most steps to take. Stopping early guards against overfitting.",
        limits=(0, 100_000), slider=(0, 500), trials=(30,), advanced=True)
    _: KW_ONLY
    n_pairs: int | None = setting(
        None, "Training pairs", "How many pairs to learn from. None is 20 an item, or all given.",
        symbol="m", choices=(None,), limits=(2, 10**8), slider=(10, 50_000), log=True)
    sampling: str = setting(
        AUTO, "Pair sampling", "Draw pairs at random, from near neighbours, or half of each.",
        choices=("random", "neighbours", "mixed"), trials=("mixed", "neighbours", "random"),
        advanced=True)
    scoring: str = setting(
        AUTO, "Scoring", "Learn and compare positions, or only directions.",
        choices=("euclidean", "cosine"), trials=("euclidean", "cosine"), advanced=True)
    whitening: Any = setting(
        AUTO, "Whitening", "How far to even out, beforehand, the ways that similar items differ.",
        limits=(0.0, 0.999), trials=(0.5, 0.9, 0.0), advanced=True)
    geometry: str = setting(
        "quotient", "Geometry", "How the metric is factorised. fixed-w keeps W at its start.",
        choices=tuple(GEOMETRIES), advanced=True)
    optimizer: str = setting(
        "conjugate gradient", "Optimiser", "The rule for each step's direction.",
        choices=tuple(OPTIMIZERS), advanced=True)
    prior: Any = setting(
        1.0, "Prior", "The M that the run starts from and the Burg term pulls to: this times I.",
        symbol="M₀", limits=(1e-12, 1e12), slider=(0.01, 100.0), log=True, objects=True,
        advanced=True)
    bandwidth: Any = setting(
        AUTO, "Kernel width", "Multiplies the width that the training data suggest.",
        symbol="σ", limits=(1e-3, 1e3), slider=(0.1, 10.0), log=True, trials=(1.0, 2.0, 0.5),
        advanced=True)
    degree: int = setting(
        2, "Degree", "The power of the polynomial kernel.", limits=(1, 8), advanced=True)
    n_landmarks: int = setting(
        2000, "Landmarks", "The most training items that the kernel compares with.",
        limits=(2, 50_000), slider=(20, 3000), log=True, advanced=True)
    normalize: bool = setting(
        True, "Scale-free cost", "Make β and λ independent of units and size. Off is Eq. 9 raw.",
        choices=(True, False), advanced=True)
    precision: str = setting(
        "by size", "Precision", "The large products' floats: single is twice as quick.",
        choices=("by size", "single", "double"), advanced=True)
    tolerance: float = setting(
        1e-6, "Tolerance", "Stop when steps gain less than this share of all that was gained.",
        limits=(0.0, 1.0), slider=(1e-9, 0.1), log=True, advanced=True)
    learning: bool = setting(
        True, "Learn", "Off keeps the plain distance. The search turns it off if that is best.",
        choices=(True, False), advanced=True)
    # fmt: on

    @classmethod
    def published(cls, n_components: int | None = None, **settings: Any) -> Self:
        """The paper's method, with the settings passed and nothing automatic."""
        paper = {"beta": 1.0, "regularization": 0.01, "loss": "logistic", "max_iter": 25}
        plain = {"init": "pca", "sampling": "random", "scoring": "euclidean", "scaling": "none"}
        return cls(
            n_components, **{**paper, **plain, "whitening": 0.0, "bandwidth": 1.0, **settings}
        )

    @property
    def given_dimension(self) -> int | None:
        if self.n_components is not None:
            return self.n_components
        shaped = [np.shape(m)[1] for m in (self.init, self.prior) if np.ndim(m) == 2]
        return shaped[0] if shaped else None

    def free_settings(self) -> tuple[str, ...]:
        return tuple(n for n in super().free_settings() if n != "bandwidth" or self.kernel)

    def largest_dimension(self, training: Training) -> int:
        most = super().largest_dimension(training)
        if self.kernel is None:
            return most
        landmarks = min(len(training.X), self.n_landmarks) - 1
        return min(most, landmarks) if self.kernel == "linear" else landmarks

    def check(self, training: Training) -> None:
        check_kernel(self.kernel, training)
        super().check(training)
        if not isinstance(self.loss, str | Loss):
            raise InputError(f"loss cannot be {self.loss!r}. Use a loss's name, or a Loss.")
        p = self.given_dimension or 1
        setup.prior_point(self.prior, p)
        if not isinstance(self.init, str) and self.kernel is None and training.kind == "vectors":
            setup.checked_matrix(self.init, "init", (training.X.shape[1], p))
        if np.ndim(self.prior) and "factor" in self.geometry:
            raise InputError("LLᵀ has no M to give a prior matrix for. Use the product geometry.")
        require_memory(
            80 * p * (sum(training.X.shape[:2]) + 3 * p) + 150 * (self.n_pairs or 0),
            f"DRML with p={p:,}",
            "Lower n_components or n_pairs.",
        )

    def settings_for(self, training: Training) -> dict[str, Setting]:
        declared = super().settings_for(training)
        declared["kernel"] = kernel_setting(declared["kernel"], training)
        idle = {
            "bandwidth": self.kernel in (None, "linear", "chi2", "projection", "log-euclidean"),
            "degree": self.kernel != "polynomial",
            "n_landmarks": self.kernel is None,
            "sampling": training.supervision.pairs is not None,
            "scaling": training.kind != "vectors",
        }
        return {name: entry for name, entry in declared.items() if not idle.get(name)}

    def fallback(self, training: Training) -> dict[str, Any]:
        fixed: dict[str, Any] = {"kernel": kernels_to_try(training)[0]}
        if not isinstance(self.init, str):  # a given W is in the features' own coordinates
            fixed["whitening"] = 0.0
        return {name: fixed.get(name, value) for name, value in super().fallback(training).items()}

    def lighter(self, training: Training) -> dict[str, Any]:
        if len(training.X) < 5000:
            return {}
        return {"n_components": min(32, self.largest_dimension(training)), "n_pairs": 40_000}

    def plan(self, training: Training) -> Plan:
        declared = self.settings_for(training)
        if not isinstance(self.init, str):
            declared.pop("whitening")
        if (self.given_dimension or math.inf) <= 3:  # such a p is for a picture, not for a circle
            declared.pop("scoring")
        return drml_plan(self.fallback(training), declared)

    def plain_metric(self, training: Training) -> Metric:
        p = self.given_dimension
        if self.kernel == "precomputed" or (p or 0) > super().largest_dimension(training):
            # The features themselves have no distance of this dimension; the kernel's is used.
            kernel = kernels_to_try(training)[0] if is_auto(self.kernel) else self.kernel
            features = replace(self, kernel=kernel, bandwidth=1.0).features(training)
            return VectorMetric(features.axes(p)[1] if p else None, stages=features.stages)
        return super().plain_metric(training)

    def features(self, training: Training, dtype: Any = np.float64) -> Features:
        if self.kernel is None:
            plain = self.scoring == "euclidean" and self.scaling_for(training) == "none"
            may_borrow = plain and dtype == np.float32 and training.kind == "vectors"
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
        )

    def problem(self, training: Training) -> tuple[DRMLProblem, Features]:
        """The cost to minimise, and the features that it is a cost on."""
        size = training.X.size if self.kernel is None else len(training.X) ** 2
        large = self.precision == "by size" and size >= _SINGLE_PRECISION_SIZE
        dtype = np.float32 if large or self.precision == "single" else np.float64
        features = self.features(training, dtype)
        n_items, n = features.X.shape
        p = self.given_dimension or min(USUAL_DIMENSION, n, n_items - 1)
        if p > n:
            raise InputError(
                f"n_components (p) is {p}, but the kernel spans only {n} dimensions on these "
                f"data. Use {n} or less."
            )
        if isinstance(self.init, str):
            features = setup.in_span(training, features, p)
            if self.whitening:
                features = setup.whitened(training, features, self.whitening, p)
        elif self.whitening:
            raise InputError("A given init cannot be combined with whitening. Set whitening=0.")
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

    def learn(self, training: Training) -> Iterator[Step]:
        if not self.learning:
            yield from without_learning(self.plain_metric(training), StopReason.UNLEARNED)
            return
        problem, features = self.problem(training)
        start = problem.factorization.start
        for iterate in minimize(problem, start, self.optimizer, self.max_iter, self.tolerance):
            yield _step(iterate, problem, features)


def _step(iterate: Iterate[DRMLEvaluation], problem: DRMLProblem, features: Features) -> Step:
    here = iterate.evaluation
    F, M = problem.factorization.factors(here.point)
    values, vectors = M.eigenpairs
    L = F @ (vectors * np.sqrt(values))[:, ::-1].astype(F.dtype)  # the most stretched axis first
    total = float(problem.loss.weights.sum())
    scale = problem.loss.loss, problem.beta, here.threshold, total, here.terms["regularizer"]
    return Step.of(
        iterate,
        VectorMetric(L, problem.cosine, stages=features.stages),
        terms=here.terms,
        parameters={"W": F, "M": problem.factorization.regularized(here.point).matrix},
        pair_cost=partial(_pair_cost, *scale),
    )


def _pair_cost(
    loss: Loss, beta: float, b: float, total: float, burg: float, d: np.ndarray, same: np.ndarray
) -> float:
    return total * float(PairLoss(loss, same).values(beta * d**2, b).sum()) + burg
