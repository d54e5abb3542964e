"""Cut and exported models give the model's own neighbours, in the libraries that read them."""

import io
import json
import zipfile

import faiss
import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load
from scipy.spatial.distance import cdist

import metricscope as ms
from metricscope.experiment.model_file import model_bytes
from tests.support.embeddings import ITEMS, QUERIES, fitted_model, make_embeddings

PRECISIONS = "float32", "int8", "binary"


@pytest.fixture(scope="module", params=["cosine", "euclidean"])
def whole(request):
    return fitted_model(request.param)


def by_faiss(linear, items, queries, k):
    """(distances, positions) from the index that the guide names for the precision."""
    p = linear.matrix.shape[1]
    if linear.precision == "binary":
        index = faiss.IndexBinaryFlat(8 * items.shape[1])
    elif linear.precision == "int8":
        index = faiss.IndexScalarQuantizer(p, faiss.ScalarQuantizer.QT_8bit_direct_signed)
    else:
        index = faiss.IndexFlatL2(p)
    index.add(items)
    squared, positions = index.search(queries, k)
    return np.sqrt(squared), positions


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("through", ["numpy", "onnx"])
def test_faiss_finds_the_neighbours_of_the_saved_model(whole, precision, through):
    model = ms.load_model(model_bytes(whole.cut(12, precision)))
    linear, expected = model.linear_map(), model.nearest(QUERIES, 5)
    if through == "onnx":
        onnx.checker.check_model(linear.to_onnx(), full_check=True)
        session = onnxruntime.InferenceSession(linear.to_onnx())
        codes = [session.run(["embeddings"], {"features": X})[0] for X in (ITEMS, QUERIES)]
    else:
        codes = [linear.quantize(linear(X)) for X in (ITEMS, QUERIES)]
    assert codes[0][0].nbytes == {"float32": 48, "int8": 12, "binary": 2}[precision]
    distances, positions = by_faiss(linear, *codes, 5)
    assert_allclose(distances, expected.distances, rtol=1e-3)
    if precision == "float32":
        assert_array_equal(positions, expected.positions)
    else:  # codes tie, and either of two tied items is right
        every = model.pairwise_distances(QUERIES, ITEMS)
        assert_allclose(np.take_along_axis(every, positions, 1), expected.distances, atol=1e-6)


def test_a_large_gallery_is_searched_exactly(whole):
    model = whole.with_gallery(make_embeddings(9000)[0])
    found = model.neighbours_of([5, 8999], k=4)
    every = cdist(model.gallery.embeddings[[5, 8999]], model.gallery.embeddings)
    assert_array_equal(found.positions, np.argsort(every)[:, 1:5])
    assert_allclose(found.distances, np.sort(every)[:, 1:5])


def test_a_cut_model_embeds_by_the_first_axes(whole):
    Z = whole.transform(QUERIES)[:, :5]
    if whole.metric_.cosine:
        Z = Z / np.linalg.norm(Z, axis=1, keepdims=True)
    model = whole.cut(5)
    assert_allclose(model.transform(QUERIES), Z, atol=1e-5)
    assert_allclose(model.gallery.embeddings, model.transform(ITEMS), atol=1e-5)
    assert_array_equal(model.predict(QUERIES), model.nearest(QUERIES, 1).labels[:, 0])


def test_onnx_leaves_a_zero_vector_at_zero():
    linear = ms.Model.of(ms.Euclidean(scoring="cosine", scaling="none").fit(ITEMS)).linear_map()
    session = onnxruntime.InferenceSession(linear.to_onnx())
    assert not session.run(None, {"features": 0 * QUERIES})[0].any()


def test_the_dense_module_is_the_matrix_and_offset(whole):
    linear = whole.linear_map()
    archive = zipfile.ZipFile(io.BytesIO(linear.to_dense_zip()))
    weights = load(archive.read("model.safetensors"))
    Z = QUERIES @ weights["linear.weight"].T + weights["linear.bias"]
    if b"Normalize" in archive.read("README.md"):
        Z /= np.linalg.norm(Z, axis=1, keepdims=True)
    assert_allclose(Z, whole.transform(QUERIES), atol=1e-4)
    assert json.loads(archive.read("config.json"))["out_features"] == 16


def test_a_dense_module_replaces_only_another(whole, tmp_path):
    whole.linear_map().save_dense(tmp_path / "head")
    whole.cut(4).linear_map().save_dense(tmp_path / "head")
    (tmp_path / "config.json").write_bytes(b"mine")
    for target in tmp_path, tmp_path / "config.json":
        with pytest.raises(ms.InputError, match="so it is kept"):
            whole.linear_map().save_dense(target)
    assert (tmp_path / "config.json").read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (lambda model: model.cut(17), "1 to 16"),
        (lambda model: model.cut(2.5), "whole number"),
        (lambda model: model.cut(4, "int4"), "float32, int8, binary"),
        (lambda model: model.cut(8, "int8").cut(4), "int8 already"),
        (lambda model: model.distance_only().cut(4, "int8"), "has none"),
    ],
)
def test_impossible_cuts_are_refused(whole, cut, message):
    with pytest.raises(ms.InputError, match=message):
        cut(whole)


@pytest.mark.parametrize("width", [12, 60])
@pytest.mark.parametrize("precision", ["float32", "int8", "binary"])
def test_an_index_is_cut_to_its_principal_axes(width, precision):
    rng = np.random.default_rng(100)
    X = rng.normal(size=(80, 3)) @ rng.normal(size=(3, width))
    whole = ms.Model.index(X)
    cut = whole.cut(4, precision)
    assert_allclose(cut.gallery.embeddings, cut.transform(X), atol=1e-6)
    if precision == "float32":
        assert_allclose(cut.pairwise_distances(X), whole.pairwise_distances(X), atol=1e-6)
        assert_allclose(cut.linear_map()(X), cut.transform(X), atol=1e-6)


def test_marks_are_kept_when_a_model_is_saved_with_its_own_items():
    data = ms.load(np.random.default_rng(100).normal(size=(80, 60)))
    taught = ms.Teacher(data).mark(0, 1, True).model()
    assert len(ms.Teacher(ms.load_model(model_bytes(taught, data))).marks) == 1
    assert taught.with_gallery(data.X[::-1]).teaching is None
