"""Jobs spread over this machine's cores through joblib, or over a Dask cluster."""

import os
import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager, suppress
from copy import copy
from functools import lru_cache
from threading import Thread
from typing import Any

import psutil
from joblib import Parallel, cpu_count, delayed
from joblib.parallel import LokyBackend

from metricscope.errors import InputError
from metricscope.experiment.batch.job import Job, Outcome
from metricscope.experiment.batch.prepared import PreparedData

_DIED = "The process of this run died, perhaps for lack of memory. Use fewer jobs at a time."
_CONNECT_SECONDS = 10

Finished = Generator[tuple[Job, Outcome], None, None]

#: A worker's jobs come seed by seed, so its last Study is usually the next one's too.
_study = lru_cache(maxsize=1)(PreparedData.study)


def spread(
    prepared: PreparedData, jobs: Sequence[Job], n_jobs: int, address: str | None
) -> Finished:
    """Yield each job with its outcome as it finishes. Closing the generator stops the rest."""
    if address is None:
        return _on_processes(prepared, jobs, n_jobs)
    return _on_cluster(prepared, jobs, address)


def _on_processes(prepared: PreparedData, jobs: Sequence[Job], n_jobs: int) -> Finished:
    threads = max(cpu_count() // n_jobs, 1)
    waiting, n_suspects = dict(enumerate(jobs)), 0
    while waiting:
        # A dying worker takes the others' jobs with it, and does not say which was its own.
        # So the oldest unfinished jobs then run one at a time, until one dies alone.
        numbers = list(waiting)[: 1 if n_suspects else None]
        backend = LokyBackend(
            inner_max_num_threads=threads,
            nesting_level=0,
            initializer=_end_with,
            initargs=(os.getpid(),),
        )
        calls = [delayed(_work)(prepared, waiting[number], number) for number in numbers]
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


def _end_with(parent_id: int) -> None:
    """Make this worker end when its parent does, which cannot clean up if it is killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def _on_cluster(prepared: PreparedData, jobs: Sequence[Job], address: str) -> Finished:
    """Through Dask's futures. Its joblib backend waits for ever on a job whose worker is killed."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise InputError("A cluster needs Dask. Install metricscope[dask].") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Give its address as tcp://host:port."
        ) from error
    with closing(client):  # disconnecting drops the unfinished jobs
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # Unlike scattered data, a task's result is made again when its worker dies.
            data = client.submit(copy, prepared, pure=False)
        rounds = [list(range(len(jobs)))]
        while rounds:
            numbers = rounds.pop(0)
            futures = {client.submit(_work, data, jobs[n], n, pure=False): n for n in numbers}
            for future in as_completed(futures, loop=client.loop):
                job = jobs[futures[future]]
                try:
                    yield job, future.result()[1]
                except KilledWorker:
                    if len(numbers) > 1:  # another job may have killed the worker, so try it alone
                        rounds.append([futures[future]])
                    else:
                        yield job, job.failure(InputError(_DIED))


def _work(prepared: PreparedData, job: Job, number: int) -> tuple[int, Outcome]:
    return number, next(filter(None, job.steps(_study(prepared, job.seed))))


@contextmanager
def _quietly_closing(results: Generator[Any, None, None]) -> Iterator[Iterator[Any]]:
    try:
        yield results
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the jobs that it drops
            results.close()
