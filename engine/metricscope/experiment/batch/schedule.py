"""Jobs on one data set, run a step at a time or spread over workers, with a journal."""

from collections.abc import Generator, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from numbers import Integral
from os import PathLike
from typing import Self

from joblib import effective_n_jobs
from tqdm import tqdm

from metricscope.errors import InputError
from metricscope.experiment.batch.job import Job, Outcome
from metricscope.experiment.batch.journal import Journal
from metricscope.experiment.batch.prepared import PreparedData
from metricscope.experiment.batch.workers import spread
from metricscope.support.ticking import ticking


class Batch:
    """Work that can be left at any point: a new generator takes up the unfinished jobs."""

    def __init__(self, prepared: PreparedData, jobs: Sequence[Job]) -> None:
        self.prepared, self.jobs = prepared, tuple(jobs)
        #: The job that `steps` is working on.
        self.current: Job | None = None
        self._done: dict[Job, Outcome] = {}
        self._journal: Journal | None = None

    @property
    def outcomes(self) -> list[Outcome]:
        """Those of the finished jobs, in the jobs' order."""
        return [self._done[job] for job in self.jobs if job in self._done]

    @property
    def waiting(self) -> list[Job]:
        """The jobs that have not finished."""
        return [job for job in self.jobs if job not in self._done]

    @property
    def unit(self) -> str:
        """What is held out and counted: "queries", "pairs" or "items"."""
        if self.prepared.dataset.relevance is not None:
            return "queries"
        return "pairs" if self.prepared.spec.protocol in ("folds", "pairs") else "items"

    def resume(self, journal: Journal | str | PathLike[str] | None) -> Self:
        """Take from a journal the runs that it holds, and add the others to it as they succeed.

        Parameters
        ----------
        journal : Journal, str, path or None
            The journal, or its file. None does nothing.

        Returns
        -------
        self
            This batch.
        """
        if journal is not None:
            self._journal = journal if isinstance(journal, Journal) else Journal(journal)
            for job in self.waiting:
                if known := self._journal.outcomes.get(job.key(self.prepared) or ""):
                    self._done[job] = replace(known, name=job.name)
        return self

    def steps(self) -> Generator[Outcome | None, None, None]:
        """Work in the caller's thread: None after each optimiser step, an Outcome after each job.

        To cancel, stop asking.
        """
        study = None
        for job in self.waiting:
            self.current = job
            if study is None or study.seed != job.seed:
                study = self.prepared.study(job.seed)
            for outcome in job.steps(study):
                yield self._record(job, outcome) if outcome else None
        self.current = None

    def results(
        self, n_jobs: int = 1, cluster: str | None = None
    ) -> Generator[Outcome, None, None]:
        """Do the unfinished runs. Closing the generator stops the workers.

        Parameters
        ----------
        n_jobs : int, default=1
            The number of processes, or -1 for one on each core.
        cluster : str, optional
            The address of a Dask scheduler to run on.

        Yields
        ------
        Outcome
            The scores or the error of each run, as it finishes.
        """
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise InputError(f"n_jobs cannot be {n_jobs!r}. Use 1 or more, or -1 for all cores.")
        n_jobs = min(effective_n_jobs(n_jobs), len(self.jobs))
        if cluster is None and n_jobs <= 1:
            yield from filter(None, self.steps())
            return
        with closing(spread(self.prepared, self.waiting, n_jobs, cluster)) as finished:
            for job, outcome in finished:
                yield self._record(job, outcome)

    def finish(self, n_jobs: int = 1, cluster: str | None = None, progress: bool = True) -> Self:
        """Do all the unfinished runs.

        Parameters
        ----------
        n_jobs, cluster
            As for `results`.
        progress : bool, default=True
            Whether to show a progress bar.

        Returns
        -------
        self
            This batch.
        """
        name, total, done = self.prepared.dataset.name, len(self.jobs), len(self._done)
        with (
            tqdm(desc=name, total=total, initial=done, unit="run", disable=not progress) as bar,
            ticking(bar.refresh) if progress else nullcontext(),
            closing(self.results(n_jobs, cluster)) as results,
        ):
            for outcome in results:
                bar.set_postfix_str(outcome.name, refresh=False)
                bar.update()
        return self

    def _record(self, job: Job, outcome: Outcome) -> Outcome:
        self._done[job] = outcome
        if self._journal and not outcome.error and (key := job.key(self.prepared)):
            self._journal.add(key, outcome)
        return outcome
