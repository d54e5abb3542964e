"""The validation items as points in the plane."""

import json
from typing import Any

import numpy as np

from metricscope.experiment.live.frame import Frame
from metricscope_app.components.base import Card
from metricscope_app.components.pictures import PictureFeed
from metricscope_app.components.widget import widget
from metricscope_app.graphics.palette import COLOURS


class MapView(Card):
    """Each class has a colour and a shape. Opened large, the map shows pictures or texts."""

    title, always = "Map", True
    help = (
        "Validation items, placed so that distances on the map are as near as can be to the "
        "learned ones. Click a point to make it the gallery's query."
    )

    def build(self) -> Any:
        self._map, self._feed = widget("map", self.receive), PictureFeed()
        self._large = False
        self._styled: Any = None
        return self._map

    def draw(self, frame: Frame) -> None:
        chart, shown = frame.map, self.store.shown
        items = chart.items.tolist()
        with_pictures = self._large and shown.thumbnails.texts is None
        if self._styled is not shown.run:
            self._styled = shown.run
            _, classes = np.unique(shown.run.task.labels[chart.items], return_inverse=True)
            labels = [shown.thumbnails.labels[item] for item in items]
            style = {"items": items, "classes": classes.tolist(), "labels": labels}
            if shown.thumbnails.texts is not None:
                style["texts"] = [shown.thumbnails.caption(item) for item in items]
            self._map.assets = json.dumps(style | {"colours": COLOURS})
        self._map.show(
            {
                "points": _thousandths(chart.points),
                "centres": _thousandths(chart.centres),
                "focus": frame.focus,
                "pictures": self._feed.parcel(shown.thumbnails, items) if with_pictures else None,
            }
        )

    def on_large(self, large: bool) -> None:
        self._large = large
        self.update()

    def on_missing(self) -> None:
        self._feed.forget()
        self.update()

    def on_look(self, item: int) -> None:
        self.store.look_at(item)


def _thousandths(points: np.ndarray) -> list[list[int]]:
    return np.round(1000 * points).astype(int).tolist()
