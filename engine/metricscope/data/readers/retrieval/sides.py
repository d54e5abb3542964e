"""The queries, or the documents: their embeddings, with any ids and texts that lie beside them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricscope.data.readers.companions import read_companion, read_ids
from metricscope.data.readers.files import File
from metricscope.data.readers.formats.catalogue import ARRAYS, read_variables
from metricscope.data.readers.formats.text import decode
from metricscope.data.readers.names import words
from metricscope.data.readers.options import listed
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.retrieval.names import DOCUMENT, QUERY, called
from metricscope.data.readers.tables.table import Table, cell_text
from metricscope.data.readers.tables.vectors import is_printed_vector
from metricscope.errors import InputError

_IDS = ("id", "ids", *(name for name in (*QUERY, *DOCUMENT) if name.endswith(("id", "no"))))
_TEXTS = ("title", "text", "contents", "query", "question", "passage", "body")
#: So much of a text is kept beside its embedding, to show in a gallery.
_SHOWN_LENGTH = 300


@dataclass(frozen=True, eq=False)
class Side:
    """Embeddings (N, n), ids and texts, as far as they are known. `name` is for messages."""

    name: str
    X: np.ndarray | None = None
    ids: np.ndarray | None = None
    texts: np.ndarray | None = None

    @property
    def items(self) -> np.ndarray:
        """The embeddings, or else the texts."""
        items = self.texts if self.X is None else self.X
        assert items is not None
        return items

    @property
    def shown(self) -> np.ndarray:
        """The start of each text, or "", for galleries."""
        texts = [""] * len(self.items) if self.texts is None else self.texts
        return np.array([text[:_SHOWN_LENGTH] for text in texts], dtype=object)


def as_ids(values: Sequence[object] | np.ndarray) -> np.ndarray:
    """Ids as text, which is how they are compared."""
    return np.array([cell_text(value) for value in np.asarray(values).tolist()], dtype=object)


def read_side(files: Sequence[File], what: str, reading: Reading) -> Side:
    """The files of the "queries" or the "documents" as one Side, with embeddings or else texts.

    Embeddings without ids are in the order of a list of ids, or else of the file of texts.
    """
    pieces = [_piece(file, reading) for file in files]
    embedded = [piece for piece in pieces if piece.X is not None]
    written = [piece for piece in pieces if piece.X is None and piece.texts is not None]
    if written and not embedded:
        return _joined(written)
    if not embedded:
        beside = f" in {listed([file.name for file in files], 'or')}" if files else ""
        example = "queries" if what == "queries" else "corpus"
        raise InputError(
            f"There are no embeddings of the {what}{beside}. Add {example}.npy with a row for "
            "each, a column of vectors, or their texts."
        )
    side = _joined(embedded)
    lists = [piece for piece in pieces if piece.X is None and piece.texts is None]
    assert side.X is not None
    if side.ids is None and (lists or written):
        order = _joined(lists or written)
        ids = order.ids
        if (
            lists
            and ids is not None
            and len(ids) == len(side.X) + 1
            and not re.search(r"\d", ids[0])
        ):
            ids = ids[1:]  # A heading.
        count = next((len(known) for known in (ids, order.texts) if known is not None), 0)
        if count != len(side.X):
            raise InputError(
                f"{order.name} lists {count:,} {what}, but {side.name} has {len(side.X):,} rows. "
                "Give one embedding for each, in the same order."
            )
        reading.notes.append(f"The rows of {side.name} follow the order of {order.name}.")
        side = replace(side, ids=ids, texts=order.texts)
    source = _joined(written) if written and side.texts is None else Side("")
    if side.ids is not None and source.ids is not None and source.texts is not None:
        text_of = dict(zip(source.ids, source.texts, strict=True))
        side = replace(side, texts=np.array([text_of.get(i, "") for i in side.ids], dtype=object))
    return side


def _joined(pieces: list[Side]) -> Side:
    name = " and ".join(piece.name for piece in pieces)
    if len({piece.X.shape[1] for piece in pieces if piece.X is not None}) > 1:
        raise InputError(f"The embeddings in {name} differ in length. Give those of one model.")
    parts = ([getattr(piece, field) for piece in pieces] for field in ("X", "ids", "texts"))
    return Side(name, *(None if any(p is None for p in part) else _stack(part) for part in parts))


def _stack(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _piece(file: File, reading: Reading) -> Side:
    name = repr(file.name)
    if file.suffix in ARRAYS:
        arrays = {k: v for k, v in read_variables(file, reading).items() if hasattr(v, "ndim")}
        matrices = [v for v in arrays.values() if v.ndim == 2 and v.dtype.kind in "biuf"]
        lists = {key: array for key, array in arrays.items() if array.ndim == 1}
        if len(matrices) > 1 or not (matrices or lists):
            raise InputError(f"{name} must hold one matrix of embeddings, or a list of ids.")
        ids = [lists[key] for key in (called(lists, _IDS) or lists)]
        return Side(name, matrices[0] if matrices else None, as_ids(ids[0]) if ids else None)
    if any(word.endswith("ids") for word in words(file.stem)):
        return Side(name, ids=as_ids(read_ids(file, reading)))
    if file.suffix in (".tsv", ".txt") and (side := _ids_and_texts(file, reading)):
        return side
    return _from_table(read_companion(file, reading))


def _ids_and_texts(file: File, reading: Reading) -> Side | None:
    """Lines of an id, a tab and a text, as MS MARCO has them: with no header and no quoting."""
    lines = decode(file.read(), reading.options.encoding, file.name)[0].strip().split("\n")
    first, _, text = lines[0].partition("\t")
    if " " not in text.strip() or called([first], _IDS) or is_printed_vector(text):
        return None
    ids, _, texts = zip(*(line.partition("\t") for line in lines if line.strip()), strict=True)
    whole = np.array([text.strip() for text in texts], dtype=object)
    return Side(repr(file.name), None, as_ids(ids), whole)


def _from_table(table: Table) -> Side:
    name, key = repr(table.name), called(table.columns, _IDS)[:1]
    if faults := [fault for fault in table.vectors.values() if fault]:
        raise InputError(faults[0].partition(" To do without")[0])
    if len(table.vectors) > 1:
        raise InputError(f"{name} has the vectors {listed([*table.vectors])}. Keep only one.")
    prose = [column for column in called(table.columns, _TEXTS) if not table.is_numeric(column)]
    if table.vectors:
        spread = re.compile(re.escape(next(iter(table.vectors))) + r" \d+")
        columns = list(filter(spread.fullmatch, table.columns))
    else:
        columns = [c for c in table.columns if c not in key and table.is_numeric(c)]
        # A few numbers beside a text are facts about it, such as its year.
        columns = columns if len(columns) > (7 if prose else 1) else []
    X = None
    if columns:
        is_typed = not table.worded.keys() & set(columns)
        X = table.frame[columns].to_numpy() if is_typed else np.c_[*map(table.numbers, columns)]
    if X is None and not key and not prose:
        raise InputError(f"{name} has no embeddings, ids or texts. Leave it out.")
    texts = None
    if prose:
        cells = pd.DataFrame({column: table.text(column) for column in prose}).to_numpy()
        texts = np.array([": ".join(filter(None, row)) for row in cells], object)
    return Side(name, X, table.text(key[0]) if key else None, texts)
