"""A step as one HTML page that needs no other file, no script and no network."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib import resources
from typing import Any

import jinja2
import numpy as np

from metricscope import __version__
from metricscope.evaluation.report import LOWER_IS_BETTER, SCORE_TITLES, SEARCH_SCORES
from metricscope.experiment.live.frame import Frame
from metricscope.experiment.live.neighbours import Neighbours
from metricscope.experiment.live.run import Run
from metricscope.experiment.script import python_script
from metricscope.learners.step import Step
from metricscope_app.exports.plots import PLOTS, frame_image, plots_of
from metricscope_app.graphics.thumbnails import Sheet, Thumbnails, excerpts
from metricscope_app.number_text import fixed_text, short_text

_HEADLINES = ("r2", "rmse", "mae", "auc", "rank1", "map", "accuracy")
_QUERIES, _NEIGHBOURS = 8, 4


@dataclass(frozen=True)
class _Tile:
    """An item in the gallery. A query has no distance, and is neither right nor wrong."""

    name: str
    label: str
    #: Its place in the sheet of pictures.
    cell: int
    #: What is shown in place of its picture, if it has a text.
    text: str
    distance: float | None = None
    right: bool | None = None


def html_report(
    run: Run,
    step: Step | None = None,
    *,
    test: bool = False,
    dataset: str | None = None,
    files: Sequence[str] = (),
) -> str:
    """Write one page with a step's scores, plots, neighbours, settings and script.

    Parameters
    ----------
    run : Run
        The run.
    step : Step, optional
        By default, the step that the run keeps.
    test : bool, default=False
        Whether to add the scores on the test items.
    dataset, files
        As for `python_script`.

    Returns
    -------
    str
        The page, which makes no outside request. Write it to a file as UTF-8.

    Examples
    --------
    >>> import metricscope as ms
    >>> from metricscope_app.exports.report import html_report
    >>> "KISSME" in html_report(ms.Run(ms.Spec("rods", "kissme")))
    True
    """
    frame, study = run.frame(run.step_or_kept(step)), run.study
    scores = [frame.scores, run.test_scores(frame.step)] if test else [frame.scores]
    gallery, sheet = _gallery(run, frame)
    headlines = _HEADLINES if run.task.relevance is None else SEARCH_SCORES
    return _template().render(
        method=run.spec.title,
        data=study.dataset,
        shape="×".join(f"{length:,}" for length in study.X.shape[1:]),
        n_classes=None if study.classes is None else len(study.classes),
        n_training=len(study.validation.train),
        step=frame.step,
        seed=run.spec.seed,
        all_scores=scores,
        headlines=[name for name in scores[-1].learned.scores if name in headlines],
        plots=[(PLOTS[n][0], _svg_uri(frame_image(run, frame, n))) for n in plots_of(frame)],
        gallery=gallery,
        sheet=sheet,
        single_shot=run.task.shots is not None,
        counts={which: len(frame.rows(which)) for which in ("all", "fixed", "broken")},
        settings=[
            (declared, _in_words(run.learner.settings_[name]))
            for name, declared in run.learner.policy.settings_for(study.training).items()
        ],
        script=python_script(run, frame.step, dataset=dataset, files=files),
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    text = (resources.files(__package__) / "report.html").read_text(encoding="utf-8")
    shared = {"titles": SCORE_TITLES, "lower_is_better": LOWER_IS_BETTER, "version": __version__}
    environment.filters |= {"fixed": partial(fixed_text, decimals=3), "short": short_text}
    return environment.from_string(text, shared)


def _gallery(run: Run, frame: Frame) -> tuple[list[list[list[_Tile]]], Sheet]:
    """Rows of [query, before, after], and their pictures.

    The queries are evenly spaced, so that the sample flatters neither distance.
    """
    data, items = run.study.dataset, []

    def tile(position: int, *outcome: Any) -> _Tile:
        items.append(item := int(run.task.items[position]))
        name = f"#{item}" if data.ids is None else str(data.ids[item])
        label = name if data.y is None else str(data.y[item])
        (text,) = excerpts(data, [item]) or [""]
        return _Tile(name, label, len(items) - 1, text, *outcome)

    def tiles(found: Neighbours, row: int) -> list[_Tile]:
        places = zip(found.items[row], found.distances[row], found.right[row], strict=True)
        return [tile(*place) for place in list(places)[:_NEIGHBOURS] if np.isfinite(place[1])]

    queries = frame.after.queries
    chosen = np.unique(np.linspace(0, len(queries) - 1, _QUERIES).astype(int))
    rows = [[[tile(queries[r])], tiles(frame.before, r), tiles(frame.after, r)] for r in chosen]
    return rows, Thumbnails.of(run.study, replace(run.task, items=np.array(items))).sheet


def _svg_uri(image: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(image).decode("ascii")


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4g}"
    return str(value) if value is None or isinstance(value, str | int | np.number) else "your own"
