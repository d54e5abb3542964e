"""Pictures as plain data. stage.js draws them, and works nothing out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from metricscope_app.graphics.palette import colour

#: The colour of the page's text, light or dark.
INK = "currentColor"
Span = tuple[float, float]


class Picture(dict[str, Any]):
    """A plot with `axes` of these names; or without, a plane on which circles are round.

    `width` is relative to the others in its row.
    """

    def __init__(
        self, title: str, x: Span, y: Span, axes: tuple[str, str] | None = None, width: float = 1
    ) -> None:
        super().__init__(title=title, x=_plain(x), y=_plain(y), axes=axes, width=width)
        self.update(marks=[], handles=[], legend=[])

    def line(self, points: Any, colour: str, style: str = "", name: str = "") -> None:
        """Join rows of (x, y). `style` has any of: dashed, dotted, thin, thick, filled, arrow."""
        self["marks"].append(["line", _plain(points), colour, style])
        if name:
            self["legend"].append([name, colour, style])

    def dots(self, points: Any, colour: str, radius: float = 3) -> None:
        """A dot at each row of (x, y). The radius is in pixels."""
        self["marks"].append(["dots", _plain(points), colour, radius])

    def classes(self, points: np.ndarray, labels: np.ndarray) -> None:
        """Dots in the colours of their classes, which are given as numbers."""
        for label in np.unique(labels):
            self.dots(points[labels == label], colour(label))

    def text(self, at: Any, words: str, colour: str = INK) -> None:
        """Words centred on a point."""
        self["marks"].append(["text", _plain([at]), colour, words])

    def handle(self, key: Any, at: Any, name: str, colour: str, text: str = "") -> None:
        """A knob to drag or click. The scene's `dragged` and `clicked` get its key."""
        self["handles"].append([key, _plain(at), name, colour, text])


def tiles(
    title: str, rows: Sequence[Sequence[tuple[int, str]]], room: int, width: float
) -> dict[str, Any]:
    """Rows of thumbnails, each (cell of the keyframe's sheet, style), with `room` for so many rows.

    A style is "", query, right, wrong or faint.
    """
    plain = [[[int(cell), str(style)] for cell, style in row] for row in rows]
    return {"title": title, "rows": plain, "room": room, "width": width}


def _plain(numbers: Any) -> Any:
    """Nested lists, with no more digits than a screen can show."""
    array = np.asarray(numbers, dtype=float)
    largest = float(np.abs(array).max(initial=1e-12))
    return array.round(4 - int(np.log10(largest))).tolist()
