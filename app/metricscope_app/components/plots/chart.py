"""A card that holds a small plot, which chart.js draws and eases from one step to the next."""

import json
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from metricscope_app.components.base import Card
from metricscope_app.components.widget import widget

Layer = dict[str, Any]


def layer(name: str, kind: str, colour: str, x: Any, y: Any = (), /, **style: Any) -> Layer:
    """Marks of one kind. A NaN leaves a gap.

    The kinds are "line", "dots", "diamonds", "bars", "bins" (between the edges x) and "rule" (an
    upright line at each x). A whole number as `x` counts up from there. The styles are `alpha`,
    `width`, `dashed`, `base` (where each bar starts) and `labels` (a text for each point).
    """
    x = x if isinstance(x, int) else _packed(x)
    return {"name": name, "kind": kind, "colour": colour, "x": x, "y": _packed(y), **style}


def _packed(values: Any) -> str:
    """Single precision in base 64, which is shorter than decimals and far quicker to write."""
    return b64encode(np.asarray(values, "<f4").tobytes()).decode("ascii")


@dataclass
class Axis:
    """An axis and the range that it shows. `ticks` are (place, text), if they are fixed."""

    label: str
    start: float = 0.0
    end: float = 1.0
    ticks: Sequence[tuple[float, str]] | None = None
    percent: bool = False
    whole: bool = False
    grid: bool = True

    def fit(self, low: float, high: float, room: float = 0.1) -> None:
        """Hold low to high. The range moves only when it must, so that the plot stays calm."""
        low, high = float(low), float(high)
        span = high - low or abs(high) or 1.0
        if low < self.start or high > self.end or self.end - self.start > (1.3 + 2 * room) * span:
            self.start = max(low - room * span, 0) if low >= 0 else low - room * span
            self.end = low + (1 + room) * span


class Chart(Card):
    """A subclass gives its `axes`, and calls `plot` in `draw`."""

    height: ClassVar[int] = 172

    def axes(self) -> tuple[Axis, Axis]:
        """The x and y axes, as they are before the first frame."""
        raise NotImplementedError

    def build(self) -> Any:
        self.widget, (self.x, self.y) = widget("chart"), self.axes()
        self._still: list[Any] = []
        self.plot([])
        return self.widget

    def plot(self, moving: list[Layer], behind: Sequence[Layer] = ()) -> None:
        """Show some layers. Those `behind` seldom change, and are sent only when they do."""
        axes = [{**vars(axis), "start": None, "end": None} for axis in (self.x, self.y)]
        if self._still != (still := [self.title, self.height, axes, behind]):
            self._still, self.widget.assets = still, json.dumps(still)
        self.widget.show([[self.x.start, self.x.end, self.y.start, self.y.end], moving])
