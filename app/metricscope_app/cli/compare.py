"""`metricscope compare`: several methods on the same splits."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metricscope.errors import InputError
from metricscope_app.cli import FAILED, INTERRUPTED
from metricscope_app.cli.flags import (
    CommandParser,
    add_data_flags,
    add_depth_flag,
    input_paths,
    spec_from,
    study_from,
)
from metricscope_app.cli.outputs import COMPARISON, JOURNAL, RUNS, Output, check_outputs
from metricscope_app.cli.terminal import printable, say, text_table
from metricscope_app.setting_text import setting_value

if TYPE_CHECKING:
    import pandas as pd

    from metricscope.experiment.batch.compare import Comparison


def configure(parser: CommandParser) -> None:
    """Declare the flags."""
    from metricscope.evaluation.report import SCORE_TITLES
    from metricscope.learners import catalogue

    parser.epilog = (
        "Example: metricscope compare digits --methods drml nca kissme --set n_components=20. "
        "After Ctrl-C, the same command resumes."
    )
    add = parser.add_argument
    add(
        "--methods",
        nargs="+",
        action="extend",
        metavar="NAME",
        help=f"Any of {', '.join(catalogue.methods())}. Default: all that apply.",
    )
    add(
        "--set",
        action="append",
        default=[],
        metavar="[METHOD.]SETTING=VALUE",
        help="Fix a setting of one method, or of all that have it. May be repeated.",
    )
    add("--splits", type=int, default=5, metavar="N", help="How many splits. Default: 5.")
    add(
        "--published",
        action="store_true",
        help="Add a row for each of DRML, kDRML and set-to-set as its paper has it.",
    )
    add("--no-tune", action="store_true", help="Leave the baselines on their fixed defaults.")
    add("--score", choices=SCORE_TITLES, help="What to rank by. Default: by the protocol.")
    add_depth_flag(parser)
    add("--jobs", type=int, default=-1, metavar="N", help="Processes. Default: one a core.")
    add("--cluster", metavar="ADDRESS", help="Run on a Dask cluster, as in tcp://host:8786.")
    add(
        "--journal",
        metavar="PATH",
        help="Keep the finished runs here, for later comparisons to reuse. By default a journal "
        "in the current folder lasts until the comparison is done.",
    )
    add("--out", metavar="CSV", help="Save the table.")
    add("--runs", metavar="CSV", help="Save each run's scores and chosen settings.")
    add("--json", action="store_true", help="Print the table, the runs and the groups as JSON.")
    add_data_flags(parser)


def run(args: argparse.Namespace) -> int:
    """Compare, print the table and save it."""
    from metricscope.experiment.batch.prepared import digest

    outputs = (args.out, COMPARISON), (args.runs, RUNS), (args.journal, JOURNAL)
    check_outputs(outputs, [*args.data, *input_paths(args)])
    comparison = _comparison(args)
    name = digest(*(job.key(comparison.prepared) for job in comparison.jobs))[:8]
    journal = Path(args.journal or f"metricscope-compare-{name}.jsonl")
    if done := len(comparison.resume(journal).outcomes):
        say(f"Resuming: {journal} holds {done} of the {len(comparison.jobs)} runs.")
    try:
        comparison.finish(args.jobs, args.cluster)
    except KeyboardInterrupt:
        say(f"Interrupted. The finished runs are in {journal}: the same command resumes.")
    table = comparison.table()
    print(_json(comparison, table) if args.json else _text(table, comparison.titles))
    if comparison.waiting:
        return INTERRUPTED
    if args.out:
        _save(args.out, COMPARISON, table.reset_index())
    if args.runs:
        _save(args.runs, RUNS, comparison.runs())
    if not args.journal:
        journal.unlink(missing_ok=True)
    return 0 if table["splits"].any() else FAILED


def _comparison(args: argparse.Namespace) -> "Comparison":
    from metricscope.experiment.batch.compare import Comparison
    from metricscope.experiment.batch.entrants import applicable
    from metricscope.learners import catalogue

    settings: dict[str, dict[str, Any]] = {"": {}}
    for assignment in args.set:
        target, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set cannot be {assignment!r}. Use a form like drml.beta=3.")
        method, _, name = target.rpartition(".")
        name = name.replace("-", "_")
        declared = [m.settings[name] for m in catalogue.methods().values() if name in m.settings]
        settings.setdefault(method.lower(), {})[name] = setting_value(declared, value)
    words = ",".join(args.methods or ()).split(",")
    names = [catalogue.method(word.strip()).name for word in words if word.strip()]
    spec = spec_from(args)
    study = study_from(args, spec)
    names = names or applicable(study)
    for stray in sorted(settings.keys() - {"", *names}):
        raise InputError(f"--set names {stray!r}, which is not compared. Add it to --methods.")
    rows: dict[str, Any] = {name: (name, settings.get(name, {})) for name in names}
    if args.published:
        rows |= _published_rows(names, settings)
    return Comparison(
        spec,
        study,
        rows,
        splits=args.splits,
        settings=settings[""],
        tune=not args.no_tune,
        score=args.score,
        depth=args.depth,
    )


def _published_rows(names: list[str], settings: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """A learner for each method that has a published form. `settings[""]` are for all methods."""
    from metricscope.experiment.spec import Spec, has_published_form
    from metricscope.learners import catalogue

    rows = {}
    for name in filter(has_published_form, names):
        shared = {k: v for k, v in settings[""].items() if k in catalogue.method(name).settings}
        spec = Spec(method=name, settings=shared | settings.get(name, {}), published=True)
        rows[f"{name} as published"] = spec.learner()
    if not rows:
        raise InputError(
            "None of these methods has a published form. Leave out --published, or add drml, "
            "kdrml or set-to-set to --methods."
        )
    return rows


def _records(frame: "pd.DataFrame") -> list[dict[str, Any]]:
    """The rows, with None for what is missing."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def _json(comparison: "Comparison", table: "pd.DataFrame") -> str:
    frames = {
        "table": table.reset_index(),
        "runs": comparison.runs(),
        "groups": comparison.groups(),
    }
    about = {"score": comparison.score, "depth": comparison.depth, "caption": comparison.caption()}
    return json.dumps(about | {name: _records(frame) for name, frame in frames.items()}, indent=2)


