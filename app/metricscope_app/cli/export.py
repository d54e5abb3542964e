"""`metricscope export`: a saved model in the forms that other programs read."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from metricscope.errors import InputError
from metricscope_app.cli.flags import CommandParser
from metricscope_app.cli.outputs import MATRIX, MODEL, ONNX, Output, check_outputs
from metricscope_app.cli.terminal import say, waiting

if TYPE_CHECKING:
    from metricscope.experiment.model.fitted import Model


def configure(parser: CommandParser) -> None:
    """Declare the flags."""
    parser.usage = "%(prog)s MODEL [options]"
    parser.epilog = "Example: metricscope export faq.msmodel --dimension 32 --onnx faq.onnx"
    parser.add_argument("model", metavar="MODEL", help="A saved model.")
    add_export_flags(parser, "By default, that of MODEL.")


def add_export_flags(parser: CommandParser, default_size: str) -> None:
    """The flags for a size, and for the files to write of a model."""
    add = parser.add_argument_group(f"the size to write. {default_size}".rstrip(".")).add_argument
    add("--dimension", type=int, metavar="N", help="Keep the first N axes.")
    add("--precision", choices=("float32", "int8", "binary"), help="How each value is stored.")
    add = parser.add_argument_group("files to write").add_argument
    add("--out", metavar="MODEL", help="The model, for 'metricscope query' and ms.load_model.")
    add("--matrix", metavar="NPZ", help="Its matrix and offset, for NumPy.")
    add("--onnx", metavar="FILE", help="An ONNX graph from features to embeddings.")
    add("--dense", metavar="FOLDER", help="A Dense module for sentence-transformers.")


def wants_files(args: argparse.Namespace) -> bool:
    """Whether any file of a model is asked for."""
    return any(path is not None for path in (args.out, args.matrix, args.onnx, args.dense))


def check_exports(
    args: argparse.Namespace, inputs: list[str], *others: tuple[str | None, Output]
) -> None:
    """Raise InputError unless these files, and the command's `others`, can all be written."""
    from metricscope.experiment.model.linear import check_dense_folder

    outputs = [(args.out, MODEL), (args.matrix, MATRIX), (args.onnx, ONNX), *others]
    check_outputs(outputs, inputs)
    if args.dense is not None:
        folder = check_dense_folder(args.dense).resolve()
        if any(name and Path(name).expanduser().resolve() == folder for name, _ in outputs):
            raise InputError("Two outputs name the same file. Give each its own.")


def write_exports(args: argparse.Namespace, model: "Model") -> None:
    """Write the files that the flags ask for."""
    from metricscope.experiment.model_file import save

    if args.out is not None:
        MODEL.check(args.out)
        with waiting("Saving"):
            contents = save(model, args.out)
        say(f"Wrote {args.out}. {contents}")
    if args.matrix is not None:
        MATRIX.write(args.matrix, model.linear_map().to_npz())
        say(f"Wrote {args.matrix}.")
    if args.onnx is not None:
        ONNX.write(args.onnx, model.linear_map().to_onnx())
        say(f"Wrote {args.onnx}.")
    if args.dense is not None:
        model.linear_map().save_dense(args.dense)
        say(f"Wrote {args.dense}. Its README.md shows how to add it to an encoder.")


def run(args: argparse.Namespace) -> int:
    """Cut the model if that is asked for, and write its files."""
    with waiting("Starting"):
        from metricscope.experiment.model_file import load_model

    if not wants_files(args):
        raise InputError("Name a file to write, with --matrix, --onnx, --dense or --out.")
    check_exports(args, [args.model])
    with waiting("Loading the model"):
        model = load_model(args.model)
    if args.dimension is not None or args.precision is not None:
        model = model.cut(args.dimension, args.precision or "float32")
    write_exports(args, model)
    return 0
