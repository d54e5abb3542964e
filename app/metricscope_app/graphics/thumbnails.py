"""Small pictures of items, one at a time or as a sheet."""

import base64
import io
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from metricscope.data.dataset import Dataset
from metricscope.data.descriptors.pictures import checked_picture
from metricscope.evaluation.task import Task
from metricscope.experiment.study import Study

_SIDE, _LARGE_SIDE = 64, 320
_MOST_MEMBERS = 24
_MOST_LETTERS = 300
_MOST_KEPT = 5_000
_PAPER, _INK = (240, 243, 247), (30, 96, 160)
#: From −1 through 0 to 1.
_HEAT = np.array([(213, 94, 0), _PAPER, (0, 80, 150)])


@dataclass(frozen=True)
class Sheet:
    """Square cells in rows, as a data URI."""

    uri: str
    columns: int
    rows: int
    count: int

    @classmethod
    def of(cls, cells: Sequence[Image.Image]) -> "Sheet":
        """The sheet of some pictures. Each is fitted into its cell whole."""
        columns = math.ceil(math.sqrt(len(cells)))
        rows = math.ceil(len(cells) / columns)
        uri = _uri(_mosaic(cells, columns, rows, max(map(_side, cells))))
        return cls(uri, columns, rows, len(cells))


@dataclass(frozen=True, eq=False)
class Thumbnails:
    """A label and a picture for each position in a task. A picture is drawn when it is wanted."""

    labels: list[str]
    _draw: Callable[[int], Image.Image]
    #: For items that have texts, the start of each, which is shown in place of its picture.
    texts: list[str] | None = None
    _uris: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, study: Study, task: Task) -> "Thumbnails":
        """The thumbnails of a task's items."""
        return cls.of_items(study, task.items)

    @classmethod
    def of_items(cls, study: Study, items: np.ndarray) -> "Thumbnails":
        """Some items' pictures; or for data with none, a drawing of their features."""
        data = study.dataset
        names = data.y if data.y is not None else data.ids
        labels = [f"#{i}" if names is None else str(names[i]) for i in items]
        if data.label_sets is not None:
            labels = [", ".join(map(str, several)) for several in data.label_sets[items]]
        texts = excerpts(data, items)
        if _pictures(data) is None:
            glyph = _glyphs(study.X, items)
            return cls(labels, lambda position: glyph(study.X[items[position]]), texts)
        return cls(labels, lambda position: _cover(_members(data, items[position])), texts)

    def caption(self, position: int) -> str:
        """What an item is called in a sentence: the first words of its text, or else its label."""
        return _start(self.texts[position] if self.texts else "", 80) or self.labels[position]

    def uri(self, position: int) -> str:
        """One square picture, as a data URI."""
        if (uri := self._uris.get(position)) is None:
            if len(self._uris) >= _MOST_KEPT:
                self._uris.clear()
            cell = self._draw(position)
            uri = self._uris[position] = _uri(_mosaic([cell], 1, 1, _side(cell)))
        return uri

    @property
    def sheet(self) -> Sheet:
        """All the pictures, for a task with few items."""
        return Sheet.of([self._draw(position) for position in range(len(self.labels))])


class Portraits:
    """Pictures of items that are large enough to judge, as data URIs. Each keeps its shape."""

    def __init__(self, X: np.ndarray) -> None:
        """`X` are the features of the items that set the scale of a drawing."""
        self._glyph = _glyphs(X, np.arange(len(X)), _LARGE_SIDE)

    def uri(self, data: Dataset | None, item: int, features: np.ndarray) -> str:
        """An item's picture; or for data with none, a drawing of its features."""
        if data is not None and _pictures(data) is not None:
            return _uri(_cover(_members(data, item), _LARGE_SIDE).convert("RGB"))
        drawing = self._glyph(features)
        return _uri(drawing, "PNG" if features.ndim == 2 else "JPEG")  # A heat map stays sharp.


def _side(cell: Image.Image) -> int:
    """The side of a square that holds a cell, in whole blocks of a JPEG."""
    return 8 * math.ceil(max(32, *cell.size) / 8)


def _uri(picture: Image.Image, format: str = "JPEG") -> str:
    file = io.BytesIO()
    picture.save(file, format, quality=85, optimize=True)
    return f"data:image/{format.lower()};base64," + base64.b64encode(file.getvalue()).decode()


