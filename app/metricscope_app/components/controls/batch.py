"""What the Compare and Sweep pages have in common: the bar that runs a batch, and its CSV file."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from metricscope.errors import InputError
from metricscope.evaluation.report import SCORE_TITLES
from metricscope.experiment.batch.schedule import Batch
from metricscope.experiment.csv_text import csv_bytes
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope_app.components.base import View
from metricscope_app.components.controls.fields import value_text
from metricscope_app.components.widget import box, widget
from metricscope_app.runtime.batch_runner import BatchRunner
from metricscope_app.runtime.preparation import Studies, study_key
from metricscope_app.state.store import Store

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Result:
    """A batch's finished runs, ready to show."""

    score: str
    #: The scores that there are to choose from.
    scores: list[str]
    csv: str
    #: For the page's script.
    content: dict[str, Any]
    #: A Bokeh plot, if the page has one.
    figure: Any = None
    #: The runs that a click can load.
    specs: tuple[Spec, ...] = ()

    @classmethod
    def of(
        cls,
        batch: Batch,
        table: "pd.DataFrame",
        score: str,
        content: dict[str, Any],
        **made_by: Any,
    ) -> "Result":
        """The Result of a batch's table. Each row of its file says what made it."""
        made_by |= {
            "data": batch.prepared.dataset.name,
            "descriptor": batch.prepared.descriptor,
            "protocol": batch.prepared.spec.protocol,
            "about": table.attrs["caption"],
        }
        cells = [_as_cell(value) for value in made_by.values()]
        rows = ([*row.values(), *cells] for row in records(table))
        csv = csv_bytes([*table.columns, *made_by], rows).decode()
        return cls(score, _scores_of(batch) or [score], csv, content)


def _as_cell(value: Any) -> Any:
    return json.dumps(value, default=value_text) if isinstance(value, dict | list) else value


def _scores_of(batch: Batch) -> list[str]:
    return [name for name in SCORE_TITLES if any(name in o.scores for o in batch.outcomes)]


def score_to_show(batch: Batch, *wanted: str) -> str:
    """The first of these scores that the batch has. A visitor may have chosen it for other data."""
    found = _scores_of(batch)
    return next((name for name in (*wanted, *found) if name in found), wanted[-1])


def records(table: "pd.DataFrame") -> list[dict[str, Any]]:
    """A table's rows, with None for what is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


class BatchPage(View):
    """A form, a bar and the results. The form is not filled in until the page is on show."""

    follows = ("spec", "setup", "page")
    #: The text of its tab, and what its batch is called.
    title: ClassVar[str]
    noun: ClassVar[str]

    def __init__(self, store: Store, present: Callable[[Any, str], Result]) -> None:
        super().__init__(store)
        self.runner = BatchRunner(store.channel, present)
        self.bar = widget("batch", self.receive)
        form, self._results = self.build()
        self._results.visible = False
        self.panel = box("stack", form, self.bar, self._results)
        self.runner.param.watch(self._show_bar, ["running", "progress", "result", "error"])
        self.runner.param.watch(self._show_result, "result")
        self.follow()

    def build(self) -> tuple[Any, Any]:
        """The layouts of the form and of the results, still empty."""
        raise NotImplementedError

    def show_form(self) -> None:
        """Bring the form up to date. The store has a study."""
        raise NotImplementedError

    def order(self) -> Callable[[], Batch]:
        """A function that makes the batch that the form describes. It is called in a thread."""
        raise NotImplementedError

    def draw(self, result: Any) -> None:
        """Show a Result."""
        raise NotImplementedError

    def source(self) -> Callable[[], tuple[Spec, Study]]:
        """A function that gives the Spec that is asked for now, and its Study. It may be slow."""
        asked = self.store.asked
        spec, dataset, setup = asked.spec, asked.dataset, asked.setup
        if setup and study_key(setup.spec, setup.dataset) == study_key(spec, dataset):
            return lambda: (spec, setup.study)  # this spares describing the items again
        return lambda: (spec, Studies().get(spec, dataset))

    def receive(self, message: list[Any]) -> None:
        """As for any view, but a mistake is told on this page."""

        def attempt() -> None:
            name, *arguments = message
            try:
                getattr(self, f"on_{name}")(*arguments)
            except InputError as error:
                self.runner.error = str(error)

        self.store.channel.submit(attempt)

    def update(self) -> None:
        if self.store.asked.page == self.title and self.store.asked.study is not None:
            self.show_form()
            self._show_bar()

    def _show_result(self, *_: object) -> None:
        self._results.visible = self.runner.result is not None
        if self.runner.result is not None:
            self.draw(self.runner.result)

    def _show_bar(self, *_: object) -> None:
        runner, progress, result = self.runner, self.runner.progress, self.runner.result
        cancelled = runner.started and not runner.error
        status = "Starting…" if runner.running else "Cancelled" if cancelled else ""
        if progress:
            status = f"{progress.done} of {progress.total} runs done"
            if progress.current:
                status += f" · {progress.current}" if runner.running else " · cancelled"
        self.bar.assets = json.dumps([f"{self.noun}.csv", result.csv] if result else None)
        self.bar.show(
            {
                "verb": f"Run {self.noun}",
                "running": runner.running,
                "resumable": bool(progress and progress.current and not runner.running),
                "progress": progress and progress.done / progress.total,
                "status": status,
                "error": runner.error,
                "score": result and result.score,
                "scores": [(name, SCORE_TITLES[name]) for name in result.scores] if result else [],
            }
        )

    def on_start(self) -> None:
        self.runner.start(self.order())

    def on_cancel(self) -> None:
        self.runner.running = False

    def on_resume(self) -> None:
        progress = self.runner.progress
        self.runner.running = bool(progress and progress.current)

    def on_score(self, name: str) -> None:
        if name in SCORE_TITLES:
            self.runner.score = name
