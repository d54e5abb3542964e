"""The vector baselines against scikit-learn, metric-learn and, where neither has one, SciPy.

Each row is a whole fit against a whole fit, on the same features, and each side stops by its own
rule. It is the mean of two splits, and is sound if our 1-NN accuracy on held-out items is within a
standard error of the peer's.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from scipy import optimize
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import VarianceThreshold
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.preprocessing import StandardScaler

import metricscope as ms
from benchmarks.held_out import Embed, Search, as_accurate
from benchmarks.measure import Row, against, race
from harness import baseline_oracles as plain
from metricscope.data.pairs import sample_pairs

#: The dimension of LFDA's result, and the number of kLFDA's kernel components.
_AXES, _COMPONENTS = 16, 200
_ITML_PAIRS = 2000
_SEEDS = 0, 1
#: scikit-learn's NCA starts from the identity, and is quickest near this total variance.
_NCA_VARIANCE = 16


class Contest(NamedTuple):
    """Our fit and the peer's, with the least ratio of their times that we aim for."""

    work: str
    target: float
    ours: Callable[[], Any]
    peer: Callable[[], Embed]


def data_sets() -> Iterator[tuple[str, list[Search]]]:
    """Each set's splits."""
    digits, clothes = ms.load("digits"), ms.load("clothes")
    for name, data, preparation in (
        ("breast cancer", load_breast_cancer(return_X_y=True), StandardScaler()),
        ("digits", (digits.X, digits.y), VarianceThreshold()),
        ("clothes", (clothes.X, clothes.y), PCA(100, random_state=0)),
    ):
        yield name, [_prepared(Search.of(*data, seed), preparation) for seed in _SEEDS]


def _prepared(search: Search, preparation: Any) -> Search:
    """The split prepared on its training items, as the peers need, with a mean variance of 1."""
    search = search.mapped(preparation.fit(search.gallery).transform)
    unit = search.gallery.var(axis=0).mean() ** -0.5
    return search.mapped(partial(np.multiply, unit))


def _linear(L: np.ndarray) -> Embed:
    return lambda X: X @ L


def _nca(X: np.ndarray, y: np.ndarray, same_steps: bool = False) -> Contest:
    """With `same_steps`, the peer stops as early as we do, so that stopping gains us nothing."""
    scaled = X * np.sqrt(_NCA_VARIANCE / X.shape[1])
    peer = NeighborhoodComponentsAnalysis()
    if same_steps:
        peer.set_params(max_iter=ms.NCA().fit(X, y).n_iter_)
    return Contest(
        "NCA against scikit-learn" + " cut to our number of steps" * same_steps,
        2 if same_steps else 10,
        lambda: ms.NCA().fit(X, y),
        lambda: peer.fit(scaled, y).transform,
    )


def _lmnn(X: np.ndarray, y: np.ndarray, metric_learn: Any) -> Contest:
    return Contest(
        "LMNN against metric-learn",
        15,
        lambda: ms.LMNN().fit(X, y),
        lambda: metric_learn.LMNN(max_iter=100, learn_rate=1e-5).fit(X, y).transform,
    )


def _itml(X: np.ndarray, y: np.ndarray, metric_learn: Any) -> Contest:
    pairs, same = sample_pairs(y, _ITML_PAIRS, np.random.default_rng(0))

    def peer() -> Embed:
        bounds = np.percentile(np.sum(plain.differences(X, pairs) ** 2, axis=1), [5, 95])
        return metric_learn.ITML(max_iter=100).fit(X[pairs], 2 * same - 1, bounds=bounds).transform

    return Contest(
        "ITML against metric-learn", 10, lambda: ms.ITML().fit(X, pairs=pairs, same=same), peer
    )


def _ldml(X: np.ndarray, y: np.ndarray) -> Contest:
    pairs, same = sample_pairs(y, None, np.random.default_rng(0))
    n, model = X.shape[1], ms.LDML()
    unit = next(model.steps(X, pairs=pairs, same=same)).metric.L[0, 0]
    weight = model.regularization / n

    def peer() -> Embed:
        deltas = plain.differences(unit * X, pairs)

        def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
            change = flat[1:].reshape(n, n)
            value, grad_L, grad_b = plain.ldml_cost(np.eye(n) + change, flat[0], deltas, same)
            gradient = np.append(grad_b, grad_L + 2 * weight * change)
            return value + weight * np.sum(change**2), gradient

        stop = {"maxiter": model.max_iter, "ftol": model.tolerance}
        best = optimize.minimize(
            cost, np.zeros(1 + n * n), jac=True, method="L-BFGS-B", options=stop
        )
        return _linear(np.eye(n) + best.x[1:].reshape(n, n))

    return Contest(
        "LDML against SciPy's L-BFGS", 2, lambda: model.fit(X, pairs=pairs, same=same), peer
    )


