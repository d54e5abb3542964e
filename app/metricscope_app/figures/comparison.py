"""A comparison as a dot chart."""

import holoviews as hv
import pandas as pd

from metricscope_app.figures.look import framed, score_dimension
from metricscope_app.graphics.palette import BLUE, GREY, ORANGE

_KINDS = {
    True: ("Best, or within noise", BLUE, "circle"),
    False: ("Behind", ORANGE, "square"),
}


def comparison_chart(table: pd.DataFrame) -> hv.Overlay:
    """Chart each method's mean score and its standard deviation, with the best at the top.

    Parameters
    ----------
    table : DataFrame
        What `compare` returned.

    Returns
    -------
    holoviews object
        The figure.

    Examples
    --------
    >>> import metricscope as ms
    >>> from metricscope_app.figures import comparison_chart
    >>> figure = comparison_chart(ms.compare("rods", ["euclidean"], splits=2, progress=False))
    """
    axis = score_dimension(table, None, "test")
    scored = table.dropna(subset="mean").iloc[::-1].reset_index()
    scored = scored.assign(**{axis.name: scored["mean"], "std": scored["std"].fillna(0)})
    method = hv.Dimension("method", label="Method", values=list(scored["method"]))
    runs = pd.DataFrame(table.attrs["runs"], columns=["method", axis.name, "seed"]).dropna()
    layers = [
        hv.ErrorBars(scored, method, [axis, "std"]).opts(line_color=GREY, backend="bokeh"),
        hv.Scatter(runs, method, [axis, "seed"], label="One split").opts(
            color=GREY, alpha=0.5, size=4, backend="bokeh"
        ),
    ]
    for level, (label, colour, marker) in _KINDS.items():
        rows = scored[scored["within_noise"].fillna(False) == level]
        if len(rows):
            dots = hv.Scatter(rows, method, [axis, "std", "gap", "seconds"], label=label)
            layers.append(
                dots.opts(color=colour, marker=marker, size=10, tools=["hover"], backend="bokeh")
            )
    chart = hv.Overlay(layers).opts(
        invert_axes=True, legend_position="bottom", show_grid=True, backend="bokeh"
    )
    return framed(chart, table, height=170 + 28 * len(scored))
