"""The metric itself. Each view shows where a Step has what it needs."""

from typing import Any

import numpy as np

from metricscope.experiment.live.frame import Frame
from metricscope.geometry.alpha_beta import NAMED_DIVERGENCES
from metricscope_app.components.base import Card
from metricscope_app.components.plots.chart import Axis, Chart, layer
from metricscope_app.components.widget import widget
from metricscope_app.graphics.palette import BLUE, ORANGE
from metricscope_app.number_text import short_text

_MOST_CELLS = 40


class Stretches(Chart):
    """The singular values of L."""

    title, height = "The metric", 196
    help = (
        "How much each learned axis counts in the distance: the square roots of M's eigenvalues, "
        "as fractions of the largest. A few tall bars mean that a few directions do the work."
    )

    def axes(self) -> tuple[Axis, Axis]:
        return Axis("Axis, most stretched first", whole=True, grid=False), Axis("Relative stretch")

    def suits(self, frame: Frame) -> bool:
        return frame.stretches is not None

    def draw(self, frame: Frame) -> None:
        stretches = frame.stretches
        assert stretches is not None
        self.x.start, self.x.end = 0.4, len(stretches) + 0.6
        self.plot([layer("stretches", "bars", BLUE, 1, stretches / (stretches[0] or 1))])


class AlphaBeta(Chart):
    """Each small manifold's divergence, as a point among the named ones."""

    title, height = "Divergences", 196
    help = "Each small manifold learns its own (α, β), and so its own way to compare two matrices."
    legend = (("learned", BLUE, "area"), ("named", ORANGE, "area"))

    def axes(self) -> tuple[Axis, Axis]:
        return Axis("α"), Axis("β")

    def suits(self, frame: Frame) -> bool:
        return np.shape(frame.step.parameters.get("A", ()))[1:] == (2,)

    def draw(self, frame: Frame) -> None:
        alpha, beta = frame.step.parameters["A"].T
        self.x.fit(min(alpha.min(), -0.05), max(alpha.max(), 2.0), room=0.05)
        self.y.fit(min(beta.min(), -0.05), max(beta.max(), 1.2), room=0.05)
        x, y = zip(*NAMED_DIVERGENCES.values(), strict=True)
        named = layer("named", "diamonds", ORANGE, x, y, labels=list(NAMED_DIVERGENCES))
        self.plot([layer("alpha beta", "dots", BLUE, alpha, beta, alpha=0.7)], [named])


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
