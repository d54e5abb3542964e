"""A distance that is taught by marks, which are answered from a sample's labels."""

from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.verification import roc_curve
from metricscope.experiment.teaching.simulation import CHOICES, search_map, simulated
from metricscope.experiment.teaching.teacher import Teacher
from metricscope.learners.metric import Metric
from metricscope.settings import Setting
from metricscope.support.lazy import lazy
from metricscope_app.graphics.palette import GREY, colour
from metricscope_app.graphics.thumbnails import Sheet, Thumbnails
from metricscope_app.lessons.drawing import Picture, tiles
from metricscope_app.lessons.scenes.base import SEED, Keyframe, Scene, study_of

_TITLES = {
    "neighbours": "nearest neighbours",
    "suggested": "suggested pairs",
    "coin": "coin tosses",
}
_MARKS_A_FRAME, _QUERIES_SHOWN, _RESULTS_SHOWN = 16, 5, 5


class _Classroom:
    """Some classes of a sample: training items to mark, and validation items to score."""

    def __init__(self, sample: str, n_classes: int, seed: int) -> None:
        study = study_of(sample, seed)
        y = study.dataset.y
        assert y is not None
        chosen = np.random.default_rng(seed).permutation(np.unique(y))[:n_classes]
        parts = study.validation.train, study.validation.held_out
        self.marked, self.held = (part[np.isin(y[part], chosen)] for part in parts)
        self.X, self.y, self.study = study.X, y, study
        self.teacher = Teacher(study.X[self.marked])

    def score(self, metric: Metric) -> float:
        """The mAP when the validation items search the others."""
        return search_map(metric, self.X, self.y, self.held, self.marked)

    def results(self, metric: Metric, queries: np.ndarray) -> np.ndarray:
        """Each query's nearest training items."""
        distances = metric.pairwise(self.X[queries], self.X[self.marked])
        return self.marked[distances.argsort(axis=1)[:, :_RESULTS_SHOWN]]

    @lazy
    def hard_queries(self) -> np.ndarray:
        """Of each of a few classes, a validation item whose plain results are about half wrong."""
        y = self.y[self.held]
        right = (self.y[self.results(self.teacher.start, self.held)] == y[:, None]).sum(axis=1)
        order = np.abs(right - _RESULTS_SHOWN // 2).argsort(kind="stable")
        firsts = np.sort(np.unique(y[order], return_index=True)[1])
        return self.held[order[firsts[:_QUERIES_SHOWN]]]

    def pictures(self, teacher: Teacher) -> tuple[list[dict[str, Any]], Sheet]:
        """The hard queries' results before and after teaching, and the sheet of their pictures."""
        queries, titles = self.hard_queries, ("Before", f"After {len(teacher.marks)} marks")
        rows = [np.c_[queries, self.results(m, queries)] for m in (teacher.start, teacher.metric)]
        items, pictures = np.unique(rows), []
        for title, shown in zip(titles, rows, strict=True):
            styles = np.where(self.y[shown] == self.y[queries, None], "right", "wrong")
            styles[:, 0] = "query"
            cells = zip(np.searchsorted(items, shown), styles, strict=True)
            lists = [list(zip(*row, strict=True)) for row in cells]
            pictures.append(tiles(title, lists, len(lists), width=0.95))
        return pictures, Thumbnails.of_items(self.study, items).sheet


_classroom = lru_cache(maxsize=4)(_Classroom)


class Marking(Scene):
    """Held-out mAP as marks come in, for each way of choosing and answering them."""

    SETTINGS: ClassVar = {
        "data": Setting("groceries", "Data", "", choices=("groceries", "banking", "digits")),
        "seed": SEED,
        "classes": Setting(12, "Classes", "How many of the classes are searched.", limits=(4, 40)),
        "marks": Setting(160, "Marks", "How many pairs are judged.", "m", limits=(16, 320)),
        "runs": Setting(("neighbours",), "Runs", "", objects=True),
        "results": Setting(False, "Results in place of curves", "", choices=(False, True)),
    }
    immediate = False

    def check(self) -> None:
        runs = self["runs"]
        if not isinstance(runs, list | tuple) or not runs or any(r not in CHOICES for r in runs):
            raise InputError(f"runs cannot be {runs!r}. List some of {', '.join(CHOICES)}.")

    def seconds_before(self, number: int) -> float:
        return 0.45

    def keyframes(self) -> Iterator[Keyframe]:
        room = _classroom(self["data"], self["classes"], self["seed"])
        plain, y = room.score(room.teacher.start), room.y[room.marked]
        teachers = dict.fromkeys(self["runs"], room.teacher)
        coming = {name: simulated(room.teacher, y, name, self["seed"]) for name in teachers}
        curves: dict[str, list[tuple[int, float]]] = {name: [] for name in teachers}
        for count in (*range(0, self["marks"], _MARKS_A_FRAME), self["marks"]):
            values = {"plain": plain, "count": float(count)}
            for name, teacher in teachers.items():
                while len(teacher.marks) < count:
                    teachers[name] = teacher = next(coming[name])
                teacher = teacher.with_marks(teacher.marks.take(slice(count)))
                curves[name].append((count, room.score(teacher.metric)))
                measured = _measures(room, teacher, curves[name], count == self["marks"])
                values |= {f"{name}.{key}": value for key, value in measured.items()}
            if self["results"]:
                pictures, sheet = room.pictures(teacher)
            else:
                pictures, sheet = [_curves(curves, plain, self["marks"])], None
            caption = (
                f"Marks on {len(y):,} items of “{self['data']}”, which {len(room.held):,} "
                "validation items then search."
            )
            yield Keyframe(pictures, values, caption, sheet)

    def last(self) -> Keyframe:
        return deque(self.keyframes(), maxlen=1)[0]


def _measures(
    room: _Classroom, teacher: Teacher, curve: list[tuple[int, float]], is_last: bool
) -> dict[str, float]:
    marks, metric = teacher.marks, teacher.metric
    counts, scores = zip(*curve, strict=True)
    values = {"map": scores[-1], "map_at_half": float(np.interp(counts[-1] / 2, counts, scores))}
    values |= {"alike": marks.alike.sum() / max(len(marks), 1), "own_auc": 0.5}
    if 0 < values["alike"] < 1:
        ends = (metric.encode(room.X[room.marked[end]]) for end in marks.pairs.T)
        values["own_auc"] = roc_curve(metric.paired(*ends), marks.alike).auc
    verdict = teacher.verdict() if is_last else None  # it takes five more fits
    values["held_out_auc"] = 0.5 if verdict is None or verdict.after is None else verdict.after
    return values | {"helped": float(verdict is not None and verdict.outcome == "helped")}


def _curves(curves: dict[str, list[tuple[int, float]]], plain: float, most: int) -> Picture:
    plain, scores = 100 * plain, [100 * score for curve in curves.values() for _, score in curve]
    span = min(*scores, plain - 3) - 1, min(max(*scores, plain + 10) + 1, 100.5)
    picture = Picture("Held-out mAP", (0, most), span, ("marks", "mAP, %"))
    picture.line([(0, plain), (most, plain)], GREY, "dotted thin", "no marks")
    for name, curve in curves.items():
        number, points = CHOICES.index(name), np.multiply(curve, (1, 100))
        picture.line(
            points, colour(number), ("dashed", "thick", "thick dotted")[number], _TITLES[name]
        )
        picture.dots(points[-1:], colour(number), 4)
    return picture
