"""The pictures that runs side by side can show."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.report import SCORE_TITLES
from metricscope.learners.losses import LOSSES
from metricscope.learners.metric import VectorMetric
from metricscope_app.graphics.palette import colour
from metricscope_app.lessons.drawing import INK, Picture
from metricscope_app.lessons.scenes.lesson_run import LessonRun

#: Runs differ in dash as well as in colour, and so one that hides another still lets it show.
_DASHES = ("thick", "dashed", "", "thick dotted", "dashed", "dotted")
_CURVES = {
    "cost": ("Training cost", "cost"),
    "held_out_cost": ("Held-out cost", "cost"),
    "cost_gap": ("Held-out cost less training cost", "gap"),
    "train_auc": ("Training AUC", "AUC"),
    **{name: (f"Held-out {title}", title) for name, title in SCORE_TITLES.items()},
}
_MAP = (-2.1, 2.1)


def _add(picture: Picture, number: int, run: LessonRun, points: np.ndarray) -> None:
    picture.line(points, colour(number), _DASHES[number], run.title)


def _curves(name: str, runs: list[LessonRun]) -> Iterator[Picture]:
    title, axis = _CURVES[name]
    curves = [
        np.array([(step, found[name]) for step, found in run.measured.items() if name in found])
        for run in runs
    ]
    if not any(map(len, curves)):
        raise InputError(f"These runs have no {name} to show. Take it out of show.")
    steps, values = np.vstack([curve for curve in curves if len(curve)]).T
    low, high = values.min(), values.max()
    room = max(0.08 * (high - low), 0.02 * abs(high), 1e-6)
    bottom = low - room if low < 0 else max(low - room, 0)
    longest = max(10, steps.max(), *(run.spec.settings.get("max_iter", 0) for run in runs))
    picture = Picture(title, (0, longest), (bottom, high + room), ("step", axis))
    for number, (run, curve) in enumerate(zip(runs, curves, strict=True)):
        _add(picture, number, run, curve)
        picture.dots(curve[-1:], colour(number), 4)
    yield picture


def _maps(held_out: bool, runs: list[LessonRun]) -> Iterator[Picture]:
    for run in runs:
        points, labels = run.map(held_out)
        if not points[:, 1].any():  # on one line the dots would hide each other
            points = np.column_stack([points[:, 0], np.linspace(-0.35, 0.35, len(points))])
        items = "held-out items" if held_out else "training items"
        picture = Picture(f"{run.title}: {items}" if runs[1:] else items.capitalize(), _MAP, _MAP)
        picture.classes(points, labels)
        yield picture


def _data(runs: list[LessonRun]) -> Iterator[Picture]:
    """Two features as they are, with the line that each run of p = 1 projects them on."""
    training = runs[0].study.training
    if training.X.shape[1:] != (2,):
        raise InputError('show = "data" needs a sample with two features, such as stripes.')
    points = training.X - training.X.mean(axis=0)
    reach = 1.2 * float(np.quantile(np.abs(points), 0.97))
    picture = Picture("The data", (-reach, reach), (-reach, reach))
    picture.classes(points, training.labels)
    for number, run in enumerate(runs):
        metric = run.step.metric
        linear = metric.affine(2) if isinstance(metric, VectorMetric) else None
        if linear and linear[0].shape[1] == 1:
            tip = reach * linear[0][:, 0] / np.linalg.norm(linear[0])
            picture.line([-tip, tip], INK, "" if number else "dashed", f"W: {run.title}")
    yield picture


def _loss(runs: list[LessonRun]) -> Iterator[Picture]:
    """What a same pair pays as its squared distance passes a threshold, here put at 1."""
    squared = np.linspace(0, 2, 81)
    axes = "d², where the threshold is 1", "loss"
    picture = Picture("What a same pair pays", (0, 2), (0, 3), axes)
    for number, run in enumerate(runs):
        if run.spec.settings.get("loss") not in LOSSES:
            raise InputError('show = "loss" needs a method with a loss and a beta, such as drml.')
        paid = LOSSES[run.spec.settings["loss"]].value(run.spec.settings["beta"] * (squared - 1))
        _add(picture, number, run, np.column_stack([squared, paid]))
    yield picture


def _channels(runs: list[LessonRun]) -> Iterator[Picture]:
    """The last run's columns of W as weights on the channels, each beside its true source."""
    weights = runs[-1].channel_weights()
    if weights is None:
        raise InputError('show = "channels" needs set-to-set on the sample "sources".')
    count, n = weights.learned.shape
    title = f"Channel weights: {runs[-1].title}"
    picture = Picture(title, (1, n), (0.4, count + 0.7), ("channel", "column of W"))
    for row, (learned, true) in enumerate(zip(*weights, strict=True)):
        for values, ink, style, name in (
            (true, INK, "dashed", "true source"),
            (learned, colour(len(runs) - 1), "thick", "learned"),
        ):
            if np.isfinite(values).all():
                points = np.column_stack([np.arange(n) + 1, row + 1 + 0.55 * values])
                picture.line(points, ink, style, "" if row else name)
    yield picture


PICTURES: dict[str, Callable[[list[LessonRun]], Iterator[Picture]]] = {
    "data": _data,
    "maps": partial(_maps, True),
    "training_maps": partial(_maps, False),
    "loss": _loss,
    "channels": _channels,
    **{name: partial(_curves, name) for name in _CURVES},
}
