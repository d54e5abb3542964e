"""What the metric looks at: its directions, and why one item is another's neighbour."""

from typing import Any

import numpy as np

from metricscope.experiment.live.frame import Frame
from metricscope_app.components.base import Card
from metricscope_app.components.widget import widget
from metricscope_app.graphics.feature_layout import FeatureLayout
from metricscope_app.graphics.palette import BLUE, ORANGE
from metricscope_app.number_text import fixed_text, short_text

_MOST_BARS = 6
#: Bars need more room than pictures do.
_MOST_DIRECTIONS_AS_BARS = 3


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-np.abs(values), kind="stable")[:count]


def _parts(parts: np.ndarray, names: Any, what: str) -> list[tuple[str, float, str]]:
    """(name, length, text) of the largest parts and of the rest, so that they still add up."""
    chosen = _largest(parts, _MOST_BARS - (len(parts) > _MOST_BARS))
    bars = [(names(i), parts[i]) for i in chosen]
    if rest := len(parts) - len(chosen):
        bars.append((f"{rest:,} other {what}", parts.sum() - parts[chosen].sum()))
    longest = max(abs(value) for _, value in bars) or 1
    return [
        (name, round(float(part / longest), 2), short_text(part, longest)) for name, part in bars
    ]


class _Explaining(Card):
    """A card that reads a frame's Explanation, which is worked out only while one is on screen."""

    def build(self) -> Any:
        self._widget = widget("explanation")
        return self._widget

    def update(self) -> None:
        others = self.store.asked.explaining - {self}
        if (
            readers := others | {self} if self._on_screen else others
        ) != self.store.asked.explaining:
            self.store.asked.explaining = readers
        super().update()

    def show(self, frame: Frame) -> None:
        if frame.explanation and frame.explanation.breakdown:  # or else the frame will come again
            super().show(frame)


class LearnedDirections(_Explaining):
    """The weights of the most stretched directions."""

    title, shape = "Directions", "wide"
    help = (
        "The patterns that the metric measures along, the most stretched first: the eigenvectors "
        "of M, in the items' own features. A direction and its negative mean the same."
    )
    legend = (("positive", BLUE, "area"), ("negative", ORANGE, "area"))

    def suits(self, frame: Frame) -> bool:
        return frame.explanation is not None and frame.explanation.has_directions

    def draw(self, frame: Frame) -> None:
        assert frame.explanation is not None and frame.explanation.directions is not None
        directions = frame.explanation.directions
        layout, stretches = FeatureLayout.of(self.store.shown.study), directions.stretches
        figures = []
        for i, row in enumerate(directions.loadings):
            figure: dict[str, Any] = {
                "title": f"{i + 1}: stretch {fixed_text(stretches[i] / (stretches[0] or 1), 2)}"
            }
            if layout.shape:
                figure["picture"] = layout.weights(row)
            else:
                unit, longest = row / (np.linalg.norm(row) or 1), np.abs(row).max() or 1
                figure["bars"] = [
                    (layout.name(j), round(float(row[j] / longest), 2), fixed_text(unit[j], 2))
                    for j in _largest(row, _MOST_BARS)
                ]
            figures.append(figure)
        self.describe("most stretched first")
        self._widget.show(
            {"figures": figures[: None if layout.shape else _MOST_DIRECTIONS_AS_BARS]}
        )


class WhyThisNeighbour(_Explaining):
    """One pair's squared distance, by direction and by feature."""

    title, shape = "Why this neighbour?", "wide"
    help = (
        "The parts of a pair's squared distance. Those by direction add up to it, and so do those "
        "by feature; a negative one offsets the others. Click the distance under a learned "
        "neighbour in the gallery to choose the pair."
    )
    legend = (("apart", BLUE, "area"), ("together", ORANGE, "area"))
    _drawn: tuple[int, int] | None = None

    def suits(self, frame: Frame) -> bool:
        return frame.explanation is not None

    def update(self) -> None:
        frame, chosen = self.store.shown.frame, self.store.asked.pair
        # A pair that was just chosen is drawn even off screen, as the card then scrolls into view.
        if frame and frame.pair == chosen != self._drawn:
            self.show(frame)
        super().update()

    def draw(self, frame: Frame) -> None:
        store, explanation = self.store, frame.explanation
        assert explanation is not None and explanation.breakdown is not None
        parts = explanation.breakdown
        layout, figures = FeatureLayout.of(store.shown.study), []
        labels = [store.shown.thumbnails.caption(i) for i in frame.pair]
        if parts.by_feature is not None and layout.shape:
            figures += [
                {"title": label, "picture": layout.item(item)}
                for label, item in zip(labels, explanation.items, strict=True)
            ]
            figures.append({"title": "By pixel", "picture": layout.parts(parts.by_feature)})
        elif parts.by_feature is not None:
            bars = _parts(parts.by_feature, layout.name, "features")
            figures.append({"title": "By feature", "bars": bars})
        if explanation.has_directions or parts.by_feature is None:
            bars = _parts(parts.by_direction, lambda i: f"Direction {i + 1}", "directions")
            figures.append({"title": "By direction", "bars": bars})
        squared = parts.squared_distance
        query, neighbour = labels
        text = f"From “{query}” to “{neighbour}”: distance {short_text(squared**0.5)}, "
        text += f"squared {short_text(squared)}."
        if parts.by_feature is None:
            text += " This metric is not linear in the features, so they have no parts."
        self._drawn = store.asked.pair if store.asked.pair == frame.pair else None
        self._widget.show({"text": text, "figures": figures, "chosen": self._drawn})
