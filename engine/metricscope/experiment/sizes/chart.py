"""The picture of test scores against dimension and against bytes."""

import io
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from metricscope.errors import InputError
from metricscope.experiment.sizes.size import COSINE, Size

#: Stands in each file's heading, so that a command can tell a chart that it may replace.
CREATOR = "Metricscope shrink"
FORMATS = {"png": {"Software": CREATOR}, "svg": {"Creator": CREATOR, "Date": None}}
_COLOURS = {"PCA": "tab:orange", "LDA": "tab:green", COSINE: "tab:gray"}
_STYLES: dict[str, Any] = {"float32": ("-", "o"), "int8": ("--", "s"), "binary": (":", "^")}
_LEGEND = {"frameon": False, "fontsize": 8.5, "columnspacing": 1.2, "handletextpad": 0.5}
_RING: dict[str, Any] = {
    "marker": "o",
    "markersize": 14,
    "fillstyle": "none",
    "color": "black",
    "linestyle": "",
}


def chart_image(
    sizes: Sequence[Size],
    reference: Size,
    choice: Size,
    score: str,
    titles: Mapping[str, str],
    format: str,
) -> bytes:
    """Two panels with a line for each method and precision, and a ring round the choice."""
    if format not in FORMATS:
        raise InputError(f"A chart cannot be {format!r}. Use png or svg.")
    figure = Figure(figsize=(10, 4.6), dpi=130, layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    _draw(left, [s for s in sizes if s.precision == "float32"], "dimension", reference, score)
    _draw(right, sizes, "bytes", reference, score)
    right.plot(choice.bytes, choice.test[score], **_RING)
    left.set(xlabel="Dimensions, in float32", ylabel=f"{titles[score]} on test items")
    left.yaxis.set_major_formatter(PercentFormatter(1))
    right.set(xlabel="Bytes for each item")
    judged = " or ".join(titles[name] for name in reference.validation)
    keys = [
        Line2D([], [], color=_colour(name), linewidth=3, label=name)
        for name in dict.fromkeys(size.method for size in sizes)
    ]
    keys += [
        Line2D([], [], color="black", linestyle=line, marker=marker, markersize=4, label=name)
        for name, (line, marker) in _STYLES.items()
    ]
    hollow: dict[str, Any] = _RING | {"markersize": 5}
    keys.append(Line2D([], [], label=f"Loses in {judged} on validation items", **hollow))
    keys.append(Line2D([], [], label="Chosen", **_RING))
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), **_LEGEND)
    figure.suptitle(f"The smallest size that loses nothing against full cosine: {choice}")
    file = io.BytesIO()
    figure.savefig(file, format=format, metadata=FORMATS[format])
    return file.getvalue()


def _colour(method: str) -> str:
    return _COLOURS.get(method, "tab:blue")


def _draw(axes: Axes, sizes: Sequence[Size], along: str, reference: Size, score: str) -> None:
    axes.axhline(reference.test[score], color=_colour(COSINE), linewidth=1)
    ordered = sorted(sizes, key=lambda size: (size.method, size.precision, size.dimension))
    for (method, precision), group in groupby(ordered, lambda s: (s.method, s.precision)):
        members, colour, (line, marker) = list(group), _colour(method), _STYLES[precision]
        x, y = [getattr(s, along) for s in members], [s.test[score] for s in members]
        fills = [colour if size.loses_nothing(reference) else "white" for size in members]
        axes.plot(x, y, color=colour, linestyle=line)
        axes.scatter(x, y, s=26, marker=marker, facecolors=fills, edgecolors=colour, zorder=3)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
