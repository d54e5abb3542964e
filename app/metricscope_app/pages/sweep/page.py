"""The Sweep page: the live method over one or two settings, as a heat map and curves."""

import math
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar

import panel as pn

from metricscope.data.dataset import Dataset
from metricscope.errors import InputError
from metricscope.experiment.batch.schedule import Batch
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners import catalogue
from metricscope.settings import Setting
from metricscope_app.components.controls.batch import BatchPage, Result
from metricscope_app.components.controls.fields import setting_name, value_text
from metricscope_app.components.widget import box, widget
from metricscope_app.runtime import limits
from metricscope_app.setting_text import setting_value
from metricscope_app.state.store import Store

MOST_POINTS = 144
#: Sweeping these says nothing: one is for the search, and the other turns the method off.
_NOT_SWEPT = ("maximize", "learning")


def _present(sweep: Any, score: str) -> Result:
    from metricscope_app.pages.sweep.result import present  # this brings in HoloViews

    return present(sweep, score)


class SweepPage(BatchPage):
    """The method, its other settings, the data and the split are the store's."""

    title: ClassVar[str] = "Sweep"
    noun = "sweep"

    def __init__(self, store: Store) -> None:
        #: The swept settings' names, and the values that were typed for any setting.
        self._swept: list[str] = []
        self._typed: dict[str, str] = {}
        #: The data in memory of the sweep on show, and the `_identity` of each of its cells.
        self._dataset: Dataset | None = None
        self._identities: list[Any] = []
        super().__init__(store, _present)

    def build(self) -> tuple[Any, Any]:
        self.form, self.grid = widget("axes", self.receive), widget("grid", self.receive)
        self._curves = pn.pane.Bokeh(sizing_mode="stretch_width", margin=0)
        cards = (box("card wide padded", part) for part in (self.grid, self._curves))
        return box("card padded alone", self.form), box("", box("board", *cards))

    def _offered(self) -> dict[str, Setting]:
        """The settings that have several values to try, the paper's first."""
        own = catalogue.method(self.store.asked.spec.method).settings
        usable = (
            (name, entry)
            for name, entry in self.store.asked.declared.items()
            if name in own and name not in _NOT_SWEPT and (entry.limits or entry.choices[1:])
        )
        return dict(sorted(usable, key=lambda pair: (not pair[1].symbol, pair[1].advanced)))

    def _declared(self) -> dict[str, Setting]:
        """The swept settings, with the ranges that they have together."""
        from metricscope.experiment.batch.sweep import swept_settings  # this brings in pandas

        offered, setup = self._offered(), self.store.asked.setup
        names = [name for name in self._swept if name in offered] or list(offered)[:1]
        return swept_settings(setup.spec, setup.study, names)

    def _axes(self) -> dict[str, str]:
        """The values of each swept setting, as text."""
        from metricscope.experiment.batch.sweep import USUAL_COUNTS, usual_values

        declared = limits.current().narrowed(self._declared())
        return {
            name: self._typed.get(name)
            or ", ".join(map(value_text, usual_values(entry, USUAL_COUNTS[len(declared)])))
            for name, entry in declared.items()
        }

    def show_form(self) -> None:
        self.form.show(
            {
                "method": self.store.asked.spec.title,
                "data": self.store.asked.study.dataset.name,
                "settings": [(n, setting_name(entry)) for n, entry in self._offered().items()],
                "axes": list(self._axes().items()),
            }
        )
        if self.runner.result is not None:
            self._show_grid()

    def order(self) -> Callable[[], Batch]:
        from metricscope.experiment.batch.sweep import Sweep

        declared, source = self._declared(), self.source()
        grid = {name: _parsed(name, text, declared[name]) for name, text in self._axes().items()}
        if not grid:
            raise InputError("This method has no setting to sweep. Choose another method.")
        if (count := math.prod(map(len, grid.values()))) > MOST_POINTS:
            raise InputError(f"This sweep has {count:,} points. Use {MOST_POINTS} or fewer.")
        spec = self.store.asked.spec
        spec = replace(spec, settings={n: v for n, v in spec.settings.items() if n != "learning"})
        self._dataset, self._identities = self.store.asked.dataset, []
        return lambda: Sweep(spec, source()[1], grid)

    def draw(self, result: Result) -> None:
        self._curves.object = result.figure
        self._identities = self._identities or [_identity(spec) for spec in result.specs]
        self._show_grid()

    def _show_grid(self) -> None:
        asked = self.store.asked
        live = _identity(asked.spec) if asked.dataset is self._dataset else None
        loaded = self._identities.index(live) if live in self._identities else None
        self.grid.show(self.runner.result.content | {"loaded": loaded})

    def on_swept(self, names: list[str]) -> None:
        self._swept = list(dict.fromkeys(names))[:2]
        self.update()

    def on_values(self, name: str, text: str) -> None:
        self._typed[name], self.runner.error = text.strip(), ""
        self.update()

    def on_load(self, place: int) -> None:
        """Give the live run the settings of a cell, counted row by row."""
        specs = self.runner.result.specs if self.runner.result else ()
        if 0 <= place < len(specs):
            self.store.go_back_to(specs[place], self._dataset)

    def on_watch(self) -> None:
        self.store.asked.page = "Live"
        self.store.play()


def _parsed(name: str, text: str, declared: Setting) -> list[Any]:
    values = [setting_value([declared], word.strip()) for word in text.split(",") if word.strip()]
    for value in values:
        declared.check(name, value)
        limits.current().check({name: value}, {name: declared})
    return values


def _identity(spec: Spec) -> tuple[Any, ...]:
    """Equal for Specs that give the same run, whichever settings they leave at their defaults."""
    values = spec.learner().get_params(deep=False).values()
    settings = [value if isinstance(value, Real) else repr(value) for value in values]
    return Study.key(spec), spec.method, spec.published, settings
