"""What a user can tell the readers, and the question that they ask when they are not told."""

from collections.abc import Sequence
from dataclasses import Field, dataclass, field, fields
from difflib import get_close_matches
from os import PathLike, fspath
from typing import Any, Final, get_args

from metricscope.data.dataset import ItemKind
from metricscope.data.targets import TARGETS
from metricscope.errors import InputError

#: The value of `label`, `id`, `group`, `camera` or `split` that says there is no such column.
NONE: Final = "none"
SEPARATORS: Final = {"tab": "\t", ";": ";", "|": "|", ",": ",", "space": " "}
LABEL_SEPARATORS: Final = {";": ";", "|": "|", ",": ",", "space": " "}
#: The options that name a column or variable, and the Dataset field that each fills.
ROLES: Final = {
    "label": "y",
    "id": "ids",
    "group": "groups",
    "camera": "cameras",
    "split": "is_test",
}
AXES: Final = ("rows", "columns")


class AmbiguousInput(InputError):
    """The InputError for data that can be read in several ways.

    Parameters
    ----------
    question : str
        What is in doubt, as a sentence for the user.
    option : str
        The option of `load` that settles it.
    choices : sequence
        The values that the option could take.

    Examples
    --------
    >>> import metricscope as ms
    >>> print(ms.AmbiguousInput("Which sheet holds the data?", "sheet", ["a", "b"]))
    Which sheet holds the data? Set sheet to 'a' or 'b'.
    """

    def __init__(self, question: str, option: str, choices: Sequence[Any]) -> None:
        super().__init__(question, option, tuple(choices))
        self.question, self.option, self.choices = question, option, tuple(choices)

    def __str__(self) -> str:
        return f"{self.question} Set {self.option} to {listed(self.choices, 'or')}."


def listed(values: Sequence[Any], word: str = "and", most: int = 8) -> str:
    """Values for a message: 'a', 'b' and 'c', with a count in place of a long tail."""
    shown = [repr(str(value) if isinstance(value, str) else value) for value in values[:most]]
    if len(values) > most:
        shown.append(f"{len(values) - most:,} more")
    return f" {word} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def _option(help: str, form: str = "text", choices: tuple[Any, ...] = ()) -> Any:
    return field(default=None, metadata={"help": help, "form": form, "choices": choices})


def _in_memory(help: str) -> Any:
    return _option(help, "object")


