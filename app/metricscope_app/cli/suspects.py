"""`metricscope suspects`: the items that are probably mislabelled, and the near duplicates."""

import argparse
from itertools import islice
from typing import TYPE_CHECKING

from metricscope_app.cli.flags import (
    CommandParser,
    add_data_flags,
    data_from,
    input_paths,
    spec_from,
)
from metricscope_app.cli.outputs import DUPLICATES, MISLABELLED, Output, check_outputs
from metricscope_app.cli.terminal import say, text_table, waiting

if TYPE_CHECKING:
    from metricscope.experiment.teaching.suspects import Findings

_ROWS_SHOWN = 10


def configure(parser: CommandParser) -> None:
    """Declare the flags."""
    parser.epilog = "Example: metricscope suspects photos --mislabelled wrong.csv"
    add = parser.add_argument
    add("--mislabelled", metavar="CSV", help="Write all the probably mislabelled items.")
    add("--duplicates", metavar="CSV", help="Write all the items that repeat an earlier one.")
    add_data_flags(parser, splits=False)


def run(args: argparse.Namespace) -> int:
    """Print the clearest cases of each list, and write the files."""
    from metricscope.data.descriptors.choice import redescribed
    from metricscope.experiment.model.fitted import Model
    from metricscope.experiment.teaching.suspects import mislabelled, near_duplicates

    spec = spec_from(args)
    outputs = [(args.mislabelled, MISLABELLED), (args.duplicates, DUPLICATES)]
    check_outputs(outputs, [*args.data, *input_paths(args)])
    data = redescribed(data_from(args, spec), spec.descriptor, spec.descriptor_settings)
    has_classes = data.y is not None and data.target != "numbers"
    with waiting("Comparing the items"):
        model = Model.index(data)
        wrong = mislabelled(model) if has_classes or args.mislabelled is not None else None
        repeated = near_duplicates(model)
    if wrong is None:
        print("There are no classes, so no label is checked.")
    else:
        _report(wrong, args.mislabelled, MISLABELLED, "--mislabelled")
    print()
    _report(repeated, args.duplicates, DUPLICATES, "--duplicates")
    return 0


def _report(found: "Findings", path: str | None, output: Output, flag: str) -> None:
    print(found.summary)
    if len(found):
        header, rows = found.table()
        print(text_table(header, islice(rows, _ROWS_SHOWN), ".2f"))
    if path is not None:
        output.write(path, found.to_csv())
        say(f"Wrote {path}.")
    elif len(found) > _ROWS_SHOWN:
        print(f"These are the {_ROWS_SHOWN} clearest. {flag} FILE writes them all.")
