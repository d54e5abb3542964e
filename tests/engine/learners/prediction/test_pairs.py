"""Models that are fitted on pairs, in metric-learn's form and in ours."""

import pickle

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import metricscope as ms
from metricscope.data.pairs import sample_pairs
from metricscope.experiment.model_file import model_bytes
from tests.support.catalogue_data import hidden_classes, items_of


def paired(X, y, count=200):
    items, same = sample_pairs(y, count, np.random.default_rng(100))
    return X[items], np.where(same, 1, -1)


TRAIN, NEW = paired(*hidden_classes()), paired(*hidden_classes(seed=101))


@pytest.mark.parametrize("name", ["drml", "itml"])
def test_new_pairs_are_predicted_and_the_threshold_survives_saving(name):
    model = ms.methods()[name].build().fit(*TRAIN)
    assert model.score(*NEW) > 0.85 and model.classes_.tolist() == [-1, 1]
    predicted = model.predict(NEW[0])
    assert (np.where(model.pair_distance(NEW[0]) <= model.threshold_, 1, -1) == predicted).all()
    assert ((model.decision_function(NEW[0]) > 0) == (predicted == 1)).all()
    assert (model.classes_[model.predict_proba(NEW[0]).argmax(axis=1)] == predicted).all()
    files = (model_bytes(model, distance_only=alone) for alone in (False, True))
    for again in (*map(ms.load_model, files), pickle.loads(pickle.dumps(model))):
        assert again.threshold_ == model.threshold_
        assert (again.predict(NEW[0]) == predicted).all()


def test_pairs_are_cross_validated():
    assert cross_val_score(ms.KISSME(plain_weight=0), *TRAIN, cv=3, scoring="roc_auc").min() > 0.9


def test_row_numbers_give_the_same_distance_and_keep_their_flags():
    X, y = hidden_classes()
    items, same = sample_pairs(y, 600, np.random.default_rng(100))
    model, other = (
        ms.KISSME(plain_weight=0).fit(X, pairs=items, same=same),
        ms.KISSME(plain_weight=0).fit(X[items], same),
    )
    np.testing.assert_allclose(model.pair_distance(NEW[0]), other.pair_distance(NEW[0]))
    X[:] = 0  # the threshold is set later, and must not depend on the user's array
    assert model.predict(NEW[0]).dtype == bool and model.score(*NEW) > 0.85


def test_two_by_two_matrices_are_not_pairs_but_pairs_of_matrices_are():
    X, y = items_of("spd")
    assert ms.KISSME().fit(X[:, :2, :2], np.where(y == 0, 1, -1)).target_ == "classes"
    assert ms.KISSME().fit(TRAIN[0][:, :, :2], TRAIN[1]).target_ == "pairs"
    pairs = paired(X, y)
    assert ms.LEML(max_iter=3).fit(*pairs).score(*pairs) > 0.85


def test_a_model_of_labels_needs_a_threshold_for_pairs():
    model = ms.LDA(plain_weight=0).fit(*hidden_classes(seed=102))
    with pytest.raises(ms.InputError, match="calibrate_threshold"):
        model.predict(NEW[0])
    assert model.calibrate_threshold(*TRAIN).score(*NEW) > 0.8
    with pytest.raises(ms.InputError, match="learns from labels"):
        model.fit(*TRAIN)


def test_the_matrix_and_the_function_are_the_distance():
    X, y = hidden_classes()
    X *= np.logspace(0, 3, X.shape[1])
    model = ms.KISSME().fit(X, y)
    delta, distance = X[0] - X[1], model.get_metric()
    assert delta @ model.get_mahalanobis_matrix() @ delta == pytest.approx(distance(*X[:2]) ** 2)
    assert distance(*X[:2]) == pytest.approx(model.pairwise_distances(X[:2])[0, 1])
    assert KNeighborsClassifier(1, metric=distance).fit(X[:9], y[:9]).score(X[9:18], y[9:18]) > 0.7
    with pytest.raises(ms.InputError, match="cosine"):
        model.set_params(scoring="cosine").fit(X, y).get_mahalanobis_matrix()
