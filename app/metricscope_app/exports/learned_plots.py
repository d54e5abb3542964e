"""Draws the tables of learned.py on Matplotlib's axes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from metricscope.experiment.live.frame import Frame
from metricscope.experiment.live.run import Run
from metricscope.geometry.alpha_beta import NAMED_DIVERGENCES
from metricscope_app.exports import learned
from metricscope_app.graphics.feature_layout import FeatureLayout
from metricscope_app.graphics.palette import BLUE, ORANGE
from metricscope_app.number_text import fixed_text

_SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "white", BLUE])
_BLUES = LinearSegmentedColormap.from_list("blues", ["white", BLUE])
_MOST_NAMED, _MOST_PICTURES, _MOST_FEATURES = 16, 6, 12


def drawable(names: Iterable[Any]) -> list[str] | None:
    """A user's names, short and safe to draw; or None if the font lacks any of their characters."""
    short = [" ".join(str(name).split())[:20] for name in names]
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    if not all(font.get_char_index(ord(character)) for character in "".join(short)):
        return None
    return [name.replace("$", r"\$") for name in short]


def _cells(axes: Axes, values: np.ndarray, **style: Any) -> Any:
    """A heat map whose rows and columns count from 1."""
    height, width = values.shape
    extent = 0.5, width + 0.5, height + 0.5, 0.5
    axes.grid(False)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return axes.imshow(values, extent=extent, interpolation="nearest", **style)


def _signed_cells(axes: Axes, values: np.ndarray, **style: Any) -> None:
    image = _cells(axes, values, cmap=_SIGNED, norm=CenteredNorm(), **style)
    axes.figure.colorbar(image).ax.tick_params(labelsize=8.5)


def confusions(axes: Axes, run: Run, frame: Frame) -> None:
    """Shaded by the fraction of each true class, with the counts where there is room."""
    table = learned.confusions(run, frame)
    counts = table.values
    fractions = counts / counts.sum(axis=1, keepdims=True).clip(1)
    _cells(axes, fractions, cmap=_BLUES, vmin=0, vmax=1, aspect="auto")
    axes.set(xlabel="Predicted class", ylabel="True class")
    if len(counts) > _MOST_NAMED:
        return
    for row, column in np.argwhere(counts):
        text = str(counts[row, column])
        axes.text(column + 1, row + 1, text, ha="center", va="center", fontsize=7)
    if names := drawable(table.columns):
        places, is_long = np.arange(len(names)) + 1, max(map(len, names)) > 3
        angle, side = (45, "right") if is_long else (0, "center")
        axes.set_xticks(places, names, fontsize=7, rotation=angle, ha=side)
        axes.set_yticks(places, names, fontsize=7)


def matrix(axes: Axes, run: Run, frame: Frame) -> None:
    """M as a heat map."""
    _signed_cells(axes, learned.matrix(run, frame).values)
    axes.set(xlabel="Column", ylabel="Row")


def directions(axes: Axes, run: Run, frame: Frame) -> None:
    """Pictures where the features are pixels, and otherwise the features of most weight."""
    assert frame.explanation is not None
    frame.explanation.work_out()
    found, layout = frame.explanation.directions, FeatureLayout.of(run.study)
    assert found is not None
    loadings = found.loadings[:_MOST_PICTURES]
    if layout.shape:
        axes.set_axis_off()
        for i, row in enumerate(loadings):
            cell = axes.inset_axes((i % 3 / 3 + 0.01, 0.5 - i // 3 * 0.5, 0.31, 0.4))
            cell.imshow(layout.strongest(row), cmap=_SIGNED, norm=CenteredNorm())
            stretch = fixed_text(found.stretches[i] / (found.stretches[0] or 1), 2)
            cell.set_title(f"{i + 1}: stretch {stretch}", fontsize=8.5, pad=3)
            cell.set(xticks=[], yticks=[])
        return
    units = loadings / np.linalg.norm(loadings, axis=1, keepdims=True).clip(1e-300)
    chosen = np.argsort(-np.abs(units).max(axis=0), kind="stable")[:_MOST_FEATURES]
    names = drawable(map(layout.name, chosen)) or [f"Feature {j + 1}" for j in chosen]
    _signed_cells(axes, units[:, chosen].T, aspect="auto")
    axes.set_yticks(np.arange(len(chosen)) + 1, names)
    axes.set(xlabel="Direction, most stretched first")


def divergences(axes: Axes, run: Run, frame: Frame) -> None:
    """Each small manifold's (α, β) among the named ones."""
    axes.plot(*zip(*NAMED_DIVERGENCES.values(), strict=True), "D", color=ORANGE, label="Named")
    for name, point in NAMED_DIVERGENCES.items():
        axes.annotate(name, point, (6, 4), textcoords="offset points", fontsize=8.5)
    points = learned.divergences(run, frame).values
    axes.plot(*points.T, "o", color=BLUE, alpha=0.7, markersize=5, label="Learned")
    axes.set(xlabel="α", ylabel="β")
    axes.update_datalim([(1.5, 1.15)])  # room for the names
    axes.autoscale_view()
    axes.legend(fontsize=9, reverse=True)  # framed, or its marks would pass for points
