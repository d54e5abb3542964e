"""A sweep's finished points, as the cells of a heat map and as a plot of curves."""

from dataclasses import replace
from itertools import product
from threading import Lock
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.document import Document
from bokeh.models import (
    CustomJS,
    HoverTool,
    LogTickFormatter,
    NumeralTickFormatter,
    Scatter,
    TapTool,
)

from metricscope.evaluation.report import LOWER_IS_BETTER, SCORE_TITLES
from metricscope.experiment.batch.sweep import Sweep
from metricscope.settings import settings_of
from metricscope_app.components.controls.batch import Result, score_to_show
from metricscope_app.components.controls.fields import setting_name, value_text
from metricscope_app.components.scores.scores import score_text
from metricscope_app.figures import sweep_curves
from metricscope_app.graphics.palette import GREY

#: The name of the sources of the curves' dots, whose column "place" numbers the heat map's cells.
DOTS = "sweep dots"
#: A click on a dot goes to grid.js, and so keeps no selection that the server would have to clear.
_TELL_THE_GRID = """
const {data, inspected} = cb_data.source
const event = {detail: data.place[inspected.indices[0]], bubbles: true, composed: true}
cb_context.index.find_one(cb_obj).parent.el.dispatchEvent(new CustomEvent("sweep-dot", event))
"""
#: HoloViews keeps the options of all figures in one table.
_PLOTTING = Lock()


def present(sweep: Sweep, score: str) -> Result:
    """The first setting runs along the columns, and any second down the rows."""
    score, table = score_to_show(sweep, score, sweep.score), sweep.table()
    learner = sweep.spec.learner()
    declared = settings_of(learner)
    fixed = {name: getattr(learner, name) for name in declared if name not in sweep.grid}
    titles = [setting_name(declared[name]) for name in sweep.grid]
    columns, *rows = ([value_text(value) for value in values] for values in sweep.grid.values())
    plain = table.attrs["unlearned"].get(score)
    content: dict[str, Any] = {
        "title": f"{SCORE_TITLES[score]} of {sweep.spec.title} on {sweep.prepared.dataset.name}",
        "fixed": ", ".join(
            f"{declared[name].symbol or declared[name].title} = {value_text(value)}"
            for name, value in fixed.items()
            if name in sweep.fixed or not declared[name].advanced
        ),
        "caption": table.attrs["caption"] if sweep.outcomes else "",
        "plain": None if plain is None else score_text(score, plain),
        "axes": titles,
        "columns": columns,
        "rows": rows[0] if rows else [""],
        "cells": _cells(sweep, score),
    }
    plot = _plot(table, score, titles) if score in table else None
    made_by = {"method": sweep.spec.title, "seed": sweep.spec.seed, "fixed_settings": fixed}
    result = Result.of(sweep, table, score, content, **made_by)
    result = replace(result, specs=tuple(sweep.specs[name] for name in _cell_names(sweep)))
    if plot is None:
        return result
    _number_dots(plot, list(sweep.grid.items()), titles, content["cells"])
    return replace(result, figure=plot)


def _cell_names(sweep: Sweep) -> list[str]:
    """The points' names, row by row."""
    names, width = list(sweep.points), len(next(iter(sweep.grid.values())))
    height = len(names) // width
    return [names[column * height + row] for row, column in product(range(height), range(width))]


def _cells(sweep: Sweep, score: str) -> list[dict[str, Any]]:
    outcomes = {outcome.name: outcome for outcome in sweep.outcomes}
    sign = -1 if score in LOWER_IS_BETTER else 1
    merits = {
        name: sign * outcome.scores[score]
        for name, outcome in outcomes.items()
        if name in sweep.points and score in outcome.scores
    }
    # Shades go by rank, as one very bad point would otherwise make all the others look alike.
    levels = sorted(set(merits.values()))
    heats = {name: (levels.index(merit) + 1) / len(levels) for name, merit in merits.items()}
    cells = []
    for name in _cell_names(sweep):
        outcome = outcomes.get(name)
        error = outcome and outcome.error
        text = score_text(score, outcome.scores.get(score)) if outcome else "…"
        cells.append(
            {
                "point": sweep.points[name],
                "text": "failed" if error else text,
                "error": error,
                "heat": heats.get(name),
                "best": heats.get(name) == 1 and len(levels) > 1,
            }
        )
    return cells


