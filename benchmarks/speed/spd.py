"""SPD matrices: the set-to-set metric against PyTorch, and fixed distances against pyRiemann."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from pyriemann.geometry.distance import pairwise_distance

from benchmarks.measure import Row, against, timed, timed_with_memory
from metricscope.data.pairs import sample_pairs
from metricscope.geometry.divergences import pairwise_stein
from metricscope.geometry.manifolds.flat import Flat
from metricscope.geometry.manifolds.spd import SPDPoint
from metricscope.geometry.manifolds.stiefel import orthonormalize
from metricscope.geometry.matrices import expm, symmetric_part
from metricscope.learners.set_to_set.cost import Hinge, Point, SetToSetProblem
from metricscope.learners.set_to_set.estimator import SetToSet
from metricscope.learners.spd_distance import SPDDistance

_CLASSES = 8
#: The default's learning where it has too few items to search, as on ETH-80, without its blend
#: with the plain distance and its classifier.
_FIXED: dict[str, Any] = {
    "max_iter": 30,
    "power": 0.25,
    "denoising": 0.9,
    "whitening": 0.0,
    "sampling": "neighbours",
    "plain_weight": 0.0,
    "prediction": "nearest",
}


def image_sets(count: int, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Covariances of 41 frames with the paper's ridge, as ETH-80's are, and their classes."""
    rng, y = np.random.default_rng(0), np.arange(count) % _CLASSES
    patterns = rng.standard_normal((_CLASSES, n, 41))[y] + 2 * rng.standard_normal((count, n, 41))
    frames = patterns / np.arange(1, 42) ** 0.7
    X = frames @ frames.mT
    return X + 0.001 * np.linalg.trace(X)[:, None, None] * np.eye(n), y


def recordings(count: int, n: int) -> np.ndarray:
    """Full-rank covariances of mixed sources, about as far apart as EEG trials are."""
    rng = np.random.default_rng(0)
    mixing = rng.standard_normal((n, n))
    sources = expm(symmetric_part(rng.standard_normal((count, n, n))) * 1.3 / np.sqrt(n))
    return symmetric_part(mixing @ sources @ mixing.T)


def autograd(problem: SetToSetProblem, point: Point) -> tuple[float, list[np.ndarray]]:
    """Eq. 5 and its gradient by batched PyTorch, with each item projected and factored once."""
    import torch

    W, A, M = (torch.tensor(x, requires_grad=True) for x in (*point[:2], point[2].matrix))
    X, same = torch.from_numpy(problem.X), torch.from_numpy(problem.pairs.same)
    i, j = torch.from_numpy(problem.pairs.items).T
    n, m = len(W), len(M)
    XW = (X @ W.to(X.dtype)).reshape(len(X), n, m, -1).transpose(1, 2)
    Y = W.to(X.dtype).T.reshape(m, -1, n) @ XW
    whitener = torch.linalg.inv(torch.linalg.cholesky(Y))[j]
    values = torch.linalg.eigvalsh(whitener @ Y[i] @ whitener.mT)
    alpha, beta = A[:, :1], A[:, 1:]
    mixed = (alpha * values**beta + beta * values**-alpha) / (alpha + beta)
    d = (mixed.log() / (alpha * beta)).sum(-1)
    D = ((d @ M) * d).sum(-1)
    cost = (D[same] - problem.hinge.near).relu().square().mean()
    cost = cost + (problem.hinge.far - D[~same]).relu().square().mean()
    cost = cost + problem.regularization * (M.trace() - M.logdet() - m)
    return cost.item(), [slope.numpy() for slope in torch.autograd.grad(cost, (W, A, M))]


def _by_hand(problem: SetToSetProblem, point: Point) -> tuple[float, list[np.ndarray]]:
    here = problem.evaluate(point)
    return here.cost, list(here.euclidean_gradient())


