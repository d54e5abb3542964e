"""What SetToSet settles outside its cost: its coordinates, its start and its pairs."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from metricscope.data.pairs import Pairs, neighbour_pairs, sample_pairs, thin_pairs
from metricscope.geometry.divergences import safe_log
from metricscope.geometry.euclidean import squared_distances
from metricscope.geometry.manifolds.stiefel import orthonormalize
from metricscope.geometry.matrices import half_vectorize, logm, matrix_function, powm
from metricscope.learners.metric import Metric, Stage
from metricscope.learners.preprocessing.denoising import ClassRegression, Denoising
from metricscope.learners.preprocessing.precision import single_holds_eigenvalues
from metricscope.learners.preprocessing.spd_stages import Congruence, MatrixPower, in_blocks
from metricscope.learners.set_to_set.cost import Point
from metricscope.learners.set_to_set.metric import project
from metricscope.learners.training import Training
from metricscope.support.blocks import blocks

#: Each anchor is paired with this many near items of its own class, and of other classes.
_NEAR_SIMILAR, _NEAR_DISSIMILAR = 3, 5


@dataclass(frozen=True, eq=False)
class Coordinates:
    """The training matrices after `stages`, times unit². Their projection W is unit·W of those."""

    stages: tuple[Stage, ...]
    unit: float
    X: np.ndarray


def coordinates(
    training: Training, whitening: float, denoising: float, power: float, single: bool
) -> Coordinates:
    """The matrices whitened, denoised and raised, then scaled to bring eigenvalues near 1.

    With `single`, X is float32 where that is safe.
    """

    def compute() -> Coordinates:
        stages = _whitening(training, whitening)
        whitened = partial(Metric(stages=stages).prepare, training.X)
        if denoising:
            logs = training.cached(
                ("whitened logarithms", whitening), lambda: in_blocks(logm, whitened())
            )
            fit = partial(ClassRegression.fit, logs, training.labels)
            regression = training.cached(("class regression", whitening), fit)
            stage = Denoising(float(power), float(denoising), regression)
            stages, X = (*stages, stage), stage.from_logarithms(logs)
        elif power != 1:
            raising = MatrixPower(float(power))
            stages, X = (*stages, raising), raising(whitened())
        else:
            X = whitened()
        scale = X.shape[1] / float(np.median(np.linalg.trace(X)))
        X = X * scale
        narrow = single and single_holds_eigenvalues(X)
        return Coordinates(stages, scale**0.5, X.astype(np.float32) if narrow else X)

    key = "set-to-set coordinates", whitening, denoising, power, single
    return training.cached(key, compute)


def _whitening(training: Training, whitening: float) -> tuple[Stage, ...]:
    """By G = C^(−whitening/2), for the mean C of the items, each scaled to trace 1."""
    X = training.X
    if not whitening:
        return ()
    mean = np.tensordot(1 / np.linalg.trace(X), X, axes=1) / len(X)
    return (Congruence(powm(mean, -whitening / 2)),)


def starting_frame(training: Training, space: Coordinates, init: str, columns: int) -> np.ndarray:
    """The first W, (n, columns): random, or the directions in which the classes differ most."""
    if init == "random":
        return orthonormalize(training.rng().standard_normal((space.X.shape[1], columns)))
    axes = training.cached((space, "discriminant"), lambda: _discriminant_axes(training, space.X))
    return axes[:, :columns]


def _discriminant_axes(training: Training, X: np.ndarray) -> np.ndarray:
    """The eigenvectors, best first, of how much more dissimilar pairs differ than similar ones.

    With labels that is ΣΔ² for Δ = log(a class's mean) less the mean of those: one logarithm a
    class. With pairs alone it is the signed ΣΔ² for Δ = log Xᵢ − log Xⱼ.
    """
    n = X.shape[1]
    if training.supervision.pairs is None:
        _, labels, sizes = np.unique(training.labels, return_inverse=True, return_counts=True)
        means = np.zeros((len(sizes), n, n))
        for label, matrix in zip(labels, X, strict=True):
            means[label] += matrix / sizes[label]
        deltas, weights = matrix_function(means, safe_log), sizes / sizes.sum()
        deltas -= np.tensordot(weights, deltas, axes=1)
    else:
        items, same = training.pairs(int(np.clip(2**22 // n**2, 20, 2000)))
        logs = matrix_function(X[items].astype(np.float64), safe_log)
        deltas = logs[:, 0] - logs[:, 1]
        weights = np.where(same, -1 / same.sum(), 1 / (~same).sum())
    scatter = (deltas * weights[:, None, None]).reshape(-1, n).T @ deltas.reshape(-1, n)
    return np.linalg.eigh(scatter)[1][:, ::-1]


def draw_pairs(
    training: Training,
    X: np.ndarray,
    point: Point,
    sampling: str,
    count: int,
    rng: np.random.Generator,
) -> Pairs:
    """At most `count` pairs: of those given; or from labels, random ones or near neighbours."""
    supervision = training.supervision
    if supervision.shapes_pairs:
        return thin_pairs(training.pairs(), count, rng)
    if sampling == "neighbours":
        near = thin_pairs(_near_pairs(training, X, point, count, rng), count, rng)
        if 0 < near.same.sum() < len(near.same):
            return near
    return sample_pairs(training.labels, count, rng, supervision.cameras)


def _near_pairs(
    training: Training, X: np.ndarray, point: Point, count: int, rng: np.random.Generator
) -> Pairs:
    """Neighbours under the present W and M, with log-Euclidean distances standing in for d."""
    W, _, M = point
    m, groups = len(M.root), training.supervision.groups
    Y = project(X, W.astype(X.dtype), m)[0].astype(np.float64)
    logs = half_vectorize(matrix_function(Y, safe_log)).swapaxes(0, 1)

    def distances(rows: np.ndarray) -> np.ndarray:
        d = np.stack([squared_distances(vectors[rows], vectors) for vectors in logs], axis=-1)
        D = np.vecdot(d @ M.matrix, d)
        if groups is not None:
            # Items of one group are near copies, and new items will come from another. So an
            # anchor's own group comes last.
            D += D.max() * (groups[rows, None] == groups)
        return D

    anchors = rng.permutation(len(X))[: max(count // (_NEAR_SIMILAR + _NEAR_DISSIMILAR), 1)]
    find = partial(neighbour_pairs, training.labels, distances, _NEAR_SIMILAR, _NEAR_DISSIMILAR)
    found = [
        find(anchors[rows], training.supervision.cameras)
        for rows in blocks(len(anchors), 2**21 // (m * len(X)))  # bounds the size of d
    ]
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))
