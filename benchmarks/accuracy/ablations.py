"""The DRML paper's experiments on dimension, geometry and joint learning, at fixed settings."""

from collections.abc import Mapping, Sequence

from benchmarks.accuracy import published
from benchmarks.accuracy.markdown import Runs, cell, claim, section, table, title
from benchmarks.accuracy.results import Entry, Results

_SET = "lfw"
_STAND_IN = "LFW, a stand-in for ASLAN"
_FIXED = "Nothing is tuned: DRML is `DRML.published`."

#: A row's runs, by dimension.
Row = dict[int, Runs]


def p_sweep(results: Results) -> str:
    """DRML's Table 1."""
    if _SET not in results.sets:
        return ""
    figures = {title(method): row for method, row in published.ASLAN_BY_DIMENSION.items()}
    rivals = {
        title(method): {
            p: results.of(_SET, Entry.of(method, tune=False, pca=p)) for p in results.dimensions
        }
        for method in published.ASLAN_BY_DIMENSION
        if method != "drml"
    }
    ours = _drml(results, "quotient")
    return section(
        f"AUC by dimension: {_STAND_IN}",
        f"The baselines learn after PCA to p, at their defaults. {_FIXED}",
        _by_dimension(rivals | {title("drml"): ours}, figures, "Table 1"),
        _claims("DRML beats every baseline", ours, rivals, "auc"),
    )


def geometries(results: Results) -> str:
    """DRML's Table 2."""
    if _SET not in results.sets:
        return ""
    names = published.ASLAN_BY_GEOMETRY
    rows = {name: _drml(results, geometry) for geometry, (name, _) in names.items()}
    flat, *curved, ours = rows
    return section(
        f"AUC by geometry: {_STAND_IN}",
        f"One cost from one start, with the same limit of steps. {_FIXED}",
        _by_dimension(rows, dict(names.values()), "Table 2"),
        _claims(f"{ours} beats {flat}", rows[ours], {flat: rows[flat]}, "auc"),
        _claims(f"{ours} beats the other two", rows[ours], {n: rows[n] for n in curved}, "auc"),
    )


def joint(results: Results) -> str:
    """DRML's §6.1: learning W with M, against holding W at PCA."""
    if _SET not in results.sets:
        return ""
    ours, fixed = _drml(results, "quotient"), _drml(results, "fixed-w")
    rival = "PCA, then the metric"
    rows = (
        [name, *(cell(runs, "verification") for runs in row.values()), str(figure)]
        for name, row, figure in (
            (rival, fixed, published.ASLAN_FIXED),
            ("Jointly", ours, published.ASLAN_JOINT),
        )
    )
    return section(
        f"Joint learning against PCA first: {_STAND_IN}",
        f"Verification accuracy. {_FIXED}",
        table(["", *(f"p = {p}" for p in ours), "Published on ASLAN, HoG"], rows),
        _claims("joint learning is better", ours, {rival: fixed}, "verification"),
    )


def _drml(results: Results, geometry: str) -> Row:
    return {
        p: results.of(_SET, Entry.published("drml", n_components=p, geometry=geometry))
        for p in results.dimensions
    }


def _by_dimension(
    rows: Mapping[str, Row], figures: Mapping[str, Sequence[float]], source: str
) -> str:
    dimensions = ", ".join(map(str, published.DIMENSIONS))
    printed = {name: ", ".join(f"{auc:.3f}" for auc in row) for name, row in figures.items()}
    header = ["", *(f"p = {p}" for p in next(iter(rows.values())))]
    return table(
        [*header, f"Published on ASLAN at p = {dimensions} ({source})"],
        (
            [name, *(cell(runs, "auc") for runs in row.values()), printed[name]]
            for name, row in rows.items()
        ),
    )


def _claims(statement: str, ours: Row, rivals: Mapping[str, Row], score: str) -> str:
    return "\n".join(
        claim(f"At p = {p}, {statement}", runs, {n: row[p] for n, row in rivals.items()}, score)
        for p, runs in ours.items()
    )
