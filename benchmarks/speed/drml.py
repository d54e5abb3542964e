"""DRML.published against pymanopt, as whole fits on real data; and what DRML's search costs."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pymanopt
from pymanopt.manifolds import Product, Stiefel, SymmetricPositiveDefinite
from scipy import sparse
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

import metricscope as ms
from benchmarks.datasets import Folder, lfw
from benchmarks.held_out import Search
from benchmarks.measure import Row, against, race, timed
from metricscope.data.pairs import Pairs, sample_pairs

#: The settings of `DRML.published`.
BETA, LAMBDA, STEPS = 1.0, 0.01, 25


class Judged(NamedTuple):
    """Items, and pairs of them that are the same or not."""

    X: np.ndarray
    pairs: Pairs


def peer_problem(X, pairs, same, W0, by_items=False):
    """The same cost as a careful user would give it to pymanopt: vectorised over the pairs.

    It projects the pairs' differences, as the paper writes it; or else the items, as we do. The
    reference's loops would make the peer look slow, so a test holds this to them instead.
    """
    m, p = len(pairs), W0.shape[1]
    entries = np.tile([1.0, -1.0], m), pairs.ravel(), 2 * np.arange(m + 1)
    incidence = sparse.csr_array(entries, shape=(m, len(X)))
    D = None if by_items else incidence @ X

    def project(W):
        return incidence @ (X @ W) if by_items else D @ W

    def pull_back(G):
        return X.T @ (incidence.T @ G) if by_items else D.T @ G

    signs = np.where(same, 1.0, -1.0)
    weights = 0.5 / np.where(same, same.sum(), (~same).sum())
    beta = BETA / np.mean(np.sum(project(W0) ** 2, axis=1))
    manifold = Product([Stiefel(*W0.shape), SymmetricPositiveDefinite(p)])

    @pymanopt.function.numpy(manifold)
    def cost(W, M):
        Z = project(W)
        burg = np.trace(M) - np.linalg.slogdet(M)[1] - p
        return weights @ np.logaddexp(0, signs * beta * np.sum(Z @ M * Z, 1)) + LAMBDA / p * burg

    @pymanopt.function.numpy(manifold)
    def gradient(W, M):
        Z = project(W)
        ZM = Z @ M
        c = (weights * signs * beta * expit(signs * beta * np.sum(ZM * Z, 1)))[:, None]
        grad_M = Z.T @ (c * Z) + LAMBDA / p * (np.eye(p) - np.linalg.inv(M))
        return 2 * pull_back(c * ZM), grad_M

    return pymanopt.Problem(manifold, cost, euclidean_gradient=gradient)


def peer_fit(train: Judged, p: int, by_items: bool) -> tuple[np.ndarray, float]:
    """pymanopt's conjugate gradient from scikit-learn's PCA: L with LLᵀ = WMWᵀ, and its cost."""
    X = train.X.astype(float, copy=False)
    W0 = PCA(p, random_state=0).fit(train.X).components_.T.astype(float)
    # pymanopt counts the start as an iteration.
    optimizer = pymanopt.optimizers.ConjugateGradient(max_iterations=STEPS + 1, verbosity=0)
    problem = peer_problem(X, *train.pairs, W0, by_items)
    result = optimizer.run(problem, initial_point=[W0, np.eye(p)])
    W, M = result.point
    return W @ np.linalg.cholesky(M), result.cost


def published_rows(name: str, p: int, train: Judged, test: Judged) -> Iterator[Row]:
    """Our fit against the peer's, in both of its forms."""
    (seconds, model), *peers = race(
        lambda: ms.DRML.published(p).fit(train.X, pairs=train.pairs.items, same=train.pairs.same),
        *(partial(peer_fit, train, p, by_items) for by_items in (False, True)),
    )

    def auc(L: np.ndarray) -> float:
        first, second = (test.X @ L)[test.pairs.items.T]
        return roc_auc_score(test.pairs.same, -np.linalg.norm(first - second, axis=1))

    n_items, n = train.X.shape
    shape = f"{name}, {n_items:,} × {n:,}, {len(train.pairs.same):,} pairs, p={p}"
    forms = ("", 12), (" with the items projected first", 2)
    for (form, target), (peer_seconds, (L, cost)) in zip(forms, peers, strict=True):
        ours, peer = auc(model.components_.T), auc(L)
        note = f"AUC {ours:.3f} against {peer:.3f}; cost {model.cost_:.4f} against {cost:.4f}"
        work = f"DRML.published against pymanopt{form}, {shape}"
        yield against(work, seconds, peer_seconds, target, note, ours >= peer - 0.005)


def _from_labels(sample: str) -> list[Judged]:
    """Training and held-out items, with as many pairs as DRML draws from labels by default."""
    data, rng = ms.load(sample), np.random.default_rng(0)
    search = Search.of(data.X, data.y)
    sides = (search.gallery, search.gallery_labels), (search.queries, search.query_labels)
    return [Judged(X, sample_pairs(y, None, rng)) for X, y in sides]


def _from_folds(data: ms.Dataset) -> Iterator[Judged]:
    """The pairs of all folds but the first, and then those of the first."""
    for rows in data.folds > 0, data.folds == 0:
        items, places = np.unique(data.pairs[rows].ravel(), return_inverse=True)
        yield Judged(data.X[items], Pairs(places.reshape(-1, 2), data.same[rows]))


def search_row(sample: str, **settings) -> Row:
    """The search, counted in plain fits with the settings that it starts from."""
    data, model = ms.load(sample), ms.DRML(**settings)
    seconds, (*_, search) = timed(lambda: list(model.search(data.X, data.y)), 2)
    plain = timed(lambda: model.set_params(**search.fallback).fit(data.X, data.y))[0]
    work = f"{'kDRML' if settings else 'DRML'}'s search, on {sample}"
    detail = f"{seconds:.2f} s against {plain:.2f} s; {len(search.trials)} candidates"
    return Row(work, seconds / plain, "plain fits", at_most=10, detail=detail)


def rows(folder: Folder | None) -> Iterator[Row]:
    """Measure on two samples and, given its folder, on LFW."""
    yield from published_rows("digits", 16, *_from_labels("digits"))
    yield from published_rows("clothes", 32, *_from_labels("clothes"))
    if folder:
        yield from published_rows("LFW", 32, *_from_folds(lfw(folder)))
    yield search_row("digits")
    yield search_row("clothes")
    yield search_row("digits", kernel="auto")
