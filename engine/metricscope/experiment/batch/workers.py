"""Jobs spread through joblib, over this machine's cores or over a Dask cluster."""

import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any

from joblib import Parallel, cpu_count, delayed
from joblib.parallel import LokyBackend

from metricscope.errors import InputError
from metricscope.experiment.batch.cluster import Cluster
from metricscope.experiment.batch.job import Job, Outcome
from metricscope.experiment.batch.prepared import PreparedData

_DIED = "The process of this run died, perhaps for lack of memory. Use fewer jobs at a time."

Finished = Generator[tuple[Job, Outcome], None, None]

#: A worker's jobs come seed by seed, so its last Study is usually the next one's too.
_study = lru_cache(maxsize=1)(PreparedData.study)


def spread(
    prepared: PreparedData, jobs: Sequence[Job], n_jobs: int, address: str | None
) -> Finished:
    """Yield each job with its outcome as it finishes. Closing the generator stops the rest."""
    waiting, n_suspects = dict(enumerate(jobs)), 0
    while waiting:
        # A dying worker takes the others' jobs with it, and does not say which was its own.
        # So the oldest unfinished jobs then run one at a time, until one dies alone.
        numbers = list(waiting)[: 1 if n_suspects else None]
        with _workers(prepared, n_jobs, address) as (backend, data):
            calls = [delayed(_work)(data, waiting[number], number) for number in numbers]
            parallel = Parallel(n_jobs, backend, return_as="generator_unordered", batch_size=1)
            try:
                with _quietly_closing(parallel(calls)) as results:
                    for number, outcome in results:
                        yield waiting.pop(number), outcome
                n_suspects = max(n_suspects - 1, 0)
            except BrokenExecutor:
                n_suspects = backend.effective_n_jobs(n_jobs) if len(numbers) > 1 else 0
                if len(numbers) == 1:
                    job = waiting.pop(numbers[0])
                    yield job, job.failure(InputError(_DIED))


@contextmanager
def _workers(prepared: PreparedData, n_jobs: int, address: str | None) -> Iterator[tuple[Any, Any]]:
    """A joblib backend, and the prepared data in the form that its jobs take."""
    if address is None:
        threads = max(cpu_count() // n_jobs, 1)
        yield LokyBackend(inner_max_num_threads=threads, nesting_level=0), prepared
    else:
        with closing(Cluster(address)) as cluster:
            yield cluster, cluster.share(prepared)


def _work(prepared: PreparedData, job: Job, number: int) -> tuple[int, Outcome]:
    return number, next(filter(None, job.steps(_study(prepared, job.seed))))


@contextmanager
def _quietly_closing(results: Generator[Any, None, None]) -> Iterator[Iterator[Any]]:
    try:
        yield results
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the jobs that it drops
            results.close()
