"""The flags that commands share, derived from the engine's declarations, and the Spec they give.

The engine is imported inside the functions, so that `metricscope --help` loads none of it.
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from metricscope.errors import InputError
from metricscope.settings import AUTO, Setting, settings_of
from metricscope_app.cli.terminal import say, say_read, waiting
from metricscope_app.setting_text import setting_value

if TYPE_CHECKING:
    from metricscope.data.dataset import Dataset
    from metricscope.experiment.spec import Spec
    from metricscope.experiment.study import Study

_METAVARS = {"text": "TEXT", "number": "N", "names": "NAME", "path": "PATH"}
_SHORT_FLAGS = {"pairs_file": ["--pairs"]}
NO_LABELS = (
    "No labels were found. Name their column or variable with --label, or give --labels-file or "
    "--pairs-file. Pictures go in one folder for each class, and queries and documents need "
    "judgements, as in qrels.tsv."
)


class CommandParser(argparse.ArgumentParser):
    """A command's parser. It knows its words early, because some flags depend on others."""

    def __init__(self, prog: str, description: str, words: Sequence[str]) -> None:
        super().__init__(prog, description=description, allow_abbrev=False)
        self._words = words

    def peek(self, flag: str) -> str | None:
        """The value given for a flag, before all the flags are declared."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument(flag, dest="value", nargs="?")
        return parser.parse_known_args(self._words)[0].value

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def flag(name: str) -> str:
    """The flag of an option or setting."""
    return "--" + name.replace("_", "-")


def add_data_flags(parser: CommandParser, *, optional: bool = False, splits: bool = True) -> None:
    """DATA, how to read and describe it, and with `splits` how to split it."""
    from metricscope.data.descriptors.catalogue import DESCRIPTORS
    from metricscope.data.samples import SAMPLES

    parser.usage = f"%(prog)s {'[DATA ...]' if optional else 'DATA [DATA ...]'} [options]"
    parser.add_argument(
        "data",
        metavar="DATA",
        nargs="*" if optional else "+",
        default=[],
        help="A table, a workbook, a .npy, .npz or .mat file, a folder or zip of pictures or "
        f"texts, or a sample: {', '.join(SAMPLES)}. Several files are joined, each as one group.",
    )
    if splits:
        _add_split_flags(parser)
    add_read_flags(parser).add_argument(
        "--descriptor",
        metavar="NAME",
        help=f"How raw items become features: {', '.join(DESCRIPTORS)}. "
        "With --help, lists its settings.",
    )
    if (name := parser.peek("--descriptor")) in DESCRIPTORS:
        _add_settings(parser, "descriptor", name, settings_of(DESCRIPTORS[name]))


def _add_split_flags(parser: CommandParser) -> None:
    from metricscope.evaluation.protocols import PROTOCOLS

    group = parser.add_argument_group("holding items out")
    group.add_argument("--seed", type=int, metavar="N", help="Seeds the split and the method.")
    meanings = "; ".join(f"{name}: {title.lower()}" for name, title in PROTOCOLS.items())
    group.add_argument(
        "--protocol",
        metavar="NAME",
        help=f"What is held out ({meanings}). By default, the strictest that the data call for.",
    )
    group.add_argument("--test-share", type=float, metavar="SHARE", help="Default: 0.25.")
    group.add_argument(
        "--recentre",
        action="store_true",
        help="Move each group to a common mean. This uses test items, though not their labels.",
    )


def add_depth_flag(parser: CommandParser) -> None:
    """--depth, for the commands that print test scores."""
    from metricscope.evaluation.ranking import DEPTH

    def depth(text: str) -> int:
        if not text.isdecimal() or int(text) < 1:
            raise argparse.ArgumentTypeError(f"use a whole number of 1 or more, not {text!r}")
        return int(text)

    about = f"The k of the scores nDCG@k and Recall@k. Default: {DEPTH}."
    parser.add_argument("--depth", type=depth, default=DEPTH, metavar="K", help=about)


def add_read_flags(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """A flag for each option of `load` that text can give. Returns their group."""
    from metricscope.data.readers.options import ReadOptions

    group = parser.add_argument_group("reading data (needed only where a file is ambiguous)")
    for option in fields(ReadOptions):
        form, choices = option.metadata["form"], option.metadata["choices"]
        if form != "object":
            listed = f" One of {', '.join(map(repr, choices))}." if choices else ""
            many: dict[str, Any] = {"nargs": "+", "action": "extend"} if form == "names" else {}
            group.add_argument(
                flag(option.name),
                *_SHORT_FLAGS.get(option.name, ()),
                dest=f"read.{option.name}",
                metavar=_METAVARS[form],
                default=argparse.SUPPRESS,
                help=option.metadata["help"] + listed,
                **many,
            )
    return group


def add_method_flags(parser: CommandParser) -> None:
    """--method, and a flag for each of that method's settings. Declare these last."""
    from metricscope.experiment.spec import Spec
    from metricscope.learners import catalogue

    parser.add_argument(
        "--method",
        metavar="NAME",
        help=f"One of {', '.join(catalogue.methods())}. Default: {Spec.method}. "
        "With --help, lists its settings.",
    )
    parser.add_argument(
        "--published",
        action="store_true",
        help="Run DRML, kDRML or set-to-set as its paper has it, without our additions and their "
        "search. The settings below then default to the paper's.",
    )
    method = catalogue.method(parser.peek("--method") or Spec.method)
    _add_settings(parser, "method", method.title, method.settings, method.implied)


