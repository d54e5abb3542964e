"""One method over a grid of one or two settings, scored on the validation items."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from os import PathLike
from typing import Any, Unpack

import numpy as np
import pandas as pd

from metricscope.data.readers.keywords import ReadKeywords, takes_read_options
from metricscope.errors import InputError
from metricscope.evaluation.report import SCORE_TITLES
from metricscope.experiment.batch.compare import RECENTRED, headline_score
from metricscope.experiment.batch.job import Job
from metricscope.experiment.batch.prepared import PreparedData, study_of
from metricscope.experiment.batch.schedule import Batch
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners import catalogue
from metricscope.settings import Setting, is_auto

MOST_POINTS = 2500
#: How many values a setting gets when none are listed, in a sweep of one setting and of two.
USUAL_COUNTS = {1: 9, 2: 5}
_PLAIN = "plain"


class Sweep(Batch):
    """A sweep that runs when it is asked to, and can be left and taken up again.

    `sweep` makes one and finishes it. It keeps to the Spec's one split, because another split's
    validation items are this one's test items.

    Parameters
    ----------
    spec : Spec
        The method, and the values of the settings that are not swept.
    study : Study
        The prepared data of that Spec.
    grid : mapping, list or str
        As for `sweep`.

    Examples
    --------
    >>> import metricscope as ms
    >>> spec = ms.Spec("rods", "gmml")
    >>> batch = ms.Sweep(spec, ms.Study(spec), {"balance": [0.1, 0.5]})
    >>> len(batch.finish(progress=False).table())
    2
    """

    def __init__(self, spec: Spec, study: Study, grid: Any) -> None:
        self.score = headline_score(study)
        #: The Spec that every point changes, with its settings filled in.
        self.spec = opening = study.opening_spec(spec)
        #: The values of each swept setting.
        self.grid = _checked_grid(grid, opening, study)
        #: The settings that are not swept.
        self.fixed = {n: value for n, value in opening.settings.items() if n not in self.grid}
        points = [dict(zip(self.grid, row, strict=True)) for row in product(*self.grid.values())]
        #: The swept settings' values, by the name of their job.
        self.points = {", ".join(f"{k}={v}" for k, v in point.items()): point for point in points}
        #: The whole Spec of each point.
        self.specs = {
            name: study.opening_spec(opening.with_settings(**point))
            for name, point in self.points.items()
        }
        learners = {name: one.learner() for name, one in ({_PLAIN: opening} | self.specs).items()}
        jobs = [
            Job(name, learner, spec.seed, on_test=False, plain=name == _PLAIN, reuses_cache=True)
            for name, learner in learners.items()
        ]
        super().__init__(PreparedData.of(spec, study), jobs)

    def table(self) -> pd.DataFrame:
        """A row for each finished point: see `sweep`."""
        outcomes = {outcome.name: outcome for outcome in self.outcomes}
        plain = outcomes.pop(_PLAIN, None)
        scores = [name for name in SCORE_TITLES if any(name in o.scores for o in outcomes.values())]
        table = pd.DataFrame([o.scores for o in outcomes.values()], columns=scores)
        for place, name in enumerate(self.grid):
            values = [self.points[point][name] for point in outcomes]
            table.insert(place, name, pd.Series(values, dtype=object if None in values else None))
        marks = [RECENTRED] * self.prepared.recentred
        table["note"] = [" ".join(filter(None, [*marks, o.error])) for o in outcomes.values()]
        count = max((outcome.n_scored for outcome in self.outcomes), default=0)
        caption = (
            f"{self.spec.title} on {count:,} validation {self.unit} of "
            f"{self.prepared.dataset.name}, seed {self.spec.seed}."
        )
        table.attrs = {
            "swept": list(self.grid),
            "fixed": dict(self.fixed),
            "score": self.score,
            "unlearned": plain.scores if plain else {},
            "caption": " ".join([caption, *marks]),
        }
        return table


def usual_values(declared: Setting, count: int) -> list[Any]:
    """About `count` values across a setting's slider, or else its choices."""
    span = declared.slider or declared.limits
    if span is None or not math.isfinite(span[1]):
        return list(declared.trials or declared.choices) if span else list(declared.choices)
    in_ratios = declared.log or (declared.whole and 0 < 20 * span[0] <= span[1])
    values = np.geomspace(*span, count) if in_ratios else np.linspace(*span, count)
    if declared.whole:
        return np.unique(values.round()).astype(int).tolist()
    values = values if in_ratios else values.round(12) + 0.0  # where they cross zero, exactly 0
    return [min(max(float(f"{value:.3g}"), span[0]), span[1]) for value in values]


