"""The papers' main tables: every method with the same search, beside the published figures."""

from collections.abc import Mapping, Sequence
from typing import Any

from benchmarks.accuracy import published
from benchmarks.accuracy.markdown import (
    Runs,
    cell,
    claim,
    section,
    table,
    title,
)
from benchmarks.accuracy.results import OURS, RECENTRED_EEG, Entry, Results
from metricscope.evaluation.report import SCORE_TITLES
from metricscope.experiment.batch.compare import RECENTRED
from metricscope.learners import catalogue

#: Set-to-set without the plain distance in it, and scored by its nearest neighbour.
_UNAIDED: dict[str, Any] = {"plain_weight": 0.0, "prediction": "nearest"}
_VERIFICATION = ("verification", "auc", "eer")


def field(results: Results, name: str) -> dict[str, Runs]:
    """The runs of the methods made for a data set's kind, each tuned as `compare` tunes it."""
    kind = results.case(name).prepared.dataset.kind
    return {
        method: results.of(name, Entry.of(method))
        for method, entry in catalogue.methods(kind).items()
        if kind != "spd" or "vectors" not in entry.learner.kinds
    }


def baselines(runs: Mapping[str, Runs]) -> dict[str, Runs]:
    """The other methods' runs, by title."""
    return {title(method): found for method, found in runs.items() if method not in OURS}


def viper(results: Results) -> str:
    """DRML's Table 4."""
    if "viper" not in results.sets:
        return ""
    runs, ranks = field(results, "viper"), ("rank1", "rank5", "rank10", "rank20")
    return section(
        "Re-identification: VIPeR, a stand-in for iLIDS",
        "316 people train and 316 others test. The last column is from other data, so "
        "only its order of methods compares.",
        _beside(runs, ranks, "Published on iLIDS (Table 4)", published.ILIDS),
        claim("kDRML beats every baseline", runs["kdrml"], baselines(runs), "rank1"),
    )


def lfw(results: Results) -> str:
    """DRML's Table 3."""
    if "lfw" not in results.sets:
        return ""
    runs = field(results, "lfw")
    verdicts = [
        claim(f"{title(ours)} beats every baseline", runs[ours], baselines(runs), "auc")
        for ours in ("drml", "kdrml")
    ]
    verdicts.append(claim("kDRML beats DRML", runs["kdrml"], {"DRML": runs["drml"]}, "auc"))
    return section(
        "Verification: LFW, a stand-in for ASLAN",
        "The restricted protocol in ten folds: methods see pairs alone, so those that need labels "
        "are n/a. The last column is from other data.",
        _beside(runs, _VERIFICATION, "Published on ASLAN, HoG (Table 3)", published.ASLAN),
        "\n".join(verdicts),
    )


def subspaces(results: Results) -> str:
    """DRML's Table 5."""
    if "eth80_subspaces" not in results.sets:
        return ""
    runs = field(results, "eth80_subspaces")
    heading = "Published on YouTube Faces (Table 5; no 1-NN)"
    return section(
        "Subspaces: ETH-80, a stand-in for YouTube Faces",
        "Each set is a subspace of 10 dimensions, and half of each class trains. Linear methods "
        "work after kernel PCA with the projection kernel.",
        _beside(runs, (*_VERIFICATION, "accuracy"), heading, published.YOUTUBE_FACES),
        claim("kDRML beats every baseline", runs["kdrml"], baselines(runs), "auc"),
    )


def spd(results: Results) -> str:
    """Set-to-set's Table 1."""
    names = [name for name in published.SPD if name in results.sets]
    if not names:
        return ""
    rows: dict[str, list[str]] = {}
    verdicts = []
    steps = results.published_steps
    cut = {"max_iter": steps} if steps else {}
    as_published = f"as published but cut to {steps:,} steps" if steps else "as published"
    for name in names:
        runs, figures = field(results, name), published.SPD[name]
        column = {title(method): (runs[method], figures.get(method, "")) for method in runs}
        shape, ours = published.SPD_SHAPES[name], "set-to-set"
        column[title(ours)] = runs[ours], ""
        for how, entry in (
            ("learned part alone", Entry.of(ours, **shape, **_UNAIDED)),
            ("learned part, no denoising", Entry.of(ours, **shape, **_UNAIDED, denoising=0.0)),
            (as_published, Entry.published(ours, **shape, **cut)),
        ):
            found = results.of(name, entry)
            column[f"{title(ours)}, {how}"] = found, figures[ours]
            statement = f"On {name}, set-to-set ({how}) beats every baseline"
            verdicts.append(claim(statement, found, baselines(runs), "accuracy"))
        for label, (found, figure) in column.items():
            rows.setdefault(label, [label]).extend([cell(found, "accuracy"), figure])
    header = ["Method", *(text for name in names for text in (name, "Published (Table 1)"))]
    return section(
        "SPD matrices: the set-to-set paper's own data",
        "Half of each class trains. Accuracy is that of the nearest neighbour, or of a method's "
        "own classifier where it has one, as the default set-to-set does. The last three rows use "
        "the nearest neighbour, `plain_weight=0` and the paper's p and m: 10 and 20 on ETH-80, and "
        "8 and 15 on MSR-Action3D.",
        table(header, rows.values()),
        "\n".join(verdicts),
    )


def eeg(results: Results) -> str:
    """Across recording sessions, which neither paper tests."""
    headings = {"eeg": "Accuracy", RECENTRED_EEG: "Accuracy, recentred*"}
    columns = {name: field(results, name) for name in headings if name in results.sets}
    if not columns:
        return ""
    rows = [
        [title(method), *(cell(runs[method], "accuracy") for runs in columns.values())]
        for method in next(iter(columns.values()))
    ]
    return section(
        "EEG across sessions",
        "One session trains and the other tests, so there are two splits.",
        table(["Method", *(headings[name] for name in columns)], rows),
        f"\\* {RECENTRED}" * (RECENTRED_EEG in columns),
        "\n".join(
            claim(
                f"On {name}, set-to-set beats every baseline",
                runs["set-to-set"],
                baselines(runs),
                "accuracy",
            )
            for name, runs in columns.items()
        ),
    )


def _beside(
    runs: Mapping[str, Runs], scores: Sequence[str], heading: str, figures: Mapping[str, str]
) -> str:
    rows = (
        [title(method), *(cell(found, score) for score in scores), figures.get(method, "")]
        for method, found in runs.items()
    )
    return table(["Method", *(SCORE_TITLES[score] for score in scores), heading], rows)
