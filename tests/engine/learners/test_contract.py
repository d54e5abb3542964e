"""What every method in the catalogue promises, on every kind of features that it takes."""

from dataclasses import FrozenInstanceError
from functools import cache
from itertools import islice

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import metricscope as ms
from tests.support.catalogue_data import all_pairs, items_of

CASES = [(name, kind) for name, entry in ms.methods().items() for kind in entry.learner.kinds]
pytestmark = [
    pytest.mark.parametrize(("name", "kind"), CASES),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]


def build(name):
    entry = ms.methods()[name]
    return entry.build({"max_iter": 4} if "max_iter" in entry.settings else {}, seed=100)


@cache
def finished(name, kind):
    """The fitted model, its steps, and each step's distances at the moment it was yielded."""
    X, y = items_of(kind)
    X.flags.writeable = y.flags.writeable = False
    model = build(name)
    seen = [(step, step.metric.pairwise(X, X)) for step in model.steps(X, y)]
    return model, *zip(*seen, strict=True)


def test_steps_count_from_zero_and_the_last_says_why_and_what_is_kept(name, kind):
    model, steps, distances = finished(name, kind)
    assert [step.iteration for step in steps] == list(range(len(steps)))
    assert all(step.stop is None and step.kept is None for step in steps[:-1])
    last = steps[-1]
    assert isinstance(last.stop, ms.StopReason) and model.stop_reason_ is last.stop
    assert model.cost_ == steps[last.kept].cost and model.n_iter_ >= 1
    found = model.pairwise_distances(items_of(kind)[0])
    np.testing.assert_allclose(found, distances[last.kept], atol=1e-9)
    for step in steps:
        assert not step.terms or sum(step.terms.values()) == pytest.approx(step.cost)


def test_steps_never_change(name, kind):
    X = items_of(kind)[0]
    for step, distances in zip(*finished(name, kind)[1:], strict=True):
        np.testing.assert_array_equal(step.metric.pairwise(X, X), distances)
        with pytest.raises(FrozenInstanceError):
            step.cost = 0.0
        with pytest.raises(FrozenInstanceError):
            step.metric.stages = ()
        with pytest.raises(TypeError):
            step.terms["extra"] = 0.0


def test_bad_input_is_refused_before_the_generator_is_returned(name, kind):
    X, y = items_of(kind)
    with pytest.raises(ms.InputError, match="one label for each"):
        build(name).steps(X, y[1:])
    with pytest.raises(ms.InputError, match="maximize cannot be"):
        build(name).set_params(maximize="luck").steps(X, y)
    with pytest.raises(NotFittedError):
        build(name).pairwise_distances(X)
    X[3, 1] = np.nan
    with pytest.raises(ms.InputError, match="NaN at item 3"):
        build(name).steps(X, y)


def test_the_same_seed_gives_the_same_run_and_nothing_passed_is_modified(name, kind):
    first, steps, _ = finished(name, kind)
    (X, y), model = items_of(kind), build(name)
    assert [step.cost for step in model.steps(X, y)] == [step.cost for step in steps]
    np.testing.assert_array_equal(model.pairwise_distances(X), first.pairwise_distances(X))
    assert model.get_params() == build(name).get_params()
    for used, fresh in zip((X, y), items_of(kind), strict=True):
        np.testing.assert_array_equal(used, fresh)


def test_stopping_early_leaves_a_usable_model_that_owns_its_data(name, kind):
    (X, y), model = items_of(kind), build(name)
    steps = model.steps(X, y)
    (first,) = islice(steps, 1)
    expected = first.metric.pairwise(X, X)
    np.testing.assert_allclose(model.pairwise_distances(X), expected, atol=1e-9)
    steps.close()
    X[:] = X[0]
    fresh = items_of(kind)[0]
    np.testing.assert_allclose(model.pairwise_distances(fresh), expected, atol=1e-9)
    assert set(model.predict(fresh)) <= set(y)


def test_distances_are_finite_non_negative_and_the_same_however_asked(name, kind):
    model, _, distances = finished(name, kind)
    assert all(np.isfinite(D).all() and D.min() >= 0 and D.max() > 0 for D in distances)
    X = items_of(kind)[0]
    D, embeddings = model.pairwise_distances(X), model.encode(X)
    close = {"atol": 1e-5 * D.max()}
    np.testing.assert_allclose(model.pairwise_distances(X[:1], X[5:]), D[:1, 5:], **close)
    np.testing.assert_allclose(
        model.metric_.paired(embeddings[:-1], embeddings[1:]), D.diagonal(1), **close
    )
    np.testing.assert_allclose(
        model.metric_.nearest(embeddings, embeddings, 3)[0], np.sort(D)[:, :3], **close
    )


def test_declared_abilities_hold(name, kind):
    (X, y), model = items_of(kind), finished(name, kind)[0]
    assert ("transform" in model.abilities) == hasattr(model, "transform")
    if "transform" in model.abilities:
        assert len(model.transform(X)) == len(X)
    if "transform" in model.abilities and model.transform(X).ndim == 2:
        Z, D = model.transform(X), model.pairwise_distances(X)
        np.testing.assert_allclose(np.linalg.norm(Z[:, None] - Z, axis=2), D, atol=1e-6 * D.max())
    if "predict" in model.abilities:
        assert model.score(X, y) > 0.8


def test_declared_needs_hold(name, kind):
    (X, y), model = items_of(kind), build(name)
    pairs, same = all_pairs(y)
    offers = {"nothing": {}, "pairs": {"pairs": pairs[::4], "same": same[::4]}}
    for offer, known in offers.items():
        if model.needs in ("nothing", offer):
            assert np.isfinite(model.fit(X, **known).pairwise_distances(X)).all()
        else:
            with pytest.raises(ms.InputError, match="Give labels"):
                model.steps(X, **known)