def swept_settings(spec: Spec, study: Study, names: Iterable[str]) -> dict[str, Setting]:
    """Settings that are swept together, with the ranges that the data allow.

    One may bound another, as m·p ≤ n does. Each gets the range that it has while the others are at
    their least, because the Spec's values for those play no part in the sweep.
    """
    learner, training = spec.learner(), study.training
    declared = catalogue.method(spec.method).settings | learner.policy.settings_for(training)
    least: dict[str, Any] = {}
    for name in (names := list(names)):
        if name not in declared:
            raise InputError(f"There is no setting {name!r}. Choose from {', '.join(declared)}.")
        if limits := declared[name].limits:
            least[name] = limits[0]
    declared |= replace(learner, **least).policy.settings_for(training)
    return {name: declared[name] for name in names}


def _checked_grid(grid: Any, spec: Spec, study: Study) -> dict[str, list[Any]]:
    grid = [grid] if isinstance(grid, str) else grid
    if not isinstance(grid, Mapping | list | tuple) or len(grid) not in USUAL_COUNTS:
        raise InputError("A sweep takes one or two settings. Use a grid like {'beta': [1, 3, 10]}.")
    checked, declared = {}, swept_settings(spec, study, grid)
    for name, values in (grid if isinstance(grid, Mapping) else dict.fromkeys(grid)).items():
        if values is None:
            values = usual_values(declared[name], USUAL_COUNTS[len(grid)])
        listed = isinstance(values, Iterable) and not isinstance(values, str)
        values = [v.item() if isinstance(v, np.generic) else v for v in values] if listed else []
        if not values or any(is_auto(v) or not (v is None or np.isscalar(v)) for v in values):
            raise InputError(f'{name} needs a list of values. Use numbers or words, not "auto".')
        checked[name] = list(dict.fromkeys(values))
    if (count := math.prod(map(len, checked.values()))) > MOST_POINTS:
        raise InputError(f"This sweep has {count:,} points. Use {MOST_POINTS:,} or fewer.")
    return checked


@takes_read_options
def sweep(
    data: Any,
    method: str,
    grid: Any,
    *,
    settings: Mapping[str, Any] | None = None,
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
    """Fit a method at every point of a grid of settings, and score it on the validation items.

    Parameters
    ----------
    data : str, path, Dataset, Spec, array-like or (X, y)
        A sample's name, or anything else that `load` takes.
    method : str
        A name from `methods`.
    grid : mapping, list or str
        One or two settings with their values, such as {"beta": [1, 3, 10]}. A name alone, or with
        None, takes values from across the setting's slider.
    settings : mapping, optional
        Values for other settings. The rest are as a live run opens with them.
    n_jobs, cluster, journal, progress
        As for `compare`.
    seed, protocol, test_share, recentre, descriptor_settings
        As in `Spec`, whose defaults apply to those that are left out.
    **options

    Returns
    -------
    DataFrame
        A row for each point, with the swept settings, every score, and a `note` where the fit
        failed. `attrs` holds "swept", "fixed", "caption", and the plain distance's scores under
        "unlearned".

    Examples
    --------
    >>> import metricscope as ms
    >>> ms.sweep("rods", "gmml", {"balance": [0.1, 0.5]}, progress=False)["balance"].tolist()
    [0.1, 0.5]
    """
    if not isinstance(method, str):
        raise InputError("A sweep takes a method by name. Use register to name one of your own.")
    spec, study = study_of(
        data,
        seed=seed,
        protocol=protocol,
        test_share=test_share,
        recentre=recentre,
        descriptor_settings=descriptor_settings,
        **options,
    )
    own = spec.settings if spec.method == method.lower() else {}
    spec = spec.with_method(method).with_settings(**{**own, **(settings or {})})
    return Sweep(spec, study, grid).resume(journal).finish(n_jobs, cluster, progress).table()
