"""Telling classes from numbers, and the label that means unlabelled."""

import numpy as np
import pandas as pd
import pytest

import metricscope as ms
from metricscope.data.targets import bands, target_of, unlabelled_mark


def measured(seed=100, n_items=300):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_items, 6))
    return X, X[:, 0] + X[:, 1] + 0.5 * rng.standard_normal(n_items)


@pytest.mark.parametrize(
    "written",
    [
        lambda y: y,
        lambda y: np.round(20_000 * np.exp(y / 3)).astype(int),
        lambda y: np.round(200 + 30 * y).astype(int) * 1000,
        lambda y: np.round(1990 + 3 * y).astype(int),
        lambda y: np.round(5 * (y - y.min())).astype(int),
        lambda y: np.round(3 * y),
        lambda y: np.round(2 * y) / 2,
    ],
    ids=["fractions", "prices", "round prices", "years", "ages", "around zero", "halves"],
)
def test_measurements_are_numbers(written):
    X, y = measured()
    assert target_of(written(y), X) == ms.load(X, y=written(y)).target == "numbers"


@pytest.mark.parametrize("names", [np.arange(40), 1001 + np.arange(40), 7 * np.arange(40) ** 2])
@pytest.mark.parametrize("balanced", [True, False])
def test_numbered_people_are_classes(names, balanced):
    rng = np.random.default_rng(100)
    codes = np.arange(200) % 40 if balanced else rng.integers(40, size=200)
    X = rng.standard_normal((40, 8))[codes] + rng.standard_normal((200, 8))
    assert target_of(names[codes], X) == ms.load(X, y=names[codes]).target == "classes"


def test_a_few_frequencies_are_classes_unless_the_user_says_otherwise():
    X, y = measured()[0], np.resize([8.57, 10, 12, 15], 300)
    assert ms.load(X, y=y).target == "classes"
    assert ms.load(X, y=y, target="numbers").target == "numbers"
    assert ms.KISSME(target="numbers").fit(X, y).target_ == "numbers"
    with pytest.raises(ms.InputError, match="not all numbers"):
        ms.load(X, y=["a", "b"] * 150, target="numbers")


def test_a_column_of_prices_is_previewed_as_a_number():
    X, y = measured()
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(price=np.round(900 + 99 * y))
    found = ms.preview(frame, label="price")
    assert found.summary == "300 vectors, 6 features, a numeric target" and not found.classes


@pytest.mark.parametrize(
    ("labels", "is_mark"),
    [
        ([-1, 0, 1], True),
        ([-1.0, 1.0, 2.0], True),
        (["-1", "cat", "dog"], True),
        ([-1, 1], False),
        ([-2, -1, 0, 1], False),
    ],
)
def test_minus_one_is_unlabelled_only_beside_other_classes(labels, is_mark):
    assert unlabelled_mark(np.array(labels)).any() == is_mark


def test_bands_keep_equal_values_together_and_in_order():
    values = np.random.default_rng(100).poisson(1.0, 200).astype(float)
    codes = bands(values)[np.argsort(values)]
    assert set(np.diff(codes)) == {0, 1} and not np.diff(codes)[np.diff(np.sort(values)) == 0].any()


def test_a_last_column_y_is_the_target_and_any_column_can_be_chosen():
    X, y = measured()
    frame = pd.DataFrame(X, columns=list("abcdef"))
    assert ms.load(frame.assign(y=y)).target == "numbers"
    asked = ms.preview(frame.assign(kind=["p", "q"] * 150, site=["r", "s", "t"] * 100))
    assert asked.problem and "a" in asked.choices["label"]


def test_a_random_half_of_numbered_people_are_classes_though_the_features_follow_their_order():
    rng = np.random.default_rng(100)
    ids = rng.permutation(600)[:300].repeat(2)
    X = ids[:, None] / 100 + rng.standard_normal((600, 6))
    assert target_of(ids, X) == "classes"
    prices = rng.integers(600, size=300).repeat(2)  # each measured twice, and some coincide
    assert target_of(prices, prices[:, None] / 100 + rng.standard_normal((600, 6))) == "numbers"
