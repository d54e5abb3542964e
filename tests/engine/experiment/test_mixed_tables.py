"""Tables with category columns and blanks, from reading them to querying a saved model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import OneHotEncoder

import metricscope as ms
from metricscope.experiment.model_file import model_bytes
from metricscope.learners.tuning.validation import Validator
from metricscope_app.cli import main

RNG = np.random.default_rng(100)
N = 150
CODES = np.arange(N) % 3
Y = np.array(["oak", "elm", "ash"])[CODES]
COLOURS = np.array(["red", "green", "blue"])[np.where(RNG.random(N) < 0.9, CODES, CODES - 1)]
FRAME = pd.DataFrame(
    {
        "size": np.where(RNG.random(N) < 0.15, np.nan, RNG.normal(5, 0.5, N).round(3)),
        "mass": RNG.normal(2, 0.5, N).round(3),
        "colour": COLOURS,
    }
)
QUERIES = pd.DataFrame(
    {"colour": ["Red", "violet", None], "mass": [2.5, np.nan, 1.5], "size": [np.nan, 4.0, 5.0]}
)


def expected_queries(training):
    size, mass = training["size"].mean(), training["mass"].mean()
    return [[size, 2.5, 0, 0, 1], [4, mass, 0, 0, 0], [5, 1.5, 0, 0, 0]]


def test_a_data_frame_is_encoded_as_scikit_learn_would():
    peer = make_column_transformer(
        (SimpleImputer(), ["size", "mass"]), (OneHotEncoder(handle_unknown="ignore"), ["colour"])
    )
    train, test = FRAME[:100], FRAME[100:].replace("blue", "violet")
    learner = ms.Euclidean(scaling="none").fit(train, Y[:100])
    np.testing.assert_allclose(learner.transform(test), peer.fit(train).transform(test))
    assert (learner.n_features_in_, len(learner.get_feature_names_out())) == (3, 5)
    assert learner.fit(train[["mass"]], Y[:100]).transform(test[["mass"]]).shape == (50, 1)


def test_the_categories_are_learned_from():
    data = ms.load(FRAME.assign(label=Y))
    assert data.feature_names == ("size", "mass", "colour=blue", "colour=green", "colour=red")
    for X in (FRAME, data.X):
        assert cross_val_score(ms.LFDA(2), X, Y, cv=3).mean() > 0.7
    assert ms.load(FRAME.assign(label=Y), categories="none").feature_names == ("size", "mass")
    assert (
        ms.load(FRAME.assign(label=Y), features=["mass"]).X.tolist()
        == FRAME[["mass"]].values.tolist()
    )
    with pytest.raises(ms.InputError, match="NaN"):
        ms.Euclidean().fit(np.asarray(data.X), Y)


def test_a_category_that_renames_the_labels_is_left_out():
    data = ms.load(FRAME.assign(label=Y, latin=np.array(["quercus", "ulmus", "fraxinus"])[CODES]))
    assert list(data.categories) == ["colour"]


def test_each_split_is_imputed_by_its_own_training_items():
    held_out = ms.Study(ms.Spec("table"), ms.load(FRAME, y=Y)).test.held_out
    frame = FRAME.copy()
    frame.loc[held_out, "size"] += 1000
    frame.loc[held_out[:9], "colour"] = "violet"
    study = ms.Study(ms.Spec("table"), ms.load(frame, y=Y))
    search = Validator.of(ms.DRML(), study.development)
    for training in (study.development, study.training, search.training):
        own = frame["size"].iloc[training.positions]
        np.testing.assert_allclose(training.X[:, 0], own.fillna(own.mean()))
    assert not study.X[:, study.dataset.feature_names.index("colour=violet")].any()
    assert np.isfinite(study.X).all()


@pytest.mark.parametrize("from_frame", [False, True])
def test_a_saved_model_takes_unseen_categories_and_blanks(tmp_path, from_frame):
    data = ms.load(FRAME, y=Y)
    learner = ms.KISSME(2).fit(FRAME if from_frame else data.X, Y)
    model = ms.load_model(model_bytes(learner, None if from_frame else data))
    QUERIES.to_csv(tmp_path / "new.csv", index=False)
    for queries in (QUERIES, tmp_path / "new.csv"):
        np.testing.assert_allclose(model.features(queries), expected_queries(FRAME))
    for row, expected in zip(QUERIES.to_dict("records"), expected_queries(FRAME), strict=True):
        np.testing.assert_allclose(model.features(row), [expected])
    np.testing.assert_allclose(
        model.transform(FRAME), learner.transform(FRAME if from_frame else data.X)
    )


def test_files_without_a_header_share_their_categories(tmp_path):
    table = pd.DataFrame({"label": CODES}).join(FRAME)
    parts = {"train.csv": table[:120], "test.csv": table[120:].replace("red", "blue")}
    for name, part in parts.items():
        part.to_csv(tmp_path / name, index=False, header=False)
    data = ms.load(tmp_path, label="column 1")
    assert data.X.shape == (N, 5)
    model = ms.Model.of(ms.Euclidean().fit(data.X, data.y), data)
    QUERIES[[*FRAME]].to_csv(tmp_path / "new.txt", index=False, header=False)
    np.testing.assert_allclose(model.features(tmp_path / "new.txt"), expected_queries(FRAME))


def test_the_command_line_fits_and_queries(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.assign(label=["?", *Y[1:]]).to_csv("trees.csv", index=False)
    QUERIES.to_csv("new.csv", index=False)
    assert not main(["fit", "trees.csv", "--na-labels", "drop rows", "--out", "m.msmodel"])
    assert not main(["query", "m.msmodel", "new.csv", "--out", "found.csv"])
    found = pd.read_csv("found.csv")
    assert found["neighbour label"].tolist() == Y[found["neighbour"]].tolist()
    assert set(found["query"]) == {0, 1, 2}


def test_comparisons_take_them():
    table = ms.compare(ms.load(FRAME, y=Y), ["euclidean", "kissme"], splits=2)
    assert "failed" not in str(table).lower()
