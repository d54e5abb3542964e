"""LFDA and kLFDA: Fisher's discriminant, with only nearby classmates drawn together."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from metricscope.geometry.euclidean import squared_distances, squared_norms
from metricscope.geometry.matrices import symmetric_part
from metricscope.geometry.principal import leading_axes
from metricscope.learners.baselines.blending import blend_with_identity, plain_share
from metricscope.learners.baselines.vector.base import Baseline, BaselinePolicy, ratio_steps
from metricscope.learners.baselines.vector.neighbourhoods import augmented, distance_factors
from metricscope.learners.common_settings import (
    bandwidth_setting,
    kernel_choice,
    landmarks_setting,
    plain_weight_setting,
)
from metricscope.learners.preprocessing.features import Features
from metricscope.learners.preprocessing.kernel_features import (
    check_kernel,
    check_span,
    kernel_dimension,
    kernel_features,
    kernel_setting,
    kernels_to_try,
)
from metricscope.learners.preprocessing.precision import float_type
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.settings import Setting, is_auto, setting
from metricscope.support.blocks import blocks

#: The entries of one block of a class's affinities.
_BLOCK = 2**22
#: float32 gets three digits of squared distances above this fraction of the squared norms.
_RESOLVED = 3e-4


class LFDAPolicy(BaselinePolicy):
    """Offers the kernels that suit the data, and their settings only with a kernel."""

    learner: "LFDA"

    def settings_for(self, training: Training) -> dict[str, Setting]:
        declared = super().settings_for(training)
        declared["kernel"] = kernel_setting(declared["kernel"], training)
        if self.learner.kernel is None:
            del declared["bandwidth"], declared["n_landmarks"]
        else:
            declared["pca"] = replace(declared["pca"], trials=declared["pca"].trials[:1])
        return declared

    def fallback(self, training: Training) -> dict[str, Any]:
        kernel = {"kernel": kernels_to_try(training)[0]} if is_auto(self.learner.kernel) else {}
        return super().fallback(training) | kernel


class LFDA(Baseline):
    """Local Fisher discriminant analysis, which draws only nearby classmates together.

    The learned axes are the leading eigenvectors of

        S_b·v = λ·S_w·v

    for the local between-class and within-class scatters. So a class may keep several clusters.
    A `kernel` makes it kLFDA. It needs labels. The cost shown is the within-class scatter over the
    between-class one. Unless `plain_weight` is 0, a part of the plain distance is kept for the sake
    of new classes.

    References
    ----------
    M. Sugiyama, "Dimensionality Reduction of Multimodal Labeled Data by Local Fisher Discriminant
    Analysis", JMLR 2007.

    F. Xiong, M. Gou, O. Camps and M. Sznaier, "Person Re-Identification Using Kernel-Based Metric
    Learning Methods", ECCV 2014.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.LFDA(n_components=2).fit(data.X, data.y)
    >>> model.transform(data.X[:5]).shape
    (5, 2)
    """

    needs = "labels"
    policy_class = LFDAPolicy
    most_dimensions = 500
    pairs_per_dimension = 2

    # fmt: off
    kernel: str | None = kernel_choice()
    shrinkage: float = setting(
        0.01, "Shrinkage", "How far the within-class scatter is moved towards a sphere.",
        limits=(0.0, 1.0), slider=(1e-4, 1.0), log=True, trials=(0.01, 0.1, 0.5))
    plain_weight: Any = plain_weight_setting(adaptive=True)
    embedding: str = setting(
        "weighted", "Axes",
        "Whether each axis is stretched by how well it separates the classes (weighted), or not.",
        choices=("weighted", "plain"), trials=("weighted", "plain"), advanced=True)
    n_neighbors: int = setting(
        6, "Neighbourhood",
        "Which of an item's nearest classmates sets the width of its neighbourhood.",
        symbol="k", limits=(1, 1000), slider=(1, 30), advanced=True)
    bandwidth: float = bandwidth_setting(1.0, trials=(1.0, 2.0))
    n_landmarks: int = landmarks_setting()
    # fmt: on

    def largest_dimension(self, training: Training) -> int:
        return kernel_dimension(training, self.kernel, self.n_landmarks)

    def needed_dimension(self, training: Training) -> int:
        return super().needed_dimension(training) if self.kernel is None else self.n_landmarks

    def check(self, training: Training) -> None:
        check_kernel(self.kernel, training)
        super().check(training)

    def features(self, training: Training, dtype: Any = np.float64) -> Features:
        if self.kernel is None:
            return super().features(training, dtype)
        features = kernel_features(
            training,
            self.kernel,
            n_landmarks=self.n_landmarks,
            bandwidth=self.bandwidth,
            scaling=self.scaling_for(training),
            dtype=dtype,
            most=None if isinstance(self.pca, str) else self.pca,
            principal=False,
        )
        check_span(features, self.given_dimension)
        return features

    def learn(self, training: Training) -> Iterator[Step]:
        space = self.space(training)
        within, between = local_scatters(space.X, training.labels, self.n_neighbors)
        sphere = self.shrinkage * within.diagonal().mean()
        # Single-precision affinities leave S_w uncertain by a millionth of its diagonal.
        floor = 1e-6 * within.diagonal().clip(min=0) + 1e-9
        shrunk = (1 - self.shrinkage) * within + np.diag(sphere + floor)
        plain = plain_share(self.plain_weight, training, space.X)
        if plain and self.embedding == "weighted" and space.p >= len(within):
            # All the weighted axes together give M = S_w⁻¹·S_b·S_w⁻¹, with no eigenproblem.
            M = np.linalg.solve(shrunk, np.linalg.solve(shrunk, between).T)
            if np.vdot(M, space.covariance) > 0:
                L = blend_with_identity(M, space.covariance, plain)
                return ratio_steps(space, L, within, between)
        values, vectors = leading_axes(between, shrunk, space.p)
        values = np.where(values > 1e-9 * values[0], values, 0)
        L = vectors * (np.sqrt(values) if self.embedding == "weighted" else values > 0)
        return ratio_steps(space, space.blended(L, plain), within, between)


def local_scatters(X: np.ndarray, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """(S_w, S_b) / N for centred X, each ½·Σ Wᵢⱼ·δδᵀ.

    In a class of c items with affinities A, Wᵢⱼ is Aᵢⱼ/c for S_w and Aᵢⱼ·(1/N − 1/c) for S_b.
    Between classes it is 0 for S_w and 1/N for S_b. Each is formed as Xᵀ·(Laplacian of W)·X.
    """
    n_items, sizes = len(X), np.bincount(labels)
    sizes = sizes[sizes > 0]
    residuals = X[np.argsort(labels, kind="stable")]
    classes = np.split(residuals, np.cumsum(sizes)[:-1])
    means = np.stack([members.mean(axis=0) for members in classes])
    for members, mean in zip(classes, means, strict=True):
        members -= mean
    parts = [_laplacian_product(members, k) / len(members) for members in classes]
    # Where float32 gave every class's affinities, it will do for the large products too.
    LX = np.concatenate(parts, dtype=np.result_type(float_type(X.size, "entries"), *parts))
    residuals = residuals.astype(LX.dtype, copy=False)
    within = (residuals.T @ LX).astype(np.float64, copy=False)
    # S_b is the scatter of the means, and 1 − c/N of what the affinities leave of each class.
    left = np.subtract(residuals, LX, out=LX)
    left *= (1 - sizes / n_items).astype(LX.dtype).repeat(sizes)[:, None]
    between = residuals.T @ left + (means.T * sizes) @ means
    return symmetric_part(within) / n_items, symmetric_part(between) / n_items


def _laplacian_product(members: np.ndarray, k: int, dtype: Any = np.float32) -> np.ndarray:
    """Σⱼ Aᵢⱼ·(xᵢ − xⱼ), with Aᵢⱼ = exp(−d²ᵢⱼ / σᵢσⱼ) and σᵢ the distance to i's kth neighbour."""
    k, norms = min(k, len(members) - 1), squared_norms(members)
    single = dtype is np.float32
    embeddings = augmented(members, norms, dtype)
    X, (left, right) = embeddings[:, :-2], distance_factors(embeddings)

    def distances(rows: slice) -> np.ndarray:
        return left[rows] @ right if single else squared_distances(X[rows], X)

    parts = blocks(len(X), _BLOCK // len(X))
    scales, LX = np.empty(len(X), dtype), np.empty(X.shape, dtype)
    for rows in parts:
        D = distances(rows)
        scales[rows] = np.sqrt(_kth_smallest(D, k).clip(min=0))
    if single and np.sort(scales)[len(X) // 2] ** 2 < _RESOLVED * norms.max():
        return _laplacian_product(members, k, np.float64)  # tight clumps far apart need more digits
    sharpness = 1 / scales.clip(min=1e-12)
    for rows in reversed(parts):  # the last block is still at hand
        A = D if rows is parts[-1] else distances(rows)
        A *= -sharpness[rows, None]
        A *= sharpness
        np.exp(A.clip(-40, 0, out=A), out=A)  # any smaller would make slow denormal floats
        sums = A @ embeddings
        LX[rows] = sums[:, -2:-1] * X[rows] - sums[:, :-2]
    return LX


def _kth_smallest(D: np.ndarray, k: int) -> np.ndarray:
    """In each row, counting from 0. A few rows at a time, so that the copy stays in the cache."""
    parts = blocks(len(D), 2**16 // D.shape[1])
    return np.concatenate([np.partition(D[rows], k, axis=1)[:, k].copy() for rows in parts])
