"""The files that commands write. One replaces only an earlier output of its own kind."""

import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from metricscope.errors import InputError
from metricscope.support.atomic import check_writable, write_file


@dataclass(frozen=True)
class Output:
    """A kind of file: its name in messages, and how to know one that a command wrote."""

    title: str
    is_one: Callable[[Path], bool]

    def check(self, name: str) -> None:
        """Raise InputError if there is a file of any other kind at `name`."""
        path = Path(name).expanduser()
        if path.is_file() and path.stat().st_size and not self.is_one(path):
            raise InputError(
                f"{name!r} exists and is no {self.title} that Metricscope wrote, so it is kept. "
                "Choose another name, or delete it first."
            )

    def write(self, name: str, content: bytes) -> None:
        """Write the file, unless another has appeared there since the command began."""
        self.check(name)
        write_file(name, content)


def csv_with(header: str) -> Callable[[Path], bool]:
    """A test for the heading that `csv_bytes` writes: a byte-order mark, then quoted names."""

    def is_one(path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.fullmatch(f"\ufeff{header}\r\n".encode(), file.readline(2**24)))

    return is_one


def _is_model(path: Path) -> bool:
    from metricscope.experiment.model_file import is_model_file

    return is_model_file(path)


def _is_matrix(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            names = {name.removesuffix(".npy") for name in archive.namelist()}
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False
    return names - {"feature_names", "precision", "scale"} == {"matrix", "offset", "normalize"}


def _names_us(path: Path) -> bool:
    """Whether the file's heading has Metricscope as its producer, as ONNX files and charts do."""
    with path.open("rb") as file:
        head = file.read(2048)
    return head.startswith(b"\x08\x07\x12\x0bmetricscope") or b"Metricscope shrink" in head


MODEL = Output("model", _is_model)
MATRIX = Output("matrix file", _is_matrix)
ONNX = Output("ONNX file", _names_us)
CHART = Output("chart", _names_us)
SIZES = Output("table of sizes", csv_with('"method","dimension","precision","bytes",.*'))
NEIGHBOURS = Output("table of neighbours", csv_with('"query",.*"neighbour",.*"distance"'))
EMBEDDINGS = Output("table of embeddings", csv_with(r'"id"(,"label")?(,"z\d+")+'))
COMPARISON = Output("comparison", csv_with('"method","mean","std",.*'))
RUNS = Output("table of runs", csv_with('"method","seed",.*"error".*'))
MISLABELLED = Output("table of mislabelled items", csv_with('"item","label","suggested label",.*'))
DUPLICATES = Output("table of duplicates", csv_with('"item","duplicate of",.*'))
#: A Journal itself refuses any file that is no journal, and only ever adds lines.
JOURNAL = Output("journal", lambda path: True)


def check_outputs(outputs: Sequence[tuple[str | None, Output]], inputs: Sequence[str]) -> None:
    """Raise InputError unless each output that is asked for can be written and destroys nothing."""
    asked = [(name, kind) for name, kind in outputs if name is not None]
    for name, kind in asked:
        check_writable(name, inputs)
        kind.check(name)
    if len({Path(name).expanduser().resolve() for name, _ in asked}) < len(asked):
        raise InputError("Two outputs name the same file. Give each its own.")
