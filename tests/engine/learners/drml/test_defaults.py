import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import metricscope as ms


def leave_one_out(model, X, y):
    distances = model.pairwise_distances(X)
    np.fill_diagonal(distances, np.inf)
    return np.mean(y[distances.argmin(axis=1)] == y)


@pytest.mark.parametrize("kernel", [None, "auto"])
@pytest.mark.parametrize(
    ("sample", "p"),
    [("digits", None), ("digits", 16), ("clothes", 32), ("faces", None), ("faces", 16)],
)
def test_the_default_distance_holds_up_on_new_classes(sample, p, kernel):
    data, rng = ms.load(sample), np.random.default_rng(100)
    items, classes = rng.permutation(len(data))[:1200], np.unique(data.y)
    X, y = data.X[items], data.y[items]
    known = np.isin(y, rng.permutation(classes)[: len(classes) // 2])
    learned, plain = (
        leave_one_out(model.fit(X[known], y[known]), X[~known], y[~known])
        for model in (ms.DRML(p, kernel=kernel), ms.Euclidean(p))
    )
    assert learned >= plain - 0.03


def classes_with_a_feature_each():
    """Each class has a feature that no other has, so learning discards those of new classes."""
    rng, y = np.random.default_rng(100), np.arange(1200) % 40
    return 4 * np.eye(40)[y] + rng.standard_normal((1200, 40)), y


def test_a_winner_that_harms_new_classes_is_turned_down():
    X, y = classes_with_a_feature_each()
    known = y < 28
    model = ms.DRML().fit(X[known], y[known])
    refused = [trial for trial in model.search_.trials if "new classes" in (trial.error or "")]
    assert refused[0].verdict.score > model.search_.best.verdict.score
    rash = ms.DRML(**refused[0].settings).fit(X[known], y[known])
    kept, harmed, plain = (
        leave_one_out(m, X[~known], y[~known]) for m in (model, rash, ms.Euclidean().fit(X[known]))
    )
    assert harmed < plain - 0.03 <= kept


def test_the_search_tries_closed_forms_first_and_no_candidate_twice():
    data = ms.load("rods")
    _, *trials = ms.DRML().fit(data.X, data.y).search_.trials
    steps = [trial.settings["max_iter"] for trial in trials]
    assert steps == sorted(steps)
    assert set(steps) == {0, 30}
    assert len({tuple(trial.settings.values()) for trial in trials}) == len(trials)


@pytest.mark.parametrize(
    ("settings", "loss"),
    [
        ({}, "softmax"),
        ({"geometry": "fixed-w"}, "threshold"),
        ({"optimizer": "l-bfgs"}, "threshold"),
    ],
)
def test_a_setting_that_only_pair_losses_have_brings_a_pair_loss(settings, loss):
    data = ms.load("rods")
    assert ms.DRML(2, **settings).fit(data.X[:24], data.y[:24]).settings_["loss"] == loss


def test_large_data_are_searched_on_a_sample(monkeypatch):
    monkeypatch.setattr(ms.DRML.policy_class, "most_to_search", 100)
    data = ms.load("rods")
    model = ms.DRML(2).fit(data.X, data.y)
    assert model.search_.n_training + model.search_.n_validation == 100
    assert len(model.reference_[0]) == len(data)


def test_a_sample_with_few_items_of_each_class_does_not_talk_the_search_out_of_learning(
    monkeypatch,
):
    for module in "drml.estimator", "drml.policy":
        monkeypatch.setattr(f"metricscope.learners.{module}.SAMPLE_SIZE", 600)
    monkeypatch.setattr(ms.DRML.policy_class, "most_to_search", 600)
    rng, y = np.random.default_rng(100), np.arange(7000) % 60
    X = (rng.standard_normal((60, 96)) * (np.arange(96) < 24))[y] + rng.standard_normal((7000, 96))
    model = ms.DRML(24, n_landmarks=2).fit(X[:6000], y[:6000])
    closed = ms.DRML(**model.settings_ | {"max_iter": 0}).fit(X[:6000], y[:6000])
    assert model.score(X[6000:], y[6000:]) > closed.score(X[6000:], y[6000:])


def overlapping_blobs(count):
    rng, y = np.random.default_rng(100), np.arange(count) % 3
    return 1.5 * np.eye(5)[y] + rng.standard_normal((count, 5)), y


def test_overlapping_classes_are_predicted_by_a_discriminant():
    X, y = overlapping_blobs(3300)
    model = ms.DRML().fit(X[:300], y[:300])
    nearest = ms.DRML(**model.settings_ | {"prediction": "nearest"}).fit(X[:300], y[:300])
    assert np.array_equal(model.transform(X), nearest.transform(X))
    assert model.score(X[300:], y[300:]) > nearest.score(X[300:], y[300:]) + 0.05
    theirs = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1)
    theirs.fit(model.transform(X[:300]), y[:300])
    assert model.predict_proba(X) == pytest.approx(theirs.predict_proba(model.transform(X)))


def test_a_cut_model_goes_back_to_the_nearest_item():
    X, y = overlapping_blobs(300)
    model = ms.Model.of(ms.DRML().fit(X, y))
    assert (model.predict(X) != y).any()
    assert (model.cut(3).predict(X) == y).all()


def test_curved_classes_and_wide_data_keep_the_nearest_item():
    rings = ms.load("rings")
    X, y = overlapping_blobs(120)
    curved = ms.DRML(prediction="discriminant").fit(rings.X, rings.y)
    wide = ms.DRML().fit(np.tile(X, 8), y)
    assert curved.metric_.classifier is wide.metric_.classifier is None