def _set_to_set(count: int, n: int, p: int, m: int) -> Iterator[Row]:
    X, y = image_sets(count, n)
    rng = np.random.default_rng(1)
    pairs = sample_pairs(y, count**2, rng)
    W = orthonormalize(rng.standard_normal((n, m * p)))
    point = W, rng.uniform(0.3, 1.0, (m, 2)), SPDPoint.of(np.eye(m))
    double = SetToSetProblem(X, pairs, Flat(), Hinge(1.0, 1.0), 0.01)
    middle = float(np.median(double.evaluate(point).distances))
    double.hinge = Hinge(middle, middle)
    single = SetToSetProblem(X.astype(np.float32), pairs, Flat(), double.hinge, 0.01)
    shape = f"{len(pairs.same):,} pairs, n={n}, p={p}, m={m}"
    peer, (exact, slopes) = timed(partial(autograd, double, point))
    ours, (cost, gradient) = timed(partial(_by_hand, single, point))
    errors = [
        float(np.linalg.norm(a - b) / np.linalg.norm(b))
        for a, b in zip(gradient, slopes, strict=True)
    ]
    sound = all(error < 1e-3 for error in (abs(cost / exact - 1), *errors))
    peer_single = timed(partial(autograd, single, point))[0]
    note = f"equal within 0.1%; PyTorch in float32 takes {peer_single:.3g} s"
    yield against(
        f"Set-to-set cost and gradient in float32 against PyTorch in float64, {shape}",
        ours,
        peer,
        4,
        note,
        sound,
    )
    model = SetToSet(p, m, **_FIXED)
    seconds, steps = timed(lambda: list(model.steps(X, y)), 1)
    yield Row(
        f"Set-to-set fit, {count} matrices, n={n}, p={p}, m={m}",
        seconds / peer,
        "PyTorch evaluations",
        at_most=25,
        detail=f"{seconds:.3g} s for {model.n_iter_} steps",
        sound=steps[-1].cost < steps[0].cost,
    )


def _fixed_distances(count: int, n: int) -> Iterator[Row]:
    queries, gallery = np.split(recordings(2 * count, n), 2)
    shape = f"{count} × {count} of {n}×{n}"
    peer, expected = timed(lambda: pairwise_distance(queries, gallery, metric="logdet"), 1)
    ours, found = timed(lambda: pairwise_stein(queries, gallery))
    yield against(
        f"Pairwise Stein against pyRiemann, {shape}",
        ours,
        peer,
        15,
        sound=np.allclose(found, expected**2),
    )
    metric = SPDDistance("aim").fit(gallery).metric_
    peer, expected = timed(lambda: pairwise_distance(queries, gallery, metric="riemann"), 1)
    ours, (_, nearest) = timed(
        lambda: metric.nearest(metric.encode(queries), metric.encode(gallery), 5)
    )
    sound = np.array_equal(nearest, expected.argsort(axis=1)[:, :5])
    yield against(
        f"Exact affine-invariant 5 nearest against pyRiemann, {shape}", ours, peer, 3, sound=sound
    )


def _at_scale(count: int) -> Row:
    X, y = image_sets(count, 32)
    seconds, peak, _ = timed_with_memory(lambda: SetToSet(8, 4, **_FIXED).fit(X, y))
    return Row(
        f"Set-to-set fit, {count:,} matrices of 32×32: peak memory",
        peak / 1e6,
        "MB",
        at_most=round(150 + 4 * X.nbytes / 1e6),
        detail=f"{seconds:.3g} s; the matrices take {X.nbytes / 1e6:.0f} MB",
    )


def rows() -> Iterator[Row]:
    """The SPD rows. The first is at ETH-80's shape, and the second at MSR-Action3D's n, p and m."""
    yield from _set_to_set(40, 400, 10, 20)
    yield from _set_to_set(64, 121, 8, 15)
    yield from _fixed_distances(288, 22)
    yield from _fixed_distances(400, 8)
    yield _at_scale(500)
    yield _at_scale(5000)
