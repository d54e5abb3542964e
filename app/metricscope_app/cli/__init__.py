"""The `metricscope` command. Only the command that is asked for is imported."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from metricscope import __version__
from metricscope.errors import InputError
from metricscope.support import standalone
from metricscope_app.cli.flags import CommandParser, in_flag_words
from metricscope_app.cli.terminal import waiting

#: Each is a module of this package, with `configure(parser)` and `run(args) -> int`.
COMMANDS = {
    "serve": "Open the dashboard in a browser.",
    "lab": "Open the notebooks in JupyterLab.",
    "lessons": "Check that the takeaways of some lessons are what happens.",
    "fit": "Learn a distance, score it on held-out items, and save the model.",
    "compare": "Score several methods on the same splits.",
    "shrink": "Chart quality against the size of embeddings, and choose the smallest.",
    "export": "Write a saved model as a matrix, for ONNX or for sentence-transformers.",
    "query": "Find nearest neighbours with a saved model.",
    "suspects": "List the items that are probably mislabelled, and the near duplicates.",
}
#: The commands that hand no learner to scikit-learn, and so need not import it.
_STANDALONE = ("serve", "fit", "query")
FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a pipe cannot hold every script
        sys.stdout.reconfigure(encoding="utf-8")
    overview = _overview()
    if not words:
        overview.print_help()
        return 0
    name = overview.parse_args(words[:1]).command
    if argv is None:
        _own_the_process(name)
    try:
        with waiting("Starting"):
            command = import_module(f"{__name__}.{name}")
            parser = CommandParser(f"metricscope {name}", COMMANDS[name], words[1:])
            command.configure(parser)
        code = command.run(parser.parse_intermixed_args(words[1:]))
        sys.stdout.flush()
        return code
    except InputError as error:
        return _fail(name, in_flag_words(error), BAD_INPUT)
    except KeyboardInterrupt:
        return _fail(name, "Interrupted.", INTERRUPTED)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except OSError as error:
        return _fail(name, str(error), FAILED)


def _own_the_process(command: str) -> None:
    """Make the settings that shorten the start and end of a process that runs only a command."""
    if command in _STANDALONE:
        standalone.declare()
    if command == "serve":  # its imports make a great many objects, and no garbage
        gc.set_threshold(20_000)
    # Or else Python searches all the libraries' objects for garbage as it ends.
    atexit.register(gc.freeze)


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "metricscope",
        description="Watch a distance being learned, change it while it learns, and keep it.",
        epilog="Begin with 'metricscope serve'. 'metricscope COMMAND --help' explains a command.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _fail(command: str, message: str, code: int) -> int:
    print(f"metricscope {command}: {message}", file=sys.stderr)
    return code
