"""The Compare page: methods on the same splits, in a table that fills as they finish."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from metricscope.errors import InputError
from metricscope.evaluation.report import SCORE_TITLES, SEARCH_SCORES
from metricscope.experiment.batch.schedule import Batch
from metricscope.learners import catalogue
from metricscope.settings import Setting
from metricscope_app.components.controls.batch import BatchPage, Result, records, score_to_show
from metricscope_app.components.controls.fields import field
from metricscope_app.components.scores.scores import gap_text, score_text
from metricscope_app.components.widget import box, widget
from metricscope_app.number_text import fixed_text
from metricscope_app.runtime import limits
from metricscope_app.state.store import Store

if TYPE_CHECKING:
    from metricscope.experiment.batch.compare import Comparison

_OPTIONS = {
    "splits": Setting(
        3, "Splits", "Three or more show how much the scores vary.", limits=(1, 20), slider=(1, 10)
    ),
    "n_components": Setting(
        None,
        "Dimension",
        "The same for every method that has this setting. None leaves it to each.",
        symbol="p",
        choices=(None,),
        limits=(1, 10_000),
        slider=(1, 100),
        log=True,
    ),
    "tune": Setting(
        True,
        "Equal tuning",
        "Give every method the same search for its settings. Off, the baselines get none.",
        choices=(True, False),
    ),
}
_NO_DIMENSION = "None of the chosen methods has a dimension, so they run without one."
_OTHER_SCORES = ("r2", "rmse", "mae", "accuracy", "rank1", "map", "auc")


class ComparePage(BatchPage):
    """The data, the protocol and the first seed are the store's."""

    title: ClassVar[str] = "Compare"
    noun = "comparison"

    def __init__(self, store: Store) -> None:
        self._options = {name: declared.default for name, declared in _OPTIONS.items()}
        #: The methods that the visitor has chosen, for each kind of features.
        self._chosen: dict[str, set[str]] = {}
        super().__init__(store, present)

    def build(self) -> tuple[Any, Any]:
        self.methods, self.form = widget("methods", self.receive), widget("form", self.receive)
        self.table = widget("ranking")
        cards = (box("card wide padded", part) for part in (self.methods, self.form))
        return box("board", *cards), box("card padded alone", self.table)

    def _selection(self) -> list[str]:
        """At first, the live method and those that learn nothing."""
        kind = self.store.asked.study.kind
        offered = catalogue.methods(kind)
        plain = {name for name, method in offered.items() if method.learner.needs == "nothing"}
        chosen = self._chosen.get(kind, {self.store.asked.spec.method, *plain})
        return [name for name in offered if name in chosen]

    def show_form(self) -> None:
        study, chosen = self.store.asked.study, self._selection()
        offered = catalogue.methods(study.kind).items()
        self.methods.show(
            {
                "data": study.dataset.name,
                "methods": [(name, method.title, name in chosen) for name, method in offered],
            }
        )
        fields = [field(name, _OPTIONS[name], value) for name, value in self._options.items()]
        unused = self._options["n_components"] is not None and chosen and not self._settings()
        self.form.show({"fields": fields, "notes": [_NO_DIMENSION] if unused else []})

    def _settings(self) -> dict[str, Any]:
        """The dimension, if one is given and some chosen method takes it."""
        p = self._options["n_components"]
        taken = any("n_components" in catalogue.method(name).settings for name in self._selection())
        return {"n_components": p} if taken and p is not None else {}

    def order(self) -> Callable[[], Batch]:
        source = self.source()
        methods = [catalogue.method(name) for name in self._selection()]
        if not methods:
            raise InputError("There is nothing to compare. Choose at least one method.")
        options, settings = dict(self._options), self._settings()
        limits.current().check(options, _OPTIONS)

        def make() -> Batch:
            from metricscope.experiment.batch.compare import Comparison  # this brings in pandas

            return Comparison(
                *source(),
                {method.title: method.name for method in methods},
                splits=options["splits"],
                settings=settings,
                tune=options["tune"],
            )

        return make

    def draw(self, result: Result) -> None:
        self.table.show(result.content)

    def on_toggle(self, name: str) -> None:
        self.on_choose(list({*self._selection()} ^ {name}))

    def on_choose(self, names: list[str]) -> None:
        self._chosen[self.store.asked.study.kind] = set(names)
        self.update()

    def on_set(self, key: str, value: Any) -> None:
        _OPTIONS[key].check(_OPTIONS[key].title, value)
        self._options[key], self.runner.error = value, ""
        self.update()


def present(comparison: "Comparison", score: str) -> Result:
    """The table as text, with the best method first."""
    from metricscope.experiment.batch.compare import RECENTRED

    score = score_to_show(comparison, score, comparison.score)
    table = comparison.table(score).reset_index()
    usual = SEARCH_SCORES if comparison.score == "ndcg" else _OTHER_SCORES
    others = [name for name in usual if name != score and name in table]
    waiting = {job.name for job in comparison.waiting}
    failed = {outcome.name for outcome in comparison.outcomes if outcome.error}
    rows = []
    for place, row in enumerate(records(table)):
        blank = "…" if row["method"] in waiting and not row["splits"] else "n/a"
        mean, std, seconds = row["mean"], row["std"], row["seconds"]
        cells = [
            blank if mean is None else score_text(score, mean),
            blank if std is None else f"± {gap_text(score, std)}",
            blank if mean is None else _verdict(row, score) if place else "★ best",
            *(blank if row[name] is None else score_text(name, row[name]) for name in others),
            blank if seconds is None else f"{fixed_text(seconds, 2)} s",
            f"{row['splits']} of {len(comparison.seeds)}",
        ]
        rows.append(
            {
                "name": row["method"],
                "cells": cells,
                "span": None if mean is None else (mean, std or 0),
                "tied": bool(row["within_noise"]),
                "note": row["note"].removeprefix(RECENTRED).strip(),
                "failed": row["method"] in failed,
            }
        )
    content = {
        "title": f"{SCORE_TITLES[score]} on {_scored(comparison)}",
        "recentred": RECENTRED * comparison.prepared.recentred,
        "caption": table.attrs["caption"].replace(f" {RECENTRED}", ""),
        "head": [
            "Mean",
            "Spread",
            "Gap to the best",
            *map(SCORE_TITLES.get, others),
            "Time",
            "Splits",
        ],
        "rows": rows,
    }
    made_by = {"seeds": _seeds(comparison), "settings": comparison.settings}
    return Result.of(comparison, table, score, content, **made_by, tuned=comparison.tune)


def _seeds(comparison: "Comparison") -> list[int]:
    """Those of the splits on which some method has been scored."""
    return list(dict.fromkeys(int(o.seed) for o in comparison.outcomes if not o.error))


def _verdict(row: dict[str, Any], score: str) -> str:
    if row["gap"] is None:
        return "n/a"
    return f"{gap_text(score, row['gap'])}, {'within' if row['within_noise'] else 'beyond'} noise"


def _scored(comparison: "Comparison") -> str:
    """Such as "450 test items of digits a split (seeds 0, 1, 2)"."""
    items = f"test {comparison.unit} of {comparison.prepared.dataset.name}"
    counts = [outcome.n_scored for outcome in comparison.outcomes if not outcome.error]
    if not counts:
        return f"the {items}"
    size = " to ".join(f"{n:,}" for n in sorted({min(counts), max(counts)}))
    first, *others = seeds = _seeds(comparison)
    each = f"a split (seeds {', '.join(map(str, seeds))})" if others else f"(seed {first})"
    return f"{size} {items} {each}"
