"""Kernels as features: x → k(x, D)·K^(−½), in which every linear method is its kernel version."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.geometry.euclidean import squared_norms
from metricscope.geometry.kernels import (
    DIVERGENCES,
    Chi2Kernel,
    ExponentialKernel,
    Kernel,
    PolynomialKernel,
    PrecomputedKernel,
    ProjectionKernel,
    check_non_negative,
)
from metricscope.geometry.matrices import half_vectorize, logm
from metricscope.learners.metric import Stage
from metricscope.learners.preprocessing.features import Features, centre
from metricscope.learners.preprocessing.kernel_bases import kernel_basis
from metricscope.learners.training import Training
from metricscope.settings import Setting, is_auto
from metricscope.support.blocks import blocks
from metricscope.support.memory import require_memory

#: The kernels for each kind of features. The first is that kind's natural one.
KERNELS = {
    "vectors": ("rbf", "linear", "exp-chi2", "chi2", "hellinger", "polynomial", "precomputed"),
    "spd": ("log-euclidean", "log-euclidean-rbf", "stein"),
    "subspaces": ("projection",),
}
ALL_KERNELS = tuple(name for names in KERNELS.values() for name in names)
#: The kernels of the form exp(−γD), each with its D.
_EXPONENTIAL = {
    "rbf": "squared",
    "log-euclidean-rbf": "squared",
    "exp-chi2": "chi2",
    "hellinger": "hellinger",
    "stein": "stein",
}
#: Gives a new array of k(items, landmarks), for the training items of these numbers.
_Values = Callable[[np.ndarray], np.ndarray]


class LogVectors(Stage):
    """SPD matrices as vectors whose Euclidean distance is the log-Euclidean one."""

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return half_vectorize(logm(X))


class KernelMap(Stage):
    """(k(x, landmarks) − mean) @ whitener."""

    kernel: Kernel
    landmarks: np.ndarray
    mean: np.ndarray
    whitener: np.ndarray
    dtype: str

    def __call__(self, X: np.ndarray) -> np.ndarray:
        parts = blocks(len(X), 2**22 // len(self.landmarks))
        return np.concatenate([self.of(self.kernel(X[rows], self.landmarks)) for rows in parts])

    def of(self, values: np.ndarray) -> np.ndarray:
        """The features for kernel values that are at hand."""
        centred = np.subtract(values, self.mean, out=np.empty(values.shape, self.whitener.dtype))
        return (centred @ self.whitener).astype(self.dtype, copy=False)


def log_vectors(training: Training) -> Features:
    """SPD training items as uncentred log-Euclidean vectors."""
    stage = LogVectors()
    return training.cached("log vectors", lambda: Features((stage,), stage(training.X)))


def kernels_to_try(training: Training) -> tuple[str, ...]:
    """The kernels that a search considers for these data, the likeliest first."""
    if training.kind == "spd":
        return "log-euclidean-rbf", "log-euclidean"
    if training.kind == "subspaces":
        return ("projection",)
    histograms = training.cached("histograms", lambda: _are_histograms(training.X))
    return ("hellinger", "rbf") if histograms else ("rbf",)


def kernel_setting(declared: Setting, training: Training) -> Setting:
    """A learner's `kernel` setting, narrowed to the kernels that can be computed on these data."""
    kernels = (name for name in KERNELS[training.kind] if name != "precomputed")
    return replace(declared, choices=(None, *kernels), trials=kernels_to_try(training))


def feature_dimension(training: Training) -> int:
    """The dimension of the items as vectors. Matrices become vectors through kernel PCA."""
    return training.X.shape[1] if training.kind == "vectors" else len(training.X) - 1


def kernel_dimension(training: Training, name: str | None, n_landmarks: int) -> int:
    """The most dimensions that a kernel's features can have. A name of None is no kernel."""
    if name is None:
        return feature_dimension(training)
    spanned = min(len(training.X), n_landmarks) - 1
    return min(spanned, feature_dimension(training)) if name == "linear" else spanned


def check_span(features: Features, p: int | None) -> None:
    """Raise InputError if a kernel's features turn out to have fewer than p dimensions."""
    n = features.X.shape[1]
    if p is not None and p > n:
        raise InputError(
            f"n_components (p) is {p}, but the kernel spans only {n} dimensions on these "
            f"data. Use {n} or less."
        )


