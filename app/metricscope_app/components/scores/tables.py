"""Cards that are tables: confusions, groups, and the parts of one pair's distance."""

from typing import Any

import numpy as np

from metricscope.evaluation.report import REGRESSION_SCORES, SCORE_TITLES
from metricscope.experiment.live.frame import Frame
from metricscope_app.components.base import Card
from metricscope_app.components.scores.scores import score_text
from metricscope_app.components.widget import widget
from metricscope_app.number_text import percent_text

#: The most classes for a whole table of confusions, and for a list of the commonest.
_MOST_TABLED, _MOST_CLASSES = 20, 300
_COMMONEST = 8


class Table(Card):
    """A card that holds components/scores/table.js."""

    def build(self) -> Any:
        self._table = widget("table")
        return self._table

    def fill(self, head: list[str], rows: list[list[Any]], shades: Any = None) -> None:
        """Each row starts with its name. `shades`, from 0 to 1, colour the cells after that."""
        levels = None if shades is None else np.round(100 * shades).astype(int).tolist()
        self._table.show([head, rows, levels])


class Confusion(Table):
    """Which classes are taken for which."""

    title, shape = "Confusions", "wide"
    help = (
        "Rows are the true classes and columns the predicted ones. The diagonal is right. Where "
        "there are many classes, the commonest mistakes are listed instead."
    )

    def suits(self, frame: Frame) -> bool:
        return (
            frame.report.predicted is not None
            and len(self.store.shown.study.classes) <= _MOST_CLASSES
        )

    def draw(self, frame: Frame) -> None:
        confusion = frame.report.confusion()
        assert confusion is not None
        codes, counts = confusion
        names = [str(name) for name in self.store.shown.study.classes[codes]]
        self.describe(f"{counts.sum():,} validation items")
        if len(self.store.shown.study.classes) > _MOST_TABLED:
            self.fill(["True class → taken for", "Items"], _commonest(counts, names))
            return
        rows = [
            [name, *(n or "" for n in row)]
            for name, row in zip(names, counts.tolist(), strict=True)
        ]
        self.fill(["true \\ predicted", *names], rows, counts / counts.sum(axis=1)[:, None].clip(1))


def _commonest(counts: np.ndarray, names: list[str]) -> list[list[Any]]:
    """The largest counts off the diagonal, each with its two classes."""
    true, taken = np.nonzero(counts - np.diag(counts.diagonal()))
    order = np.argsort(-counts[true, taken], kind="stable")[:_COMMONEST]
    cells = zip(true[order], taken[order], strict=True)
    return [[f"{names[i]} → {names[j]}", int(counts[i, j])] for i, j in cells]


class Groups(Table):
    """The scores of each held-out group."""

    title = "Groups"
    help = "The scores of each subject, session or recording among the validation items."

    def suits(self, frame: Frame) -> bool:
        return frame.report.task.groups is not None

    def draw(self, frame: Frame) -> None:
        task = frame.report.task
        shown = ("rank1", "map") if task.values is None else REGRESSION_SCORES[:2]
        assert task.groups is not None
        names = dict(
            zip(task.groups, self.store.shown.study.dataset.groups[task.items], strict=True)
        )
        rows = [
            [str(names[code]), scores["queries"], *(score_text(n, scores.get(n)) for n in shown)]
            for code, scores in frame.report.by_group().items()
        ]
        self.describe("validation")
        self.fill(["Group", "Items", *(SCORE_TITLES[name] for name in shown)], rows)


class PairContributions(Table):
    """Each manifold's contribution to the distance of a pair."""

    title = "One pair"
    help = (
        "How much each small manifold adds to this pair's distance. Click the distance under a "
        "neighbour in the gallery to choose the pair."
    )

    def suits(self, frame: Frame) -> bool:
        return frame.contributions is not None

    def draw(self, frame: Frame) -> None:
        assert frame.contributions is not None
        values = frame.contributions.values
        fractions = values / (values.sum() or 1)
        self.describe(
            " and ".join(self.store.shown.thumbnails.caption(i) for i in frame.contributions.pair)
        )
        rows = [[f"Manifold {k + 1}", percent_text(part)] for k, part in enumerate(fractions)]
        self.fill(["", "Contribution"], rows, fractions.clip(0, 1)[:, None])
