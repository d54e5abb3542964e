"""Every method's default distance, on classes that it was not fitted to."""

from functools import cache

import numpy as np
import pytest

import metricscope as ms
from tests.support.model_fixtures import BUILT_IN

LEARNED = [name for name, method in BUILT_IN.items() if method.learner.needs != "nothing"]
SAMPLE_OF_KIND = {"vectors": "digits", "spd": "vowels"}


@cache
def halves(sample):
    """(X, y) of some items of half the classes, and then of the other classes."""
    data, rng = ms.load(sample), np.random.default_rng(100)
    classes = rng.permutation(np.unique(data.y))
    known = np.isin(data.y, classes[len(classes) // 2 :])
    sides = (np.flatnonzero(known), 150), (np.flatnonzero(~known), 400)
    chosen = [rng.permutation(items)[:count] for items, count in sides]
    return [(data.X[items], data.y[items]) for items in chosen]


def rank1(model, X, y):
    D = model.pairwise_distances(X)
    np.fill_diagonal(D, np.inf)
    return np.mean(y[D.argmin(axis=1)] == y)


def loss_on_new_classes(model, sample):
    """How far rank-1 falls below that of the plain distance in as many dimensions."""
    known, new = halves(sample)
    embeddings, plain = model.fit(*known).encode(new[0][:1]), ms.Euclidean().fit(*known)
    if isinstance(model, ms.VectorLearner) and embeddings.size < plain.encode(new[0][:1]).size:
        plain = ms.Euclidean(n_components=embeddings.size).fit(*known)
    if isinstance(model, ms.SPDDR):  # it makes p×p matrices, and so does PCA of their mean
        W = np.linalg.eigh(known[0].mean(axis=0))[1][:, -embeddings.shape[-1] :]
        plain = ms.SPDDistance("log-euclidean").fit(W.T @ known[0] @ W)
        return rank1(plain, W.T @ new[0] @ W, new[1]) - rank1(model, *new)
    return rank1(plain, *new) - rank1(model, *new)


@pytest.mark.parametrize("name", LEARNED)
def test_a_default_stays_within_three_points_of_the_plain_distance(name):
    method = BUILT_IN[name]
    sample = SAMPLE_OF_KIND[method.learner.kinds[0]]
    assert loss_on_new_classes(method.build(seed=100), sample) <= 0.03


@pytest.mark.parametrize(
    ("model", "sample"),
    [
        (ms.KISSME(plain_weight=0), "digits"),
        (ms.CDL(plain_weight=0), "vowels"),
        (ms.TangentLogistic(distance="scores"), "vowels"),
        (ms.SetToSet(max_iter=2, denoising=0.9, plain_weight=0), "vowels"),
    ],
    ids=repr,
)
def test_a_distance_with_nothing_plain_in_it_does_not(model, sample):
    assert loss_on_new_classes(model, sample) > 0.03


@pytest.mark.parametrize("method", [ms.KISSME, ms.LFDA, ms.LDA])
@pytest.mark.parametrize(("sample", "weight"), [("rods", 0.0), ("noise", 0.75), ("digits", 0.75)])
def test_the_plain_distance_is_dropped_only_where_noise_swamps_it(method, sample, weight):
    data = ms.load(sample)
    default, fixed = (
        model.fit(data.X, data.y).pairwise_distances(data.X[:20])
        for model in (method(), method(plain_weight=weight))
    )
    assert default == pytest.approx(fixed)


def test_two_classes_that_are_merely_alike_keep_the_plain_distance():
    data = ms.load("clothes")
    alike = np.isin(data.y, ["Shirt", "Pullover"])
    X, y = ms.Euclidean(20).fit_transform(data.X)[alike], data.y[alike]
    default, fixed = (m.fit(X, y).transform(X) for m in (ms.KISSME(), ms.KISSME(plain_weight=0.75)))
    assert default == pytest.approx(fixed)
