"""`metricscope lessons`: run lessons, and check that their takeaways are what happens."""

import argparse
from pathlib import Path

from metricscope_app.cli import FAILED
from metricscope_app.cli.terminal import waiting

_OTHER_SEEDS = (101, 102, 103)


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument(
        "folder", nargs="?", type=Path, help="A folder of lesson files. Default: the built-in ones."
    )


def run(args: argparse.Namespace) -> int:
    """Report on each lesson. The exit code is 1 if any check is false."""
    with waiting("Starting"):
        from metricscope_app.lessons.library import BUILT_IN, read_folder
        from metricscope_app.lessons.rehearsal import false_claims, proofread

    code = 0
    for lesson in read_folder(args.folder or BUILT_IN).values():
        with waiting(f"Running {lesson.name}"):
            proofread(lesson)
            failures = list(false_claims(lesson, _OTHER_SEEDS))
        print(
            f"{lesson.name}: {'FALSE' if failures else 'true'}", *failures, sep="\n  ", flush=True
        )
        code = FAILED if failures else code
    return code
