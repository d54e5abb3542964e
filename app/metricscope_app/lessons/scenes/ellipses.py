"""Two SPD matrices as ellipses: the paths between them, and their αβ divergence."""

from typing import Any, ClassVar, Self

import numpy as np

from metricscope.errors import InputError
from metricscope.geometry.alpha_beta import AlphaBeta
from metricscope.geometry.divergences import (
    log_eigenvalues,
    paired_aim,
    paired_stein,
    with_whiteners,
)
from metricscope.geometry.ellipses import from_axes, outline, rotation
from metricscope.geometry.matrices import geodesic
from metricscope.learners.set_to_set.settings import DIVERGENCE_LIMITS
from metricscope.settings import Setting
from metricscope_app.graphics.palette import BLUE, GREEN, GREY, ORANGE
from metricscope_app.lessons.drawing import INK, Picture
from metricscope_app.lessons.scenes.base import Keyframe, Scene

_AXES = (0.2, 2.0)
_COLOURS = {"a": BLUE, "b": ORANGE}
_HOW = "Drag the dots to reshape A and B."


class _TwoEllipses(Scene):
    """Each of `a` and `b` is [semi-axis, other semi-axis, the first's angle in degrees]."""

    SETTINGS: ClassVar = {
        "a": Setting([2.0, 0.5, 20.0], "A", ""),
        "b": Setting([2.0, 0.5, 110.0], "B", ""),
    }
    #: Where each is drawn.
    centres: ClassVar[dict[str, tuple[float, float]]]

    def check(self) -> None:
        for name in _COLOURS:
            axes = self.array(name, (3,), "[2, 0.5, 30]")[:2]
            if (axes != axes.clip(*_AXES)).any():
                raise InputError(f"Give {name} semi-axes from {_AXES[0]} to {_AXES[1]}.")

    def dragged(self, key: Any, x: float, y: float) -> Self:
        name, axis = key
        x, y = np.subtract((x, y), self.centres[name])
        shape = [*self[name][:2], float(np.degrees(np.arctan2(y, x))) - 90 * axis]
        shape[axis] = float(np.clip(np.hypot(x, y), *_AXES))
        return self.changed(**{name: shape})

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        """A and B."""
        return from_axes(*self["a"]), from_axes(*self["b"])

    def draw_both(self, picture: Picture) -> None:
        """Add A and B, with a handle at the end of each axis."""
        for (name, colour), matrix in zip(_COLOURS.items(), self.matrices(), strict=True):
            centre, title = self.centres[name], name.upper()
            picture.line(outline(matrix) + centre, colour, "filled")
            for axis, tip in enumerate((rotation(self[name][2]) * self[name][:2]).T):
                label = f"Axis {axis + 1} of {title}"
                picture.handle([name, axis], tip + centre, label, colour, "" if axis else title)


class Paths(_TwoEllipses):
    """Both paths are walked from A to B, and then the point `t` of each is marked."""

    SETTINGS: ClassVar = _TwoEllipses.SETTINGS | {
        "t": Setting(0.5, "Along the path", "0 is A, and 1 is B.", "t", limits=(0.0, 1.0))
    }
    centres: ClassVar = {"a": (-8.0, 0.0), "b": (8.0, 0.0)}
    length = 36

    def at(self, stage: float) -> Keyframe:
        A, B = self.matrices()
        walked = min(1.5 * stage, 1)
        t = walked if stage < 2 / 3 else 1 + (3 * stage - 2) * (self["t"] - 1)
        paths = {
            "straight": (lambda s: (1 - s) * A + s * B, INK, 2.2, "dashed"),
            "geodesic": (lambda s: geodesic(A, B, s), GREEN, -2.2, ""),
        }
        shapes = Picture("Two ways from A to B", (-10.2, 10.2), (-4.6, 4.6), width=2.1)
        stages = np.linspace(0, 1, 41)
        sizes = {n: np.linalg.det([way[0](s) for s in stages]) for n, way in paths.items()}
        top = 1.1 * (sizes["straight"].max() if stage else 2 * sizes["geodesic"].max())
        areas = Picture("Size on the way", (0, 1), (0, top), ("t", "determinant"))
        values = {"t": t, "a": np.linalg.det(A), "b": np.linalg.det(B)}
        for name, (path, colour, height, style) in paths.items():
            shapes.text((-7.6, 1.75 * height), name, colour)
            for s in (0.25, 0.5, 0.75):
                if s <= walked:
                    shapes.line(outline(path(s)) + _place(s, height), GREY, "thin")
            if stage:
                shapes.line(outline(path(t)) + _place(t, height), colour, f"filled {style}")
            values[name] = np.linalg.det(path(t))
            curve = np.column_stack([stages, sizes[name]])[stages <= walked]
            areas.line(curve, colour, style, name)
            areas.dots([(t, values[name])], colour, 5)
        self.draw_both(shapes)
        return Keyframe([shapes, areas], values, _HOW * (stage == 1))


def _place(t: float, height: float) -> tuple[float, float]:
    """Where to draw a path's ellipse: on an arch from A's centre to B's."""
    return 16 * t - 8, height * min(4 * t, 4 - 4 * t, 1)


class Divergence(_TwoEllipses):
    """α and β slide from ½, which is Stein's divergence, to those given."""

    SETTINGS: ClassVar = _TwoEllipses.SETTINGS | {
        "alpha": Setting(0.5, "Right side", "Larger is gentler where A is the larger.", "α",
            limits=DIVERGENCE_LIMITS, log=True),
        "beta": Setting(0.5, "Left side", "Larger is gentler where A is the smaller.", "β",
            limits=DIVERGENCE_LIMITS, log=True),
    }  # fmt: skip
    centres: ClassVar = {"a": (0.0, 0.0), "b": (0.0, 0.0)}

    def at(self, stage: float) -> Keyframe:
        alpha, beta = (0.5 ** (1 - stage) * self[name] ** stage for name in ("alpha", "beta"))
        A, B = self.matrices()
        whitened = with_whiteners(A), with_whiteners(B)
        logs = log_eigenvalues(*whitened)
        terms = AlphaBeta(logs, alpha, beta).terms

        shapes = Picture("Two matrices", (-2.2, 2.2), (-2.2, 2.2))
        self.draw_both(shapes)
        axes = "← A is smaller · log λ · A is larger →", "price"
        top = max(8.0, 1.1 * terms.max())
        prices = Picture("The price of each eigenvalue of AB⁻¹", (-5, 5), (0, top), axes, width=1.6)
        x = np.linspace(-5, 5, 101)
        for name, both, colour, style in (
            ("affine-invariant", (DIVERGENCE_LIMITS[0],) * 2, GREY, "dashed"),
            ("Stein", (0.5, 0.5), GREY, "dotted"),
            ("this α and β", (alpha, beta), GREEN, "thick"),
        ):
            prices.line(np.column_stack([x, AlphaBeta(x, *both).terms]), colour, style, name)
        prices.dots(np.column_stack([logs, terms]), INK, 5)

        values = {"alpha": alpha, "beta": beta, "forward": terms.sum()}
        values["backward"] = AlphaBeta(log_eigenvalues(*whitened[::-1]), alpha, beta).terms.sum()
        values["half_aim_squared"] = paired_aim(*whitened) ** 2 / 2
        values["four_stein"] = 4 * paired_stein(A, B)
        values["lambda1"], values["lambda2"] = np.exp(logs)
        return Keyframe([shapes, prices], values, _HOW * (stage == 1))
