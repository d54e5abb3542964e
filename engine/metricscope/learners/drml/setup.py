"""What DRML settles before its first step: the space it works in, its pairs, and its start."""

from typing import Any

import numpy as np

from metricscope.data.pair_graph import PairGraph
from metricscope.data.pairs import Pairs, neighbour_pairs, thin_pairs, usual_pair_count
from metricscope.errors import InputError
from metricscope.geometry.euclidean import squared_distances
from metricscope.geometry.manifolds.spd import SPDPoint
from metricscope.geometry.manifolds.stiefel import orthonormalize
from metricscope.learners.preprocessing.features import Features
from metricscope.learners.training import Training

#: Whitening works on at most this many principal components.
WHITENED_DIMENSION = 640
#: Neighbours are sought, and a discriminant start is chosen, among this many.
_SKETCH_DIMENSION = 96


def principal(training: Training, features: Features, count: int) -> Features:
    """The features on at most `count` principal axes, or as they are if that is no fewer."""
    if features.X.shape[1] <= min(count, len(features.X)):
        return features
    return training.cached((features, "principal", count), lambda: features.principal(count))


def in_span(training: Training, features: Features, p: int) -> Features:
    """The features in a basis of the items' span, if that is much smaller: W never leaves it."""
    n_items, n = features.X.shape
    if 2 * n_items > n:
        return features
    spanned = principal(training, features, n_items)
    return spanned if spanned.X.shape[1] >= p else features


def whitened(training: Training, features: Features, strength: float, p: int) -> Features:
    """The features times C^(−½), where C is the covariance of similar pairs' differences.

    C is shrunk towards a multiple of the identity, by 1 − strength.
    """
    reduced = principal(training, features, max(WHITENED_DIMENSION, p))
    reduced = reduced if reduced.X.shape[1] >= p else features

    def eigenpairs() -> tuple[np.ndarray, np.ndarray]:
        pairs = training.pairs()
        graph = PairGraph(pairs.items, len(reduced.X))
        values, vectors = np.linalg.eigh(graph.scatter(pairs.same.astype(float), reduced.X))
        return values, vectors

    values, vectors = training.cached((reduced, "similar scatter"), eigenpairs)
    return training.cached(
        (reduced, "whitened", strength),
        lambda: reduced.projected(_whitener(values, vectors, strength) @ vectors.T),
    )


def _whitener(values: np.ndarray, vectors: np.ndarray, strength: float) -> np.ndarray:
    """A with AᵀCA = I, where C has these eigenpairs and is then shrunk by 1 − strength."""
    if not values.mean() > 0:  # similar items are identical, so there is nothing to even out
        return vectors
    return vectors / np.sqrt(strength * values.clip(min=0) / values.mean() + (1 - strength))


def choose_pairs(training: Training, features: Features, sampling: str, count: int | None) -> Pairs:
    """Given pairs; or from labels, random ones, each item's near neighbours, or half of each."""
    if sampling == "random" or training.supervision.shapes_pairs:
        return training.cached(("pairs", count), lambda: training.pairs(count))
    count = count or usual_pair_count(len(features.X))
    n_near = count if sampling == "neighbours" else max(count // 2, 2)
    near = training.cached(
        (features, "neighbours", n_near), lambda: _near_pairs(training, features, n_near)
    )
    if sampling == "neighbours" and 0 < near.same.sum() < len(near.same):
        return near
    random = training.pairs(max(count - len(near.same), 2))
    return Pairs(*map(np.concatenate, zip(near, random, strict=True)))


def _near_pairs(training: Training, features: Features, count: int) -> Pairs:
    Z = principal(training, features, _SKETCH_DIMENSION).X
    rng = training.rng()
    # Fewer anchors with more partners each keep the search from growing as N².
    anchors = np.sort(rng.permutation(len(Z))[: min(count // 2, max(10**8 // len(Z), 2000))])
    partners = max(count // len(anchors), 2)
    n_similar = min(max(partners // 4, 1), 5)
    pairs = neighbour_pairs(
        training.labels,
        lambda rows: squared_distances(Z[rows], Z),
        n_similar,
        partners - n_similar,
        anchors,
        training.supervision.cameras,
    )
    return thin_pairs(pairs, count, rng)


def starting_frame(training: Training, features: Features, init: Any, p: int) -> np.ndarray:
    """The first W, (n, p) with orthonormal columns, in the features' precision."""
    X = features.X
    if not isinstance(init, str):
        W = checked_matrix(init, "init", (X.shape[1], p))
        if np.abs(W.T @ W - np.eye(p)).max() < 1e-10:
            return W.astype(X.dtype)
        if np.linalg.matrix_rank(W) < p:
            raise InputError(f"init has rank below p={p}. Give independent columns.")
    elif init == "pca":
        W = features.axes(p)[1]
    elif init == "discriminant":
        # The directions in which dissimilar pairs differ most beyond what similar pairs do.
        axes, pairs = features.axes(max(_SKETCH_DIMENSION, 2 * p))[1], training.pairs()
        weights = np.where(pairs.same, -1 / pairs.same.sum(), 1 / (~pairs.same).sum())
        scatter = PairGraph(pairs.items, len(X)).scatter(weights, X @ axes.astype(X.dtype))
        W = axes @ np.linalg.eigh(scatter)[1][:, ::-1][:, :p]
    else:
        W = np.empty((X.shape[1], 0))
    filler = training.rng().standard_normal((X.shape[1], p - W.shape[1]))
    return orthonormalize(np.hstack([W, filler])).astype(X.dtype)


def prior_point(prior: Any, p: int) -> SPDPoint:
    """M₀, from a number (times the identity) or a p×p matrix."""
    M = prior * np.eye(p) if np.ndim(prior) == 0 else checked_matrix(prior, "prior", (p, p))
    if not np.allclose(M, M.T) or np.linalg.eigvalsh(M)[0] <= 0:
        raise InputError("prior (M₀) is not symmetric positive definite. Give a matrix that is.")
    return SPDPoint.of(M)


def checked_matrix(value: Any, name: str, shape: tuple[int, int]) -> np.ndarray:
    """A setting's value as a finite float64 matrix of that shape."""
    matrix = np.asarray(value, dtype=np.float64)
    if matrix.shape != shape or not np.isfinite(matrix).all():
        raise InputError(
            f"{name} has shape {matrix.shape}. Give a matrix of finite numbers, of shape {shape}."
        )
    return matrix
