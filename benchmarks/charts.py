"""Draw the charts that lead docs/speed.md and docs/accuracy.md, from those pages' own tables."""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.measure import RATIO_HEADING

DOCS = Path(__file__).parents[1] / "docs"
_BLUE, _ORANGE, _GREY = "#0072b2", "#e69f00", "#777777"

#: The values that a chart shows, by the label of their row.
Values = dict[str, list[float]]


def configure(parser: argparse.ArgumentParser) -> None:
    """There are no flags."""


def run(args: argparse.Namespace) -> None:
    """Write docs/images/speed.svg and docs/images/accuracy.svg."""
    for name, (read, draw) in CHARTS.items():
        values = read((DOCS / f"{name}.md").read_text(encoding="utf-8"))
        figure = Figure(figsize=(8.5, 1.1 + 0.27 * len(values)), layout="constrained")
        axes = figure.subplots()
        draw(axes, values)
        axes.set(
            yticks=range(len(values)), yticklabels=list(values), ylim=(len(values) - 0.4, -0.7)
        )
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
        axes.grid(color="#e8e8e8")
        axes.set_axisbelow(True)
        # The values go into the file, so that a test can tell when the tables have moved on.
        metadata = {"Date": None, "Description": json.dumps(values)}
        with matplotlib.rc_context({"svg.hashsalt": name}):
            figure.savefig(DOCS / "images" / f"{name}.svg", metadata=metadata)


def speed_ratios(page: str) -> Values:
    """The ratios to a peer. Rows whose names agree up to the first comma are one line."""
    ratios: Values = {}
    for row in _rows(page, RATIO_HEADING):
        ratios.setdefault(row["Work"].split(", ")[0], []).append(_number(row[RATIO_HEADING]))
    return ratios


def accuracies(page: str) -> Values:
    """For each data set, the plain distance, the best baseline and the default, in per cent."""
    values: Values = {}
    for row in _rows(page, "Best baseline"):
        name, score = row["Data"], row["Score"]
        scale = 100 if score == "AUC" else 1
        cells = row["Plain"], row["Best baseline"], row["Default"]
        label = name if score == "Accuracy" else f"{name} ({score})"
        values[label] = [round(scale * _number(cell), 1) for cell in cells]
    return dict(sorted(values.items(), key=lambda entry: entry[1][0] - entry[1][2]))


def _draw_speed(axes: Axes, ratios: Values) -> None:
    for place, values in enumerate(ratios.values()):
        axes.plot(values, [place] * len(values), "o-", color=_BLUE)
        text = " to ".join(
            dict.fromkeys(f"{v:,.{int(v < 10)}f}" for v in (min(values), max(values)))
        )
        axes.annotate(
            f"{text}×", (max(values), place), (8, 0), textcoords="offset points", va="center"
        )
    axes.axvline(1, color=_GREY)
    every = [value for values in ratios.values() for value in values]
    axes.set(xscale="log", xlim=(0.8 * min(1, *every), 10 * max(every)))
    axes.set_xlabel("The peer's time divided by ours (log scale)")
    axes.xaxis.set_major_formatter("{x:,g}×")


def _draw_accuracy(axes: Axes, values: Values) -> None:
    places = range(len(values))
    plain, baseline, default = zip(*values.values(), strict=True)
    axes.hlines(places, plain, default, color="#bbbbbb")
    axes.plot(plain, places, "o", color=_GREY, markerfacecolor="white", label="Plain distance")
    axes.plot(baseline, places, "D", color=_ORANGE, label="Best baseline")
    axes.plot(default, places, "o", color=_BLUE, markersize=5, label="Metricscope's default")
    axes.set(xlim=(0, 102), xlabel="Accuracy on test items, or the score named (%)")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)


def _rows(page: str, heading: str) -> Iterator[dict[str, str]]:
    """The rows of every table that has a column of that heading."""
    for table in re.findall(r"(?:^\|.*\|$\n?)+", page, re.MULTILINE):
        header, _, *rows = ([c.strip() for c in r[1:-1].split("|")] for r in table.splitlines())
        if heading in header:
            yield from (dict(zip(header, row, strict=True)) for row in rows)


def _number(cell: str) -> float:
    return float(cell.split()[0].rstrip("×").replace(",", ""))


CHARTS = {"speed": (speed_ratios, _draw_speed), "accuracy": (accuracies, _draw_accuracy)}
