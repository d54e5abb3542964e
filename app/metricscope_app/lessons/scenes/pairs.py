"""Points in the plane, pairs marked same or different, and the metric that DRML learns."""

from functools import cached_property
from string import ascii_uppercase as NAMES
from typing import Any, ClassVar, Self

import numpy as np

from metricscope.errors import InputError
from metricscope.geometry.ellipses import axes_of, outline
from metricscope.geometry.matrices import geodesic, powm
from metricscope.learners.drml.estimator import DRML
from metricscope.settings import Setting
from metricscope_app.graphics.palette import BLUE, GREEN, GREY, ORANGE
from metricscope_app.lessons.drawing import INK, Picture
from metricscope_app.lessons.scenes.base import Keyframe, Scene

_REACH = 3.0
_STYLES = {"same": (BLUE, "thick"), "different": (ORANGE, "thick dashed")}
_HOW = "Drag a point. Click two points to mark them as a pair."


class MarkedPairs(Scene):
    """Points are called A, B, C and so on, and a pair is two letters."""

    SETTINGS: ClassVar = {
        "points": Setting([], "Points", ""),
        "same": Setting([], "Same pairs", ""),
        "different": Setting([], "Different pairs", ""),
        "mark": Setting(
            "same", "Mark as", "What clicking two points says.", choices=(*_STYLES, "neither")
        ),
        "picked": Setting("", "The point clicked first", "", choices=("", *NAMES)),
        "regularization": Setting(0.1, "Regularization", "Holds the ellipse near the circle.",
            "λ", limits=(1e-3, 1e3), log=True),
    }  # fmt: skip

    def check(self) -> None:
        points = self.array("points", (-1, 2), "[[0, 1], [2, -1.5], [1, 1]]")
        if not 3 <= len(points) <= len(NAMES) or np.abs(points).max() > _REACH:
            raise InputError(f"Give 3 to {len(NAMES)} points, with coordinates from -3 to 3.")
        names = NAMES[: len(points)]
        known = [first + second for first in names for second in names if first != second]
        for kind in _STYLES:
            if not isinstance(self[kind], list) or any(pair not in known for pair in self[kind]):
                raise InputError(
                    f'{kind} cannot be {self[kind]!r}. Write it like ["AB", "BC"], with letters '
                    f"from A to {names[-1]}."
                )

    def dragged(self, key: Any, x: float, y: float) -> Self:
        place = np.clip([x, y], -_REACH, _REACH).tolist()
        points = zip(NAMES, self["points"], strict=False)
        return self.changed(points=[place if name == key else point for name, point in points])

    def clicked(self, key: Any) -> Self:
        if self["picked"] in ("", key):
            return self.changed(picked="" if self["picked"] else key)
        pair = self["picked"] + key
        marked = {kind: [p for p in self[kind] if set(p) != set(pair)] for kind in _STYLES}
        if self["mark"] in marked:
            marked[self["mark"]].append(pair)
        return self.changed(picked="", **marked)

    @cached_property
    def _points(self) -> np.ndarray:
        return np.array(self["points"], dtype=float)

    def _pairs(self, kind: str) -> np.ndarray:
        return np.array([[*map(NAMES.index, pair)] for pair in self[kind]], int).reshape(-1, 2)

    @cached_property
    def _learned(self) -> np.ndarray:
        """M. With W held at the identity, DRML learns a metric of the whole plane."""
        same, different = map(self._pairs, _STYLES)
        model = DRML.published(
            init=np.eye(2),
            geometry="fixed-w",
            loss="threshold",
            beta=3.0,
            regularization=self["regularization"],
        )
        flags = np.arange(len(same) + len(different)) < len(same)
        *_, last = model.steps(self._points, pairs=np.vstack([same, different]), same=flags)
        return last.parameters["M"]

    def at(self, stage: float) -> Keyframe:
        missing = [kind for kind in _STYLES if not self[kind]]
        M = np.eye(2) if missing or not stage else geodesic(np.eye(2), self._learned, stage)
        ball, moved = np.linalg.inv(M), self._points @ powm(M, 0.5)

        plane = self._picture("The points, and the unit ellipse", self._points, ball, _REACH)
        for name, point in zip(NAMES, self._points, strict=False):
            plane.handle(
                name, point, f"Point {name}", GREEN if name == self["picked"] else INK, name
            )
        reach = max(_REACH, float(np.abs(moved).max()))
        seen = self._picture("The same points, as the metric sees them", moved, np.eye(2), reach)
        seen.dots(moved, GREY, 9)
        for name, point in zip(NAMES, moved, strict=False):
            seen.text(point, name, "white")

        length, width, angle = axes_of(ball)
        values = {"m11": M[0, 0], "m12": M[0, 1], "m22": M[1, 1], "angle": angle}
        values |= {"length": length, "width": width, "elongation": length / width}
        for kind in _STYLES:
            distances = np.linalg.norm(np.subtract(*moved[self._pairs(kind).T]), axis=1)
            values[kind] = distances.mean() if len(distances) else 0.0
        caption = _HOW * (stage == 1)
        if self["picked"]:
            caption = f"Now click another point, to mark it and {self['picked']} as {self['mark']}."
        elif missing:
            caption = f"Learning needs both kinds of pair. Mark a pair as {missing[0]}."
        return Keyframe([plane, seen], values, caption)

    def _picture(self, title: str, points: np.ndarray, ball: np.ndarray, reach: float) -> Picture:
        span = -1.1 * reach, 1.1 * reach
        picture = Picture(title, span, span)
        picture.line(outline(ball), GREEN, "filled", "distance 1 from +")
        picture.text((0, 0), "+", GREEN)
        for kind, (colour, style) in _STYLES.items():
            for number, pair in enumerate(self._pairs(kind)):
                picture.line(points[pair], colour, style, "" if number else kind)
        return picture
