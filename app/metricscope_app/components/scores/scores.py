"""The headline scores, each beside the plain distance's."""

import json
import math
from typing import Any

from metricscope.evaluation.report import (
    LOWER_IS_BETTER,
    REGRESSION_SCORES,
    SCORE_TITLES,
    SEARCH_SCORES,
    Report,
)
from metricscope.evaluation.task import Task
from metricscope.experiment.scores import Scores as ScoreSet
from metricscope_app.components.base import Scripted
from metricscope_app.number_text import fixed_text, percent_text

#: These are in the target's own units, and these others are no percentages either.
_ERRORS, _FRACTIONS = ("rmse", "mae"), ("auc", "r2")
_HEADLINES = {
    "r2": "The share of the target's variance that the five nearest items' mean explains.",
    "rmse": "The root mean squared error of that mean, in the target's units. Lower is better.",
    "mae": "The mean absolute error of that mean, in the target's units. Lower is better.",
    "rank1": "How often the nearest item is a right one.",
    "map": "Mean average precision: how early all the right items come.",
    "auc": "The chance that a similar pair is nearer than a dissimilar one.",
    "verification": "Same or different, at a threshold set on other unseen pairs. Chance is 50%.",
    "accuracy": "How often the method's own classifier names the right class.",
    "ndcg": "How near the first ten results come to the best order, with higher grades first.",
    "recall": "The share of a query's relevant items that are among its first ten results.",
    "mrr": "Mean reciprocal rank: one over the rank of the first relevant item.",
    "map_at_r": "For a query with R relevant items, how many of them lead the first R results.",
}


def score_text(name: str, value: float | None) -> str:
    """A score as the page prints it."""
    if value is None:
        return "n/a"
    if name in _ERRORS:
        return _error_text(value)
    return fixed_text(value, 3) if name in _FRACTIONS else percent_text(value, 1)


def gap_text(name: str, gap: float) -> str:
    """A difference of scores as the page prints it: in points, where they are percentages."""
    if name in _ERRORS:
        return _error_text(gap)
    return fixed_text(gap, 3) if name in _FRACTIONS else fixed_text(100 * gap, 1)


def _error_text(error: float) -> str:
    return fixed_text(error, 0) if 100 <= abs(error) < 1e9 else f"{error:#.3g}"


def _gain(name: str, value: float | None, before: float | None) -> dict[str, Any]:
    gain = 0.0
    if value is not None and before is not None:
        gain = value - before if name in _ERRORS else round(value, 3) - round(before, 3)
    return {
        "plain": score_text(name, before),
        "gain": f"{'▲' if gain > 0 else '▼'} {gap_text(name, abs(gain))}" if gain else "",
        "better": gain < 0 if name in LOWER_IS_BETTER else gain > 0,
    }


def _tile(name: str, scores: ScoreSet) -> dict[str, Any]:
    value = scores.learned.scores.get(name)
    return {
        "value": score_text(name, value),
        "against": [
            {"name": "PCA" if scores.pca and plain is scores.plain else "plain"}
            | _gain(name, value, plain.scores.get(name))
            for plain in scores.references.values()
        ],
    }


def _count(task: Task) -> str:
    if task.cells is None and task.relevance is None:
        return f"{'a subset of' if task.subset else 'all'} {len(task.same):,} pairs"
    asked, skipped = len(task.queries), len(task.skipped)
    return f"{asked:,} of {asked + skipped:,} queries" if skipped else f"all {asked:,} queries"


def _row(split: str, names: list[str], scores: ScoreSet) -> dict[str, Any]:
    tiles = [_tile(name, scores) for name in names]
    return {"split": split, "count": _count(scores.learned.task), "tiles": tiles}


def _title(name: str, task: Task | None) -> str:
    """Where rank-1 is single-shot and mAP is not, the titles say so."""
    rules = {"rank1": ", single-shot", "map": ", whole gallery"}
    return SCORE_TITLES[name] + ("" if task is None or task.shots is None else rules.get(name, ""))


def _notes(scores: ScoreSet) -> list[str]:
    notes = []
    if scores.learned.task.values is not None:
        notes.append(
            "For AUC, the curves and the gallery, the values are cut into up to ten equally full "
            "ranges, and items in one range match."
        )
    if scores.pca:
        notes.append(f"PCA is the plain distance after PCA to {scores.pca}; plain has no PCA.")
    if scores.learned.task.subset:
        notes.append(f"Only the last step is scored in full{_margin(scores.learned)}.")
    return notes


def _margin(report: Report) -> str:
    """Two standard errors of rank-1 on a subset of the queries, by Agresti and Coull's rule."""
    asked, skipped = len(report.task.queries), len(report.task.skipped)
    if not skipped or "rank1" not in report.scores:
        return ""
    share = (report.scores["rank1"] * asked + 2) / (asked + 4)
    error = math.sqrt(share * (1 - share) / (asked + 4) * skipped / (asked + skipped))
    return f"; until then rank-1 is within about {math.ceil(200 * error)} points"


class Scores(Scripted):
    """A row for the validation items, and on request one for the test items."""

    script = "scores"
    follows = ("reading", "test", "testing")

    def content(self) -> Any:
        frame, test = self.store.shown.reading, self.store.shown.test
        names = ["rank1", "map", "auc", "verification"]
        if frame and frame.step.metric.classifier and "accuracy" in frame.report.scores:
            names = ["accuracy", *names[:3]]
        task = frame and frame.report.task
        if task and task.relevance is not None:
            names = list(SEARCH_SCORES)
        if task and task.values is not None:
            names = [*REGRESSION_SCORES, "auc"]
        self.widget.assets = json.dumps([(_title(name, task), _HEADLINES[name]) for name in names])
        notes = [*_notes(frame.scores), str(self.store.shown.study.test.copies)] if frame else []
        return {
            "validation": frame and _row("Validation", names, frame.scores),
            "test": test and _row(f"Test, step {test[0]}", names, test[1]),
            "notes": " ".join(notes).strip(),
            "testing": self.store.asked.testing,
        }

    def on_test(self) -> None:
        self.store.asked.testing = self.store.shown.run is not None
