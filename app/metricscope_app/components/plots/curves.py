"""The four curves: cost, ROC, CMC and the histograms of distances."""

from typing import Any

import numpy as np

from metricscope.evaluation.report import CMC_LENGTH
from metricscope.experiment.live.frame import Reading
from metricscope.experiment.live.overlay import Overlay
from metricscope_app.components.base import Legend
from metricscope_app.components.plots.chart import Axis, Chart, Layer, layer
from metricscope_app.components.scores.pins import PIN_COLOURS
from metricscope_app.graphics.palette import BLUE, GREY, ORANGE
from metricscope_app.state.pins import pins_of

_GHOST = {"alpha": 0.28}
_PLAIN = {"dashed": True, "width": 1.5}
_FAINT = " A faint line is the run before."
#: A plot is about as many pixels wide.
_MOST_STEPS = 250


def _thinned(costs: np.ndarray) -> tuple[Any, np.ndarray]:
    """The x and y of a curve by step. Of a long one, each stretch keeps its lowest and highest."""
    if len(costs) <= _MOST_STEPS:
        return 0, costs
    stride = 2 ** int(np.ceil(np.log2(2 * len(costs) / _MOST_STEPS)))
    stretches = costs[: len(costs) // stride * stride].reshape(-1, stride)
    starts = stride * np.arange(len(stretches))
    extremes = starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)
    steps = np.unique(np.concatenate([[0, len(costs) - 1], *extremes]))
    return steps, costs[steps]


class _Curves(Chart):
    """A chart that keeps up with the scores."""

    follows, always = ("reading",), True


class Cost(_Curves):
    """The cost of every step so far, with a dot on the step on show."""

    title = "Cost"
    help = (
        "What the method minimises. If it falls on training pairs but rises on validation pairs, "
        "the metric is overfitting." + _FAINT
    )
    legend = (("training", BLUE, "line"), ("validation", ORANGE, "line"))

    def axes(self) -> tuple[Axis, Axis]:
        return Axis("Step", whole=True), Axis("Cost")

    def draw(self, frame: Reading) -> None:
        costs, ghost = frame.costs, self.store.shown.ghost
        before = ghost.costs if ghost else costs[:0]
        # A ghost on a far larger scale runs off the plot rather than flatten this run's curve.
        near = before[np.abs(before) <= 3 * np.abs(costs).max()]
        shown = np.concatenate([costs, frame.validation_costs, near])
        shown = shown[np.isfinite(shown)]
        self.y.fit(shown.min(), shown.max())
        self.x.fit(0, max(len(costs) - 1, len(before) - 1, 10), room=0.4)
        moving = [
            layer("validation cost", "line", ORANGE, *_thinned(frame.validation_costs)),
            layer("cost", "line", BLUE, *_thinned(costs)),
            layer("cost now", "dots", BLUE, [frame.step.iteration], [frame.step.cost]),
        ]
        self.plot(moving, [layer("cost ghost", "line", BLUE, *_thinned(before), **_GHOST)])


class _WithPins(_Curves):
    """A chart with curves for the learned and the plain distance, and for each pinned run."""

    def build(self) -> Any:
        self._pins, self._legend = pins_of(self.store), self.current_legend()
        self._pins.param.watch(lambda event: self.update(), "overlays")
        return super().build()

    def current_legend(self) -> Legend:
        frame = self.store.shown.frame
        plain = "PCA" if frame and frame.scores.pca else "plain"
        return ("learned", BLUE, "line"), (plain, GREY, "dashed")

    @property
    def overlays(self) -> dict[str, Overlay]:
        """The pinned runs, by letter."""
        scored = self._pins.scored_on(self.store.shown.run.task)
        return {pin.letter: overlay for pin, overlay in scored.items()}

    def plot_beside(
        self, name: str, moving: list[Layer], plain: Any, ghost: Any, pinned: dict[str, Any]
    ) -> None:
        """Show some layers over the other curves, each of which is an x and a y."""
        if self._legend != (legend := self.current_legend()):
            self._legend = legend
            self.describe("")
        behind = [
            layer(f"{name} plain", "line", GREY, *plain, **_PLAIN),
            layer(f"{name} ghost", "line", BLUE, *ghost, **_GHOST),
        ]
        for letter, curve in pinned.items():
            behind.append(layer(f"{name} {letter}", "line", PIN_COLOURS[letter], *curve, width=1.5))
        self.plot(moving, behind)