@dataclass(frozen=True, eq=False)
class ReadOptions:
    """The options of `load`, whose documentation describes each. None leaves one to the reader.

    Each field's metadata holds its `help`, its fixed `choices`, if any, and its `form`: "text",
    "number", "names" (a list of text), "path" or "object". All but objects are JSON data. A server
    must never take a "path" from a visitor.

    Examples
    --------
    >>> import metricscope as ms
    >>> ms.ReadOptions.checked(header_row="2").header_row
    2
    """

    label: str | None = _option("Column or variable of classes or numbers to predict, or 'none'.")
    target: str | None = _option(
        "Whether labels are classes, or numbers to predict.", choices=TARGETS
    )
    label_separator: str | None = _option(
        "What separates an item's labels: a mark within a cell, or 'rows' that repeat the item, or "
        "'columns' of 0 and 1.",
        choices=(*LABEL_SEPARATORS, "rows", "columns", NONE),
    )
    text: str | None = _option("The column whose texts are compared, or 'none' for the others.")
    id: str | None = _option("Column or variable that names each item, or 'none'.")
    group: str | None = _option("Column or variable of groups that a split keeps whole, or 'none'.")
    camera: str | None = _option("Column or variable of cameras, or 'none'.")
    split: str | None = _option("Column or variable that marks the test items, or 'none'.")
    features: Sequence[str] | None = _option("Use only these columns, in this order.", "names")
    ignore: Sequence[str] | None = _option("Columns or variables to leave out.", "names")
    categories: Sequence[str] | None = _option(
        "The columns to encode as categories, or 'none'.", "names"
    )
    sheet: str | None = _option("The sheet of a workbook.")
    variable: str | None = _option("The variable of a .mat or .npz file that holds the items.")
    samples: str | None = _option(
        "Whether items are rows (the first axis) or columns (the last).", choices=AXES
    )
    kind: str | None = _option("What each item is.", choices=get_args(ItemKind))
    frames: str | None = _option(
        "Whether a signal's time steps, or a set's vectors, are its rows or columns.", choices=AXES
    )
    header_row: int | None = _option("The row of column names, from 1; 0 for none.", "number")
    unnamed: str | None = _option(
        "The column without a name, if the header is one name short.", choices=("first", "last")
    )
    separator: str | None = _option(
        "What separates a text file's cells, or 'none' if each line is one cell.",
        choices=(*SEPARATORS, NONE),
    )
    text_per: str | None = _option(
        "Whether each .txt file is one text, or each of its lines.", choices=("file", "line")
    )
    decimal: str | None = _option("The decimal mark.", choices=(".", ","))
    encoding: str | None = _option("A text file's encoding, such as utf-8 or cp1252.")
    incomplete: str | None = _option(
        "What to do about cells that are empty or not numbers.",
        choices=("impute", "drop rows", "drop columns"),
    )
    similar_labels: str | None = _option(
        "What to do about labels that differ only in case or a full stop.",
        choices=("merge", "keep"),
    )
    na_labels: str | None = _option(
        "What to do about rows labelled NA or ?.", choices=("drop rows", "keep")
    )
    id_like: str | None = _option(
        "What to do about columns of whole numbers that may be ids.", choices=("drop", "keep")
    )
    match_by: str | None = _option(
        "How items without ids find their rows in a labels file: in the order of its rows, or "
        "of its ids sorted by number or name.",
        choices=("order", "number", "name"),
    )
    count_from: int | None = _option(
        "The first item's number in a list of pairs or judgements.", "number", (0, 1)
    )
    roles: Sequence[str] | None = _option(
        "What files are for, each as FILE=ROLE: items, labels, ids, pairs, queries, judgements "
        "or unused.",
        "names",
    )
    ids_file: str | None = _option("A file that lists the items' ids in their order.", "path")
    labels_file: str | None = _option("A second file of labels, groups, cameras or split.", "path")
    pairs_file: str | None = _option("A file of pairs or of triplets.", "path")
    photos: str | None = _option("A folder or zip of pictures named by the items' ids.", "path")

    descriptor: Any = _in_memory("A Descriptor, the name of one, or a function of a list of items.")
    y: Any = _in_memory("A label for each item, or a list of labels for each.")
    groups: Any = _in_memory("A group for each item.")
    cameras: Any = _in_memory("A camera for each item.")
    is_test: Any = _in_memory("A flag for each item: True for test items.")
    is_query: Any = _in_memory("A flag for each item: True for queries, as against the gallery.")
    ids: Any = _in_memory("A name for each item.")
    images: Any = _in_memory("A picture, or a picture's path, for each item.")
    pairs: Any = _in_memory("Item numbers of shape (m, 2). Alone, they are similar pairs.")
    same: Any = _in_memory("A flag for each pair: True where both items are of one class.")
    folds: Any = _in_memory("A fold for each pair.")
    relevance: Any = _in_memory("A grade for each pair: 0 if irrelevant, and more if better.")
    pair_weights: Any = _in_memory("A weight for each pair or triplet.")
    triplets: Any = _in_memory(
        "Item numbers of shape (m, 3): an anchor, a nearer and a farther one."
    )
    queries: Any = _in_memory("The queries' vectors. The items are then the documents.")
    query_ids: Any = _in_memory("A name for each query.")
    judgements: Any = _in_memory(
        "Rows of a query, a document and perhaps a grade; {query: {document: grade}}; or a path."
    )

    @classmethod
    def checked(cls, **options: Any) -> "ReadOptions":
        """Options from a caller's keywords. Raises InputError for a wrong name or value."""
        known = {entry.name: entry for entry in fields(cls)}
        for name in options.keys() - known.keys():
            close = get_close_matches(name, known) or list(known)
            raise InputError(f"There is no option {name!r}. Use {listed(close, 'or', 40)}.")
        return cls(**{name: _checked(known[name], value) for name, value in options.items()})


def _checked(option: Field[Any], value: Any) -> Any:
    form, choices = option.metadata["form"], option.metadata["choices"]
    if value is None or form == "object":
        return value
    if option.name == "roles" and isinstance(value, dict):
        value = [f"{name}={role}" for name, role in value.items()]
    if form == "names" and hasattr(value, "__iter__"):
        return (value,) if isinstance(value, str) else tuple(map(str, value))
    if not isinstance(value, str | int | PathLike) or form == "names":
        hint = " To pass the labels themselves, use y." if option.name.startswith("label") else ""
        raise InputError(
            f"{option.name} cannot be a {type(value).__name__}. {option.metadata['help']}{hint}"
        )
    value = fspath(value) if isinstance(value, PathLike) else str(value)
    if form == "number":
        if not value.isdecimal():
            raise InputError(f"{option.name} cannot be {value!r}. Use a whole number of 0 or more.")
        value = int(value)
    value = {"\t": "tab", " ": "space"}.get(value, value) if choices else value
    if choices and value not in choices:
        raise InputError(f"{option.name} cannot be {value!r}. Use {listed(choices, 'or')}.")
    return value