def _are_histograms(X: np.ndarray) -> bool:
    """Whether the rows share one total and, unlike data far from the origin, reach down to 0."""
    totals, least = np.empty(len(X)), np.inf
    for rows in blocks(len(X), 2**20 // X.shape[1]):
        part = X[rows]
        totals[rows], least = part.sum(axis=1, dtype=float), min(least, part.min())
        if least < 0:
            return False
    total = totals.mean()
    return bool(least < 0.5 * total / X.shape[1] and totals.std() < 1e-3 * total)


def check_kernel(name: str | None, training: Training) -> None:
    """Raise InputError if a kernel is named that cannot be used on these data."""
    if name is None or is_auto(name):
        return
    X = training.X
    if name not in KERNELS[training.kind]:
        raise InputError(
            f"The {name} kernel does not apply to {training.kind}. "
            f"Use {' or '.join(KERNELS[training.kind])}."
        )
    if "chi2" in name or name == "hellinger":
        check_non_negative(X)
    if name == "precomputed" and not _is_kernel_matrix(X, training.positions):
        raise InputError(
            f"A precomputed kernel must be square and symmetric, but X of shape {X.shape} "
            "is not. Pass k(training, training) to fit, and k(new, training) afterwards."
        )


def _is_kernel_matrix(X: np.ndarray, positions: np.ndarray | None) -> bool:
    """Whether X is a symmetric matrix, or else the rows of one at `positions`."""
    K = X if positions is None else X[:, positions[positions < X.shape[1]]]
    if len(K) != K.shape[1]:
        return False
    return bool(np.abs(np.subtract(K, K.T, dtype=float)).max() <= 1e-4 * np.abs(K).max())


def kernel_features(
    training: Training,
    name: str,
    *,
    n_landmarks: int = 2000,
    bandwidth: float = 1.0,
    degree: int = 2,
    scaling: str = "none",
    dtype: Any = np.float64,
    most: int | None = None,
    principal: bool = True,
) -> Features:
    """The items' kernel principal components on at most `n_landmarks` random training items.

    Their distances are the kernel's own, within the landmarks' span. `bandwidth` multiplies the
    width σ that the data suggest. With `most`, only so many components are kept. `principal`
    may be False for a method that does not depend on the basis; see `kernel_basis`.
    """
    check_kernel(name, training)
    n_items, count = len(training.X), min(n_landmarks, len(training.X))
    require_memory(
        8 * count * (2 * n_items + 4 * count),
        f"A kernel of {n_items:,} items on {count:,} landmarks",
        "Lower n_landmarks.",
    )

    def compute() -> Features:
        chosen = np.sort(training.rng().permutation(n_items)[:count])
        base = _kernel_inputs(training, name, scaling)
        landmarks = base.X if count == n_items else base.X[chosen]
        if name == "precomputed":
            landmarks = chosen if training.positions is None else training.positions[chosen]
        kernel, values = _fit_kernel(training, name, base, landmarks, chosen, bandwidth, degree)
        K = values(chosen)
        mean = K.mean(axis=0)
        K -= mean
        K -= K.mean(axis=1, keepdims=True)
        whitener, stored = kernel_basis(K, name, most, dtype, principal)
        stage = KernelMap(kernel, landmarks.copy(), mean, whitener, stored)
        if count == n_items:  # the whitener's columns sum to 0, so centring rows changed nothing
            X = (K.astype(whitener.dtype, copy=False) @ whitener).astype(stored, copy=False)
        else:
            del K
            stage, X = _centred_on_all(stage, values, n_items)
        return Features((*base.stages, stage), X)

    key = ("kernel", name, count, bandwidth, degree, scaling, dtype, most, principal)
    return training.cached(key, compute)


def _centred_on_all(
    stage: KernelMap, values: _Values, n_items: int
) -> tuple[KernelMap, np.ndarray]:
    """The stage with the mean of all the items, and their features, made a block at a time."""
    X = np.empty((n_items, stage.whitener.shape[1]), stage.dtype)
    mean = np.zeros_like(stage.mean)
    for rows in blocks(n_items, 2**21 // len(mean)):
        part = values(np.arange(n_items)[rows])
        X[rows] = stage.of(part)
        mean += part.sum(axis=0) / n_items
    X -= stage.of(mean[None])
    return replace(stage, mean=mean), X


def _kernel_inputs(training: Training, name: str, scaling: str) -> Features:
    if name in ("rbf", "linear", "polynomial"):
        return training.cached(
            ("centred", scaling, np.float64), lambda: centre(training.X, scaling)
        )
    if name.startswith("log-euclidean"):
        logs = log_vectors(training)
        centred = training.cached("centred logs", lambda: centre(logs.X))
        return Features(logs.stages + centred.stages, centred.X)
    return Features((), training.X)


def _fit_kernel(
    training: Training,
    name: str,
    base: Features,
    landmarks: np.ndarray,
    chosen: np.ndarray,
    bandwidth: float,
    degree: int,
) -> tuple[Kernel, _Values]:
    """The kernel, with its width taken from the training items, and its values on them."""
    divergence = _EXPONENTIAL.get(name)
    if divergence is None:
        kernel: Kernel = {
            "chi2": Chi2Kernel(),
            "projection": ProjectionKernel(),
            "precomputed": PrecomputedKernel(),
        }.get(name, PolynomialKernel())
        if name == "polynomial":
            kernel = PolynomialKernel(degree, (bandwidth * base.spread) ** -2, 1.0)
        return kernel, np.asarray(kernel(base.X, landmarks), dtype=np.float64).__getitem__
    key = ("divergences", name, len(chosen), base.stages)
    D = training.cached(key, lambda: DIVERGENCES[divergence](base.X, landmarks))
    if not D.any():
        raise InputError("Every item has the same features. Give items that differ.")
    if divergence == "squared":
        gamma = 0.5 / (bandwidth * _jaakkola_bandwidth(training, base.X, D, chosen)) ** 2
    else:
        gamma = 1 / (bandwidth**2 * float(D.mean()))
    if divergence == "stein" and gamma < (base.X.shape[1] - 1) / 2:
        gamma = max(round(2 * gamma), 1) / 2  # below (n − 1)/2, only halves give a valid kernel
    exponential = ExponentialKernel(divergence, gamma)
    return exponential, lambda items: exponential.of(D[items])


def _jaakkola_bandwidth(
    training: Training, X: np.ndarray, squared: np.ndarray, chosen: np.ndarray
) -> float:
    """The median distance to the nearest item of another class, or of the dissimilar pairs."""
    supervision = training.supervision
    if supervision.pairs is not None:
        items, same = training.pairs()
        first, second = items[~same][:2000].T
        nearest = squared_norms(X[first] - X[second])
    else:
        labels = np.arange(len(X)) if supervision.labels is None else supervision.labels
        other = labels[:, None] != labels[chosen]
        nearest = squared.min(axis=0, where=other & (squared > 0), initial=np.inf)
    nearest = nearest[(nearest > 0) & (nearest < np.inf)]
    return float(np.median(np.sqrt(nearest if len(nearest) else squared.mean())))
