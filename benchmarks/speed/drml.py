"""DRML against pymanopt, against its own two large products, and with its search."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pymanopt
from pymanopt.manifolds import Product, Stiefel, SymmetricPositiveDefinite
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import metricscope as ms
from benchmarks.measure import Row, against, timed
from benchmarks.synthetic import labelled_vectors
from metricscope.data.pairs import sample_pairs
from metricscope.geometry.principal import principal_axes
from metricscope.learners.drml.reference import eq5_squared_distance

BETA, LAMBDA = 1.0, 0.01
#: (items, features, pairs, p). The first two are ASLAN's shape.
SHAPES = (3697, 5000, 5400, 25), (3697, 5000, 5400, 150), (6000, 2000, 12_000, 60)
#: Two geometries for one cost, each with its name and its target.
CONTENDERS = {"quotient": ("DRML.published", 7), "quotient-factor": ("DRML as LLᵀ", 10)}


def peer_problem(X, pairs, same, W0):
    """The same cost as a careful user would give it to pymanopt: vectorised over the pairs.

    The reference's loops would make the peer look slow, so a test holds this to them instead.
    """
    D, p = X[pairs[:, 0]] - X[pairs[:, 1]], W0.shape[1]
    signs = np.where(same, 1.0, -1.0)
    weights = 0.5 / np.where(same, same.sum(), (~same).sum())
    beta = BETA / np.mean(np.sum((D @ W0) ** 2, axis=1))
    manifold = Product([Stiefel(*W0.shape), SymmetricPositiveDefinite(p)])

    @pymanopt.function.numpy(manifold)
    def cost(W, M):
        Z = D @ W
        burg = np.trace(M) - np.linalg.slogdet(M)[1] - p
        return weights @ np.logaddexp(0, signs * beta * np.sum(Z @ M * Z, 1)) + LAMBDA / p * burg

    @pymanopt.function.numpy(manifold)
    def gradient(W, M):
        Z = D @ W
        ZM = Z @ M
        c = (weights * signs * beta * expit(signs * beta * np.sum(ZM * Z, 1)))[:, None]
        return 2 * D.T @ (c * ZM), Z.T @ (c * Z) + LAMBDA / p * (np.eye(p) - np.linalg.inv(M))

    return pymanopt.Problem(manifold, cost, euclidean_gradient=gradient)


def shape_rows(n_items: int, n: int, m: int, p: int) -> Iterator[Row]:
    """The race to the peer's cost, and the price of one iteration, at one shape."""
    both, y = labelled_vectors(n_items + 1000, n, 400)
    X, held = both[:n_items], both[n_items:]
    pairs, same = sample_pairs(y[:n_items], m, np.random.default_rng(0))
    test_pairs, test_same = sample_pairs(y[n_items:], 4000, np.random.default_rng(0))
    W0 = np.linalg.qr(principal_axes(X - X.mean(axis=0), p)[1])[0]
    model = ms.DRML.published(p, beta=BETA, regularization=LAMBDA, init=W0, max_iter=500)

    def peer():
        problem = peer_problem(X, pairs, same, W0)
        # pymanopt counts the start as an iteration, so 26 gives 25 steps.
        optimizer = pymanopt.optimizers.ConjugateGradient(max_iterations=26, verbosity=0)
        return problem, optimizer.run(problem, initial_point=[W0, np.eye(p)])

    def ours(geometry):
        steps = model.set_params(geometry=geometry).steps(X, pairs=pairs, same=same)
        return next(step for step in steps if step.cost <= goal or step.stop)

    def auc(W, M):
        return roc_auc_score(test_same, -eq5_squared_distance(*held[test_pairs.T], W, M))

    peer_seconds, (problem, result) = timed(peer, 2)
    goal = result.cost
    shape = f"{n_items:,} × {n:,}, {m:,} pairs, p={p}"
    for geometry, (name, target) in CONTENDERS.items():
        seconds, step = timed(partial(ours, geometry))
        W, stretches, _ = np.linalg.svd(step.metric.L.astype(float), full_matrices=False)
        point = W, np.diag(stretches**2)
        aucs = auc(*point), auc(*result.point)
        yield against(
            f"{name} to the cost of pymanopt's 25 iterations, {shape}",
            seconds,
            peer_seconds,
            target,
            f"{step.iteration} steps; test AUC {aucs[0]:.3f} and {aucs[1]:.3f}",
            sound=problem.cost(point) <= goal * (1 + 1e-6) and aucs[0] >= aucs[1] - 0.005,
        )

    steps = model.set_params(geometry="quotient", max_iter=25).steps(X, pairs=pairs, same=same)
    iteration = float(np.median(np.diff([time.perf_counter() for _ in steps])))
    single, W = X.astype(np.float32), W0.astype(np.float32)
    products = float(np.median([timed(lambda: (single @ W).T @ single, 1)[0] for _ in range(25)]))
    detail = f"{1e3 * iteration:.1f} ms against {1e3 * products:.1f} ms"
    work = f"One iteration over its two large products, {shape}"
    yield Row(work, iteration / products, "×", at_most=1.3, detail=detail)


def search_row(sample: str, **settings) -> Row:
    """The search, counted in plain fits with the settings that it starts from."""
    data, model = ms.load(sample), ms.DRML(**settings)
    seconds, (*_, search) = timed(lambda: list(model.search(data.X, data.y)), 2)
    plain = timed(lambda: model.set_params(**search.fallback).fit(data.X, data.y))[0]
    work = f"{'kDRML' if settings else 'DRML'}'s search, on {sample}"
    detail = f"{seconds:.2f} s against {plain:.2f} s; {len(search.trials)} candidates"
    return Row(work, seconds / plain, "plain fits", at_most=10, detail=detail)


def rows() -> Iterator[Row]:
    """Measure."""
    for shape in SHAPES:
        yield from shape_rows(*shape)
    yield search_row("digits")
    yield search_row("clothes")
    yield search_row("digits", kernel="auto")
