"""Files on disk and in zips, behind one interface. A zip is read in place, never extracted."""

import gzip
import io
import os
import shutil
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path, PurePosixPath
from typing import IO, Any
from weakref import WeakSet

from natsort import natsorted

from metricscope.data import limits
from metricscope.data.readers.names import tidy
from metricscope.data.readers.reading import Reading
from metricscope.errors import InputError
from metricscope.support.memory import require_memory

_SYSTEM_FILES = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon"}
#: Deflate, which zips, NumPy and MATLAB use, shrinks nothing more than 1,032 times.
_MOST_GROWTH, _ALWAYS_AFFORDABLE = 1_100, 64_000_000
_UTF8_FLAG = 0x800
#: What Windows writes a zip's names in. A few short names cannot tell more apart.
_NAME_ENCODINGS = ("cp437", "cp932", "gb18030")
_OFFERED = (*_NAME_ENCODINGS, "cp850", "cp852", "cp866", "big5", "cp949")
_LONGEST_NAME = limits.Limit(1_000, "characters", "Give the files shorter names.")
_archives: "WeakSet[Archive]" = WeakSet()


class Archive:
    """A zip that is opened once in each process, since opening reads its whole index."""

    def __init__(self, path: Path) -> None:
        self.path = path
        _archives.add(self)

    @cached_property
    def zip(self) -> zipfile.ZipFile:
        """The open zip."""
        return zipfile.ZipFile(self.path)

    @cached_property
    def is_lzma(self) -> bool:
        """Whether a member is packed by a stronger method than Deflate."""
        return any(entry.compress_type > zipfile.ZIP_DEFLATED for entry in self.zip.infolist())

    def __reduce__(self) -> tuple[Any, ...]:
        return Archive, (self.path,)


def close_archives(folder: Path) -> None:
    """Close the zips under a folder, as Windows cannot delete a file that is open."""
    for archive in list(_archives):
        if "zip" in vars(archive) and archive.path.is_relative_to(folder):
            archive.zip.close()


@dataclass(frozen=True)
class File:
    """A file to read. `name` is for people, with / between folders, and is never opened."""

    name: str
    size: int
    #: A path on disk, or the name of a member of `archive`.
    location: str
    archive: Archive | None = None
    #: The name with its folders, where `name` has been shortened.
    place: str = ""
    #: The page of a TIFF, once its pages have been listed.
    page: int | None = None

    @classmethod
    def at(cls, path: Path, name: str = "") -> "File":
        """The file at `path`."""
        return cls(tidy(name or path.name), path.stat().st_size, str(path.absolute()))

    @cached_property
    def suffix(self) -> str:
        """The name's ending in lower case, with its dot. That of table.csv.gz is .csv."""
        return suffix_of(self.name)

    @property
    def folders(self) -> tuple[str, ...]:
        """The folders in the name, the outermost first."""
        return tuple(self.name.split("/")[:-1])

    @property
    def stem(self) -> str:
        """The name without folders or ending."""
        return _without_gz(self.name).stem

    def open(self) -> IO[bytes]:
        """The contents, as a stream that seeks quickly. A .gz file is unpacked."""
        if not self.name.lower().endswith(".gz"):
            return self._stored()
        contents = io.BytesIO()
        with (
            readable_as(self.name, "a .gz file"),
            self._stored() as packed,
            gzip.open(packed) as stream,
        ):
            while contents.write(stream.read(2**24)):
                check_declared(contents.tell(), self.size, self.name)
        contents.seek(0)
        return contents

    def _stored(self) -> IO[bytes]:
        limits.FILE_BYTES.check(self.size, repr(self.name))
        if self.size == 0:
            raise InputError(f"{self.name!r} is empty. Save or export it again.")
        if self.archive is None:
            return Path(self.location).open("rb")
        contents = io.BytesIO()
        with self.archive.zip.open(self.location) as member:
            # In small pieces, since zipfile unpacks all of the LZMA data that one read takes in.
            shutil.copyfileobj(member, contents, 2**12 if self.archive.is_lzma else 2**20)
        contents.seek(0)
        return contents

    def read(self) -> bytes:
        """The contents."""
        with self.open() as stream:
            return stream.read()


def suffix_of(name: str) -> str:
    """The ending that tells a file's format, in lower case."""
    return _without_gz(name).suffix.lower()


def _without_gz(name: str) -> PurePosixPath:
    return PurePosixPath(name[:-3] if name.lower().endswith(".gz") else name)


def shared_folders(files: list[File]) -> tuple[str, ...]:
    """The outer folders that all of `files` lie in."""
    levels = zip(*(file.folders for file in files), strict=False)
    return tuple(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))


