import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.spatial.distance import cdist

import metricscope as ms
from metricscope.data.descriptors.catalogue import make_descriptor
from metricscope.experiment.model import gallery
from metricscope.experiment.model_file import model_bytes
from tests.support.model_fixtures import LABELS, fit_method, make_items

X = make_items("vectors")


def reloaded(data, spec=None):
    return ms.load_model(model_bytes(ms.Model.of(ms.Euclidean().fit(data.X, data.y), data, spec)))


@pytest.mark.parametrize(
    ("kind", "descriptor", "settings"),
    [
        ("pictures", "pixels", {"height": 6, "width": 5}),
        ("pictures", "region-covariance", {}),
        ("picture sets", "subspace", {"height": 3, "width": 3}),
        ("signals", "covariance", {}),
        ("skeletons", "joint-differences", {}),
    ],
)
def test_raw_items_and_their_features_agree(kind, descriptor, settings):
    items = make_items(kind)
    data = ms.Dataset("raw", items, kind, make_descriptor(descriptor, settings), y=LABELS)
    model = reloaded(data)
    expected = model.learner.transform(data.X)
    for form in (items, list(items), data, data.X, data.described_by(None)):
        assert_array_equal(model.transform(form), expected)
    for one in (items[0], data.X[0]):
        assert_allclose(model.transform(one), expected[:1], atol=1e-6)


def test_signals_with_the_shape_of_their_covariances_are_described():
    signals = make_items("signals")
    model = reloaded(ms.Dataset("raw", signals, "signals", make_descriptor("covariance")))
    assert_array_equal(
        model.features(signals[:, :4]), model.input_format.descriptor(signals[:, :4])
    )


def test_pictures_by_path_and_from_pillow(tmp_path):
    for number, (picture, label) in enumerate(zip(make_items("pictures"), LABELS, strict=True)):
        (tmp_path / label).mkdir(exist_ok=True)
        Image.fromarray(picture).save(tmp_path / label / f"{number}.png")
    model, path = reloaded(ms.load(tmp_path)), tmp_path / "b" / "4.png"
    with Image.open(path) as picture:
        for query in (path, [str(path)], picture, [picture.resize((40, 48))]):
            assert model.nearest(query, 1).ids.tolist() == [["b/4.png"]]
    with pytest.raises(ms.InputError, match="takes pictures"):
        model.transform(ms.load(X))


def test_a_folder_of_pictures_is_one_set(tmp_path):
    sets = make_items("picture sets")
    for number, picture in enumerate(sets[5]):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
    descriptor = make_descriptor("covariance", {"height": 2, "width": 2})
    model = reloaded(ms.Dataset("sets", sets, "picture sets", descriptor))
    assert model.nearest(tmp_path, 1).ids.tolist() == [[5]]


def test_tables_are_matched_by_column_name(tmp_path):
    table = pd.DataFrame(X, columns=list("abcd")).assign(sort=LABELS, other=LABELS[::-1])
    model = reloaded(ms.load(table, label="sort"), ms.Spec("t", read={"label": "sort"}))
    table.iloc[:, ::-1].to_csv(tmp_path / "turned.csv", index=False)
    table.assign(sort=["b", *[""] * 23]).to_csv(tmp_path / "unlabelled.csv", index=False)
    pd.DataFrame(X).to_csv(tmp_path / "bare.csv", index=False, header=False)
    turned = table[list("cadb")]
    for form in (turned, ms.load(turned), *tmp_path.iterdir()):
        assert_allclose(model.features(form), X)
    assert_array_equal(model.encode(tmp_path / "turned.csv").labels, LABELS)
    for form in (table.drop(columns="c"), ms.load(turned.drop(columns="c"))):
        with pytest.raises(ms.InputError, match="'c'"):
            model.features(form)


def test_a_last_feature_that_looks_like_labels_stays_a_feature(tmp_path):
    features = np.column_stack([X, np.arange(len(X)) % 2])
    np.savetxt(tmp_path / "new.csv", features, delimiter=",")
    model = reloaded(ms.Dataset("bare", features, "vectors", y=LABELS))
    assert_allclose(model.features(tmp_path / "new.csv"), features)


def test_a_recentred_model_recentres_new_groups():
    data = ms.load(make_items("spd", 60), y=np.arange(60) % 3, groups=np.arange(60) // 15)
    spec = ms.Spec("spd", "euclidean", recentre=True)
    run = ms.Run(spec, ms.Study(spec, data))
    model = ms.load_model(model_bytes(ms.Model.from_run(run)))
    assert_array_equal(model.features(data), run.study.X)
    with pytest.raises(ms.InputError, match="groups"):
        model.features(data.X)


@pytest.mark.parametrize(("name", "kind"), [("drml", "vectors"), ("aim", "spd")])
@pytest.mark.parametrize("k", [1, 4, 100])
def test_search_in_blocks_is_a_full_sort(name, kind, k, monkeypatch):
    monkeypatch.setattr(gallery, "_GALLERY_BLOCK", 5)
    items, queries = make_items(kind), make_items(kind, 6, seed=103)
    ids = np.array([f"n{number}" for number in range(len(items))])
    model = fit_method(name, kind).with_gallery(items, ids, LABELS)
    distances, found = model.pairwise_distances(queries, items), model.nearest(queries, k)
    order = distances.argsort(axis=1)[:, :k]
    assert_array_equal(found.ids, ids[order])
    assert_array_equal(found.labels, LABELS[order])
    assert_allclose(found.distances, np.sort(distances, axis=1)[:, :k])


def test_an_item_is_not_its_own_neighbour_but_its_twins_are():
    model = fit_method("euclidean", "vectors").with_gallery(X[[0, 0, 0, 1]], list("pqrs"))
    assert model.neighbours_of("q", 9).ids.tolist() == [["p", "r", "s"]]
    assert (model.neighbours_of(k=1).positions[:, 0] != np.arange(4)).all()
    with pytest.raises(ms.InputError, match="no item 't'"):
        model.neighbours_of("t")
    with pytest.raises(ms.InputError, match="k cannot be 0"):
        model.nearest(X, 0)


@pytest.mark.parametrize("scoring", ["euclidean", "cosine"])
def test_the_exported_matrix_ranks_alike_in_any_index(scoring):
    units = np.array([1, 1000, 0.01, 5])
    items, queries = X * units + 70, make_items("vectors", 9, seed=104) * units + 70
    learner = ms.DRML(3, scoring=scoring, scaling="standard", whitening=0.5, max_iter=5)
    model = ms.Model.of(learner.fit(items, LABELS))
    linear, distances = model.linear_map(), model.pairwise_distances(queries, items)
    order = distances.argsort(axis=1)
    with np.load(io.BytesIO(linear.to_npz())) as file:
        asked, stored = (rows @ file["matrix"] + file["offset"] for rows in (queries, items))
        assert file["normalize"] == (scoring == "cosine")
    if scoring == "cosine":
        asked, stored = (z / np.linalg.norm(z, axis=1, keepdims=True) for z in (asked, stored))
        assert_array_equal((-asked @ stored.T).argsort(axis=1), order)
    assert_allclose(cdist(asked, stored), distances, rtol=1e-7)
    products = linear.inner_product_queries(queries) @ linear.inner_product_items(items).T
    assert_array_equal((-products).argsort(axis=1), order)


@pytest.mark.parametrize(
    ("name", "kind", "remedy"), [("kdrml", "vectors", "transform"), ("aim", "spd", "nearest")]
)
def test_other_models_have_no_matrix(name, kind, remedy):
    with pytest.raises(ms.InputError, match=remedy):
        fit_method(name, kind).linear_map()
