"""A sweep as curves, or as a heat map."""

import holoviews as hv
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from metricscope.errors import InputError
from metricscope.evaluation.report import LOWER_IS_BETTER
from metricscope_app.figures.look import framed, score_dimension
from metricscope_app.graphics.palette import GREY, colour

#: Positive values that span this ratio get a logarithmic axis.
_LOG_RATIO = 30


def sweep_curves(table: pd.DataFrame, score: str | None = None) -> hv.Overlay:
    """Plot a score against the first swept setting, with a curve for each value of any second.

    Parameters
    ----------
    table : DataFrame
        What `sweep` returned.
    score : str, optional
        The column to plot. By default it is the sweep's main score.

    Returns
    -------
    holoviews object
        The figure.

    Examples
    --------
    >>> import metricscope as ms
    >>> from metricscope_app.figures import sweep_curves
    >>> figure = sweep_curves(ms.sweep("rods", "gmml", {"balance": [0.1, 0.5]}, progress=False))
    """
    axis = score_dimension(table, score, "validation")
    first, *second = table.attrs["swept"]
    points = table.reindex(columns=[first, *second, axis.name])
    values = points[first]
    numeric = is_numeric_dtype(values) and not is_bool_dtype(values)
    points = points.sort_values(first) if numeric else points.assign(**{first: _words(values)})
    curves = [("Learned", points)]
    if second:
        groups = points.groupby(_words(points[second[0]]), sort=False)
        curves = [(f"{second[0]} = {value}", rows) for value, rows in groups]
    layers = []
    for number, (label, rows) in enumerate(curves):
        style = {"color": colour(number), "backend": "bokeh"}
        dots = hv.Scatter(rows, first, [axis, *second], label=label)
        layers += [hv.Curve(dots).opts(**style), dots.opts(size=7, tools=["hover"], **style)]
    if (plain := table.attrs["unlearned"].get(axis.name)) is not None:
        level = hv.Curve([(x, plain) for x in points[first].unique()], first, axis, label="Plain")
        layers.append(level.opts(color=GREY, line_dash="dashed", backend="bokeh"))
    log = bool(numeric and 0 < _LOG_RATIO * values.min() <= values.max())
    overlay = hv.Overlay(layers).opts(
        logx=log, padding=0.06, legend_position="right", show_grid=True, backend="bokeh"
    )
    return framed(overlay, table)


def sweep_heat_map(table: pd.DataFrame, score: str | None = None) -> hv.HeatMap:
    """Plot a score over two swept settings. Stronger blue is better.

    Parameters
    ----------
    table : DataFrame
        What `sweep` returned for two settings.
    score : str, optional
        The column to plot. By default it is the sweep's main score.

    Returns
    -------
    holoviews object
        The figure. Each cell's `row` is its row in the table.

    Examples
    --------
    >>> import metricscope as ms
    >>> from metricscope_app.figures import sweep_heat_map
    >>> grid = {"balance": [0.1, 0.5], "n_components": [1, 2]}
    >>> figure = sweep_heat_map(ms.sweep("rods", "gmml", grid, progress=False))
    """
    axis = score_dimension(table, score, "validation")
    swept = table.attrs["swept"]
    if len(swept) != 2:
        raise InputError("A heat map needs a sweep of two settings. Use sweep_curves for one.")
    cells = table.reindex(columns=[axis.name]).assign(
        row=table.index, **{name: _words(table[name]) for name in swept}
    )
    axes = [hv.Dimension(name, values=list(cells[name].unique())) for name in swept]
    heat_map = hv.HeatMap(cells, axes, [axis, "row"]).opts(
        cmap="Blues_r" if axis.name in LOWER_IS_BETTER else "Blues",
        line_color="white",
        colorbar_opts={"title_standoff": 10},
        colorbar=True,
        clabel=axis.label,
        tools=["hover", "tap"],
        backend="bokeh",
    )
    return framed(heat_map, table)


def _words(values: pd.Series) -> pd.Series:
    """Values as the text of a categorical axis."""
    words = [f"{value:.10g}" if isinstance(value, float) else str(value) for value in values]
    return pd.Series(words, values.index, dtype=object)
