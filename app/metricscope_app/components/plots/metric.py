"""The metric itself. Each view shows where a Step has what it needs."""

from typing import Any

import numpy as np

from metricscope.experiment.live.frame import Frame
from metricscope.geometry.alpha_beta import NAMED_DIVERGENCES
from metricscope_app.components.base import Card
from metricscope_app.components.plots.chart import Chart, fit
from metricscope_app.components.widget import widget
from metricscope_app.graphics.palette import BLUE, GREY, ORANGE
from metricscope_app.number_text import short_text

_MOST_CELLS = 40


class Stretches(Chart):
    """The singular values of L."""

    title, axes, height = "The metric", ("Axis, most stretched first", "Relative stretch"), 196
    help = (
        "How much each learned axis counts in the distance: the square roots of M's eigenvalues, "
        "as fractions of the largest. A few tall bars mean that a few directions do the work."
    )

    def compose(self) -> None:
        self._bars = self.source("stretches")
        self.plot.vbar("x", top="y", width=0.75, source=self._bars, color=BLUE, line_color=None)
        self.plot.xaxis.ticker.min_interval = 1
        self.plot.xgrid.visible = False

    def suits(self, frame: Frame) -> bool:
        return frame.stretches is not None

    def draw(self, frame: Frame) -> None:
        stretches = frame.stretches
        assert stretches is not None
        self.put(self._bars, x=np.arange(len(stretches)) + 1, y=stretches / (stretches[0] or 1))
        self.plot.x_range.update(start=0.4, end=len(stretches) + 0.6)


class AlphaBeta(Chart):
    """Each small manifold's divergence, as a point among the named ones."""

    title, axes, height = "Divergences", ("α", "β"), 196
    help = "Each small manifold learns its own (α, β), and so its own way to compare two matrices."
    legend = (("learned", BLUE, "area"), ("named", ORANGE, "area"))

    def compose(self) -> None:
        x, y = zip(*NAMED_DIVERGENCES.values(), strict=True)
        self.plot.scatter(x, y, marker="diamond", size=10, color=ORANGE)
        names = list(NAMED_DIVERGENCES)
        self.plot.text(x, y, names, x_offset=6, y_offset=-2, text_font_size="10px", color=GREY)
        self._points = self.source("alpha beta")
        self.plot.scatter("x", "y", source=self._points, size=8, color=BLUE, alpha=0.7)

    def suits(self, frame: Frame) -> bool:
        return np.shape(frame.step.parameters.get("A", ()))[1:] == (2,)

    def draw(self, frame: Frame) -> None:
        alpha, beta = frame.step.parameters["A"].T
        self.put(self._points, x=alpha, y=beta)
        fit(self.plot.x_range, min(alpha.min(), -0.05), max(alpha.max(), 2.0), room=0.05)
        fit(self.plot.y_range, min(beta.min(), -0.05), max(beta.max(), 1.2), room=0.05)


class Matrix(Card):
    """M as a heat map."""

    title = "M"
    help = (
        "The learned matrix M. Its diagonal weighs each axis or manifold, and the other entries "
        "couple them."
    )
    legend = (("positive", BLUE, "area"), ("negative", ORANGE, "area"))

    def build(self) -> Any:
        self._heat = widget("heat")
        return self._heat

    def suits(self, frame: Frame) -> bool:
        return np.ndim(frame.step.parameters.get("M", ())) == 2

    def draw(self, frame: Frame) -> None:
        M = frame.step.parameters["M"]
        corner = M[:_MOST_CELLS, :_MOST_CELLS]
        largest = float(np.abs(corner).max()) or 1.0
        part = f"The first {len(corner)} of {len(M)} rows" if len(M) > len(corner) else "All rows"
        levels = np.round(99 * corner / largest).astype(int).tolist()
        self._heat.show([levels, f"{part} and columns; full colour is ±{short_text(largest)}"])
