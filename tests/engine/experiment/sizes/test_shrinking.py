from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import metricscope as ms
from metricscope.experiment.model_file import model_bytes
from metricscope.experiment.sizes.size import Size, smallest_without_loss
from tests.support.embeddings import make_embeddings

X, Y = make_embeddings(600)
IS_TEST = np.arange(600) >= 480


def shrunk(X):
    learner = ms.DRML(32, nested=True, scoring="cosine", max_iter=5)
    return ms.shrink(ms.load(X, y=Y, is_test=IS_TEST), learner, seed=100, progress=False)


@pytest.fixture(scope="module")
def sizes():
    return shrunk(X)


def plain_scores(distances):
    """MAP@R and rank-1 of the test items against the others, by their definitions."""
    hits = Y[~IS_TEST][np.argsort(distances, axis=1)[:, :40]] == Y[IS_TEST, None]  # R is 40
    precisions = hits * hits.cumsum(axis=1) / np.arange(1, 41)
    return [precisions.mean(), hits[:, 0].mean()]


def test_every_method_is_scored_and_a_smaller_size_is_named(sizes):
    table = sizes.table
    assert set(table.method) == {"DRML", "PCA", "LDA", "Cosine"}
    assert table[table.method == "DRML"].bytes.tolist() == [32, 8, 1, 64, 16, 2, 128, 32, 4]
    assert table[table.chosen].bytes.item() == table[table.loses_nothing].bytes.min() < 48
    assert str(sizes.choice) in sizes.summary[0] and sizes.progress == pytest.approx(1)
    expected = plain_scores(cdist(X[IS_TEST], X[~IS_TEST], "cosine"))
    assert_allclose(list(sizes.reference.test.values()), expected)


@pytest.mark.parametrize("method", ["DRML", "PCA", "LDA"])
@pytest.mark.parametrize("precision", ["float32", "int8", "binary"])
def test_the_exported_codes_get_the_scores_that_were_charted(sizes, method, precision):
    linear = ms.load_model(model_bytes(sizes.model(8, precision, method))).linear_map()
    codes = linear.quantize(linear(X))
    codes = np.unpackbits(codes, axis=1) if precision == "binary" else codes
    distances = cdist(codes[IS_TEST], codes[~IS_TEST])
    rng = np.random.default_rng(100)  # an index returns tied items in any order
    tries = np.array([plain_scores(distances + 1e-9 * rng.random(480)) for _ in range(20)])
    charted = list(sizes.find(8, precision, method).test.values())
    assert (abs(charted - tries.mean(axis=0)) <= 4 * tries.std(axis=0) + 1e-3).all()


def test_test_items_have_no_say_in_the_choice(sizes):
    noise = np.random.default_rng(101).standard_normal(X.shape, np.float32)
    other = shrunk(np.where(IS_TEST[:, None], noise, X))
    assert [s.validation for s in other.sizes] == [s.validation for s in sizes.sizes]
    assert other.choice == sizes.choice and other.choice.test != sizes.choice.test


def test_a_size_must_lose_in_neither_score_and_equal_sizes_go_by_the_main_one():
    full = Size("Cosine", 64, "float32", {"map": 0.5, "rank1": 0.9})
    worse = Size("DRML", 4, "int8", {"map": 0.8, "rank1": 0.89})
    level = Size("PCA", 8, "int8", full.validation)
    better = replace(level, method="DRML", validation={"map": 0.6, "rank1": 0.9})
    assert smallest_without_loss([worse], full, "map") == full
    assert smallest_without_loss([worse, level, better], full, "map") == better


def test_queries_and_documents_are_scored_by_ndcg():
    pairs = [(q, d) for q in range(120) for d in range(120 + q % 12, 240, 12)]
    found = ms.shrink(ms.load(X[:240], pairs=pairs), ms.DRML(8, nested=True), progress=False)
    assert found.score == "ndcg" and "LDA" not in set(found.table.method)


def test_mistakes_are_named(sizes):
    with pytest.raises(ms.InputError, match="dimension 12 was not scored"):
        sizes.model(12)
    with pytest.raises(ms.InputError, match="score cannot be 'eer'"):
        ms.shrink((X, Y), score="eer")
    with pytest.raises(ms.InputError, match="Only vectors"):
        ms.shrink("emg")


def test_a_numeric_target_is_charted_by_r2():
    data = ms.load(X[:200], y=X[:200, 0] + X[:200, 1])
    sizes = ms.shrink(data, ms.DRML(4, nested=True, max_iter=2), seed=100, progress=False)
    assert sizes.score == "r2"
    assert "R²" in sizes.summary[1]
    assert sizes.model().predict(X[:3]).dtype.kind == "f"


@pytest.mark.parametrize("size", [(4, "float32"), (None, "int8"), (None, "binary")])
def test_a_cut_model_does_not_judge_pairs_by_the_uncut_threshold(size):
    pairs = np.random.default_rng(0).integers(200, size=(1500, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    same = Y[pairs[:, 0]] == Y[pairs[:, 1]]
    learner = ms.KISSME(8).fit(X[:200], pairs=pairs, same=same)
    model = ms.Model.of(learner, ms.load(X[:200]))
    assert model.cut().threshold_ == learner.threshold_

    cut = ms.load_model(model_bytes(model.cut(*size)))
    with pytest.raises(ms.InputError, match="calibrate_threshold"):
        cut.predict(X[pairs])
    cut.learner.calibrate_threshold(X[pairs], same)
    assert_allclose(
        cut.predict(X[pairs]) > 0, cut.learner.pair_distance(X[pairs]) <= cut.threshold_
    )
    assert model.threshold_ == learner.threshold_
