"""The set-to-set metric: many small projections of an SPD matrix, each with its own divergence.

Gao, Wu & Jia, "Set-to-Set Distance Metric Learning on SPD Manifolds", PRCV 2018.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Any, Self

import numpy as np

from metricscope.data.pairs import Pairs
from metricscope.errors import InputError
from metricscope.geometry.manifolds.constrained import Bounded, Frozen
from metricscope.geometry.manifolds.flat import Flat, Positive
from metricscope.geometry.manifolds.product import Product
from metricscope.geometry.manifolds.spd import SPD, SPDPoint
from metricscope.geometry.manifolds.stiefel import QRStiefel, Stiefel
from metricscope.learners.base import Learner
from metricscope.learners.plain import without_learning
from metricscope.learners.set_to_set import setup
from metricscope.learners.set_to_set.cost import Hinge, Point, SetToSetEvaluation, SetToSetProblem
from metricscope.learners.set_to_set.metric import SetToSetMetric
from metricscope.learners.spd_distance import affordable_eigenproblems
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.learners.tuning.search import Plan, greedy
from metricscope.optimize.batches import fixed_steps, minimize_in_rounds
from metricscope.optimize.iterate import Iterate, StopReason
from metricscope.settings import AUTO, Setting, is_auto, setting
from metricscope.support.memory import require_memory

#: α and β stay within these.
DIVERGENCE_LIMITS = (1e-3, 10.0)
#: The paper's ζs and ζd.
PUBLISHED_MARGINS = (5.0, 100.0)
#: Pairs are drawn anew after this many steps.
_ROUND = 10
#: p and m where they are not given, if n allows.
_USUAL_SIZE, _MOST_MANIFOLDS = 8, 20
#: The search tries p = n up to this n.
_LARGEST_WHOLE = 16
#: With more classes than this, denoising is off unless it is asked for.
_MOST_CLASSES = 1000


class SetToSet(Learner):
    """D(X, Y) = dᵀMd, where dₖ is a learned divergence of WₖᵀXWₖ from WₖᵀYWₖ (Eq. 4).

    It takes SPD matrices of shape (N, n, n), and learns from labels or from pairs alone.
    Settings on "auto" are chosen on a validation part of the training data. `published` is the
    paper's Algorithm 1.
    """

    kinds = ("spd",)
    fewest_to_validate = 60

    # fmt: off
    n_components: Any = setting(
        AUTO, "Matrix size", "The size of each small SPD matrix. None means up to 8.",
        symbol="p", choices=(None,), limits=(1, math.inf), trials=(None,))
    n_manifolds: Any = setting(
        AUTO, "Manifolds", "How many small matrices stand for an item. m·p cannot exceed n.",
        symbol="m", choices=(None,), limits=(1, math.inf), trials=(None,))
    regularization: Any = setting(
        0.03, "Regularization", "The weight of the Burg term, which holds M near I. The paper's ξ.",
        symbol="λ", limits=(0.0, 1e12), slider=(1e-4, 100.0), log=True, trials=(0.03, 0.3))
    max_iter: Any = setting(
        AUTO, "Steps", "The most steps to take. Stopping early guards against overfitting.",
        limits=(0, 100_000), slider=(0, 200), trials=(30,), advanced=True)
    _: KW_ONLY
    alpha: float = setting(
        0.5, "Starting α", "Where each divergence starts. α = β = ½ is Stein; near 0 is AIM.",
        symbol="α", limits=DIVERGENCE_LIMITS, slider=(0.01, 3.0), log=True)
    beta: float = setting(
        0.5, "Starting β", "Its partner. Where α and β differ, the distance is not symmetric.",
        symbol="β", limits=DIVERGENCE_LIMITS, slider=(0.01, 3.0), log=True)
    freeze_w: bool = setting(
        False, "Freeze W", "Keep the projections at their start.",
        choices=(False, True), advanced=True)
    freeze_a: bool = setting(
        False, "Freeze A", "Keep every α and β at its start.", choices=(False, True), advanced=True)
    freeze_m: bool = setting(
        False, "Freeze M", "Keep M at the identity.", choices=(False, True), advanced=True)
    init: str = setting(
        "discriminant", "Start", "The first W: the axes along which classes differ, or random.",
        choices=("discriminant", "random"), advanced=True)
    power: Any = setting(
        AUTO, "Matrix power", "Raise each matrix to this first, so that its small axes count too.",
        limits=(0.05, 1.0), trials=(0.25, 1.0), advanced=True)
    whitening: Any = setting(
        AUTO, "Whitening", "How far to even out the items' mean before projecting.",
        limits=(0.0, 1.0), trials=(0.0, 1.0), advanced=True)
    denoising: Any = setting(
        AUTO, "Denoising", "How far to draw each matrix towards the class means that it resembles.",
        limits=(0.0, 1.0), trials=(0.9, 0.5, 0.0), advanced=True)
    sampling: str = setting(
        AUTO, "Pair sampling", "Draw pairs from near neighbours, or at random.",
        choices=("neighbours", "random"), trials=("neighbours", "random"), advanced=True)
    n_pairs: int = setting(
        2400, "Pairs a batch", "The most pairs in one step. More are taken in batches.",
        limits=(2, 10**7), slider=(10, 10_000), log=True, advanced=True)
    margins: str = setting(
        "calibrated", "Margins", "Set from the start's distances, or the paper's 5 and 100.",
        symbol="ζ", choices=("calibrated", "published"), advanced=True)
    learning_rate: float | None = setting(
        None, "Learning rate", "A fixed step, as in the paper. None finds each step by itself.",
        symbol="η", choices=(None,), limits=(1e-300, 1e3), slider=(1e-8, 1.0), log=True,
        advanced=True)
    precision: str = setting(
        "single", "Precision", "The floats to learn in. Single is quicker, and used where safe.",
        choices=("single", "double"), advanced=True)
    learning: bool = setting(
        True, "Learn", "Off keeps the plain distance. The search turns it off if that is best.",
        choices=(True, False), advanced=True)
    # fmt: on

    @classmethod
    def published(
        cls, n_components: int | None = None, n_manifolds: int | None = None, **settings: Any
    ) -> Self:
        """Algorithm 1, with the settings passed and nothing automatic."""
        paper = {"regularization": 0.01, "margins": "published", "sampling": "random"}
        start = {"init": "random", "alpha": 1.0, "beta": 1.0}
        as_given = {"power": 1.0, "whitening": 0.0, "denoising": 0.0}
        descent = {"learning_rate": 3e-5, "n_pairs": 300, "max_iter": 300}
        return cls(
            n_components, n_manifolds, **{**paper, **as_given, **start, **descent, **settings}
        )

    def shape_for(self, n: int) -> tuple[int, int]:
        """(p, m) for n×n matrices, with what is None or "auto" filled in."""
        p, m = (None if is_auto(size) else size for size in (self.n_components, self.n_manifolds))
        p = p or max(min(_USUAL_SIZE, n // (m or 2)), 1)
        return p, m or max(min(_MOST_MANIFOLDS, n // p), 1)

    def check(self, training: Training) -> None:
        n_items, n, _ = training.X.shape
        p, m = self.shape_for(n)
        if m * p > n:
            raise InputError(
                f"n_manifolds × n_components is {m} × {p} = {m * p}, but the matrices have only "
                f"n = {n} rows. Lower either, so that m·p ≤ {n}."
            )
        require_memory(
            16 * n_items * n * (n + m * p) + 24 * min(self.n_pairs, n_items**2) * m * p * (p + 4),
            f"SetToSet with p={p:,} and m={m:,}",
            "Lower n_components, n_manifolds or n_pairs.",
        )
        if not is_auto(self.denoising) and self.denoising:
            count = _count_classes(training)
            needed = 48 * n_items * count + 16 * (n_items + count) * n * n
            require_memory(needed, f"Denoising with {count:,} classes", "Set denoising to 0.")

    def settings_for(self, training: Training) -> dict[str, Setting]:
        declared, n = super().settings_for(training), training.X.shape[1]
        for name, other in ("n_components", self.n_manifolds), ("n_manifolds", self.n_components):
            most = n if other is None or is_auto(other) else max(n // other, 1)
            declared[name] = replace(declared[name], limits=(1, most))
        if training.supervision.pairs is not None:
            del declared["sampling"]
        if training.supervision.labels is None:
            del declared["denoising"]
        return declared

    def fallback(self, training: Training) -> dict[str, Any]:
        fixed = self._sizes(training.X.shape[1])
        # Under "identities", the classes to come are not those whose means are known.
        if training.protocol == "identities" or not 0 < _count_classes(training) <= _MOST_CLASSES:
            fixed["denoising"] = 0.0
        return {name: fixed.get(name, value) for name, value in super().fallback(training).items()}

    def plan(self, training: Training) -> Plan:
        n = training.X.shape[1]
        # Blocks drop the correlations between them: a loss where n is small, and so one whole
        # matrix is tried; and where n is large a cure for noise, and so smaller blocks are.
        shape = replace(self, n_components=n if n <= _LARGEST_WHOLE else 2)._sizes(n)
        free = is_auto(self.n_components) and is_auto(self.n_manifolds)
        questions: list[list[dict[str, Any]]] = [
            [{"whitening": 1.0}],
            [{"denoising": 0.5}],
            [{"denoising": 0.0}],
            [shape] if free else [],
            [{"power": 1.0}],
            [{"sampling": "random"}],
            [{"regularization": 0.3}],
        ]
        return greedy(self.fallback(training), questions, self.settings_for(training))

    def _sizes(self, n: int) -> dict[str, Any]:
        return dict(zip(("n_components", "n_manifolds"), self.shape_for(n), strict=True))

    def affordable_distances(self, training: Training) -> int:
        p, m = self.shape_for(training.X.shape[1])
        return max(affordable_eigenproblems(p) // m, 100)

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
        for iterate in iterates:
            yield _step(iterate, space)

    def _manifold(self, start: Point) -> Product:
        W, A, _ = start
        fixed_rate = self.learning_rate is not None  # then the updates are those of Eqs. 18 and 19
        free = (
            (QRStiefel if fixed_rate else Stiefel)(*W.shape),
            Bounded((Flat if fixed_rate else Positive)(*A.shape), *DIVERGENCE_LIMITS),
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


def _count_classes(training: Training) -> int:
    return 0 if training.supervision.labels is None else len(np.unique(training.labels))


def _step(iterate: Iterate[SetToSetEvaluation], space: setup.Coordinates) -> Step:
    here = iterate.evaluation
    W, A, M = here.point
    return Step.of(
        iterate,
        SetToSetMetric(space.unit * W, A, M.matrix, stages=space.stages),
        terms=here.terms,
        parameters={"W": W, "A": A, "M": M.matrix},
        pair_cost=partial(_pair_cost, here.problem.hinge, here.terms["regularizer"]),
    )


def _pair_cost(hinge: Hinge, burg: float, distances: np.ndarray, same: np.ndarray) -> float:
    return float(hinge(distances, same)[0].sum()) + burg
