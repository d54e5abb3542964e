"""The papers' tables and the test of the defaults, rebuilt as Markdown.

Work goes seed by seed across all the tables and into a journal, so it can stop at any time.
"""

import argparse
import sys
import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from benchmarks.accuracy.ablations import geometries, joint, p_sweep
from benchmarks.accuracy.defaults import defaults
from benchmarks.accuracy.descriptors import descriptors
from benchmarks.accuracy.papers import eeg, lfw, spd, subspaces, viper
from benchmarks.accuracy.results import SETS, Results
from metricscope.experiment.batch.job import Outcome
from metricscope.experiment.batch.journal import Journal
from metricscope.learners import catalogue
from metricscope_app.cli.outputs import JOURNAL, Output, check_outputs

TABLES = {
    "viper": viper,
    "lfw": lfw,
    "subspaces": subspaces,
    "spd": spd,
    "descriptors": descriptors,
    "eeg": eeg,
    "p-sweep": p_sweep,
    "geometries": geometries,
    "joint": joint,
    "defaults": defaults,
}
#: The first line of a file of tables. No other file is ever replaced.
_MARK = "<!-- Written by python -m benchmarks accuracy -->\n\n"


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MARK)) == _MARK.encode()


_TABLES_FILE = Output("file of tables", _is_ours)


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    add = parser.add_argument
    add(
        "--data", type=Path, metavar="DIR", help="The unpacked downloads. Without it, samples only."
    )
    add("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    add("--sets", nargs="+", choices=SETS, default=list(SETS))
    add("--methods", nargs="+", choices=catalogue.methods(), help="Run only these.")
    add("--seeds", nargs="+", type=int, default=list(range(10)), metavar="N")
    add("--dimensions", nargs="+", type=int, default=[25, 150, 500], metavar="P")
    add("--published-steps", type=int, metavar="N", help="Cut the published set-to-set short.")
    add("--journal", type=Path, default=Path("accuracy.jsonl"), metavar="PATH")
    add("--minutes", type=float, default=float("inf"), help="Stop after this long. 0 only prints.")
    add("--jobs", type=int, default=1, metavar="N", help="Processes; -1 for one a core.")
    add("--out", type=Path, metavar="PATH", help="Write the Markdown here, and do not print it.")


def run(args: argparse.Namespace) -> int:
    """Run what the journal lacks, then write the tables. Returns 1 if a run failed."""
    if args.out:
        check_outputs([(str(args.out), _TABLES_FILE), (str(args.journal), JOURNAL)], [])
    deadline = time.monotonic() + 60 * args.minutes
    results = Results(
        args.data,
        args.sets,
        args.seeds,
        args.dimensions,
        args.published_steps,
        Journal(args.journal),
    )

    def markdown() -> str:
        return "\n\n".join(filter(None, (TABLES[name](results) for name in args.tables))) + "\n"

    markdown()  # drawing the tables is what tells `results` which runs they need
    failures = 0
    try:
        if args.minutes > 0:
            with closing(_run_missing(results, args)) as outcomes:
                for name, outcome in outcomes:
                    if outcome.error:
                        failures += 1
                        where = f"{name}, {outcome.name}, seed {outcome.seed}"
                        tqdm.write(f"{where}: {outcome.error}", file=sys.stderr)
                    if time.monotonic() > deadline:
                        break
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes.", file=sys.stderr)
    if args.out:
        _TABLES_FILE.write(str(args.out), (_MARK + markdown()).encode())
    else:
        print(markdown(), end="")
    return int(failures > 0)


def _run_missing(
    results: Results, args: argparse.Namespace
) -> Generator[tuple[str, Outcome], None, None]:
    batches = list(results.batches(args.methods))
    with tqdm(total=sum(len(batch.waiting) for _, batch in batches), unit="run") as bar:
        for name, batch in batches:
            with closing(batch.results(args.jobs)) as outcomes:
                for outcome in outcomes:
                    bar.set_postfix_str(f"{name} {outcome.name} {outcome.seed}", refresh=False)
                    bar.update()
                    yield name, outcome