def read_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options for `load` that were given."""
    return _given(args, "read")


def input_paths(args: argparse.Namespace) -> list[str]:
    """The further files and folders that the reading options name."""
    from metricscope.data.readers.options import ReadOptions

    names = {option.name for option in fields(ReadOptions) if option.metadata["form"] == "path"}
    return [path for name, path in read_options(args).items() if name in names]


def spec_from(args: argparse.Namespace) -> "Spec":
    """The Spec that the flags describe. What was not given takes the Spec's default."""
    from metricscope.experiment.provenance import AND
    from metricscope.experiment.spec import Spec

    values = {entry.name: getattr(args, entry.name, None) for entry in fields(Spec)} | {
        "data": AND.join(args.data) or None,
        "read": read_options(args),
        "settings": _given(args, "method"),
        "descriptor_settings": _given(args, "descriptor"),
    }
    return Spec.from_dict({name: value for name, value in values.items() if value is not None})


def source_of(words: list[str]) -> str | list[str]:
    """What `load` takes for these words. Only a lone one may be a sample's name."""
    return words[0] if len(words) == 1 else words


def data_from(args: argparse.Namespace, spec: "Spec") -> "Dataset":
    """Read DATA, and say what was understood."""
    from metricscope.data.loader import load

    with waiting("Reading the data"):
        data = load(source_of(args.data), **spec.read)
    say_read(data)
    return data


def study_of(data: "Dataset", spec: "Spec") -> "Study":
    """Describe and split the data."""
    from metricscope.experiment.study import Study

    if data.is_unlabelled:
        raise InputError(NO_LABELS)
    with waiting("Describing and splitting the items"):
        study = Study(spec, data)
    if study.marks:
        say(
            f"The {len(study.marks):,} pairs are taken as marks, so the labels are learned from "
            "and scored. '--protocol pairs' uses the pairs alone."
        )
    return study


def study_from(args: argparse.Namespace, spec: "Spec") -> "Study":
    """Read DATA, say what was understood, and split it."""
    return study_of(data_from(args, spec), spec)


def in_flag_words(error: InputError) -> str:
    """An error's message; for a question about a file, with the flag that answers it."""
    from metricscope.data.readers.options import AmbiguousInput, listed

    if isinstance(error, AmbiguousInput):
        return f"{error.question} Pass {flag(error.option)} with {listed(error.choices, 'or')}."
    return str(error)


def _add_settings(
    parser: argparse.ArgumentParser,
    owner: str,
    title: str,
    declared: Mapping[str, Setting],
    implied: Mapping[str, Any] | None = None,
) -> None:
    group = parser.add_argument_group(f"settings of {title}")
    for name, setting in declared.items():
        is_text = not (setting.choices or setting.limits)
        if is_text and owner != "descriptor":  # A method's other settings are objects.
            continue
        details: dict[str, Any] = {
            "dest": f"{owner}.{name}",
            "metavar": "VALUE",
            "type": str if is_text else partial(setting_value, [setting]),
            "default": argparse.SUPPRESS,
            "help": _help(setting, (implied or {}).get(name, setting.default)),
        }
        try:
            group.add_argument(flag(name), **details)
        except argparse.ArgumentError:  # another flag has that name
            group.add_argument(flag(f"{owner}_{name}"), **details)


def _help(setting: Setting, default: Any) -> str:
    if not (setting.choices or setting.limits):
        return setting.help
    takes = [str(choice).lower() for choice in setting.choices] + [AUTO] * bool(setting.trials)
    if setting.limits:
        takes.insert(0, "a whole number" if setting.whole else "a number")
    symbol = f" ({setting.symbol})" if setting.symbol else ""
    text = f"{setting.title}{symbol}. {setting.help} Takes {', '.join(dict.fromkeys(takes))}."
    return f"{text} Default: {str(default).lower()}.".replace("%", "%%")


def _given(args: argparse.Namespace, owner: str) -> dict[str, Any]:
    prefix = f"{owner}."
    return {k.removeprefix(prefix): v for k, v in vars(args).items() if k.startswith(prefix)}
