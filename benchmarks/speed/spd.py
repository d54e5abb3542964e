"""SPD matrices: the set-to-set metric against PyTorch, and fixed distances against pyRiemann."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from pyriemann.classification import KNearestNeighbor

import metricscope as ms
from benchmarks.datasets import BENCHMARKS, Folder
from benchmarks.measure import Row, against, race, timed_with_memory
from metricscope.geometry.manifolds.flat import Flat
from metricscope.geometry.manifolds.spd import SPDPoint
from metricscope.learners.set_to_set import setup
from metricscope.learners.set_to_set.cost import Hinge, Point, SetToSetProblem
from metricscope.learners.set_to_set.estimator import SetToSet

#: Each distance's title, our name for it and pyRiemann's, and the ratio that we aim for.
_DISTANCES = ("Stein", "stein", "logdet", 2), ("Affine-invariant", "aim", "riemann", 3)
#: Of more held-out items, an even sample of about so many is predicted.
_MOST_QUERIES = 300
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


def autograd(problem: SetToSetProblem, point: Point) -> tuple[float, list[np.ndarray]]:
    """Eq. 5 with relative margins, by batched PyTorch. Each item is projected and factored once."""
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
    D = ((d @ M) * d).sum(-1) + 1e-3 * problem.hinge.near
    cost = (D[same] / problem.hinge.near).log().relu().square().mean()
    cost = cost + (problem.hinge.far / D[~same]).log().relu().square().mean()
    cost = cost + problem.regularization * (M.trace() - M.logdet() - m)
    return cost.item(), [slope.numpy() for slope in torch.autograd.grad(cost, (W, A, M))]


def _by_hand(problem: SetToSetProblem, point: Point) -> tuple[float, list[np.ndarray]]:
    here = problem.evaluate(point)
    return here.cost, list(here.euclidean_gradient())


def _set_to_set(name: str, study: ms.Study, p: int, m: int) -> Row:
    """One evaluation at the start of a fit, on the default's batch of pairs, both in float32."""
    training, model = study.development, SetToSet(p, m, **_FIXED)
    space = setup.coordinates(training, 0.0, 0.0, model.power, single=True)
    W = setup.starting_frame(training, space, model.init, m * p).copy()
    point = W, np.tile([model.alpha, model.beta], (m, 1)), SPDPoint.of(np.eye(m))
    pairs = setup.draw_pairs(training, space.X, point, "neighbours", model.n_pairs, training.rng())
    problem = SetToSetProblem(space.X, pairs, Flat(), Hinge(1.0, 1.0), model.regularization)
    problem.hinge = Hinge.calibrated(problem.evaluate(point).distances, pairs.same)
    (ours, (cost, gradient)), (peer, (expected, slopes)) = race(
        partial(_by_hand, problem, point), partial(autograd, problem, point)
    )
    both = zip((cost, *gradient), (expected, *slopes), strict=True)
    error = max(np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in both)
    shape = f"{len(pairs.same):,} pairs, n={len(W)}, p={p}, m={m}"
    work = f"Set-to-set cost and gradient against PyTorch, {name}, {shape}"
    sound = bool(error < 1e-3 and space.X.dtype == np.float32)
    return against(work, ours, peer, 5, f"they differ by {error:.3%}", sound)


def _fit_and_predict(model: Any, X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return model.fit(X, y).predict(queries)


def _fixed_distances(name: str, study: ms.Study) -> Iterator[Row]:
    """The nearest training item's class. A fixed distance does its work in `predict`."""
    X, y = study.development.X, study.development.labels
    held_out = study.test.held_out[:: max(len(study.test.held_out) // _MOST_QUERIES, 1)]
    queries, truth = study.X[held_out], study.supervision.labels[held_out]
    shape = f"{len(queries)} × {len(X)} of {X.shape[1]}×{X.shape[1]}"
    for title, ours, theirs, target in _DISTANCES:
        models = ms.SPDDistance(ours), KNearestNeighbor(1, metric=theirs)
        (seconds, found), (peer_seconds, expected) = race(
            *(partial(_fit_and_predict, model, X, y, queries) for model in models)
        )
        note = f"accuracy {np.mean(found == truth):.1%} against {np.mean(expected == truth):.1%}"
        work = f"{title} 1-NN against pyRiemann, {name}, {shape}"
        yield against(work, seconds, peer_seconds, target, note, np.array_equal(found, expected))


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


def rows(folder: Folder | None) -> Iterator[Row]:
    """Measure on two samples and, given their folder, on the paper's data sets and on EEG."""

    def study(name: str) -> ms.Study:
        return ms.Study(ms.Spec(name), BENCHMARKS[name](folder) if name in BENCHMARKS else None)

    emg, vowels = study("emg"), study("vowels")
    yield _set_to_set("emg", emg, 4, 2)
    yield _set_to_set("vowels", vowels, 6, 2)
    if folder:
        yield _set_to_set("MSR-Action3D", study("msr_action3d"), 8, 15)
        yield _set_to_set("ETH-80", study("eth80"), 10, 20)
    yield from _fixed_distances("emg", emg)
    yield from _fixed_distances("vowels", vowels)
    if folder:
        yield from _fixed_distances("EEG", study("eeg"))
    yield _at_scale(500)
    yield _at_scale(5000)
