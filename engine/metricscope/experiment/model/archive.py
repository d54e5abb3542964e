"""Plain data and Records as a zip of one JSON document and .npy arrays. Nothing is pickled."""

import json
import math
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import fields
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from metricscope.data.limits import UNPACKED_BYTES, Limit
from metricscope.data.readers.files import check_unpacked
from metricscope.data.readers.formats.numpy_files import open_member, read_member
from metricscope.errors import InputError
from metricscope.records import Record

DOCUMENT = "model.json"
#: What the zip, JSON and .npy readers and the Records' constructors raise on damaged input.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError, SyntaxError),
    *(ValueError, TypeError, LookupError, AttributeError, MemoryError, OverflowError),
)
_TOO_LARGE = "Save it again with a smaller gallery, or with fewer dimensions."
_UNPACKED = Limit(UNPACKED_BYTES.most, UNPACKED_BYTES.unit, _TOO_LARGE)
_DOCUMENT_BYTES = Limit(10_000_000, "bytes of JSON", "Metricscope did not write it.")


def write_archive(file: IO[bytes], content: Mapping[str, Any]) -> None:
    """Write `content`. Equal content gives equal bytes: no date or machine name goes in."""
    arrays: dict[int, tuple[str, Any]] = {}

    def store(array: Any) -> str:
        return arrays.setdefault(id(array), (f"{len(arrays)}.npy", array))[0]

    document = {key: _pack(value, store) for key, value in content.items()}
    _UNPACKED.check(sum(np.asarray(array).nbytes for _, array in arrays.values()), "The model")
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), json.dumps(document, indent=1))
        for name, value in arrays.values():
            array, entry = _plain_array(value), zipfile.ZipInfo(name)
            if array.dtype.kind != "f":  # floats hardly shrink, and deflating them is slow
                entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


class Archive:
    """An archive being read: its `document`, and `unpack` for the values in that."""

    def __init__(self, source: zipfile.ZipFile, name: str) -> None:
        _UNPACKED.check(sum(entry.file_size for entry in source.infolist()), repr(name))
        check_unpacked(source, name)
        _DOCUMENT_BYTES.check(source.getinfo(DOCUMENT).file_size, repr(name))
        self._source, self._name = source, name
        self._arrays: dict[str, np.ndarray] = {}
        with open_member(source, DOCUMENT) as member:
            self.document = json.loads(member.read(_DOCUMENT_BYTES.most))

    def unpack(self, value: Any) -> Any:
        """The object that a part of the document stands for."""
        if isinstance(value, list):
            return tuple(map(self.unpack, value))
        if not isinstance(value, dict):
            return value
        if "array" in value:
            return self._array(value["array"])
        if "scalar" in value:
            return self._array(value["scalar"])[()]
        if "float" in value:
            return float(value["float"])
        entries = {key: self.unpack(entry) for key, entry in value["fields"].items()}
        if "record" not in value:
            return entries
        if value["record"] not in Record.known:
            raise InputError(
                f"{self._name!r} holds a {value['record']!r}, which is not known here. Upgrade "
                "Metricscope, or first import the code that defines that class."
            )
        record = Record.known[value["record"]]
        renamed = {stored: name for name, stored in record.stored_as.items()}
        entries = {renamed.get(key, key): entry for key, entry in entries.items()}
        return record(**record.when_not_stored | entries)

    def _array(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            self._arrays[name] = read_member(self._source, name)
        return self._arrays[name]


def _pack(value: Any, store: Callable[[Any], str]) -> Any:
    if isinstance(value, np.ndarray):
        return {"array": store(value)}
    if isinstance(value, np.number | np.bool_):  # its type decides the precision of products
        return {"scalar": store(value)}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | list):
        return [_pack(entry, store) for entry in value]
    if isinstance(value, Mapping):
        return {"fields": {key: _pack(entry, store) for key, entry in value.items()}}
    if isinstance(value, Record):
        entries = {value.stored(name): entry for name, entry in record_fields(value).items()}
        return {"record": value.stored(type(value).__name__)} | _pack(entries, store)
    raise InputError(
        f"A model file cannot hold a {type(value).__name__}. Build the metric from arrays, "
        "numbers, text, tuples and Records."
    )


def record_fields(record: Any) -> dict[str, Any]:
    """What a Record's constructor was given."""
    return {entry.name: getattr(record, entry.name) for entry in fields(record) if entry.init}


def _plain_array(value: Any) -> np.ndarray:
    array = np.asarray(value)
    if array.dtype.kind in "OT":  # as labels from pandas are
        array = np.array(array.tolist())
        return array.astype(str) if array.dtype == object else array
    # A view keeps its order of axes in memory, on which the last bit of a product depends.
    return array if array.flags.forc else array.copy(order="K")