def _text(table: "pd.DataFrame", titles: dict[str, str]) -> str:
    from metricscope.evaluation.report import REGRESSION_SCORES, SEARCH_SCORES

    score, records = table.attrs["score"], _records(table.reset_index())
    usual = SEARCH_SCORES if score in SEARCH_SCORES else ("auc", "rank1", "map")
    usual = REGRESSION_SCORES if score in REGRESSION_SCORES else usual
    others = [name for name in usual if name in table and name != score]
    header = ["Method", titles[score], "SD", "Gap", "Within noise"]
    header += [*(titles[name] for name in others), "Seconds", "Splits"]
    columns = ["method", "mean", "std", "gap", "within_noise", *others, "seconds", "splits"]
    rows = [[_cell(record[column], column) for column in columns] for record in records]
    notes = [printable(f"{r['method']}: {r['note']}") for r in records if r["note"]]
    return "\n".join([text_table(header, rows), "", printable(table.attrs["caption"]), *notes])


def _cell(value: Any, column: str) -> Any:
    if value is None:
        return "n/a"
    if column == "within_noise":
        return "yes" if value else "no"
    return f"{value:.2f}" if column == "seconds" else value


def _save(path: str, kind: Output, frame: "pd.DataFrame") -> None:
    from metricscope.experiment.csv_text import csv_bytes

    rows = (
        [json.dumps(cell) if isinstance(cell, dict) else cell for cell in record.values()]
        for record in _records(frame)
    )
    kind.write(path, csv_bytes(frame.columns, rows))
