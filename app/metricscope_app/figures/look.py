"""What the figures have in common: their size, their title and the name of a score."""

from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh  # registers the backend, without hv.extension's output
import pandas as pd

from metricscope.errors import InputError
from metricscope.evaluation.report import SCORE_TITLES


def score_dimension(table: pd.DataFrame, score: str | None, part: str) -> hv.Dimension:
    """The axis of a score, by default the table's own. `part` is where it was measured."""
    if "score" not in table.attrs:
        raise InputError("This table is not from compare or sweep. Pass one as it was returned.")
    score = score or table.attrs["score"]
    if score not in SCORE_TITLES:
        raise InputError(f"There is no score {score!r}. Choose from {', '.join(SCORE_TITLES)}.")
    return hv.Dimension(score, label=f"{SCORE_TITLES[score]} ({part})")


def framed(figure: Any, table: pd.DataFrame, height: int = 340) -> Any:
    """The figure at its size, under a title that says which items were scored."""
    first, *rest = table.attrs["caption"].removesuffix(".").split(". ")
    title = "\n".join([first, *(sentence for sentence in rest if "unlabelled" in sentence)])
    # HoloViews takes a title as a format string, and a data set's name may hold braces.
    title = title.replace("{", "(").replace("}", ")")
    return figure.opts(title=title, responsive=True, height=height, backend="bokeh")
