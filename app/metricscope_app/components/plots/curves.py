"""The four curves: cost, ROC, CMC and the histograms of distances."""

import numpy as np
from bokeh.models import NumeralTickFormatter

from metricscope.evaluation.report import CMC_LENGTH, Report
from metricscope.experiment.live.frame import Frame
from metricscope.experiment.live.overlay import Overlay
from metricscope_app.components.base import Legend
from metricscope_app.components.plots.chart import Chart, fit
from metricscope_app.components.scores.pins import PIN_COLOURS
from metricscope_app.graphics.palette import BLUE, GREY, ORANGE
from metricscope_app.state.pins import pins_of

_GHOST = {"line_alpha": 0.28}
_PLAIN = {"line_dash": [4, 3], "line_width": 1.5}
_FAINT = " A faint line is the run before."


class Cost(Chart):
    """The cost of every step so far, with a dot on the step on show."""

    title, axes, always = "Cost", ("Step", "Cost"), True
    help = (
        "What the method minimises. If it falls on training pairs but rises on validation pairs, "
        "the metric is overfitting." + _FAINT
    )
    legend = (("training", BLUE, "line"), ("validation", ORANGE, "line"))

    def compose(self) -> None:
        self._ghost = self.line("cost ghost", BLUE, **_GHOST)
        self._curves = self.source("cost", "x", "y", "validation")
        self._now = self.source("cost now")
        for column, colour in (("validation", ORANGE), ("y", BLUE)):
            self.plot.line("x", column, source=self._curves, line_color=colour, line_width=2)
        self.plot.scatter("x", "y", source=self._now, size=7, color=BLUE)

    def draw(self, frame: Frame) -> None:
        costs, ghost = frame.costs, self.store.shown.ghost
        before = ghost.costs if ghost else costs[:0]
        self.put(self._ghost, x=np.arange(len(before)), y=before)
        self.put(self._curves, x=np.arange(len(costs)), y=costs, validation=frame.validation_costs)
        self.put(self._now, x=[frame.step.iteration], y=[frame.step.cost])
        # A ghost on a far larger scale runs off the plot rather than flatten this run's curve.
        near = before[np.abs(before) <= 3 * np.abs(costs).max()]
        shown = np.concatenate([costs, frame.validation_costs, near])
        fit(self.plot.y_range, np.nanmin(shown), np.nanmax(shown))
        fit(self.plot.x_range, 0, max(len(costs) - 1, len(before) - 1, 10), room=0.4)


