"""The set-to-set metric's settings, and which of their values the data allow."""

import math
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.learners.base import Learner
from metricscope.learners.common_settings import learning_setting, plain_weight_setting, step_limit
from metricscope.learners.training import Training
from metricscope.settings import AUTO, is_auto, setting
from metricscope.support.memory import require_memory

#: α and β stay within these.
DIVERGENCE_LIMITS = (1e-3, 10.0)
#: p and m where they are not given, if n allows.
_USUAL_SIZE, _MOST_MANIFOLDS = 8, 20


class SetToSetSettings(Learner):
    """The settings of `SetToSet`, with their checks."""

    # fmt: off
    n_components: Any = setting(
        AUTO, "Matrix size", f"The size of each small SPD matrix. None means up to {_USUAL_SIZE}.",
        symbol="p", choices=(None,), limits=(1, math.inf), trials=(None,))
    n_manifolds: Any = setting(
        AUTO, "Manifolds",
        "How many small matrices stand for an item. The product m·p cannot exceed the items' size.",
        symbol="m", choices=(None,), limits=(1, math.inf), trials=(None,))
    regularization: Any = setting(
        0.03, "Regularization",
        "The weight of the Burg term, which holds M near the identity. The paper calls it ξ.",
        symbol="λ", limits=(0.0, 1e12), slider=(1e-4, 100.0), log=True, trials=(0.03, 0.3))
    max_iter: Any = step_limit(30, slider=200, auto=True)
    _: KW_ONLY
    plain_weight: float = plain_weight_setting(tuned=False)
    prediction: str = setting(
        "regression", "Prediction",
        "How an item's class is named: by regressions in the tangent space, or as that of the "
        "nearest training item under the learned distance.",
        choices=("regression", "nearest"), advanced=True)
    alpha: float = setting(
        0.5, "Starting α",
        "The first value of each divergence's α. With α = β = ½ it is Stein's, and with both near "
        "0 it is the affine-invariant one.",
        symbol="α", limits=DIVERGENCE_LIMITS, slider=(0.01, 3.0), log=True)
    beta: float = setting(
        0.5, "Starting β",
        "The first value of each divergence's β. If α and β differ, the distance is not symmetric.",
        symbol="β", limits=DIVERGENCE_LIMITS, slider=(0.01, 3.0), log=True)
    divergence_rate: float = setting(
        1.0, "Step for α and β",
        "A factor on the steps of α and β, whose gradient is small beside that of W.",
        limits=(1e-3, 1e3), slider=(0.1, 100.0), log=True, advanced=True)
    freeze_w: bool = setting(
        False, "Freeze W", "Whether to keep the projections as they start.",
        choices=(False, True), advanced=True)
    freeze_a: bool = setting(
        False, "Freeze A", "Whether to keep every α and β as it starts.",
        choices=(False, True), advanced=True)
    freeze_m: bool = setting(
        False, "Freeze M", "Whether to keep M at the identity.",
        choices=(False, True), advanced=True)
    init: str = setting(
        "discriminant", "Start",
        "Where W starts: at the axes along which the classes differ most, or at random.",
        choices=("discriminant", "random"), advanced=True)
    power: Any = setting(
        AUTO, "Matrix power",
        "Each matrix is first raised to this power. Below 1, its small eigenvalues count for more.",
        limits=(0.05, 1.0), trials=(0.25, 1.0), advanced=True)
    whitening: Any = setting(
        AUTO, "Whitening",
        "How far the items are first transformed so that their mean is a multiple of the identity.",
        limits=(0.0, 1.0), trials=(0.0, 1.0), advanced=True)
    denoising: Any = setting(
        AUTO, "Denoising",
        "How far each matrix is moved towards the means of the training classes that it resembles.",
        limits=(0.0, 1.0), trials=(0.9, 0.5, 0.0), advanced=True)
    sampling: str = setting(
        AUTO, "Pair sampling",
        "How pairs are drawn from labels: among near neighbours, or at random.",
        choices=("neighbours", "random"), trials=("neighbours", "random"), advanced=True)
    n_pairs: int = setting(
        2400, "Pairs a batch", "The most pairs in one step. Further pairs come in later batches.",
        limits=(2, 10**7), slider=(10, 10_000), log=True, advanced=True)
    margins: str = setting(
        "calibrated", "Margins",
        "The distances that similar pairs should stay below and dissimilar pairs above. They are "
        "calibrated on the starting distances, or are the published 5 and 100.",
        symbol="ζ", choices=("calibrated", "published"), advanced=True)
    learning_rate: float | None = setting(
        None, "Learning rate",
        "A fixed step size, as in the paper. None uses L-BFGS, which finds each step's size.",
        symbol="η", choices=(None,), limits=(1e-300, 1e3), slider=(1e-8, 1.0), log=True,
        advanced=True)
    precision: str = setting(
        "single", "Precision",
        "The floating-point type to learn in. Single is quicker, and is used only where safe.",
        choices=("single", "double"), advanced=True)
    learning: bool = learning_setting()
    # fmt: on

    def shape_for(self, n: int) -> tuple[int, int]:
        """Give (p, m) for n×n matrices, with usual values in place of None and "auto"."""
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
            count = count_classes(training)
            needed = 48 * n_items * count + 16 * (n_items + count) * n * n
            require_memory(needed, f"Denoising with {count:,} classes", "Set denoising to 0.")


def count_classes(training: Training) -> int:
    """The number of classes, which is 0 without labels."""
    return 0 if training.supervision.labels is None else len(np.unique(training.labels))
