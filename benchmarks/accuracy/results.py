"""The runs behind the tables: which are wanted, and which the journal holds."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.datasets import BENCHMARKS, ETH80_VARIANTS, PRETRAINED
from metricscope.data.samples import SAMPLES, load_sample
from metricscope.experiment.batch.compare import headline_score
from metricscope.experiment.batch.entrants import applicable, entrants
from metricscope.experiment.batch.job import Job, Outcome
from metricscope.experiment.batch.journal import Journal
from metricscope.experiment.batch.prepared import PreparedData, study_of
from metricscope.experiment.batch.schedule import Batch
from metricscope.learners import catalogue
from metricscope.learners.base import Learner

OURS = ("drml", "kdrml", "set-to-set")
RECENTRED_EEG = "eeg_recentred"
#: The topic `embeddings` measures the whole data sets that these samples are drawn from.
_EMBEDDED = ("groceries", "banking")
SETS = (*BENCHMARKS, *ETH80_VARIANTS, RECENTRED_EEG, *(s for s in SAMPLES if s not in _EMBEDDED))
#: The papers' protocols: half of the people or of each class, or one fold in ten.
_TEST_SHARES = {"viper": 0.5, "eth80": 0.5, "eth80_subspaces": 0.5, "msr_action3d": 0.5, "lfw": 0.1}
_TEST_SHARES |= dict.fromkeys(ETH80_VARIANTS, 0.5)


@dataclass(frozen=True, eq=False)
class Entry:
    """A catalogue method, in the form in which a table runs it."""

    method: str
    learner: Learner
    plain: bool = False

    @classmethod
    def of(cls, method: str, tune: bool = True, **settings: Any) -> "Entry":
        """The method as `compare` runs it; but a baseline has none of the plain distance added."""
        if method not in OURS and "plain_weight" in catalogue.method(method).settings:
            settings = {"plain_weight": 0.0, **settings}
        return cls(method, entrants([(method, settings)], {}, tune)[method])

    @classmethod
    def published(cls, method: str, **settings: Any) -> "Entry":
        """The method as its paper has it, with nothing automatic."""
        learner: Any = catalogue.method(method).learner
        return cls(method, learner.published(**settings))

    def job(self, seed: int) -> Job:
        """No table shows times, so jobs share their PCA and kernels."""
        return Job(self.method, self.learner, seed, plain=self.plain, reuses_cache=True)


@dataclass(frozen=True)
class Case:
    """A data set, described, with its distinct splits and the methods that apply to it."""

    prepared: PreparedData
    seeds: list[int]
    methods: list[str]
    score: str


class Results:
    """Gives tables the journal's outcomes, and notes the runs that they ask for in vain."""

    def __init__(
        self,
        folder: Path | None,
        sets: Collection[str],
        seeds: Sequence[int],
        dimensions: Sequence[int],
        published_steps: int | None,
        journal: Journal,
    ) -> None:
        self.sets = [name for name in SETS if name in sets and (folder or name in SAMPLES)]
        if PRETRAINED in self.sets and not Path(folder or "", f"{PRETRAINED}.npz").is_file():
            self.sets.remove(PRETRAINED)
        self.dimensions, self.published_steps = dimensions, published_steps
        self._folder, self._seeds, self._journal = folder, seeds, journal
        self._cases: dict[str, Case] = {}
        #: Jobs by seed, data set and key. Tables that want the same run share it.
        self._missing: dict[int, dict[str, dict[str | None, Job]]] = {seed: {} for seed in seeds}

    def case(self, name: str) -> Case:
        """The data set of that name, which is described once."""
        if name not in self._cases:
            recentre = name == RECENTRED_EEG
            if name in SAMPLES or self._folder is None:
                data = load_sample(name)
            else:
                data = (BENCHMARKS | ETH80_VARIANTS)["eeg" if recentre else name](self._folder)
            share = _TEST_SHARES.get(name, 0.25)
            spec, study = study_of(data, test_share=share, recentre=recentre, seed=self._seeds[0])
            prepared = PreparedData.of(spec, study)
            self._cases[name] = Case(
                prepared, prepared.seeds(self._seeds), applicable(study), headline_score(study)
            )
        return self._cases[name]

    def of(self, name: str, entry: Entry) -> list[Outcome] | None:
        """An entry's outcomes so far on a data set; None where the method cannot learn from it."""
        case, found = self.case(name), []
        if entry.method not in case.methods:
            return None
        for job in map(entry.job, case.seeds):
            key = job.key(case.prepared)
            if key in self._journal.outcomes:
                found.append(replace(self._journal.outcomes[key], name=entry.method))
            else:
                self._missing[job.seed].setdefault(name, {})[key] = job
        return found

    def batches(self, methods: Collection[str] | None) -> Iterator[tuple[str, Batch]]:
        """The missing runs, a data set at a time, and all of one seed before the next."""
        for by_set in self._missing.values():
            for name, jobs in by_set.items():
                chosen = [job for job in jobs.values() if not methods or job.name in methods]
                yield name, Batch(self.case(name).prepared, chosen).resume(self._journal)