def excerpts(data: Dataset, items: Iterable[int]) -> list[str] | None:
    """The start of each item's text, on one line; or None for data that have no texts."""
    texts = data.items if data.kind == "texts" else data.texts
    return None if texts is None else [_start(str(texts[item]), _MOST_LETTERS) for item in items]


def _start(text: str, length: int) -> str:
    line = " ".join(text.lstrip()[: 2 * length].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def covers(data: Dataset, items: Iterable[int]) -> list[Image.Image]:
    """A small picture of each item, for data that have pictures."""
    return [_cover(_members(data, item)) for item in items]


def set_members(study: Study, item: int) -> Sheet | None:
    """The first pictures of an item that is a set of them; None for any other item."""
    members = () if _pictures(study.dataset) is None else _members(study.dataset, item)
    count = min(len(members), _MOST_MEMBERS)
    return Sheet.of([_picture(members[i]) for i in range(count)]) if count > 1 else None


def _pictures(data: Dataset) -> Any:
    return data.items if data.images is None and "picture" in data.kind else data.images


def _members(data: Dataset, item: int) -> Sequence[Any]:
    entry = _pictures(data)[int(item)]
    single = np.ndim(entry[0]) == 1 or (np.ndim(entry[0]) == 2 and np.shape(entry[0])[1] <= 4)
    return [entry] if single else entry


def _cover(members: Sequence[Any], side: int = _SIDE) -> Image.Image:
    if len(members) == 1:
        return _picture(members[0], side)
    first = [_picture(members[i], side) for i in range(min(len(members), 4))]
    return _mosaic(first, 2, 2, side // 2)


def _picture(raw: Any, side: int = _SIDE) -> Image.Image:
    pixels = checked_picture(raw, "A gallery picture")
    stride = max(max(pixels.shape[:2]) // (4 * side), 1)  # so that a large photo is as quick
    pixels = pixels[::stride, ::stride]
    if pixels.dtype != np.uint8:  # any other type is shown over its own range
        pixels = pixels.astype(np.float32) - pixels.min()
        pixels = (pixels * (255 / (pixels.max() or 1))).astype(np.uint8)
    picture = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    picture.thumbnail((side, side))
    return picture


def _mosaic(cells: Sequence[Image.Image], columns: int, rows: int, side: int) -> Image.Image:
    sheet = Image.new("RGB", (columns * side, rows * side))
    for place, cell in enumerate(cells):
        row, column = divmod(place, columns)
        sheet.paste(ImageOps.pad(cell, (side, side)), (column * side, row * side))
    return sheet


def _glyphs(
    X: np.ndarray, items: np.ndarray, side: int = _SIDE
) -> Callable[[np.ndarray], Image.Image]:
    """Draws features: a heat map of a matrix, or bars or a sparkline on the scale of `items`."""
    if X.ndim == 3:
        return _heat_map
    columns = np.linspace(0, X.shape[1] - 1, min(X.shape[1], _SIDE // 2)).astype(int)
    values = X[np.ix_(items, columns)].astype(float)
    least, span = values.min(axis=0), np.ptp(values, axis=0)
    span[span == 0] = 1
    return lambda vector: _profile(((vector[columns] - least) / span).clip(0, 1), side)


def _heat_map(matrix: np.ndarray) -> Image.Image:
    # The square root lets the small entries show beside the largest.
    levels = np.sign(matrix) * np.sqrt(np.abs(matrix) / np.abs(matrix).max())
    colours = np.dstack([np.interp(levels, (-1, 0, 1), channel) for channel in _HEAT.T])
    return Image.fromarray(colours.astype(np.uint8)).resize((48, 48), Image.Resampling.NEAREST)


def _profile(values: np.ndarray, side: int) -> Image.Image:
    """Values from 0 to 1."""
    picture, unit = Image.new("RGB", (side, side), _PAPER), side / _SIDE
    pen, floor = ImageDraw.Draw(picture), side - 8 * unit
    step = (side - 12 * unit) / len(values)
    points = [
        (6 * unit + step * (i + 0.5), floor - 2 * unit - (floor - 10 * unit) * value)
        for i, value in enumerate(values)
    ]
    if len(values) > 12:
        pen.line(points, _INK, width=round(1 + unit), joint="curve")
    else:
        for x, y in points:
            pen.rectangle((x - 0.3 * step, y, x + 0.3 * step, floor), _INK)
    return picture
