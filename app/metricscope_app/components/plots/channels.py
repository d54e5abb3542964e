"""The projections of a set-to-set metric, as weights on a signal's channels."""

import numpy as np
from bokeh.models import FixedTicker

from metricscope.experiment.live.frame import Frame
from metricscope.learners.set_to_set.channels import channel_weights
from metricscope.learners.set_to_set.metric import SetToSetMetric
from metricscope_app.components.plots.chart import Chart
from metricscope_app.graphics.palette import BLUE, ORANGE

_MOST_ROWS, _MOST_CHANNELS = 8, 64
#: The height of a weight of 1, where rows are 1 apart.
_REACH = 0.55
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Channels(Chart):
    """A row of bars for each column of W, with a line for the true source where that is known."""

    title, axes, height = "Channels", ("Channel", "Projection and column"), 196
    help = (
        "Each column of a projection Wₖ extracts one signal, and its bars show how strongly that "
        "signal appears on each channel. With simulated data, the line is the nearest true source."
    )
    legend = (("learned", BLUE, "area"), ("true", ORANGE, "line"))
    _known = False

    def current_legend(self) -> tuple[tuple[str, str, str], ...]:
        return self.legend if self._known else ()

    def compose(self) -> None:
        self._bars = self.source("channel weights", "x", "base", "y")
        self.plot.vbar(
            "x", bottom="base", top="y", width=0.7, source=self._bars, color=BLUE, line_color=None
        )
        self._true = self.line("true sources", ORANGE, line_width=1.5)
        self._rows = FixedTicker(ticks=[])
        self.plot.yaxis.ticker = self.plot.ygrid.ticker = self._rows
        self.plot.xaxis.ticker.min_interval = 1
        self.plot.xgrid.visible = False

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
        tops = base + _REACH * learned
        self.put(self._bars, x=np.tile(x, len(base)), base=base.repeat(n), y=tops.ravel())
        lines = np.pad(base + _REACH * true, ((0, 0), (0, 1)), constant_values=np.nan)
        self.put(self._true, x=np.tile(np.append(x, n), len(base)), y=lines.ravel())
        p = metric.W.shape[1] // len(metric.M)
        names = {
            int(row): f"W{str(i // p + 1).translate(_SUBSCRIPTS)}, {i % p + 1}"
            for i, row in enumerate(base.ravel())
        }
        self._rows.ticks, self.plot.yaxis.major_label_overrides = list(names), names
        self.plot.x_range.update(start=0.4, end=n + 0.6)
        self.plot.y_range.update(start=0.4, end=len(base) + 0.7)
        self._known = known
        cut = len(learned) < len(weights.learned)
        self.describe(f"first {len(learned)} of {len(weights.learned)}" if cut else "")
