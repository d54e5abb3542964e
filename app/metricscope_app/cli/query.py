"""`metricscope query`: nearest neighbours under a saved model."""

import argparse
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metricscope.errors import InputError
from metricscope_app.cli.flags import (
    CommandParser,
    add_read_flags,
    input_paths,
    read_options,
    source_of,
)
from metricscope_app.cli.outputs import EMBEDDINGS, MATRIX, NEIGHBOURS, check_outputs
from metricscope_app.cli.terminal import say, say_read, text_table, waiting

if TYPE_CHECKING:
    from metricscope.data.dataset import Dataset
    from metricscope.experiment.model.fitted import Model
    from metricscope.experiment.model.gallery import Gallery, Matches


def configure(parser: CommandParser) -> None:
    """Declare the flags."""
    parser.usage = "%(prog)s MODEL [QUERIES ...] [options]"
    parser.epilog = (
        "Examples: metricscope query wines.msmodel new.csv -k 3; "
        'metricscope query faq.msmodel "my card is lost".'
    )
    add = parser.add_argument
    add("model", metavar="MODEL", help="A file from 'metricscope fit', ms.save or the dashboard.")
    add(
        "queries",
        metavar="QUERIES",
        nargs="*",
        default=[],
        help="New items, in any form that 'fit' reads; they need no labels. For a model of texts, "
        "also sentences in quotes. Without any, the gallery's own items are the queries.",
    )
    add(
        "--sentence",
        action="append",
        metavar="TEXT",
        help="A text to search for, even if a file has that name.",
    )
    add("--item", nargs="+", action="extend", metavar="ID", help="Query only these gallery items.")
    add("--gallery", metavar="DATA", help="Search these items, not those saved with the model.")
    add(
        "--one-group",
        action="store_true",
        help="The queries are one subject's or session's. For a model fitted with --recentre.",
    )
    add("-k", "--k", type=int, default=5, metavar="N", help="Neighbours a query. Default: 5.")
    add("--json", action="store_true", help="Print the neighbours as JSON.")
    add("--out", metavar="CSV", help="Write the neighbours to a file.")
    add("--embeddings", metavar="CSV", help="Write the queries' vectors to a file.")
    add("--matrix", metavar="NPZ", help="Write a linear model's matrix and offset to a file.")
    add_read_flags(parser)


def run(args: argparse.Namespace) -> int:
    """Write the files that are asked for, or else print the neighbours."""
    with waiting("Starting"):
        import numpy as np

        from metricscope.experiment.model_file import load_model
        from metricscope.experiment.tables import vectors_csv

    if sum(map(bool, (args.queries, args.item, args.sentence))) > 1:
        raise InputError("Two of QUERIES, --item and --sentence are given. Use one or the other.")
    kinds = (args.out, NEIGHBOURS), (args.embeddings, EMBEDDINGS), (args.matrix, MATRIX)
    outputs = [(path, kind) for path, kind in kinds if path is not None]
    inputs = [args.model, args.gallery, *args.queries, *input_paths(args)]
    check_outputs(outputs, list(filter(None, inputs)))
    with waiting("Loading the model"):
        model = load_model(args.model)

    def read(source: Any) -> "Dataset":
        if model.input_format.kind == "texts":  # which would take a str for a text
            source = Path(source) if isinstance(source, str) else list(map(Path, source))
        with waiting("Reading the data"):
            data = model.read(source, **read_options(args))
        say_read(data)
        return data

    if args.gallery:
        gallery = read(args.gallery)
        with waiting("Encoding the gallery"):
            model = model.with_gallery(gallery)
    queries = None
    if sentences := _sentences(args, model):
        queries = model.read(sentences, kind="texts")
    elif args.queries:
        queries = read(source_of(args.queries))
        if args.one_group:
            queries = replace(queries, groups=np.zeros(len(queries), int))
    files = {}
    if args.matrix is not None:
        files[args.matrix] = model.linear_map().to_npz()
    if args.embeddings is not None:
        with waiting("Encoding the items"):
            files[args.embeddings] = vectors_csv(model, _encoded(model, queries, args.item))
    if args.out is not None or args.json or not outputs:
        k, text = args.k, None
        with waiting("Searching"):
            matches = model.nearest(queries, k) if queries else model.neighbours_of(args.item, k)
            if args.out is not None:
                files[args.out] = matches.to_csv()
            if args.json:
                text = json.dumps(_records(matches), indent=2, ensure_ascii=False, default=str)
            elif args.out is None:
                text = _table(matches)
        if text is not None:
            print(text)
        _say_scores(matches)
    for path, kind in outputs:
        kind.write(path, files[path])
        say(f"Wrote {path}.")
    return 0


def _sentences(args: argparse.Namespace, model: "Model") -> list[str]:
    """The typed texts: those of --sentence, or QUERIES where none of them is a file."""
    from metricscope.experiment.model.input_format import names_a_file

    if (kind := model.input_format.kind) != "texts":
        if args.sentence:
            raise InputError(f"The model was fitted on {kind}, so it cannot search for a sentence.")
        return []
    are_files = any(os.path.exists(w) or names_a_file(w) for w in args.queries)  # noqa: PTH110
    return args.sentence or ([] if are_files else args.queries)


def _table(matches: "Matches") -> str:
    """The neighbours for a terminal. Texts are cut short, and a query's stands beside its id."""
    header, rows = matches.table()
    columns = dict(zip(header, zip(*rows, strict=True), strict=False))
    if asked := columns.pop("query text", None):
        beside = zip(columns["query"], asked, strict=True)
        columns["query"] = tuple(f"{name}: {_short(text, 30)}" for name, text in beside)
    if "neighbour text" in columns:
        columns["neighbour text"] = tuple(_short(text, 100) for text in columns["neighbour text"])
    return text_table([*columns] or header, zip(*columns.values(), strict=True), floats="#.5g")


def _short(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _say_scores(matches: "Matches") -> None:
    """Report how well a numeric target is predicted, if the queries come with its values."""
    from metricscope.evaluation.regression import regression_scores
    from metricscope.evaluation.report import SCORE_TITLES

    true = matches.queries.labels
    if matches.estimates is not None and true is not None and true.dtype.kind in "iuf":
        scores = regression_scores(true.astype(float), matches.estimates).items()
        shown = ", ".join(f"{SCORE_TITLES[name]} {value:.4g}" for name, value in scores)
        say(f"Predictions for these queries: {shown}.")


def _encoded(model: "Model", queries: "Dataset | None", ids: list[str] | None) -> "Gallery":
    if queries:
        return model.encode(queries)
    return model.searched.take(model.searched.find(ids)) if ids else model.searched


def _records(matches: "Matches") -> list[dict[str, Any]]:
    """For each query its id, its label and its neighbours. Unknown labels are None."""

    def named(items: "Gallery", position: int) -> dict[str, Any]:
        label = None if items.labels is None else items.labels.item(position)
        text = {} if items.texts is None else {"text": items.texts.item(position)}
        return {"id": items.ids.item(position), "label": label} | text

    records = []
    for query, (positions, distances) in enumerate(
        zip(matches.positions.tolist(), matches.distances.tolist(), strict=True)
    ):
        found = zip(positions, distances, strict=True)
        neighbours = [named(matches.gallery, p) | {"distance": d} for p, d in found]
        estimate = {} if matches.estimates is None else {"predicted": matches.estimates.item(query)}
        records.append(named(matches.queries, query) | estimate | {"neighbours": neighbours})
    return records
