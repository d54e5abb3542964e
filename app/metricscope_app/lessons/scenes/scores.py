"""How a distance is judged: a threshold on pairs (ROC), and a short list for each query (CMC)."""

from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np

from metricscope.evaluation.ranking import cmc_curve
from metricscope.evaluation.report import Report
from metricscope.experiment.live.frame import Histograms, roc_outline
from metricscope.experiment.scorer import Scorer
from metricscope.experiment.spec import Spec
from metricscope.learners import catalogue
from metricscope.settings import Setting
from metricscope_app.graphics.palette import BLUE, GREY, ORANGE
from metricscope_app.graphics.thumbnails import Sheet, Thumbnails
from metricscope_app.lessons.drawing import INK, Picture, tiles
from metricscope_app.lessons.scenes.base import SEED, Keyframe, Scene, sample_setting, study_of

_MOST_DISTANCES = 60_000
_LONGEST_LIST, _QUERIES_SHOWN, _PAIRS_SHOWN = 10, 6, 4
_THRESHOLDS = (0.0, 2.0)


@lru_cache(maxsize=4)
def _judged(sample: str, seed: int) -> tuple[Report, Sheet]:
    """The plain distance on a sample's validation items, and their thumbnails."""
    study = study_of(sample, seed)
    learner = Spec(sample, next(iter(catalogue.methods(study.kind)))).learner()
    budget = min(learner.policy.affordable_distances(study.training), _MOST_DISTANCES)
    scorer = Scorer(study, study.validation, study.training, budget, whole_gallery=False)
    report = scorer(learner.plain_metric(study.training), _LONGEST_LIST).report
    return report, Thumbnails.of(study, scorer.task).sheet


class Threshold(Scene):
    """The threshold slides from `start`. Distances are in units of the median different pair's."""

    SETTINGS: ClassVar = {
        "data": sample_setting("faces"),
        "seed": SEED,
        "start": Setting(0.6, "First threshold", "", limits=_THRESHOLDS),
        "threshold": Setting(
            1.0, "Threshold", "Pairs this near are called same.", "τ", limits=_THRESHOLDS
        ),
    }

    def dragged(self, key: Any, x: float, y: float) -> Self:
        return self.changed(threshold=round(float(np.clip(x, *_THRESHOLDS)), 3))

    def at(self, stage: float) -> Keyframe:
        report, sheet = _judged(self["data"], self["seed"])
        distances, same, roc = report.pair_distances, report.task.same, report.roc
        unit = float(np.median(distances[~same]))
        threshold = (1 - stage) * self["start"] + stage * self["threshold"]
        false_positive, true_positive = roc.rates(threshold * unit)
        wrong = (distances <= threshold * unit) != same

        curve = Picture("ROC", (0, 1), (0, 1), ("different pairs accepted", "same pairs accepted"))
        curve.line([(0, 0), (1, 1)], GREY, "dotted thin", "guessing")
        if stage:
            curve.line(roc_outline(report).T, INK)
        curve.dots([(false_positive, true_positive)], INK, 6)
        pictures: list[dict[str, Any]] = [_histograms(report, unit, threshold, stage == 1), curve]
        values = {"fpr": false_positive, "tpr": true_positive, "threshold": threshold}
        values |= {"auc": roc.auc, "eer": roc.eer}
        for name, kind, title in ("same", same, "rejects"), ("different", ~same, "accepts"):
            errors = np.flatnonzero(wrong & kind)
            values |= {name: kind.sum(), f"false_{title}": len(errors)}
            # Each pair once, the narrowest mistakes first: those change as the threshold moves.
            pairs = np.sort(report.task.pairs[errors], axis=1)
            pairs = pairs[np.argsort(np.abs(distances[errors] - threshold * unit))].tolist()
            shown = list(dict.fromkeys(map(tuple, pairs)))[:_PAIRS_SHOWN]
            groups = [[(item, "") for item in pair] for pair in shown]
            heading = f"False {title}: {len(errors):,}"
            pictures.append(tiles(heading, groups, _PAIRS_SHOWN, width=0.72))
        caption = f"Plain distance on {len(same):,} validation pairs of “{self['data']}”."
        return Keyframe(pictures, values, caption + " Drag the threshold." * (stage == 1), sheet)


def _histograms(report: Report, unit: float, threshold: float, movable: bool) -> Picture:
    bins = Histograms.of(report)
    edges, top = bins.edges / unit, 1.15 * max(bins.similar.max(), bins.dissimilar.max())
    span = min(edges[0], threshold), max(edges[-1], threshold)
    picture = Picture("Distances", span, (0, top), ("distance", "fraction of pairs"), width=1.2)
    for name, fractions, colour in (
        ("same", bins.similar, BLUE),
        ("different", bins.dissimilar, ORANGE),
    ):
        steps = np.column_stack([edges.repeat(2), np.pad(fractions.repeat(2), 1)])
        picture.line(steps, colour, "filled thin", name)
    picture.line([(threshold, 0), (threshold, top)], INK)
    if movable:
        picture.handle("threshold", (threshold, 0.93 * top), "Threshold", INK, "τ")
    return picture


class Ranks(Scene):
    """The short list grows from one item to `rank`."""

    SETTINGS: ClassVar = {
        "data": sample_setting("clothes"),
        "seed": SEED,
        "rank": Setting(
            5, "Length of the list", "How many tries each query gets.", "k",
            limits=(1, _LONGEST_LIST),
        ),
    }  # fmt: skip

    def dragged(self, key: Any, x: float, y: float) -> Self:
        return self.changed(rank=int(np.clip(round(x), 1, _LONGEST_LIST)))

    def at(self, stage: float) -> Keyframe:
        report, sheet = _judged(self["data"], self["seed"])
        task, first = report.task, report.ranking.first_rank
        rank = round(1 + stage * (self["rank"] - 1))
        cmc = cmc_curve(first, _LONGEST_LIST)
        points = np.column_stack([np.arange(1, _LONGEST_LIST + 1), cmc])

        axes = "length of the list, k", "queries with a match"
        curve = Picture("CMC", (0.5, _LONGEST_LIST + 0.5), (max(cmc[0] - 0.1, 0), 1.02), axes)
        known = points if stage == 1 else points[:rank]
        curve.line(known, BLUE)
        curve.dots(known, BLUE, 4)
        if stage == 1:
            curve.handle("rank", points[rank - 1], "Length of the list", INK, "k")

        # One query for each of the first few ranks at which some query is first matched.
        ranks, queries = np.unique(first, return_index=True)
        rows = []
        for query in queries[ranks > 0][:_QUERIES_SHOWN]:
            item, neighbours = task.queries[query], report.neighbours[query]
            verdicts = np.where(task.labels[neighbours] == task.labels[item], "right", "wrong")
            styles = [*verdicts[:rank], *["faint"] * len(verdicts[rank:])]
            rows.append([(item, "query"), *zip(neighbours, styles, strict=True)])
        lists = tiles("Some queries, each with its nearest items", rows, len(rows), width=1.6)

        matched = first[first > 0]
        values = {"rank": rank, "cmc": cmc[rank - 1], "queries": len(matched)}
        values |= {"hits": (matched <= rank).sum(), "smallest_rise": np.diff(cmc).min()}
        values["misses_left"] = (matched > rank).sum() / max((matched > 1).sum(), 1)
        caption = f"Plain distance for {len(matched):,} validation items of “{self['data']}”."
        return Keyframe([curve, lists], values, caption + " Drag k." * (stage == 1), sheet)
