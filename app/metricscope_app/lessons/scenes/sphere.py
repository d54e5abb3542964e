"""One step of DRML in slow motion. With p = 1 and three features, W is a point on the sphere."""

from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from metricscope.errors import InputError
from metricscope.geometry.ellipses import outline, rotation
from metricscope.geometry.manifolds.stiefel import Stiefel
from metricscope.learners.drml.estimator import DRML
from metricscope.settings import Setting
from metricscope_app.graphics.palette import BLUE, GREEN, GREY, ORANGE
from metricscope_app.lessons.drawing import INK, Picture
from metricscope_app.lessons.scenes.base import SEED, Keyframe, Scene, study_of

_LONGEST_STEP = 2.0
_CAPTIONS = (
    "W is a direction in 3-D, so it is a point on the unit sphere.",
    "1. Gradient: downhill, as if W could go anywhere. It points off the sphere.",
    "2. Projection: drop the part along W. What is left lies in the tangent plane.",
    "3. Step: go straight along that direction, and so leave the sphere.",
    "4. Retraction: come back to the nearest point of the sphere.",
)


class _Step(NamedTuple):
    """Vectors of shape (3,), and the cost against the step's length."""

    W: np.ndarray
    gradient: np.ndarray
    tangent: np.ndarray
    landed: np.ndarray
    costs: np.ndarray
    new_cost: float


class Sphere(Scene):
    """The cost is DRML's on the rods sample. M is held still, so that only W moves."""

    SETTINGS: ClassVar = {
        "seed": SEED,
        "start": Setting([1.0, 0.0, 1.0], "The first W", ""),
        "step": Setting(
            0.6, "Step length", "How far to go along the tangent plane.", "t",
            limits=(0.0, _LONGEST_STEP),
        ),
        "turn": Setting(20, "Turn the view", "In degrees, about W.", limits=(-90, 90)),
    }  # fmt: skip
    length = 64

    def check(self) -> None:
        if not self.array("start", (3,), "[1, 0, 1]").any():
            raise InputError("start has no direction. Give three numbers that are not all 0.")

    @cached_property
    def _step(self) -> _Step:
        learner = DRML.published(
            init=np.array(self["start"], float)[:, None], geometry="product", n_pairs=1000
        )
        problem = learner.problem(study_of("rods", self["seed"]).training)[0]
        (W, M), sphere = problem.factorization.start, Stiefel(3, 1)
        gradient = problem.evaluate((W, M)).euclidean_gradient()[0]
        tangent = sphere.project(W, gradient)
        curve = sphere.curve(W, -tangent / np.linalg.norm(tangent))
        lengths = np.linspace(0, _LONGEST_STEP, 21)
        *costs, new_cost = (problem.evaluate((curve(t), M)).cost for t in [*lengths, self["step"]])
        landed, line = curve(self["step"]), np.column_stack([lengths, costs])
        return _Step(W[:, 0], gradient[:, 0], tangent[:, 0], landed[:, 0], line, new_cost)

    def at(self, stage: float) -> Keyframe:
        step = self._step
        # Each of the four moves takes a quarter of the animation, and ends with a rest.
        moves = np.clip(1.5 * (4 * stage - np.arange(4)), 0, 1)
        W, downhill = step.W, -step.tangent / np.linalg.norm(step.tangent)
        stepped = W + moves[2] * self["step"] * downhill
        here = (1 - moves[3]) * stepped + moves[3] * step.landed
        cost = step.new_cost if moves[3] == 1 else step.costs[0, 1]

        low, high = step.costs[:, 1].min(), step.costs[:, 1].max()
        room = 0.1 * (high - low)
        axes = "step length, t", "cost"
        line = Picture(
            "The cost on the sphere", (0, _LONGEST_STEP), (low - room, high + room), axes
        )
        line.dots(step.costs[:1], INK, 5)
        if moves[3] == 1:
            line.line(step.costs, GREEN)
            line.handle("step", (self["step"], cost), "Step length", GREEN, "t")

        values = {"cost": cost, "step": moves[2] * self["step"], "length": np.linalg.norm(here)}
        values |= {"stepped_length": np.linalg.norm(stepped), "along": W @ step.gradient}
        values |= {"tangent_along": W @ step.tangent, "lowest_cost": low}
        pictures = [self._globe(downhill, stepped, here, moves), line]
        return Keyframe(pictures, values, _CAPTIONS[np.count_nonzero(moves)])

    def dragged(self, key: Any, x: float, y: float) -> Self:
        return self.changed(step=round(float(np.clip(x, 0, _LONGEST_STEP)), 2))

    def _globe(
        self, downhill: np.ndarray, stepped: np.ndarray, here: np.ndarray, moves: np.ndarray
    ) -> Picture:
        W, gradient, tangent = self._step[:3]
        across = np.cross(downhill, W)
        # The camera has W near the top, and downhill to the right until it is turned.
        right, front = rotation(self["turn"]) @ [downhill, across]
        up, towards = rotation(-16) @ [W, front]
        view = np.column_stack([right, up])

        picture = Picture("One step", (-1.05, 1.6), (-0.3, 1.3), width=1.5)
        circle = outline(np.eye(2))
        picture.line(circle, GREY, "filled thin")
        rings = [h * W + np.sqrt(1 - h * h) * circle @ [downhill, across] for h in (-0.5, 0, 0.5)]
        rings += [circle @ [W, rotation(a)[0] @ [downhill, across]] for a in (0, 45, 90, 135)]
        for ring in rings:
            seen = ring[:-1] @ towards >= 0
            order = np.roll(np.arange(len(seen)), -int(np.argmin(ring[:-1] @ towards)))
            picture.line(ring[order[seen[order]]] @ view, GREY, "thin faint")
        picture.line(np.array([0 * W, W]) @ view, GREY, "dotted")

        scale = 0.7 / np.linalg.norm(gradient)
        tip, foot = W - scale * gradient, W - scale * tangent
        if moves[1]:
            corners = np.array([(-0.4, -0.5), (1, -0.5), (1, 0.5), (-0.4, 0.5), (-0.4, -0.5)])
            picture.line((W + corners @ [downhill, across]) @ view, BLUE, "filled thin faint")
        if moves[0]:
            arrow = np.array([W, W + moves[0] * (tip - W)])
            picture.line(arrow @ view, ORANGE, "thick arrow", "gradient, −G")
        if moves[2]:
            picture.line(np.array([W, stepped]) @ view, INK, "dashed", "step")
        if moves[1]:
            dropped = tip + moves[1] * (foot - tip)
            picture.line(np.array([tip, dropped]) @ view, GREY, "dotted")
            picture.line(np.array([W, dropped]) @ view, BLUE, "thick arrow", "projection, ξ")
        if moves[3]:
            picture.line(np.array([0 * W, here]) @ view, GREY, "dotted")
            picture.line(np.array([stepped, here]) @ view, GREEN, "thick", "retraction")
        picture.dots([W @ view], INK, 5)
        picture.dots([here @ view], GREEN if moves[3] else INK, 6)
        picture.text(W @ view + (-0.08, 0.08), "W")
        return picture
