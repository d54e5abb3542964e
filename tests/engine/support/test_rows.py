import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metricscope as ms
from metricscope.data import targets
from metricscope.learners.fitting import Fit
from metricscope.learners.tuning.calibration import Calibration
from metricscope.support import mapped_files, rows
from tests.support.embeddings import make_embeddings

X, Y = make_embeddings(600)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "LEAST_BYTES_ON_DISK", 1000)
    np.save(tmp_path / "X.npy", X)
    return tmp_path / "X.npy"


def test_rows_of_a_mapped_file_act_as_the_array_that_they_stand_for(path):
    chosen = np.arange(599, 0, -3)
    part, expected = rows.take_rows(ms.load(path).X, chosen), X[chosen]
    for key in 3, slice(5, 90, 7), np.array([[4, 2], [9, 4]]), (np.array([1, 8]), slice(2, 6)):
        assert_array_equal(part[key], expected[key])
    assert_allclose(part.mean(axis=0, dtype=float), expected.mean(axis=0, dtype=float))
    assert_array_equal(rows.take_rows(part, np.arange(50))[:], expected[:50])
    assert "_whole" not in vars(part)
    assert_array_equal(part[[1, 2], [3, 4]], expected[[1, 2], [3, 4]])
    assert_allclose(1 - part @ part.T, 1 - expected @ expected.T, atol=1e-3)


@pytest.mark.parametrize(
    "method", [name for name, entry in ms.methods().items() if "vectors" in entry.learner.kinds]
)
def test_every_method_learns_the_same_from_a_mapped_file(method, path):
    distances = []
    for source in path, X:
        study = ms.Study(ms.Spec(seed=100), ms.load(source, y=Y))
        assert isinstance(study.training.X, rows.Rows) == (source is path)
        brief = {"max_iter": 1} if "max_iter" in ms.methods()[method].settings else {}
        learner = study.opening_spec(ms.Spec(method=method, settings=brief)).learner()
        list(Fit(learner, study.training).steps())
        distances.append(learner.pairwise_distances(X[:5]))
    assert_allclose(*distances, rtol=1e-4)


def test_drml_and_its_search_read_only_rows(path, monkeypatch):
    X, y = make_embeddings(60_000, width=12)
    np.save(path, X)
    monkeypatch.setattr(rows, "LEAST_BYTES_ON_DISK", X.nbytes // 2)
    study = ms.Study(ms.Spec(test_share=0.1), ms.load(path, y=y))
    learner, training = ms.DRML(4, max_iter=1), study.development
    list(Fit(learner, training).steps())
    assert learner.plain_metric(training).dimension((12,)) == 4
    assert Calibration(learner, training).threshold > 0
    assert isinstance(training.X, rows.Rows) and "_whole" not in vars(training.X)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_loading_checking_and_splitting_copy_no_mapped_file(dtype, path):
    wide = np.random.default_rng(100).standard_normal((6000, 3000), np.float32).astype(dtype)
    np.save(path, wide)
    tracemalloc.start()
    study = ms.Study(ms.Spec(), ms.load(path, y=np.arange(6000) % 20))
    assert len(study.training.X) < len(study.development.X) == 4500
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.7 * wide.nbytes


def test_rows_are_read_from_the_file_as_the_map_has_them(path, monkeypatch):
    monkeypatch.setattr(mapped_files, "_READ_BYTES", 20 * X[0].nbytes + 5)
    monkeypatch.setattr(mapped_files, "_GAP_BYTES", 2 * X[0].nbytes)
    mapped, rng = ms.load(path).X, np.random.default_rng(100)
    keys = [slice(7, 90), slice(None, None, -5), [599], [-1, 3], Y[0] == Y, slice(0)]
    keys += [rng.integers(600, size=count) for count in (2, 30, 300, 3000)]
    for key in keys:
        assert_array_equal(mapped_files.read_rows(mapped, key), X[key])
    assert not rows.is_mapped(mapped_files.read_rows(mapped, keys[0]))
    assert_array_equal(mapped_files.read_rows(mapped[5:], [1, 2]), X[6:8])
    if sys.platform != "win32":  # which lets no mapped file be replaced
        np.save(path.with_stem("other"), -X)
        path.with_stem("other").replace(path)
        assert_array_equal(mapped_files.read_rows(mapped, keys[-1]), X[keys[-1]])


def test_telling_classes_from_numbers_reads_a_mapped_file_by_rows(path, monkeypatch):
    monkeypatch.setattr(targets, "_MOST_ENTRIES", X.size // 2)
    mapped, counts, read = ms.load(path).X, [], mapped_files._read
    monkeypatch.setattr(mapped_files, "_read", lambda *a: counts.append(len(a[-1])) or read(*a))
    assert_array_equal(targets._some_columns(mapped), X[:, ::2])
    assert sum(counts) == len(X)
