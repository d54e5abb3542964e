"""`python -m benchmarks`: every speed figure, in the tables of docs/speed.md."""

import argparse
import pkgutil
import sys
from importlib import import_module

from benchmarks import speed
from benchmarks.measure import report
from metricscope.errors import InputError

TOPICS = [module.name for module in pkgutil.iter_modules(speed.__path__)]
#: The topics that read their data sets from a folder.
NEED_DATA = ("embeddings", "retrieval")
#: The topics that add further data sets if they are given that folder.
TAKE_DATA = ("drml", "spd")
COMMANDS = {
    "accuracy": "both papers' tables, from a folder of data sets",
    "marks": "what a few marks gain",
    "charts": "the charts of the manual, from its tables",
    "screenshots": "the README's animation and the manual's picture of the dashboard",
    "workshop": "rooms of 30 and 60 visitors against one server",
}


def measure(argv: list[str]) -> int:
    """Print the rows of the chosen topics. With --check, a miss gives a non-zero status."""
    others = "; ".join(f"`{name}`: {about}" for name, about in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, epilog=f"Other commands: {others}."
    )
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; by default all")
    parser.add_argument("--check", action="store_true", help="exit with 1 if a target is missed")
    with_data = ", ".join(NEED_DATA + TAKE_DATA)
    parser.add_argument("--data", metavar="DIR", help=f"the data sets for {with_data}")
    parser.add_argument(
        "--against", metavar="DIR", help="another checkout, for start to measure too"
    )
    args = parser.parse_args(argv)
    if unknown := sorted(set(args.topics) - set(TOPICS)):
        parser.error(f"no topic {unknown[0]!r}; choose from {', '.join(TOPICS)}")
    misses = 0
    for topic in args.topics or TOPICS:
        folder = [args.data] if topic in NEED_DATA else []
        if None in folder:
            print(f"{topic} is left out: pass its data sets' folder as --data.", file=sys.stderr)
            misses += topic in args.topics
            continue
        folder += [args.data] * (topic in TAKE_DATA)
        folder += [args.against] * (topic == "start")
        try:
            misses += report(import_module(f"benchmarks.speed.{topic}").rows(*folder))
        except ModuleNotFoundError as error:
            print(f"{topic} needs {error.name}: install .[benchmark].", file=sys.stderr)
            misses += 1
    return int(args.check and misses > 0)


def main(argv: list[str]) -> int:
    """Run a named command, or else the speed benchmarks."""
    if not argv or argv[0] not in COMMANDS:
        return measure(argv)
    command = import_module(f"benchmarks.{argv[0]}")
    parser = argparse.ArgumentParser(f"python -m benchmarks {argv[0]}", description=command.__doc__)
    command.configure(parser)
    try:
        return command.run(parser.parse_args(argv[1:])) or 0
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
