"""The projections of a set-to-set metric, as weights on a signal's channels."""

import numpy as np

from metricscope.experiment.live.frame import Frame
from metricscope.learners.set_to_set.channels import channel_weights
from metricscope.learners.set_to_set.metric import SetToSetMetric
from metricscope_app.components.plots.chart import Axis, Chart, layer
from metricscope_app.graphics.palette import BLUE, ORANGE

_MOST_ROWS, _MOST_CHANNELS = 8, 64
#: The height of a weight of 1, where rows are 1 apart.
_REACH = 0.55
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Channels(Chart):
    """A row of bars for each column of W, with a line for the true source where that is known."""

    title, height = "Channels", 196
    help = (
        "Each column of a projection Wₖ extracts one signal, and its bars show how strongly that "
        "signal appears on each channel. With simulated data, the line is the nearest true source."
    )
    legend = (("learned", BLUE, "area"), ("true", ORANGE, "line"))
    _known = False

    def current_legend(self) -> tuple[tuple[str, str, str], ...]:
        return self.legend if self._known else ()

    def axes(self) -> tuple[Axis, Axis]:
        return Axis("Channel", whole=True, grid=False), Axis("Projection and column")

    def suits(self, frame: Frame) -> bool:
        metric, run = frame.step.metric, self.store.shown.run
        return (
            isinstance(metric, SetToSetMetric)
            and len(metric.W) <= _MOST_CHANNELS
            and run is not None
            and run.study.dataset.kind in ("signals", "spd")
        )

    def draw(self, frame: Frame) -> None:
        metric, study = frame.step.metric, self.store.shown.run.study
        assert isinstance(metric, SetToSetMetric)
        sources, n = study.dataset.sources, len(metric.W)
        known = sources is not None and sources.shape[1] == n  # a descriptor can add a row
        weights = channel_weights(metric, study.training.X, sources if known else None)
        learned, true = weights.learned[:_MOST_ROWS], weights.true[:_MOST_ROWS]
        base, x = np.arange(len(learned), 0, -1)[:, None], np.arange(n) + 1
        places, tops = np.tile(x, len(base)), (base + _REACH * learned).ravel()
        bars = layer("channel weights", "bars", BLUE, places, tops, base=base.repeat(n).tolist())
        heights = np.pad(base + _REACH * true, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
        places = np.tile(np.append(x, n), len(base))
        lines = layer("true sources", "line", ORANGE, places, heights, width=1.5)
        p = metric.W.shape[1] // len(metric.M)
        self.y.ticks = [
            (int(row), f"W{str(i // p + 1).translate(_SUBSCRIPTS)}, {i % p + 1}")
            for i, row in enumerate(base.ravel())
        ]
        self.x.start, self.x.end, self.y.start, self.y.end = 0.4, n + 0.6, 0.4, len(base) + 0.7
        self.plot([bars, lines])
        self._known = known
        cut = len(learned) < len(weights.learned)
        self.describe(f"first {len(learned)} of {len(weights.learned)}" if cut else "")
