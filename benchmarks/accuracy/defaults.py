"""Whether the defaults win: never below the plain distance, and level with the best."""

from dataclasses import replace

from benchmarks.accuracy.markdown import (
    LEGEND,
    Runs,
    best_of,
    better_validated,
    cell,
    section,
    table,
)
from benchmarks.accuracy.papers import OURS, baselines, field
from benchmarks.accuracy.results import RECENTRED_EEG, Entry, Results
from metricscope.evaluation.report import SCORE_TITLES
from metricscope.experiment.batch.significance import FEWEST_SPLITS, describe_test, gap

_LEVEL_SHARE = 0.8
_AHEAD, _LEVEL, _BEHIND, _UNKNOWN = "ahead", "within noise", "**behind**", "not run"


def defaults(results: Results) -> str:
    """A row for each sample and benchmark set."""
    harm_rows, rival_rows, incomplete = [], [], 0
    for name in (name for name in results.sets if name != RECENTRED_EEG):
        runs, score = field(results, name), results.case(name).score
        methods = [method for method in OURS if method in runs]
        ours = better_validated(*(runs[method] for method in methods))
        plain = results.of(name, replace(Entry.of(methods[0]), plain=True))
        harm_rows.append([name, *_against(ours, plain, "auc"), *_against(ours, plain, "rank1")])
        rivals = baselines(runs)
        best = best_of(rivals, score)
        *cells, standing = _against(ours, rivals[best] if best else [], score)
        entered = [found for found in rivals.values() if found is not None]
        incomplete += not all(entered)
        count = f"{sum(map(bool, entered))} of {len(entered)}"
        rival_rows.append([name, SCORE_TITLES[score], *cells, best or "", count, standing])
    if not rival_rows:
        return ""
    return section(
        "Defaults that win",
        "The default is DRML or kDRML, whichever validates better on each split; on SPD matrices "
        f"it is set-to-set. {LEGEND} A gap is within noise by {describe_test(FEWEST_SPLITS)}; "
        f"with fewer than {FEWEST_SPLITS} splits, by {describe_test(1)}.",
        table(["Data", "AUC", "Plain", "Gap", "Rank-1", "Plain", "Gap"], harm_rows),
        _verdict(
            "Never below the plain distance beyond noise, in AUC or rank-1",
            [_worst(row[3], row[6]) for row in harm_rows],
            1.0,
        ),
        table(
            ["Data", "Score", "Default", "Best baseline", "Which", "Baselines run", "Gap"],
            rival_rows,
        ),
        _verdict(
            "Best, or within noise of the best baseline, on four sets in five",
            [row[-1] for row in rival_rows],
            _LEVEL_SHARE,
        ),
        f"That is provisional: {incomplete} of the sets lack some baselines." * bool(incomplete),
    )


def _against(ours: Runs, theirs: Runs, score: str) -> tuple[str, str, str]:
    found = gap(ours or (), theirs or (), score)
    standing = _UNKNOWN
    if found is not None:
        standing = _LEVEL if found.within_noise else _AHEAD if found.behind < 0 else _BEHIND
    return cell(ours, score), cell(theirs, score), standing


def _worst(*standings: str) -> str:
    return max(standings, key=(_AHEAD, _LEVEL, _UNKNOWN, _BEHIND).index)


def _verdict(statement: str, standings: list[str], share: float) -> str:
    """Sets that have not run count for neither side."""
    ahead, level, behind, unknown = map(standings.count, (_AHEAD, _LEVEL, _BEHIND, _UNKNOWN))
    verdict = "undecided"
    if (ahead + level) / len(standings) >= share:
        verdict = "met"
    elif (ahead + level + unknown) / len(standings) < share:
        verdict = "missed"
    return (
        f"- {statement}: **{verdict}** (ahead on {ahead} sets, within noise on {level}, behind on "
        f"{behind}, not run on {unknown})."
    )
