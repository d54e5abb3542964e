"""The vector baselines as their papers write them, slowly, and metric-learn made runnable."""

from contextlib import contextmanager
from unittest import mock

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from sklearn import utils


@contextmanager
def running_metric_learn():
    """metric-learn 0.7.0, with what scikit-learn has since renamed or removed."""
    with mock.patch("sklearn.utils.extmath.stable_cumsum", np.cumsum, create=True):
        import metric_learn

    def renamed(check):
        def call(*arrays, force_all_finite=True, **options):
            return check(*arrays, ensure_all_finite=force_all_finite, **options)

        return call

    checks = {name: renamed(getattr(utils, name)) for name in ("check_array", "check_X_y")}
    with mock.patch.multiple(metric_learn._util, **checks):
        yield metric_learn


def differences(X, pairs):
    return X[pairs[:, 0]] - X[pairs[:, 1]]


def nca_error(Z, y):
    D = cdist(Z, Z, "sqeuclidean")
    np.fill_diagonal(D, np.inf)
    return 1 - (softmax(-D, axis=1) * (y[:, None] == y)).sum() / len(y)


def lmnn_cost(X, Z, y, k=3, push=0.5):
    before, after = cdist(X, X, "sqeuclidean"), cdist(Z, Z, "sqeuclidean")
    costs = []
    for i, label in enumerate(y):
        mates = np.flatnonzero((y == label) & (np.arange(len(y)) != i))
        for j in mates[np.argsort(before[i, mates])[:k]]:
            hinges = np.maximum(1 + after[i, j] - after[i, y != label], 0)
            costs.append((1 - push) * after[i, j] + push * hinges.sum())
    return np.mean(costs)


def itml_cost(A, deltas, same, bounds, gamma):
    """LogDet(A, I) + γ·LogDet(slacks, bounds), with the least slacks that A needs."""
    squared = np.sum(deltas @ A * deltas, axis=1)
    slacks = np.where(same, np.maximum(squared, bounds[0]), np.minimum(squared, bounds[1]))
    ratios, values = slacks / np.where(same, *bounds), np.linalg.eigvalsh(A)
    return np.sum(values - np.log(values) - 1) + gamma * np.sum(ratios - np.log(ratios) - 1)


def ldml_cost(L, b, deltas, same):
    """The cost with each kind of pair weighted by half, and its gradients in L and b."""
    projected = deltas @ L
    z = b - np.sum(projected**2, axis=1)
    weights = np.where(same, 0.5 / same.sum(), 0.5 / (~same).sum())
    errors = weights * (expit(z) - same)
    cost = weights @ np.logaddexp(0, np.where(same, -z, z))
    return cost, -2 * deltas.T @ (errors[:, None] * projected), errors.sum()


def ridged_covariances(X, pairs, same, regularization):
    ridge = regularization * X.var(axis=0).mean() * np.eye(X.shape[1])
    parts = (differences(X, pairs[kind]) for kind in (same, ~same))
    return [deltas.T @ deltas / len(deltas) + ridge for deltas in parts]


def kissme_matrix(X, pairs, same, regularization):
    S, D = ridged_covariances(X, pairs, same, regularization)
    values, vectors = np.linalg.eigh(np.linalg.inv(S) - np.linalg.inv(D))
    return vectors * values.clip(min=0) @ vectors.T


def gmml_matrix(X, pairs, same, regularization, t=0.5):
    S, D = ridged_covariances(X, pairs, same, regularization)
    root = linalg.sqrtm(S)
    between = linalg.fractional_matrix_power(root @ D @ root, t)
    return np.linalg.inv(root) @ between @ np.linalg.inv(root)


def lfda_laplacians(squared, y, k):
    """The N×N Laplacians of the within- and between-class weights, from squared distances."""
    alike = y[:, None] == y
    sizes = alike.sum(axis=1)
    ordered = np.sort(np.where(alike, squared, np.inf), axis=1)
    scales = np.sqrt(ordered[np.arange(len(y)), np.minimum(k, sizes - 1)]).clip(min=1e-12)
    A = np.exp(-squared / np.outer(scales, scales))
    weights = alike * A / sizes, np.where(alike, A * (1 / len(y) - 1 / sizes), 1 / len(y))
    return [np.diag(W.sum(axis=1)) - W for W in weights]
