"""The headline scores, each beside the plain distance's."""

import json
from typing import Any

from metricscope.evaluation.report import SCORE_TITLES, Report
from metricscope_app.components.base import Scripted

_HEADLINES = {
    "rank1": "How often the nearest item is a right one.",
    "map": "Mean average precision: how early all the right items come.",
    "auc": "The chance that a similar pair is nearer than a dissimilar one.",
    "verification": "Same or different, at a threshold set on other unseen pairs. Chance is 50%.",
    "accuracy": "How often the method's own classifier names the right class.",
}


def score_text(name: str, value: float | None) -> str:
    """A score as the page prints it."""
    if value is None:
        return "n/a"
    return f"{value:.3f}" if name == "auc" else f"{value:.1%}"


def gap_text(name: str, gap: float) -> str:
    """A difference of scores as the page prints it: in points, where they are percentages."""
    return f"{gap:.3f}" if name == "auc" else f"{100 * gap:.1f}"


def _tile(name: str, report: Report, plain: Report) -> dict[str, Any]:
    value, before = report.scores.get(name), plain.scores.get(name)
    gain = 0.0 if value is None or before is None else round(value, 3) - round(before, 3)
    return {
        "value": score_text(name, value),
        "plain": score_text(name, before),
        "gain": f"{'▲' if gain > 0 else '▼'} {gap_text(name, abs(gain))}" if gain else "",
        "better": gain > 0,
    }


def _row(split: str, names: list[str], report: Report, plain: Report) -> dict[str, Any]:
    task = report.task
    count = (
        f"{len(task.queries):,} items" if task.cells is not None else f"{len(task.same):,} pairs"
    )
    return {
        "split": split,
        "count": f"a fixed subset of {count}" if task.subset else f"all {count}",
        "tiles": [_tile(name, report, plain) for name in names],
    }


class Scores(Scripted):
    """A row for the validation items, and on request one for the test items."""

    script = "scores"
    follows = ("frame", "test", "testing")

    def content(self) -> Any:
        frame, test = self.store.shown.frame, self.store.shown.test
        names = ["rank1", "map", "auc", "verification"]
        if frame and frame.step.metric.classifier and "accuracy" in frame.report.scores:
            names = ["accuracy", *names[:3]]
        self.widget.assets = json.dumps([(SCORE_TITLES[name], _HEADLINES[name]) for name in names])
        return {
            "validation": frame and _row("Validation", names, frame.report, frame.plain),
            "test": test and _row(f"Test, step {test[0]}", names, *test[1:]),
            "copies": str(self.store.shown.study.test.copies) if frame else "",
            "testing": self.store.asked.testing,
        }

    def on_test(self) -> None:
        self.store.asked.testing = self.store.shown.run is not None
