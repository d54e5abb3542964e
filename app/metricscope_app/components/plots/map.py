"""The validation items as points in the plane."""

from typing import Any

import numpy as np
from bokeh.events import Tap
from bokeh.models import HoverTool

from metricscope.experiment.live.frame import Frame
from metricscope_app.components.plots.chart import Chart, fit
from metricscope_app.graphics.palette import COLOURS, GREY

_MARKERS = ("circle", "triangle", "square", "diamond", "plus")


class MapView(Chart):
    """Each class has a colour and a shape. A click makes the nearest point the query."""

    title, axes, always, height = "Map", ("First axis", "Second axis"), True, 262
    help = (
        "Validation items, placed so that distances on the map are as near as can be to the "
        "learned ones. Click a point to make it the gallery's query."
    )

    def compose(self) -> None:
        self._styled: Any = None
        self._points = self.source("map", "x", "y", "colour", "marker", "label")
        self._names = self.source("map names", "x", "y", "label")
        self._focus = self.source("map focus")
        plot = self.plot
        dots = plot.scatter(
            source=self._points, x="x", y="y", fill_color="colour", marker="marker", **_DOT
        )
        plot.text("x", "y", text="label", source=self._names, **_NAME)
        plot.scatter("x", "y", source=self._focus, size=16, fill_alpha=0, color=GREY, line_width=3)
        plot.add_tools(HoverTool(renderers=[dots], tooltips=[("Label", "@label")], limit=1))
        plot.axis.ticker = []  # the map has no units
        plot.grid.visible, plot.min_border_left = False, 0
        plot.on_event(Tap, lambda event: self.store.act(self.on_tap, event.x, event.y))

    def draw(self, frame: Frame) -> None:
        chart, plot = frame.map, self.plot
        if self._styled is not self.store.shown.thumbnails:
            self._style(frame)
        x, y = chart.points.T
        self.put(self._points, x=x, y=y)
        chosen = chart.items == frame.focus
        self.put(self._focus, x=x[chosen], y=y[chosen])
        # The same span both ways, so that the shapes are true.
        low, high = chart.points.min(axis=0), chart.points.max(axis=0)
        reach = (high - low).max() / 2
        for axis_range, middle in zip((plot.x_range, plot.y_range), (low + high) / 2, strict=True):
            fit(axis_range, middle - reach, middle + reach, room=0.05)
        self.put(self._names, x=chart.centres[:, 0], y=_apart(chart.centres, reach))

    def _style(self, frame: Frame) -> None:
        """Send what stays the same from frame to frame."""
        self._styled, chart = self.store.shown.thumbnails, frame.map
        labels = [self._styled.labels[item] for item in chart.items]
        codes = self.store.shown.run.task.labels[chart.items]
        _, first, ranks = np.unique(codes, return_index=True, return_inverse=True)
        shapes, colours = np.divmod(ranks, len(COLOURS))
        self._sent.clear()
        self._points.data = {
            "x": chart.points[:, 0],
            "y": chart.points[:, 1],
            "colour": [COLOURS[i] for i in colours],
            "marker": [_MARKERS[i % len(_MARKERS)] for i in shapes + colours],
            "label": labels,
        }
        names = [labels[i][:14] for i in first[: len(chart.classes)]]
        self._names.data = {"x": chart.centres[:, 0], "y": chart.centres[:, 1], "label": names}

    def on_tap(self, x: float, y: float) -> None:
        if self.store.shown.frame is not None:
            self.store.look_at(self.store.shown.frame.map.nearest(x, y))


def _apart(centres: np.ndarray, reach: float) -> np.ndarray:
    """The heights of the classes' names, raised where one would cover another."""
    x, y = centres.T.copy()
    order = np.argsort(y)
    for count, name in enumerate(order):
        below = order[:count][np.abs(x[order[:count]] - x[name]) < 0.5 * reach]
        y[name] = np.max(y[below] + 0.13 * reach, initial=y[name])
    return y


_DOT = {"size": 6, "fill_alpha": 0.8, "line_color": None}
_NAME = {
    "anchor": "center",
    "text_font_size": "10px",
    "text_color": "#1c2733",
    "background_fill_color": "#e4e9ee",
    "background_fill_alpha": 0.95,
    "border_radius": 3,
    "padding": (3, 1),
}
