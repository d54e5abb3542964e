"""The defaults on every data set, beside the plain distance and the best baseline."""

from dataclasses import replace

from benchmarks.accuracy.markdown import (
    Runs,
    best_of,
    better_validated,
    cell,
    section,
    table,
)
from benchmarks.accuracy.papers import baselines, field
from benchmarks.accuracy.results import OURS, RECENTRED_EEG, Entry, Results
from benchmarks.datasets import ETH80_VARIANTS
from metricscope.evaluation.report import SCORE_TITLES
from metricscope.experiment.batch.significance import gap

_AHEAD, _LEVEL, _BEHIND, _UNKNOWN = "ahead", "within noise", "**behind**", "not run"


def defaults(results: Results) -> str:
    """A row for each sample and benchmark set."""
    harm_rows, rival_rows, incomplete = [], [], 0
    for name in (name for name in results.sets if name not in (RECENTRED_EEG, *ETH80_VARIANTS)):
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
        rival_rows.append(
            [name, SCORE_TITLES[score], cell(plain, score), *cells, best or "", count, standing]
        )
    if not rival_rows:
        return ""
    return section(
        "The defaults on every data set",
        "The default is DRML or kDRML, whichever validates better on each split. On SPD matrices "
        "it is set-to-set.",
        table(["Data", "AUC", "Plain AUC", "Gap", "Rank-1", "Plain rank-1", "Gap"], harm_rows),
        _tally(
            "Against the plain distance, by the worse of the two gaps",
            [_worst(row[3], row[6]) for row in harm_rows],
        ),
        table(
            ["Data", "Score", "Plain", "Default", "Best baseline", "Which", "Baselines run", "Gap"],
            rival_rows,
        ),
        _tally("Against the best baseline", [row[-1] for row in rival_rows]),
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


def _tally(against: str, standings: list[str]) -> str:
    ahead, level, behind, unknown = map(standings.count, (_AHEAD, _LEVEL, _BEHIND, _UNKNOWN))
    return (
        f"{against}, the default is ahead on {ahead} of the {len(standings)} sets, within noise on "
        f"{level} and behind on {behind}.{f' It has not run on {unknown}.' * bool(unknown)}"
    )
