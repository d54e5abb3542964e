"""The Compare page: methods on the same splits, in a table that fills as they finish."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from metricscope.errors import InputError
from metricscope.evaluation.report import SCORE_TITLES
from metricscope.experiment.batch.schedule import Batch
from metricscope.learners import catalogue
from metricscope.settings import Setting
from metricscope_app.components.controls.batch import BatchPage, Result, records
from metricscope_app.components.controls.fields import field
from metricscope_app.components.scores.scores import gap_text, score_text
from metricscope_app.components.widget import box, widget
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
_OTHER_SCORES = ("accuracy", "rank1", "map", "auc")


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
        self.form.show({"fields": [field(n, _OPTIONS[n], v) for n, v in self._options.items()]})

    def order(self) -> Callable[[], Batch]:
        source = self.source()
        methods = [catalogue.method(name) for name in self._selection()]
        if not methods:
            raise InputError("There is nothing to compare. Choose at least one method.")
        options, p = dict(self._options), self._options["n_components"]
        limits.current().check(options, _OPTIONS)

        def make() -> Batch:
            from metricscope.experiment.batch.compare import Comparison  # this brings in pandas

            return Comparison(
                *source(),
                {method.title: method.name for method in methods},
                splits=options["splits"],
                settings={} if p is None else {"n_components": p},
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

    score = score or comparison.score
    table = comparison.table(score).reset_index()
    others = [name for name in _OTHER_SCORES if name != score and name in table]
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
            blank if seconds is None else f"{seconds:,.2f} s",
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
        "caption": table.attrs["caption"].removesuffix(RECENTRED),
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
    return Result.of(table, score, content)


def _verdict(row: dict[str, Any], score: str) -> str:
    if row["gap"] is None:
        return "n/a"
    return f"{gap_text(score, row['gap'])}, {'within' if row['within_noise'] else 'beyond'} noise"


def _scored(comparison: "Comparison") -> str:
    """Such as "450 test items a split (seeds 0, 1, 2)"."""
    counts = [outcome.n_scored for outcome in comparison.outcomes if not outcome.error]
    if not counts:
        return f"the test {comparison.unit}"
    size = " to ".join(f"{n:,}" for n in sorted({min(counts), max(counts)}))
    seeds = ", ".join(map(str, comparison.seeds))
    each = f" a split (seeds {seeds})" if len(comparison.seeds) > 1 else f" (seed {seeds})"
    return f"{size} test {comparison.unit}{each}"
