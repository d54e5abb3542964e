"""`metricscope shrink`: quality against dimension and bytes, and the model of the best size."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from metricscope.errors import InputError
from metricscope_app.cli.export import add_export_flags, check_exports, wants_files, write_exports
from metricscope_app.cli.flags import (
    CommandParser,
    add_data_flags,
    add_depth_flag,
    add_method_flags,
    input_paths,
    spec_from,
    study_from,
)
from metricscope_app.cli.outputs import CHART, SIZES
from metricscope_app.cli.terminal import progress_bar, say, text_table, waiting

if TYPE_CHECKING:
    from metricscope.experiment.sizes.shrinking import Shrinking


def configure(parser: CommandParser) -> None:
    """Declare the flags."""
    parser.epilog = (
        "Example: metricscope shrink faq.parquet --chart sizes.png --out faq.msmodel. "
        "Here DRML is nested and has up to 128 dimensions, unless its flags say otherwise."
    )
    add = parser.add_argument
    add("--chart", metavar="FILE", help="Draw the chart, as .png or .svg.")
    add("--table", metavar="CSV", help="Write every size's validation and test scores.")
    add("--score", metavar="NAME", help="Default: map_at_r; ndcg for queries, r2 for numbers.")
    add_depth_flag(parser)
    add("--json", action="store_true", help="Print the results as JSON.")
    add_export_flags(parser, "By default, the smallest that loses nothing.")
    add_data_flags(parser)
    add_method_flags(parser)


def run(args: argparse.Namespace) -> int:
    """Score every size, print the results, and write the files."""
    with waiting("Starting"):
        from metricscope.experiment.sizes.shrinking import (
            Shrinking,
            dimensions_up_to,
            usual_dimension,
        )

    spec = spec_from(args)
    inputs = [*args.data, *input_paths(args)]
    check_exports(args, inputs, (args.chart, CHART), (args.table, SIZES))
    format = Path(args.chart or "").suffix.lower().lstrip(".")
    if args.chart is not None and format not in ("png", "svg"):
        raise InputError(f"--chart cannot be {args.chart!r}. End its name with .png or .svg.")
    study = study_from(args, spec)
    learner = spec.learner()
    usual = {"nested": not spec.published, "n_components": usual_dimension(study)}
    if "nested" in learner.get_params():
        learner.set_params(**{k: v for k, v in usual.items() if k not in spec.settings})
    most = getattr(learner, "given_dimension", None)
    if most and args.dimension not in (None, *dimensions_up_to(most)):
        raise InputError(
            f"--dimension {args.dimension} would not be scored. Use one of "
            f"{dimensions_up_to(most)}, or add --n-components {args.dimension}."
        )
    shrinking = Shrinking(study, learner, args.score, spec, args.depth)
    with progress_bar("Scoring every size", "{percentage:3.0f}% |{bar:20}|", total=1.0) as bar:
        for doing in shrinking.steps():
            bar.set_postfix_str(doing, refresh=False)
            bar.update(shrinking.progress - bar.n)
    if args.json:
        print(json.dumps({"summary": shrinking.summary, "sizes": shrinking.rows()}, indent=2))
    else:
        print(_table(shrinking), "", *shrinking.summary, sep="\n")
    if args.chart is not None:
        CHART.write(args.chart, shrinking.image(format))
        say(f"Wrote {args.chart}.")
    if args.table is not None:
        SIZES.write(args.table, shrinking.to_csv())
        say(f"Wrote {args.table}.")
    if wants_files(args):
        say(f"The model is {shrinking.find(args.dimension, args.precision)}.")
        with waiting("Encoding the items"):
            model = shrinking.model(args.dimension, args.precision)
        write_exports(args, model)
    return 0


def _table(shrinking: "Shrinking") -> str:
    """A row for each method and dimension, and a column of test scores for each precision."""
    from metricscope.experiment.model.quantized import BITS

    reference, rows = shrinking.reference, dict[tuple[str, int], list[str]]()
    for size in shrinking.sizes:
        scores = " / ".join(f"{100 * value:4.1f}" for value in size.test.values())
        mark = "*" if size.loses_nothing(reference) else " "
        rows.setdefault((size.method, size.dimension), []).append(
            f"{scores}{mark} {size.bytes:>5} B"
        )
    titles = " / ".join(shrinking.titles[name] for name in reference.test)
    table = text_table(["Method", "Dimensions", *BITS], [(*key, *row) for key, row in rows.items()])
    return f"{titles} on test items, in percent. * loses nothing on validation items.\n{table}"