def _by_formula(X: np.ndarray, y: np.ndarray, model: Any, formula: Any) -> Contest:
    pairs, same = sample_pairs(y, None, np.random.default_rng(0))

    def peer() -> Embed:
        values, vectors = np.linalg.eigh(formula(X, pairs, same, model.regularization))
        return _linear(vectors * np.sqrt(values.clip(min=0)))

    work = f"{type(model).__name__} against its NumPy formula"
    return Contest(work, 2, lambda: model.fit(X, pairs=pairs, same=same), peer)


def _lda(X: np.ndarray, y: np.ndarray) -> Contest:
    return Contest(
        "Shrinkage LDA against scikit-learn",
        2,
        lambda: ms.LDA(plain_weight=0).fit(X, y),
        lambda: LinearDiscriminantAnalysis("eigen", "auto").fit(X, y).transform,
    )


def _lfda(X: np.ndarray, y: np.ndarray, metric_learn: Any) -> Contest:
    return Contest(
        "LFDA against metric-learn",
        2,
        lambda: ms.LFDA(_AXES, plain_weight=0).fit(X, y),
        lambda: metric_learn.LFDA(_AXES, k=6).fit(X, y).transform,
    )


def _klfda(X: np.ndarray, y: np.ndarray, metric_learn: Any) -> Contest:
    model = ms.LFDA(_AXES, kernel="rbf", pca=_COMPONENTS, plain_weight=0)
    gamma = model.fit(X, y).metric_.stages[-1].kernel.gamma

    def peer() -> Embed:
        kernel = KernelPCA(
            _COMPONENTS, kernel="rbf", gamma=gamma, eigen_solver="randomized", random_state=0
        )
        lfda = metric_learn.LFDA(_AXES, k=6).fit(kernel.fit_transform(X), y)
        return lambda items: lfda.transform(kernel.transform(items))

    return Contest("kLFDA against KernelPCA and metric-learn", 2, lambda: model.fit(X, y), peer)


def _row(name: str, splits: list[Search], contest_of: Callable[..., Contest]) -> Row:
    times, scores = [], []
    for search in splits:
        contest = contest_of(search.gallery, search.gallery_labels)
        (seconds, model), (peer_seconds, embed) = race(contest.ours, contest.peer, least=1)
        times.append((seconds, peer_seconds))
        scores.append([search.scores(f, cosine=False) for f in (model.transform, embed)])
    (seconds, peer_seconds), (ours, peer) = np.mean(times, axis=0), np.mean(scores, axis=0)
    note = "1-NN / MAP@R {:.1f} / {:.1f} against {:.1f} / {:.1f}".format(*ours, *peer)
    work = "{}, {}, {:,} × {}".format(contest.work, name, *search.gallery.shape)
    sound = as_accurate(ours[0] / 100, peer[0] / 100, len(search.queries))
    return against(work, seconds, peer_seconds, contest.target, note, sound)


def rows() -> Iterator[Row]:
    """Each baseline on each data set."""
    # metric-learn 0.7.0 reads LFDA's local scales along the wrong axis. This gives the paper's.
    mended = SimpleNamespace(**{**vars(np), "partition": lambda D, k, axis: np.partition(D, k, 1)})
    sets = list(data_sets())
    with (
        plain.running_metric_learn() as metric_learn,
        mock.patch.object(metric_learn.lfda, "np", mended),
        warnings.catch_warnings(action="ignore"),
    ):
        for contest_of in (
            _nca,
            partial(_nca, same_steps=True),
            *(partial(of, metric_learn=metric_learn) for of in (_lmnn, _itml, _lfda, _klfda)),
            _ldml,
            partial(_by_formula, model=ms.KISSME(plain_weight=0), formula=plain.kissme_matrix),
            partial(_by_formula, model=ms.GMML(), formula=plain.gmml_matrix),
            _lda,
        ):
            for name, splits in sets:
                yield _row(name, splits, contest_of)