class ROC(_WithPins):
    """True against false accepts, with a dot at the threshold."""

    title = "ROC"
    help = (
        "Call a pair the same when it is nearer than a threshold, and try every threshold. Nearer "
        "the top left corner is better. The dot is the best threshold on these pairs." + _FAINT
    )

    def axes(self) -> tuple[Axis, Axis]:
        ticks = (0, "0%"), (0.5, "50%"), (1, "100%")
        return Axis("False accepts", -0.02, 1, ticks), Axis("True accepts", 0, 1.02, ticks)

    def draw(self, frame: Reading) -> None:
        ghost = self.store.shown.ghost
        false_positive, true_positive = frame.report.roc.rates(frame.threshold)
        moving = [
            layer("roc", "line", BLUE, *frame.roc),
            layer("roc threshold", "dots", BLUE, [false_positive], [true_positive]),
        ]
        pinned = {letter: overlay.roc(frame) for letter, overlay in self.overlays.items()}
        self.plot_beside("roc", moving, frame.plain_roc, ghost.roc if ghost else ((), ()), pinned)


class CMC(_WithPins):
    """The fraction of queries with a match by each rank."""

    title = "CMC"
    help = "How often a right item is among the nearest 1, 2, 3… Higher is better." + _FAINT

    def axes(self) -> tuple[Axis, Axis]:
        ticks = [(rank, str(rank)) for rank in (1, *range(5, CMC_LENGTH + 1, 5))]
        return Axis("Rank", 0.6, CMC_LENGTH, ticks), Axis("Queries matched", percent=True)

    def draw(self, frame: Reading) -> None:
        now, plain, ghost = frame.report.cmc, frame.plain.cmc, self.store.shown.ghost
        before = ghost.report.cmc if ghost else now[:0]
        pinned = {letter: (1, other.report(frame).cmc) for letter, other in self.overlays.items()}
        lowest = min(now[0], plain[0], *before[:1], *(cmc[0] for _, cmc in pinned.values()))
        self.y.start = max(float(np.floor(10 * lowest - 0.2)) / 10, 0)
        self.y.end = 1 + 0.02 * (1 - self.y.start)
        moving = [layer("cmc", "line", BLUE, 1, now)]
        self.plot_beside("cmc", moving, (1, plain), (1, before), pinned)


class Distances(_Curves):
    """The histograms of similar and dissimilar pairs, and the threshold between them."""

    title = "Distances"
    help = (
        "Learning pulls same-class pairs to the left and pushes the others to the right. The "
        "dashed line is the best threshold on these pairs."
    )
    legend = (("same", BLUE, "area"), ("different", ORANGE, "area"))

    def axes(self) -> tuple[Axis, Axis]:
        return Axis("Distance"), Axis("Fraction of pairs", percent=True)

    def draw(self, frame: Reading) -> None:
        bins = frame.histograms
        self.x.fit(bins.edges[0], bins.edges[-1])
        self.y.fit(0, max(bins.similar.max(), bins.dissimilar.max()), room=0.2)
        self.plot(
            [
                layer("dissimilar", "bins", ORANGE, bins.edges, bins.dissimilar, alpha=0.6),
                layer("similar", "bins", BLUE, bins.edges, bins.similar, alpha=0.6),
                layer("threshold", "rule", GREY, [frame.threshold], **_PLAIN),
            ]
        )
