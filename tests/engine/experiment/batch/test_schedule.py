"""Stepping, resuming and spreading the jobs of a comparison."""

import os
from itertools import islice

import numpy as np
import pytest

from metricscope.errors import InputError
from metricscope.experiment.batch import job
from metricscope.experiment.batch.compare import Comparison
from metricscope.experiment.batch.prepared import study_of
from metricscope.learners.baselines.vector.euclidean import Euclidean
from metricscope.learners.drml.estimator import DRML

X = np.random.default_rng(100).normal(size=(60, 4))
Y = (X[:, 0] > 0).astype(int)
METHODS = (DRML.published(2, max_iter=5), "euclidean")


def comparison(methods=METHODS, data=(X, Y), splits=2, **options):
    return Comparison(*study_of(data, seed=100, **options), methods, splits=splits)


def scores(batch):
    return [(outcome.name, outcome.seed, outcome.scores) for outcome in batch.outcomes]


def test_stepping_can_stop_inside_a_fit_and_be_taken_up_again():
    batch = comparison()
    assert list(islice(batch.steps(), 3)) == [None] * 3
    assert batch.current.name == "DRML" and not batch.table()["splits"].any()
    assert len(list(batch.results())) == 4
    assert scores(batch) == scores(comparison().finish(progress=False))


def test_the_search_is_stepped_too():
    batch = comparison([DRML(2, max_iter=3)])
    assert sum(step is None for step in batch.steps()) > 2 * 4 * 3


def test_a_journal_resumes_after_a_torn_line(tmp_path):
    path = tmp_path / "journal.jsonl"
    whole = comparison().resume(path).finish(progress=False)
    path.write_bytes(path.read_bytes()[:-40])
    resumed = comparison().resume(path)
    assert resumed.outcomes == whole.outcomes[:3]
    assert len(list(resumed.results())) == 1
    assert scores(comparison().resume(path)) == scores(whole)


def test_stale_results_are_never_reused(tmp_path, monkeypatch):
    class Mine(Euclidean):
        pass

    path = tmp_path / "journal.jsonl"
    comparison([*METHODS, Mine()]).resume(path).finish(progress=False)
    assert len(comparison({"renamed": METHODS[0]}).resume(path).outcomes) == 2
    nudged = X.copy()
    nudged[31, 2] += 1e-9
    for changed in (
        comparison(data=(nudged, Y)),
        comparison(data=(X, Y[::-1])),
        comparison(test_share=0.3),
        comparison([DRML.published(2, max_iter=6), "cosine", Mine()]),
    ):
        assert not changed.resume(path).outcomes
    monkeypatch.setattr(job, "__version__", "99")
    assert not comparison().resume(path).outcomes


@pytest.mark.parametrize("text", ["a,b\n1,2", "\nnotes", '{"job": 1}'])
def test_another_file_is_not_taken_for_a_journal(tmp_path, text):
    path = tmp_path / "precious.txt"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match="not a journal"):
        comparison().resume(path)
    assert path.read_text(encoding="utf-8") == text


def test_processes_give_the_same_scores_and_outlive_a_worker_that_dies():
    class Dies(Euclidean):
        def learn(self, training):
            os._exit(1)

    batch = comparison([Dies(), *METHODS], splits=1).finish(n_jobs=2, progress=False)
    assert "died" in batch.outcomes[0].error
    assert scores(batch)[1:] == scores(comparison(splits=1).finish(progress=False))


def test_a_dask_cluster_gives_the_same_scores():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        batch = comparison().finish(cluster=cluster.scheduler_address, progress=False)
        assert cluster.workers[0].state.executed_count >= 4
    assert scores(batch) == scores(comparison().finish(progress=False))


def test_a_dask_cluster_outlives_a_job_that_kills_its_worker():
    distributed = pytest.importorskip("distributed")
    dask = pytest.importorskip("dask")

    class Dies(Euclidean):
        def learn(self, training):
            os._exit(1)

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
    ):
        batch = comparison([Dies(), *METHODS], splits=1)
        batch.finish(cluster=cluster.scheduler_address, progress=False)
    assert "died" in batch.outcomes[0].error
    assert scores(batch)[1:] == scores(comparison(splits=1).finish(progress=False))
