"""DRML's settings, and which of their values the data allow."""

import math
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.learners.common_settings import (
    bandwidth_setting,
    kernel_choice,
    landmarks_setting,
    learning_setting,
    step_limit,
    tolerance_setting,
)
from metricscope.learners.drml import setup
from metricscope.learners.drml.geometries import GEOMETRIES
from metricscope.learners.losses import LOSSES, Loss
from metricscope.learners.preprocessing.kernel_features import check_kernel, kernel_dimension
from metricscope.learners.training import Training
from metricscope.learners.vector import VectorLearner
from metricscope.optimize.descent import OPTIMIZERS
from metricscope.settings import AUTO, is_auto, setting
from metricscope.support.memory import require_memory

#: p where none is given, if the data have that many dimensions.
USUAL_DIMENSION = 100
#: The search uses at most so many items. So do softmax's scaling, kernel and whitening.
SAMPLE_SIZE = 12_000
#: The `gathering` for many known classes.
GATHERING = 0.8


class DRMLSettings(VectorLearner):
    """The settings of `DRML`, with their checks."""

    # fmt: off
    n_components: int | None = setting(
        None, "Dimension", f"The dimension of the subspace. None means up to {USUAL_DIMENSION}.",
        symbol="p", choices=(None,), limits=(1, math.inf))
    beta: Any = setting(
        AUTO, "Sharpness",
        "How sharply the loss tells near from far. Larger values dwell on the worst-placed pairs.",
        symbol="β", limits=(1e-300, 1e12), slider=(0.1, 100.0), log=True, trials=(14.0, 5.0, 30.0))
    regularization: Any = setting(
        AUTO, "Regularization",
        "How firmly the metric is held near its start. With a pair loss, this is the Burg term.",
        symbol="λ", limits=(0.0, 1e12), slider=(1e-4, 100.0), log=True, trials=(1.0, 20.0, 0.1))
    loss: Any = setting(
        AUTO, "Loss",
        "Softmax ranks matches first. The rest charge each pair: logistic as in the paper, and "
        "threshold and margin about a learned boundary. Marks is a closed form for a few pairs.",
        choices=("softmax", *LOSSES, "marks"), trials=("softmax", "threshold"), objects=True)
    kernel: str | None = kernel_choice()
    init: Any = setting(
        AUTO, "Start",
        "Where W starts: at the principal axes, at the axes that best separate the pairs, at "
        "random, or at a given n×p matrix.",
        choices=("pca", "discriminant", "random"), trials=("pca", "discriminant"), objects=True,
        advanced=True)
    max_iter: Any = step_limit(30, slider=500, auto=True)
    _: KW_ONLY
    n_pairs: int | None = setting(
        None, "Training pairs",
        "How many pairs to learn from. None takes all, or for a pair loss draws 20 an item.",
        symbol="m", choices=(None,), limits=(2, 10**8), slider=(10, 50_000), log=True)
    sampling: str = setting(
        AUTO, "Pair sampling",
        "Which of an item's pairs count: any at random, those with its near neighbours, or a mix.",
        choices=("random", "neighbours", "mixed"), trials=("mixed", "neighbours", "random"),
        advanced=True)
    scoring: str = setting(
        AUTO, "Scoring",
        "Whether embeddings are compared by position (euclidean) or by direction alone (cosine).",
        choices=("euclidean", "cosine"), trials=("cosine", "euclidean"), advanced=True)
    whitening: Any = setting(
        AUTO, "Whitening",
        "How strongly to shrink, before learning, the directions in which similar items differ.",
        limits=(0.0, 0.999), trials=(0.8, 0.5, 0.95), advanced=True)
    nested: bool = setting(
        False, "Nested",
        "Whether to order the axes so that the first few are a good embedding too, however many "
        "are taken. It needs the softmax loss.",
        choices=(False, True), advanced=True)
    jitter: float = setting(
        1.0, "Jitter",
        "How far the softmax loss may move the items at random, so as not to learn few labels or "
        "pairs by heart. It multiplies a strength that the data suggest.",
        limits=(0.0, 2.0), advanced=True)
    gathering: Any = setting(
        AUTO, "Gathering",
        "With a kernel and the softmax loss, how far items that are near a known class's centre "
        "are finally drawn to it. On auto it is chosen with λ, and is 0 if λ is given.",
        limits=(0.0, 0.95), trials=(0.0, GATHERING), advanced=True)
    prediction: str = setting(
        AUTO, "Prediction",
        "How a class is named: by the nearest training item, or by a linear discriminant in the "
        "learned space if that names as many training items rightly. On auto it is chosen with λ, "
        "and is nearest if λ is given.",
        choices=("nearest", "discriminant"), trials=("nearest", "discriminant"), advanced=True)
    geometry: str = setting(
        "quotient", "Geometry",
        "How the metric is factorised for the optimiser. The paper's is quotient, and fixed-w "
        "learns M alone.",
        choices=tuple(GEOMETRIES), advanced=True)
    optimizer: str = setting(
        "conjugate gradient", "Optimiser", "The rule that chooses the direction of each step.",
        choices=tuple(OPTIMIZERS), advanced=True)
    prior: Any = setting(
        1.0, "Prior",
        "The matrix that M starts from and is held near. A number stands for that multiple of I.",
        symbol="M₀", limits=(1e-12, 1e12), slider=(0.01, 100.0), log=True, objects=True,
        advanced=True)
    bandwidth: Any = bandwidth_setting(AUTO, trials=(1.0, 2.0, 0.5))
    degree: int = setting(
        2, "Degree", "The power of the polynomial kernel.", limits=(1, 8), advanced=True)
    n_landmarks: int = landmarks_setting()
    normalize: bool = setting(
        True, "Scale-free cost",
        "Whether to rescale the cost so that β and λ mean the same on any data. Off is Eq. 9 as "
        "printed.",
        choices=(True, False), advanced=True)
    precision: str = setting(
        "by size", "Precision",
        "The floating-point type of the large products. By size uses single, which is quicker, "
        "on large data.",
        choices=("by size", "single", "double"), advanced=True)
    tolerance: float = tolerance_setting(1e-6)
    learning: bool = learning_setting()
    # fmt: on

    @property
    def given_dimension(self) -> int | None:
        if self.n_components is not None:
            return self.n_components
        shaped = [np.shape(m)[1] for m in (self.init, self.prior) if np.ndim(m) == 2]
        return shaped[0] if shaped else None

    @property
    def ranks(self) -> bool:
        """Whether the loss is softmax. On "auto" it is, unless a pair loss's setting is given."""
        if not is_auto(self.loss) or self.nested:
            return self.loss in ("softmax", AUTO)
        return (self.geometry, self.optimizer, self.normalize, np.ndim(self.prior)) == (
            "quotient", "conjugate gradient", True, 0
        )  # fmt: skip

    @property
    def gathered(self) -> float:
        """`gathering`, or 0 where it does not apply."""
        return 0.0 if is_auto(self.gathering) or not self.kernel else self.gathering

    def largest_dimension(self, training: Training) -> int:
        return kernel_dimension(training, self.kernel, self.n_landmarks)

    def check(self, training: Training) -> None:
        check_kernel(self.kernel, training)
        super().check(training)
        if not isinstance(self.loss, str | Loss):
            raise InputError(f"loss cannot be {self.loss!r}. Use a loss's name, or a Loss.")
        if self.nested and not self.ranks:
            raise InputError('nested=True needs the softmax loss. Use loss="softmax".')
        p = self.given_dimension or 1
        setup.prior_point(self.prior, p)
        if not isinstance(self.init, str) and self.kernel is None and training.kind == "vectors":
            setup.checked_matrix(self.init, "init", (training.X.shape[1], p))
        if np.ndim(self.prior) and "factor" in self.geometry:
            raise InputError("LLᵀ has no M to give a prior matrix for. Use the product geometry.")
        rows = 0 if self.ranks else len(training.X)  # softmax takes batches
        require_memory(
            80 * p * (rows + training.X.shape[1] + 3 * p) + 150 * (self.n_pairs or 0),
            f"DRML with p={p:,}",
            "Lower n_components or n_pairs.",
        )
