"""Several methods on the same splits, each scored once on the test items."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Unpack

import pandas as pd

from metricscope.data.readers.keywords import ReadKeywords, takes_read_options
from metricscope.errors import InputError
from metricscope.evaluation.protocols import PROTOCOLS
from metricscope.evaluation.ranking import DEPTH
from metricscope.evaluation.report import LOWER_IS_BETTER, SCORE_TITLES, titles_at
from metricscope.evaluation.task import sides_of
from metricscope.experiment.batch.entrants import applicable, entrants
from metricscope.experiment.batch.job import Job, Outcome
from metricscope.experiment.batch.prepared import PreparedData, study_of
from metricscope.experiment.batch.schedule import Batch
from metricscope.experiment.batch.significance import describe_tests, gap
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study

RECENTRED = "Recentred: this uses unlabelled test data."


class Comparison(Batch):
    """A comparison that runs when it is asked to, and can be left and taken up again.

    `compare` makes one and finishes it. Its tables show whatever has finished so far.

    Parameters
    ----------
    spec : Spec
        Gives the protocol and the first seed. Its method plays no part.
    study : Study
        The prepared data of that Spec.
    methods, splits, settings, tune, score, depth
        As for `compare`.

    Examples
    --------
    >>> import metricscope as ms
    >>> spec = ms.Spec("rods")
    >>> comparison = ms.Comparison(spec, ms.Study(spec), ["euclidean"], splits=2)
    >>> [outcome.seed for outcome in comparison.results()]
    [0, 1]
    """

    def __init__(
        self,
        spec: Spec,
        study: Study,
        methods: Any = None,
        *,
        splits: int | Iterable[int] = 5,
        settings: Mapping[str, Any] | None = None,
        tune: bool = True,
        score: str | None = None,
        depth: int = DEPTH,
    ) -> None:
        self.depth, self.titles = depth, titles_at(depth)
        #: The score that methods are ranked by, unless a table is asked for another.
        self.score = score or headline_score(study)
        if self.score not in SCORE_TITLES:
            raise InputError(f"There is no score {score!r}. Choose from {', '.join(SCORE_TITLES)}.")
        chosen = applicable(study) if methods is None else methods
        self.learners = entrants(chosen, settings or {}, tune)
        #: The settings that all methods were given, and whether the others were tuned alike.
        self.settings, self.tune = dict(settings or {}), tune
        prepared = PreparedData.of(spec, study)
        self.seeds, self._copies = prepared.seeds(splits), study.test.copies
        named = self.learners.items()
        jobs = [Job(*entrant, seed, depth=depth) for seed in self.seeds for entrant in named]
        super().__init__(prepared, jobs)

    def caption(self, score: str | None = None) -> str:
        """What the table shows, in sentences. It counts only the runs that have finished."""
        return self.table(score).attrs["caption"]

    def table(self, score: str | None = None) -> pd.DataFrame:
        """Tabulate the runs that have finished.

        Parameters
        ----------
        score : str, optional
            The score to rank by. By default it is the comparison's own.

        Returns
        -------
        DataFrame
            A row for each method, the best first, as from `compare`.
        """
        score, runs = score or self.score, self.runs()
        scores = [name for name in SCORE_TITLES if name in runs]
        good = runs.reindex(columns=runs.columns.union([score]))[runs["error"].isna()]
        by_method = good.astype({score: float}).groupby("method")
        table = pd.DataFrame(index=pd.Index(list(self.learners), name="method"))
        table[["mean", "std"]] = by_method[score].agg(["mean", "std"])
        table = table.sort_values("mean", ascending=score in LOWER_IS_BETTER, kind="stable")
        outcomes = {name: [o for o in self.outcomes if o.name == name] for name in table.index}
        gaps = [gap(own, outcomes[table.index[0]], score) for own in outcomes.values()]
        for column, part, kind in (
            ("gap", "behind", "float64"),
            ("p_value", "p_value", "float64"),
            ("within_noise", "within_noise", "boolean"),
            ("test", "test", "object"),
        ):
            table[column] = pd.array([getattr(one, part, None) for one in gaps], dtype=kind)
        table["seconds"] = by_method["seconds"].mean()
        table["splits"] = by_method.size().reindex(table.index, fill_value=0)
        for name in scores:
            table[name] = by_method[name].mean()
        table["note"] = [self._note(own, score) for own in outcomes.values()]
        table.attrs = {
            "score": score,
            "caption": self._caption(table, score),
            "runs": runs.to_dict("records"),
            "groups": self.groups().to_dict("records"),
        }
        return table

    def runs(self) -> pd.DataFrame:
        """A row for each finished run: its scores, time, search and chosen settings."""
        details = ("seconds", "n_fitted", "n_scored", "candidates", "validation", "settings")
        rows = [
            {"method": o.name, "seed": o.seed, **o.scores, "recentred": self.prepared.recentred}
            | {name: getattr(o, name) for name in (*details, "error")}
            for o in self.outcomes
        ]
        scores = [name for name in SCORE_TITLES if any(name in row for row in rows)]
        return pd.DataFrame(
            rows, columns=["method", "seed", *scores, *details, "recentred", "error"]
        )

    def groups(self) -> pd.DataFrame:
        """A row for each run and held-out group. It is empty for data without groups."""
        return pd.DataFrame(
            {"method": o.name, "seed": o.seed, "group": group, **scores}
            | {"recentred": self.prepared.recentred}
            for o in self.outcomes
            for group, scores in o.groups.items()
        )

    def _caption(self, table: pd.DataFrame, score: str) -> str:
        prepared, planned = self.prepared, len(self.seeds)
        done = [int(count) for count in table["splits"] if count] or [0]
        count = " to ".join(map(str, sorted({min(done), max(done)})))
        count += f" of {planned}" * (min(done) < planned)
        tests = set(table["test"].iloc[1:].dropna())
        given = ", ".join(f"{name}={value}" for name, value in self.settings.items())
        sentences = (
            f"{self.titles[score]} on the test items of {prepared.dataset.name}, "
            f"over {count} distinct split{'s' * (planned > 1)}.",
            f"Held out: {PROTOCOLS[prepared.spec.protocol].lower()}.",
            given and f"Where a method has the setting: {given}.",
            not self.tune and "Equal tuning is off.",
            tests and f"Within noise: {describe_tests(tests)}.",
            prepared.recentred and RECENTRED,
            self._copies.found and self._copies,
        )
        return " ".join(str(sentence) for sentence in sentences if sentence)

    def _note(self, outcomes: list[Outcome], score: str) -> str:
        notes = [RECENTRED] * self.prepared.recentred
        if errors := [o.error for o in outcomes if o.error]:
            notes.append(f"{len(errors)} of {len(self.seeds)} runs failed: {errors[0]}")
        elif outcomes and not any(score in o.scores for o in outcomes):
            notes.append(f"{self.titles[score]} does not apply to this method on this task.")
        if count := sum(o.settings.get("learning") is False for o in outcomes):
            notes.append(f"The plain distance was kept on {count} of {len(outcomes)} splits.")
        return " ".join(notes)


def headline_score(study: Study) -> str:
    """The score that suits the task.

    It is nDCG for judgements, R² for numbers, AUC for marked pairs, accuracy for known classes,
    and rank-1 for unseen ones.
    """
    if study.supervision.relevance is not None:
        return "ndcg"
    if study.supervision.values is not None and study.test.held_out_pairs is None:
        return "r2"
    if study.test.held_out_pairs is not None:
        return "auc"
    return "accuracy" if sides_of(study.supervision, study.test).closed else "rank1"


@takes_read_options
def compare(
    data: Any,
    methods: Any = None,
    *,
    splits: int | Iterable[int] = 5,
    settings: Mapping[str, Any] | None = None,
    tune: bool = True,
    score: str | None = None,
    depth: int = DEPTH,
    n_jobs: int = 1,
    cluster: str | None = None,
    journal: str | PathLike[str] | None = None,
    progress: bool = True,
    seed: int | None = None,
    protocol: str | None = None,
    test_share: float | None = None,
    recentre: bool | None = None,
    descriptor_settings: Mapping[str, Any] | None = None,
    **options: Unpack[ReadKeywords],
) -> pd.DataFrame:
    """Fit several methods on the same splits, score each fit once on the test part, and rank them.

    Parameters
    ----------
    data : str, path, Dataset, Spec, array-like or (X, y)
        A sample's name, or anything else that `load` takes.
    methods : list or mapping, optional
        Names, (name, settings) pairs, learners and scikit-learn transformers, whose output is
        compared by Euclidean distance; or a mapping from row names to those. By
        default, every method that applies is run.
    splits : int or list of int, default=5
        The number of splits, or their seeds. Seeds that repeat a split are dropped.
    settings : mapping, optional
        Values for every method that has these settings, such as {"n_components": 20}.
    tune : bool, default=True
        Whether the baselines' tunable settings are put on "auto" unless they are given, so that all
        methods get the same search. Otherwise each method runs as it is constructed.
    score : str, optional
        The score to rank by, such as "auc", "rank1" or "accuracy". By default it follows from the
        protocol.
    depth : int, default=10
        The k of the scores nDCG@k and Recall@k. Settings are always chosen at 10.
    n_jobs : int, default=1
        The number of processes, or -1 for one on each core.
    cluster : str, optional
        The address of a Dask scheduler to run on.
    journal : str or path, optional
        A file that keeps the finished runs, so that the same call resumes.
    progress : bool, default=True
        Whether to show a progress bar.
    seed, protocol, test_share, recentre, descriptor_settings
        As in `Spec`, whose defaults apply to those that are left out.
    **options

    Returns
    -------
    DataFrame
        A row for each method, the best first. `mean`, `std`, `gap` (to the best), `p_value`,
        `within_noise` and `test` ("t" or "z") concern `score`. Then come the `seconds` of a run,
        `splits`, the mean of every score, and a `note` that explains what is missing. `attrs` holds
        "caption", and the records "runs" and "groups", each ready for `pandas.DataFrame`.

    Examples
    --------
    >>> import metricscope as ms
    >>> table = ms.compare("rods", ["euclidean", "kissme"], splits=2, progress=False)
    >>> table["splits"].tolist()
    [2, 2]
    """
    spec, study = study_of(
        data,
        seed=seed,
        protocol=protocol,
        test_share=test_share,
        recentre=recentre,
        descriptor_settings=descriptor_settings,
        **options,
    )
    comparison = Comparison(
        spec, study, methods, splits=splits, settings=settings, tune=tune, score=score, depth=depth
    )
    return comparison.resume(journal).finish(n_jobs, cluster, progress).table()