@contextmanager
def readable_as(name: str, form: str) -> Iterator[None]:
    """Turn whatever a reader library raises on a damaged file into an InputError."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        # An OSError's own text holds the full path, which a server must not show.
        cause = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
        raise InputError(
            f"{name!r} cannot be read as {form} ({cause[:200]}). Save or copy it again."
        ) from error


def check_declared(n_bytes: int, stored: int, name: str) -> None:
    """Refuse a file of `stored` bytes that declares too large a size for its contents."""
    limits.UNPACKED_BYTES.check(n_bytes, repr(name))
    if n_bytes > max(_MOST_GROWTH * stored, _ALWAYS_AFFORDABLE):
        raise InputError(
            f"{name!r} declares {n_bytes:,} bytes of data, which is more than its {stored:,} bytes "
            "can hold. Save it again."
        )
    require_memory(n_bytes, f"Reading {name!r}", limits.UNPACKED_BYTES.remedy)


def check_unpacked(archive: zipfile.ZipFile, name: str) -> None:
    """Refuse a zip, npz, workbook or model that unpacks to more than the limit."""
    unpacked = sum(entry.file_size for entry in archive.infolist())
    check_declared(unpacked, archive.start_dir, name)


def existing(path: str | os.PathLike[str]) -> Path:
    """`path`, if there is something there."""
    found = Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser can raise)
    if not os.fspath(path) or not os.path.exists(found):  # noqa: PTH110 (so can Path.exists)
        raise InputError(f"There is no file or folder {os.fspath(path)!r}. Check the path.")
    return found


def is_container(path: Path) -> bool:
    """Whether `path` is a folder or a zip."""
    return path.is_dir() or path.suffix.lower() == ".zip"


def files_in(path: Path, reading: Reading) -> list[File]:
    """The files of a folder or zip, but for system files, in natural order (2 before 10)."""
    with readable_as(path.name, "a folder" if path.is_dir() else "a zip"):
        found = _on_disk(path) if path.is_dir() else _in_zip(path, reading)
        files = list(islice(found, limits.ITEMS.most + 1))
    limits.ITEMS.check(len(files), repr(path.name))
    return natsorted(files, key=lambda file: file.name)


def _is_stray(part: str) -> bool:
    is_cache = part.startswith("cache-") and part.endswith(".arrow")  # of Hugging Face's datasets
    return is_cache or part.startswith((".", "~$")) or part.strip().casefold() in _SYSTEM_FILES


def _on_disk(root: Path) -> Iterator[File]:
    for folder, folders, names in os.walk(root, followlinks=True):
        folders[:] = [name for name in folders if not _is_stray(name)]
        for path in (Path(folder, name) for name in names if not _is_stray(name)):
            if path.is_file():
                yield File.at(path, path.relative_to(root).as_posix())


def _by_name(archive: Archive, reading: Reading) -> dict[str, zipfile.ZipInfo]:
    """A zip's members by their true names. zipfile reads those that it knows no better as cp437."""
    entries, name = archive.zip.infolist(), f"A name in {archive.path.name}"
    unmarked = [
        entry.orig_filename
        for entry in entries
        if not (entry.flag_bits & _UTF8_FLAG or entry.orig_filename.isascii())
        # They differ where zipfile has found the name in Unicode in a further field.
        if entry.filename == entry.orig_filename.replace(os.sep, "/")
    ]
    true = {}
    if unmarked:
        from metricscope.data.readers.formats.text import decode

        stored = "\0".join(unmarked).encode("cp437")
        # macOS writes UTF-8 without the flag, and `encoding` may then be meant for a table inside.
        is_utf8 = stored.decode(errors="ignore").encode() == stored
        asked = "utf-8" if is_utf8 else reading.options.encoding
        text, encoding = decode(stored, asked, name, _NAME_ENCODINGS)
        true = dict(zip(unmarked, text.split("\0"), strict=True))
        if not is_utf8:
            reading.choices["encoding"], reading.resolved["encoding"] = _OFFERED, encoding
        if asked is None:
            reading.notes.append(
                f"The names in {archive.path.name!r} were read as {encoding}. If they look wrong, "
                "set the encoding."
            )
    return {true.get(entry.orig_filename, entry.filename): entry for entry in entries}


def _in_zip(path: Path, reading: Reading) -> Iterator[File]:
    limits.FILE_BYTES.check(path.stat().st_size, repr(path.name))
    archive = Archive(path.absolute())
    check_unpacked(archive.zip, path.name)
    for name, entry in _by_name(archive, reading).items():
        parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
        if entry.is_dir() or stat.S_ISLNK(entry.external_attr >> 16) or any(map(_is_stray, parts)):
            continue
        if entry.flag_bits & 1:
            raise InputError(f"{path.name!r} has a password. Zip the files again without one.")
        if entry.compress_type == zipfile.ZIP_BZIP2:  # zipfile cannot bound what that unpacks to.
            raise InputError(f"{path.name!r} is packed with bzip2. Make an ordinary zip.")
        _LONGEST_NAME.check(len(entry.filename), f"A name in {path.name!r}")
        yield File(tidy("/".join(parts)), entry.file_size, entry.filename, archive)