class _WithPins(Chart):
    """A chart with curves for the learned and the plain distance, and for each pinned run."""

    def current_legend(self) -> Legend:
        frame = self.store.shown.frame
        plain = "PCA" if frame and frame.scores.pca else "plain"
        return ("learned", BLUE, "line"), (plain, GREY, "dashed")

    def pinned_curve(self, overlay: Overlay, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of a pinned run, on the frame's items."""
        raise NotImplementedError

    def add_pinned(self, name: str) -> None:
        """Add the curves, above the glyphs so far."""
        self._pins = pins_of(self.store)
        self._drawn: list[Report] = []
        self._pinned = self.source(name, "x", "y", "colour")
        self.plot.multi_line("x", "y", source=self._pinned, line_color="colour", line_width=1.5)
        self._pins.param.watch(lambda event: self.update(), "overlays")

    def draw_pinned(self, frame: Frame) -> list[np.ndarray]:
        """Bring the curves up to date, and return each one's y."""
        self.describe("")
        overlays = self._pins.scored_on(self.store.shown.run.task)
        if self._drawn != (reports := [overlay.report(frame) for overlay in overlays.values()]):
            self._drawn = reports
            curves = [self.pinned_curve(overlay, frame) for overlay in overlays.values()]
            self._pinned.data = {
                "x": [x for x, _ in curves],
                "y": [y for _, y in curves],
                "colour": [PIN_COLOURS[pin.letter] for pin in overlays],
            }
        return list(self._pinned.data["y"])


class ROC(_WithPins):
    """True against false accepts, with a dot at the threshold."""

    title, axes, always = "ROC", ("False accepts", "True accepts"), True
    help = (
        "Call a pair the same when it is nearer than a threshold, and try every threshold. Nearer "
        "the top left corner is better. The dot is the best threshold on these pairs." + _FAINT
    )

    def compose(self) -> None:
        self._plain = self.line("roc plain", GREY, **_PLAIN)
        self._ghost = self.line("roc ghost", BLUE, **_GHOST)
        self.add_pinned("roc pins")
        self._curve = self.line("roc", BLUE)
        self._threshold = self.source("roc threshold")
        self.plot.scatter("x", "y", source=self._threshold, size=7, color=BLUE)
        self.plot.x_range.start, self.plot.y_range.end = -0.02, 1.02
        self.plot.axis.ticker = [0, 0.5, 1]
        self.plot.axis.formatter = NumeralTickFormatter(format="0%")

    def pinned_curve(self, overlay: Overlay, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        x, y = overlay.roc(frame)
        return x, y

    def draw(self, frame: Frame) -> None:
        self.draw_pinned(frame)
        before = self.store.shown.ghost.roc if self.store.shown.ghost else frame.roc[:, :0]
        curves = (self._plain, frame.plain_roc), (self._ghost, before), (self._curve, frame.roc)
        for source, (x, y) in curves:
            self.put(source, x=x, y=y)
        false_positive, true_positive = frame.report.roc.rates(frame.threshold)
        self.put(self._threshold, x=[false_positive], y=[true_positive])


class CMC(_WithPins):
    """The fraction of queries with a match by each rank."""

    title, axes, always = "CMC", ("Rank", "Queries matched"), True
    help = "How often a right item is among the nearest 1, 2, 3… Higher is better." + _FAINT

    def compose(self) -> None:
        self._plain = self.line("cmc plain", GREY, **_PLAIN)
        self._ghost = self.line("cmc ghost", BLUE, **_GHOST)
        self.add_pinned("cmc pins")
        self._curve = self.line("cmc", BLUE)
        self.plot.x_range.update(start=0.6, end=CMC_LENGTH)
        self.plot.xaxis.ticker = [1, *range(5, CMC_LENGTH + 1, 5)]
        self.plot.yaxis.formatter = NumeralTickFormatter(format="0%")

    def pinned_curve(self, overlay: Overlay, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        cmc = overlay.report(frame).cmc
        return np.arange(len(cmc)) + 1, cmc

    def draw(self, frame: Frame) -> None:
        now, ghost = frame.report.cmc, self.store.shown.ghost
        before = ghost.report.cmc if ghost else now[:0]
        curves = (self._plain, frame.plain.cmc), (self._ghost, before), (self._curve, now)
        for source, cmc in curves:
            self.put(source, x=np.arange(len(cmc)) + 1, y=cmc)
        starts = [cmc[0] for cmc in (now, frame.plain.cmc, *self.draw_pinned(frame))]
        low = max(np.floor(10 * min(*starts, *before[:1]) - 0.2) / 10, 0)
        self.plot.y_range.update(start=low, end=1 + 0.02 * (1 - low))


class Distances(Chart):
    """The histograms of similar and dissimilar pairs, and the threshold between them."""

    title, axes, always = "Distances", ("Distance", "Fraction of pairs"), True
    help = (
        "Learning pulls same-class pairs to the left and pushes the others to the right. The "
        "dashed line is the best threshold on these pairs."
    )
    legend = (("same", BLUE, "area"), ("different", ORANGE, "area"))

    def compose(self) -> None:
        self._bins = self.source("distances", "x", "similar", "dissimilar")
        for column, colour in (("dissimilar", ORANGE), ("similar", BLUE)):
            # Not varea_step, which hangs the browser while its source is empty.
            self.plot.varea("x", 0, column, source=self._bins, color=colour, alpha=0.6)
        self._threshold = self.source("threshold", "x")
        self.plot.vspan("x", source=self._threshold, line_color=GREY, **_PLAIN)
        self.plot.yaxis.formatter = NumeralTickFormatter(format="0%")

    def draw(self, frame: Frame) -> None:
        bins = frame.histograms
        similar, dissimilar = bins.similar.repeat(2), bins.dissimilar.repeat(2)
        self.put(self._bins, x=bins.edges.repeat(2)[1:-1], similar=similar, dissimilar=dissimilar)
        self.put(self._threshold, x=[frame.threshold])
        fit(self.plot.x_range, bins.edges[0], bins.edges[-1])
        fit(self.plot.y_range, 0, max(similar.max(), dissimilar.max()), room=0.2)
