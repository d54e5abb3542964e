"""A distance that is saved alone holds no items, and a save says what it holds."""

import io
import zipfile

import numpy as np
import pytest

import metricscope as ms
from metricscope.experiment.model_file import model_bytes
from metricscope.learners import catalogue
from tests.support.model_fixtures import make_items

COUNT = 37
Y = np.array(["secret a", "secret b", "secret c"])[np.arange(COUNT) % 3]
MADE_OF_ITEMS = {"kdrml", "klfda", "cdl", "rsr"}


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        document = archive.read("model.json").decode()
        return document, [np.load(archive.open(name)) for name in archive.namelist()[1:]]


@pytest.mark.parametrize("name", catalogue.methods())
def test_the_distance_alone_measures_the_same_and_holds_no_items(name):
    learner = ms.Spec(method=name).learner()
    data = ms.load(
        make_items(learner.kinds[0], COUNT), y=Y, ids=[f"secret {n}" for n in range(COUNT)]
    )
    few = {"max_iter": 2} if "max_iter" in learner.get_params() else {}
    scores = {"distance": "scores"} if name == "rsr" else {}
    learner.set_params(**few, **scores).fit(data.X, data.y)
    if name in MADE_OF_ITEMS:
        with pytest.raises(ms.InputError, match=f"with {COUNT} training items"):
            model_bytes(learner, data, distance_only=True)
        with pytest.warns(UserWarning, match=f"features of {COUNT} training items"):
            model_bytes(learner)
        return
    content = model_bytes(learner, data, distance_only=True)
    document, arrays = members(content)
    assert "secret" not in document + str(arrays)
    bare = members(model_bytes(learner, distance_only=True))[1]
    assert not any(COUNT in array.shape for array in arrays + bare)
    distances = ms.load_model(content).pairwise_distances(data.X)
    np.testing.assert_array_equal(distances, learner.pairwise_distances(data.X))


def test_a_model_without_items_predicts_by_a_gallery(tmp_path):
    X, path = make_items("vectors", COUNT), tmp_path / "m"
    learner = ms.KISSME().fit(X[:30], Y[:30])
    assert "30 training items" in ms.save(learner, path, ms.load(X, y=Y))
    assert "holds no items" in ms.save(learner, path, distance_only=True)
    with pytest.raises(ms.InputError, match="with_gallery"):
        ms.load_model(path).predict(X)
    model = ms.load_model(path).with_gallery(X[:30], labels=Y[:30])
    assert model.predict(X).tolist() == learner.predict(X).tolist()


def test_class_means_and_principal_axes_are_owned_up_to(tmp_path):
    covs, path = make_items("spd", COUNT), tmp_path / "m"
    assert "means" not in ms.save(ms.NearestMean().fit(covs, Y), path, distance_only=True)
    nearest_mean = ms.NearestMean(distance="scores")
    assert "means of 3 classes" in ms.save(nearest_mean.fit(covs, Y), path, distance_only=True)
    lone = ms.load(covs, y=["alone", *Y[1:]])
    with pytest.raises(ms.InputError, match="only one item"):
        ms.save(nearest_mean.fit(covs, lone.y), path, lone, distance_only=True)
    wide = np.random.default_rng(100).normal(size=(COUNT, 200))
    assert "principal axes" in ms.save(ms.KISSME().fit(wide, Y), path, distance_only=True)


def test_save_keeps_a_data_file(tmp_path):
    (tmp_path / "train.csv").write_text("a,b")
    with pytest.raises(ms.InputError, match="is kept"):
        ms.save(ms.Euclidean().fit([[0.0], [1.0]]), tmp_path / "train.csv")