def _plot(table: pd.DataFrame, score: str, titles: list[str]) -> Any:
    """The notebook's figure in the dashboard's look."""
    with _PLOTTING:
        curves = sweep_curves(table, score).opts(
            title="", legend_position="bottom", legend_cols=2, backend="bokeh"
        )
        plot = hv.renderer("bokeh").get_plot(curves, doc=Document()).state
    _restyle(plot)
    plot.update(toolbar_location=None, sizing_mode="stretch_width", name="sweep curves")
    plot.toolbar.update(active_drag=None, active_scroll=None)
    plot.xaxis.axis_label = titles[0]
    if score_text(score, 1.0).endswith("%"):
        plot.yaxis.formatter = NumeralTickFormatter(format="0.[0]%")
    if isinstance(ticks := plot.xaxis[0].formatter, LogTickFormatter):
        ticks.min_exponent = 4  # 10, and not 10¹
    plot.legend.update(
        background_fill_alpha=0,
        border_line_alpha=0,
        label_text_color=GREY,
        label_text_font_size="11px",
        padding=0,
        spacing=6,
        location="center",
    )
    plot.height = 290 + 13 * sum(len(legend.items) for legend in plot.legend)
    return plot


def _number_dots(
    plot: Any, axes: list[tuple[str, list[Any]]], titles: list[str], cells: list[dict[str, Any]]
) -> None:
    """Let the dots be clicked, and give each the place and the words of its cell."""
    words = [
        ", ".join(
            f"{t} = {value_text(v)}" for t, v in zip(titles, c["point"].values(), strict=True)
        )
        + f": {c['text']}"
        for c in cells
    ]
    dots = [renderer for renderer in plot.renderers if isinstance(renderer.glyph, Scatter)]
    for renderer in dots:
        source = renderer.data_source
        columns, *rows = (_places(source.data[name], values) for name, values in axes)
        places = columns + (len(axes[0][1]) * rows[0] if rows else 0)
        added = {"place": places.tolist(), "words": [words[place] for place in places]}
        source.update(name=DOTS, data={**source.data, **added})
    tap = TapTool(renderers=dots, behavior="inspect", callback=CustomJS(code=_TELL_THE_GRID))
    plot.toolbar.tools = [tap, HoverTool(renderers=dots, tooltips="@words")]


def _places(plotted: Any, values: list[Any]) -> np.ndarray:
    """Where each plotted value is among a setting's. A categorical axis holds them as text."""
    words = [_word(value) for value in values]
    return np.array([words.index(_word(value)) for value in plotted])


def _word(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _restyle(plot: Any) -> None:
    """Give a plot the dashboard's look, which suits light and dark alike."""
    plot.update(background_fill_alpha=0, border_fill_alpha=0, outline_line_width=0)
    for axis in plot.axis:
        axis.update(**_AXIS)
    for grid in plot.grid:
        grid.update(grid_line_color=GREY, grid_line_alpha=0.16)


_INK = "#7a8591"
_AXIS = {
    "axis_label_text_font_style": "normal",
    "axis_label_text_font_size": "11px",
    "axis_label_text_color": _INK,
    "axis_label_standoff": 3,
    "major_label_text_font_size": "10px",
    "major_label_text_color": _INK,
    "axis_line_alpha": 0,
    "major_tick_line_alpha": 0,
    "minor_tick_line_alpha": 0,
    "major_tick_out": 0,
}
