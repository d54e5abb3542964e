"""Outcomes as the cells, tables and verdicts of a Markdown page."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from metricscope.evaluation.report import SCORE_TITLES
from metricscope.experiment.batch.job import Outcome
from metricscope.experiment.batch.significance import gap
from metricscope.learners import catalogue

Runs = Sequence[Outcome] | None
#: The number of splits that a cell stands for, unless it gives another in brackets.
USUAL_SPLITS = 10


def title(method: str) -> str:
    """A method's name for people."""
    return catalogue.method(method).title


def mean(runs: Runs, score: str) -> float | None:
    """The mean of a score, where there is one."""
    return float(np.mean(values)) if (values := _values(runs, score)) else None


def standard_error(runs: Runs, score: str) -> float:
    """The plain standard error of the mean, as the literature gives it; 0 for one split."""
    values = _values(runs, score)
    return float(np.std(values, ddof=1)) / len(values) ** 0.5 if len(values) > 1 else 0.0


def cell(runs: Runs, score: str) -> str:
    """AUC and EER as fractions and the rest in per cent, as the papers have them."""
    if runs is not None and not runs:
        return "not run"
    values = _values(runs, score)
    if not values:
        return "n/a"
    scale, digits = (1, 3) if score in ("auc", "eer") else (100, 1)
    text = f"{scale * np.mean(values):.{digits}f}"
    if len(values) > 1:
        text += f" ± {scale * standard_error(runs, score):.{digits}f}"
    return text if len(values) == USUAL_SPLITS else f"{text} ({len(values)})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def section(heading: str, *paragraphs: str) -> str:
    """A heading and its paragraphs."""
    return "\n\n".join([f"## {heading}", *filter(None, paragraphs)])


def best_of(rivals: Mapping[str, Runs], score: str) -> str | None:
    """The rival with the highest mean, among those that have the score."""
    means = {name: value for name in rivals if (value := mean(rivals[name], score)) is not None}
    return max(means, key=means.__getitem__, default=None)


def claim(statement: str, ours: Runs, rivals: Mapping[str, Runs], score: str) -> str:
    """A list item that says whether `ours` beats the best of the rivals."""
    rival = best_of(rivals, score)
    found = gap(ours or (), rivals[rival] or (), score) if rival else None
    if found is None:
        return f"- {statement}: not run."
    if found.within_noise:
        verdict = "not shown, as the gap is within noise"
    else:
        verdict = "holds" if found.behind < 0 else "does not hold"
    absent = sum(runs is not None and not runs for runs in rivals.values())
    return (
        f"- {statement}: **{verdict}** ({SCORE_TITLES[score]} {-found.behind + 0:+.3f} against "
        f"{rival}, p = {found.p_value:.2g}{f'; {absent} rivals not run' * bool(absent)})."
    )


def better_validated(*candidates: Runs) -> list[Outcome]:
    """For each split that all have run, the outcome whose search validated best."""
    by_seed = [{run.seed: run for run in runs or ()} for runs in candidates]
    return [
        max((runs[seed] for runs in by_seed), key=lambda run: run.validation or 0)
        for seed in by_seed[0]
        if all(seed in runs for runs in by_seed)
    ]


def _values(runs: Runs, score: str) -> list[float]:
    return [run.scores[score] for run in runs or () if score in run.scores]
