"""A step's plots as SVG or PNG images. Matplotlib draws them, so no browser is needed."""

import io
from collections.abc import Callable, Iterable
from threading import Lock
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from metricscope.errors import InputError
from metricscope.evaluation.report import Report
from metricscope.experiment.live.frame import Frame, roc_outline
from metricscope.experiment.live.run import Run
from metricscope.learners.step import Step
from metricscope_app.exports import learned_plots
from metricscope_app.exports.learned import TABLES, tables_of
from metricscope_app.graphics.palette import BLUE, COLOURS, GREY, ORANGE
from metricscope_app.number_text import fixed_text

FORMATS = ("svg", "png")
_MARKERS = "o^sDvP"
_MOST_IN_LEGEND = 12
#: Matplotlib's caches of fonts and text are shared by all threads.
_DRAWING = Lock()


def plot_image(run: Run, name: str, step: Step | None = None, format: str = "svg") -> bytes:
    """Draw one plot of a step, on the validation items.

    Parameters
    ----------
    run : Run
        The run.
    name : str
        One of "cost", "roc", "cmc", "distances", "map" and "metric"; or where the method has them,
        "confusions", "matrix", "directions" and "divergences".
    step : Step, optional
        By default, the step that the run keeps.
    format : {"svg", "png"}, default="svg"
        The kind of image.

    Returns
    -------
    bytes
        The image file.

    Examples
    --------
    >>> import metricscope as ms
    >>> from metricscope_app.exports.plots import plot_image
    >>> b"<svg" in plot_image(ms.Run(ms.Spec("rods", "kissme")), "roc")
    True
    """
    return frame_image(run, run.frame(run.step_or_kept(step)), name, format)


def plots_of(frame: Frame) -> list[str]:
    """The names of the plots that a frame has."""
    missing = {*TABLES} - {*tables_of(frame)} | ({"metric"} if frame.stretches is None else set())
    return [name for name in PLOTS if name not in missing]


def frame_image(run: Run, frame: Frame, name: str, format: str = "svg") -> bytes:
    """`plot_image`, for a frame that is at hand."""
    for value, known in ((name, plots_of(frame)), (format, FORMATS)):
        if value not in known:
            raise InputError(f"This step has no {value!r} plot. Use {', '.join(known)}.")
    title, draw = PLOTS[name]
    with _DRAWING:
        figure = Figure(figsize=(4.4, 3.3), layout="constrained")
        axes = figure.subplots()
        axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8.5)
        axes.grid(color="#e8ebef")
        axes.set_axisbelow(True)
        draw(axes, run, frame)
        file = io.BytesIO()
        figure.savefig(file, format=format, dpi=200)
    return file.getvalue()


def _cost(axes: Axes, run: Run, frame: Frame) -> None:
    steps = np.arange(frame.step.iteration + 1)
    lines = ("Training", frame.costs, BLUE), ("Validation", frame.validation_costs, ORANGE)
    for name, costs, colour in lines:
        known = steps[np.isfinite(costs[steps])]
        if len(known):
            axes.plot(known, costs[known], "o-", markevery=[-1], color=colour, label=name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Step", ylabel="Cost")
    axes.legend(frameon=False, fontsize=9)


def _roc(axes: Axes, run: Run, frame: Frame) -> None:
    _learned_and_plain(axes, frame, roc_outline, "auc", "AUC")
    axes.set(xlabel="False positive rate", ylabel="True positive rate")


def _cmc(axes: Axes, run: Run, frame: Frame) -> None:
    _learned_and_plain(axes, frame, lambda r: (np.arange(len(r.cmc)) + 1, r.cmc), "rank1", "rank-1")
    axes.set(xlabel="Rank", ylabel="Fraction of queries matched", xticks=[1, 5, 10, 15, 20])


def _learned_and_plain(
    axes: Axes,
    frame: Frame,
    curve: Callable[[Report], Iterable[np.ndarray]],
    score: str,
    score_title: str,
) -> None:
    references = frame.scores.references.items()
    lines = [
        *(
            (title, plain, GREY, "--" if plain is frame.plain else ":")
            for title, plain in references
        ),
        ("Learned", frame.report, BLUE, "-"),
    ]
    for name, report, colour, dashes in lines:
        known = report.scores.get(score)
        value = "" if known is None else f", {score_title} {fixed_text(known, 3)}"
        axes.plot(*curve(report), dashes, color=colour, label=name + value)
    axes.legend(loc="lower right", frameon=False, fontsize=9, reverse=True)


def _distances(axes: Axes, run: Run, frame: Frame) -> None:
    bins = frame.histograms
    axes.stairs(bins.similar, bins.edges, fill=True, alpha=0.6, color=BLUE, label="Similar")
    axes.stairs(bins.dissimilar, bins.edges, fill=True, alpha=0.5, color=ORANGE, label="Dissimilar")
    axes.axvline(frame.threshold, color="#333333", linestyle=":", label="Threshold")
    axes.set(xlabel="Learned distance", ylabel="Fraction of pairs")
    axes.legend(frameon=False, fontsize=9)


def _map(axes: Axes, run: Run, frame: Frame) -> None:
    codes, classes = run.task.labels[frame.map.items], run.study.classes
    present, marks = np.unique(codes), []
    for turn, code in enumerate(present):
        colour, marker = COLOURS[turn % len(COLOURS)], _MARKERS[turn % len(_MARKERS)]
        x, y = frame.map.points[codes == code].T
        marks += axes.plot(x, y, marker, color=colour, markersize=4, markeredgewidth=0, alpha=0.85)
    axes.set(xlabel="First map axis", ylabel="Second map axis")
    axes.set_aspect("equal", "datalim")
    # Under a protocol of pairs, the task's codes stand for linked items and not for classes.
    if classes is None or run.task.cells is None or len(present) > _MOST_IN_LEGEND:
        return
    if names := learned_plots.drawable(classes[present]):
        place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
        axes.legend(marks, names, fontsize=8, frameon=False, **place)


def _metric(axes: Axes, run: Run, frame: Frame) -> None:
    assert frame.stretches is not None
    edges = np.arange(len(frame.stretches) + 1) + 0.5
    axes.stairs(frame.stretches, edges, fill=True, alpha=0.8, color=BLUE)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Axis of the metric", ylabel="Stretch")


#: Each plot's title, and what draws it.
PLOTS: dict[str, tuple[str, Callable[[Axes, Run, Frame], None]]] = {
    "cost": ("Cost", _cost),
    "roc": ("Same or different (ROC)", _roc),
    "cmc": ("Finding a match (CMC)", _cmc),
    "distances": ("Distances of pairs", _distances),
    "map": ("Map of validation items", _map),
    "metric": ("The metric", _metric),
    "confusions": ("Confusions of validation items", learned_plots.confusions),
    "matrix": ("M", learned_plots.matrix),
    "directions": ("Directions", learned_plots.directions),
    "divergences": ("Divergences", learned_plots.divergences),
}
