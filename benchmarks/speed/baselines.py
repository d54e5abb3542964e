"""The vector baselines against scikit-learn, metric-learn and, where neither has one, NumPy.

An iterative method is timed from its input until its cost is no higher than the peer's last.
A row is sound if it gets there, and if 1-NN accuracy on held-out items is not below the peer's
by more than that accuracy's standard error.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import optimize
from sklearn.decomposition import KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis

from benchmarks.measure import Row, against, timed
from benchmarks.synthetic import labelled_vectors
from harness import baseline_oracles as plain
from metricscope.data.pairs import Pairs, sample_pairs
from metricscope.learners.baselines.vector.gmml import GMML
from metricscope.learners.baselines.vector.itml import ITML
from metricscope.learners.baselines.vector.kissme import KISSME
from metricscope.learners.baselines.vector.lda import LDA
from metricscope.learners.baselines.vector.ldml import LDML
from metricscope.learners.baselines.vector.lfda import LFDA
from metricscope.learners.baselines.vector.lmnn import LMNN
from metricscope.learners.baselines.vector.nca import NCA
from metricscope.learners.vector import VectorLearner

#: (items, features, classes)
ITERATIVE_SHAPES = ((1500, 50, 10), (800, 20, 4))
CLOSED_FORM_SHAPES = ((5000, 50, 5), (3000, 150, 10))
_TEST_ITEMS = 2000
_TO_THE_END = {"max_iter": 1000, "tolerance": 0.0}

Transform = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Contest:
    """Training and held-out items."""

    X: np.ndarray
    y: np.ndarray
    test_X: np.ndarray
    test_y: np.ndarray

    @classmethod
    def of(cls, n_items: int, n_features: int, n_classes: int) -> "Contest":
        X, y = labelled_vectors(n_items + _TEST_ITEMS, n_features, n_classes, seed=100)
        X /= X.std()  # the peers start from the identity, which suits unit variance
        return cls(X[:n_items], y[:n_items], X[n_items:], y[n_items:])

    def pairs(self, per_item: int) -> Pairs:
        return sample_pairs(self.y, per_item * len(self.y), np.random.default_rng(100))

    def row(
        self,
        work: str,
        target: float,
        ours: tuple[float, VectorLearner],
        peer: tuple[float, Transform],
        goal: float | None = None,
    ) -> Row:
        """The row for (seconds, model) against (seconds, transform), and a cost to reach."""
        mine, theirs = (
            KNeighborsClassifier(1).fit(f(self.X), self.y).score(f(self.test_X), self.test_y)
            for f in (ours[1].transform, peer[1])
        )
        sound = mine >= theirs - np.sqrt(theirs * (1 - theirs) / len(self.test_y))
        note = f"1-NN {mine:.1%} against {theirs:.1%}"
        if goal is not None:
            sound &= ours[1].cost_ <= goal
            note += f"; cost {ours[1].cost_:.6g} in {ours[1].n_iter_} steps against {goal:.6g}"
        shape = "{:,} × {}".format(*self.X.shape)
        return against(f"{work}, {shape}", ours[0], peer[0], target, note, bool(sound))


def _until(goal: float, model: VectorLearner, *data: np.ndarray, **known: object) -> VectorLearner:
    steps = model.steps(*data, **known)
    next((step for step in steps if step.cost <= goal), None)
    steps.close()
    return model


def _nca(c: Contest) -> Row:
    seconds, peer = timed(lambda: NeighborhoodComponentsAnalysis().fit(c.X, c.y), 1)
    goal = plain.nca_error(peer.transform(c.X), c.y)
    ours = timed(lambda: _until(goal, NCA(regularization=0.0, **_TO_THE_END), c.X, c.y), 2)
    return c.row("NCA against scikit-learn", 3, ours, (seconds, peer.transform), goal)


def _lmnn(c: Contest) -> Row:
    with plain.running_metric_learn() as metric_learn:
        seconds, peer = timed(lambda: metric_learn.LMNN(n_neighbors=3).fit(c.X, c.y), 1)
    L = peer.components_.T
    goal = plain.lmnn_cost(c.X, c.X @ L, c.y)
    ours = timed(lambda: _until(goal, LMNN(regularization=0.0, **_TO_THE_END), c.X, c.y), 2)
    return c.row("LMNN against metric-learn", 10, ours, (seconds, lambda X: X @ L), goal)


def _itml(c: Contest) -> Row:
    pairs, same = c.pairs(1)
    deltas = plain.differences(c.X, pairs)
    bounds = np.percentile(np.sum(deltas**2, axis=1), [5, 95])
    with plain.running_metric_learn() as metric_learn:
        fit = partial(metric_learn.ITML().fit, c.X[pairs], 2 * same - 1, bounds=bounds)
        seconds, peer = timed(fit, 1)
    L = peer.components_.T
    goal = plain.itml_cost(L @ L.T, deltas, same, bounds, gamma=1) / len(same)
    model = ITML(regularization=len(L) / len(same), **_TO_THE_END)
    ours = timed(lambda: _until(goal, model, c.X, pairs=pairs, same=same))
    return c.row("ITML against metric-learn", 10, ours, (seconds, lambda X: X @ L), goal)


def _ldml(c: Contest) -> Row:
    pairs, same = c.pairs(20)
    n, model = c.X.shape[1], LDML(**_TO_THE_END)
    unit = next(model.steps(c.X, pairs=pairs, same=same)).metric.L[0, 0]
    weight = model.regularization / n

    def fit() -> optimize.OptimizeResult:
        deltas = plain.differences(unit * c.X, pairs)

        def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
            change = flat[1:].reshape(n, n)
            value, grad_L, grad_b = plain.ldml_cost(np.eye(n) + change, flat[0], deltas, same)
            return value + weight * np.sum(change**2), np.append(
                grad_b, grad_L + 2 * weight * change
            )

        options = {"maxiter": 25}
        return optimize.minimize(
            cost, np.zeros(1 + n * n), jac=True, method="L-BFGS-B", options=options
        )

    seconds, peer = timed(fit, 1)
    L = np.eye(n) + peer.x[1:].reshape(n, n)
    ours = timed(lambda: _until(peer.fun, model, c.X, pairs=pairs, same=same))
    return c.row("LDML against SciPy's L-BFGS", 2, ours, (seconds, lambda X: X @ L), peer.fun)


def _from_covariances(model: KISSME | GMML, formula: Callable[..., np.ndarray], c: Contest) -> Row:
    pairs, same = c.pairs(20)
    seconds, M = timed(lambda: formula(c.X, pairs, same, model.regularization))
    values, vectors = np.linalg.eigh(M)
    L = vectors * np.sqrt(values.clip(min=0))
    ours = timed(lambda: model.fit(c.X, pairs=pairs, same=same))
    work = f"{type(model).__name__} against its NumPy formula"
    return c.row(work, 2, ours, (seconds, lambda X: X @ L))


def _peer_lfda(X: np.ndarray, y: np.ndarray, p: int) -> np.ndarray:
    with plain.running_metric_learn() as metric_learn, warnings.catch_warnings(action="ignore"):
        return metric_learn.LFDA(n_components=p, k=6).fit(X, y).components_.T


def _lfda(c: Contest) -> Row:
    seconds, L = timed(lambda: _peer_lfda(c.X, c.y, 10))
    ours = timed(lambda: LFDA(10, plain_weight=0).fit(c.X, c.y))
    return c.row("LFDA against metric-learn", 2, ours, (seconds, lambda X: X @ L))


def _lda(c: Contest) -> Row:
    seconds, peer = timed(lambda: LinearDiscriminantAnalysis("eigen", "auto").fit(c.X, c.y))
    ours = timed(lambda: LDA(plain_weight=0).fit(c.X, c.y))
    return c.row("Shrinkage LDA against scikit-learn", 2, ours, (seconds, peer.transform))


def _klfda(c: Contest) -> Row:
    ours = timed(lambda: LFDA(10, kernel="rbf", plain_weight=0).fit(c.X, c.y), 1)
    kernel = KernelPCA(kernel="rbf", gamma=ours[1].metric_.stages[-1].kernel.gamma)
    seconds, L = timed(lambda: _peer_lfda(kernel.fit_transform(c.X), c.y, 10), 1)
    work = "kLFDA against KernelPCA and metric-learn"
    return c.row(work, 2, ours, (seconds, lambda X: kernel.transform(X) @ L))


def rows() -> Iterator[Row]:
    """Each baseline at two shapes."""
    for shape in ITERATIVE_SHAPES:
        contest = Contest.of(*shape)
        for race in _nca, _lmnn, _itml, _ldml, _klfda:
            yield race(contest)
    for shape in CLOSED_FORM_SHAPES:
        contest = Contest.of(*shape)
        yield _from_covariances(KISSME(plain_weight=0), plain.kissme_matrix, contest)
        yield _from_covariances(GMML(), plain.gmml_matrix, contest)
        yield _lda(contest)
        yield _lfda(contest)
