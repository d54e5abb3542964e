"""A fitted model is the outcome of one fit, whatever else is started or refused."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import metricscope as ms
from tests.support.catalogue_data import hidden_classes

X, y = hidden_classes(27, 5)
FRAME = pd.DataFrame(X, columns=list("abcde"))


def test_closing_an_abandoned_generator_leaves_a_later_fit_alone():
    model = ms.DRML.published(2)
    abandoned = model.steps(X, y)
    next(abandoned)
    expected = model.fit(X[:, :3], y).transform(X[:, :3])
    abandoned.close()
    assert (model.transform(X[:, :3]) == expected).all()


def test_a_refused_fit_a_search_and_unstarted_steps_change_nothing():
    model = ms.DRML.published(3).fit(FRAME, y)
    expected = model.transform(FRAME)
    with pytest.raises(ms.InputError, match="n_components"):
        model.fit(X[:, :2], y)
    list(model.search(X[:, :4], y))
    model.steps(X[:, :4], y)
    assert (model.transform(FRAME) == expected).all()


def test_a_refit_forgets_the_column_names():
    assert not hasattr(ms.Euclidean().fit(FRAME).fit(X), "feature_names_in_")


def test_components_need_a_fit():
    with pytest.raises(NotFittedError):
        _ = ms.DRML().components_


@pytest.mark.parametrize("state", ["a", 1.5, -1])
def test_a_random_state_that_cannot_seed_is_refused(state):
    with pytest.raises(ms.InputError, match="random_state"):
        ms.DRML(random_state=state).fit(X, y)


def test_a_matrix_is_an_array_and_masked_values_are_not_data():
    embeddings = ms.Euclidean(2).fit_transform(X.view(np.matrix))
    assert (embeddings == ms.Euclidean(2).fit_transform(X)).all()
    with pytest.raises(ms.InputError, match="masked"):
        ms.Euclidean().fit(np.ma.masked_greater(X, X.mean()))
