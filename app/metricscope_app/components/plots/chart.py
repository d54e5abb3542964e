"""A card that holds a Bokeh plot, whose sources are updated in place."""

from typing import Any, ClassVar

import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource, Range1d
from bokeh.plotting import figure

from metricscope_app.components.base import Card
from metricscope_app.graphics.palette import GREY

_INK = "#7a8591"


class Chart(Card):
    """A card with a plot. A subclass adds glyphs in `compose`, and gives them data in `draw`."""

    axes: ClassVar[tuple[str, str]]
    height: ClassVar[int] = 172

    def compose(self) -> None:
        """Add glyphs to `self.plot`."""
        raise NotImplementedError

    def build(self) -> Any:
        self._sent: dict[Any, dict[str, Any]] = {}
        # Nothing that the browser works out, such as sizes, need travel back.
        self.plot = plot = figure(
            x_range=Range1d(0, 1, syncable=False),
            y_range=Range1d(0, 1, syncable=False),
            x_axis_label=self.axes[0],
            y_axis_label=self.axes[1],
            height=self.height,
            sizing_mode="stretch_width",
            tools=[],
            toolbar_location=None,
            min_border_left=46,
            min_border_right=12,
            min_border_top=6,
            syncable=False,
        )
        restyle(plot)
        for axis in plot.axis:
            axis.ticker.update(desired_num_ticks=4, num_minor_ticks=0)
        self.compose()
        return pn.pane.Bokeh(plot, sizing_mode="stretch_width", margin=0)

    def source(self, name: str, *columns: str) -> ColumnDataSource:
        """An empty source, with columns x and y unless others are named."""
        data: dict[str, list[float]] = {column: [] for column in columns or "xy"}
        return ColumnDataSource(data, name=name, syncable=False)

    def line(self, name: str, colour: str, **style: Any) -> ColumnDataSource:
        """Add a line, and return its source."""
        source = self.source(name)
        self.plot.line("x", "y", source=source, line_color=colour, **{"line_width": 2, **style})
        return source

    def put(self, source: ColumnDataSource, **columns: Any) -> None:
        """Send the numeric columns that have changed, in single precision."""
        new = {name: np.asarray(values, np.float32) for name, values in columns.items()}
        sent = self._sent.setdefault(source, {})
        changed = {name: v for name, v in new.items() if v.tobytes() != sent.get(name)}
        if changed:
            sent |= {name: values.tobytes() for name, values in changed.items()}
            # A notebook sends each array as two messages of its own, but lists inside the frame's.
            as_lists = self.store.channel.in_notebook
            source.data.update({k: v.tolist() if as_lists else v for k, v in changed.items()})


def restyle(plot: figure) -> None:
    """Give a plot the dashboard's look, which suits light and dark alike."""
    plot.update(background_fill_alpha=0, border_fill_alpha=0, outline_line_width=0)
    for axis in plot.axis:
        axis.update(**_AXIS)
    for grid in plot.grid:
        grid.update(grid_line_color=GREY, grid_line_alpha=0.16)


def fit(axis_range: Range1d, low: float, high: float, room: float = 0.1) -> None:
    """Make a range hold low to high. It moves only when it must, so that the plot stays calm."""
    span = float(high - low) or abs(float(high)) or 1.0
    start, end = axis_range.start, axis_range.end
    if low < start or high > end or end - start > (1.3 + 2 * room) * span:
        start = float(low) - room * span
        axis_range.update(start=max(start, 0) if low >= 0 else start, end=low + (1 + room) * span)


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
