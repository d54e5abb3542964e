"""The files of one drop, arriving as a single stream of bytes, in a private folder."""

import shutil
import tempfile
import weakref
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from metricscope.data.limits import UPLOAD_BYTES, Limit
from metricscope.data.readers.files import close_archives
from metricscope.data.readers.formats import pictures
from metricscope.data.readers.formats.catalogue import check_ending
from metricscope.errors import InputError
from metricscope_app.runtime import limits

FILES = Limit(50_000, "files", "Put them in a zip.")
#: More than a pretrained model looks at (256), and than Search shows (320).
_PHOTO_SIDE = 384


def size_limit() -> Limit:
    """How much one visitor may upload to this server."""
    if (most := limits.current().upload_bytes) is None:
        return UPLOAD_BYTES
    return Limit(most, "bytes", "The room shares one computer, so use a part of your data.")


def photo_side() -> int | None:
    """The shorter side that browsers scale large photos down to, where uploads have to be small."""
    return None if limits.current().upload_bytes is None else _PHOTO_SIDE


@dataclass(frozen=True, eq=False)
class Entry:
    """A file or folder that a visitor dropped. It stays on disk while its delivery is held."""

    name: str
    size: int
    delivery: "Delivery"

    @property
    def path(self) -> Path:
        """Where it is."""
        return self.delivery.folder / self.name


class Delivery:
    """The files of one drop, in a temporary folder.

    The folder is deleted by `delete`, when nothing refers to this object, or when Python exits.
    """

    def __init__(self, listing: Sequence[Sequence[Any]], held: int = 0) -> None:
        """`listing` has a visitor's [name, size] for each file; `held` bytes are here already."""
        FILES.check(len(listing), "This upload")
        self._files = deque(_checked(name, size) for name, size in listing)
        self._sizes: dict[str, int] = {}
        #: What the visitor dropped for each entry. One folder stands for all loose pictures.
        self.dropped: dict[str, set[str]] = {}
        for (name, size), (given, _) in zip(self._files, listing, strict=True):
            self._sizes[name.parts[0]] = self._sizes.get(name.parts[0], 0) + size
            self.dropped.setdefault(name.parts[0], set()).add(_parts(given)[0])
        self.size, self._received = sum(self._sizes.values()), 0
        size_limit().check(held + self.size, "This upload")
        private = Path(tempfile.mkdtemp(prefix="metricscope-")).resolve()
        self.delete = weakref.finalize(self, _delete, private)
        # Files that share a name are told apart by their folder's, which visitors then see.
        self.folder = private / "upload"
        self._written = 0

    @property
    def entries(self) -> list[Entry]:
        """The outermost files and folders."""
        return [Entry(name, size, self) for name, size in self._sizes.items()]

    def write(self, piece: bytes) -> int:
        """Add the stream's next bytes to the files that they belong to. Returns the total."""
        if len(piece) > self.size - self._received:
            raise InputError("More arrived than the files were said to hold. Drop them again.")
        rest = memoryview(piece)
        while self._files and (rest or not self._files[0][1]):
            name, size = self._files[0]
            part, rest = rest[: size - self._written], rest[size - self._written :]
            self._append(name, part)
            self._written += len(part)
            if self._written == size:
                self._files.popleft()
                self._written = 0
        self._received += len(piece)
        return self._received

    def _append(self, name: PurePosixPath, part: memoryview) -> None:
        try:
            path = (self.folder / name).resolve()
            if not path.is_relative_to(self.folder):  # a drive or a device, on Windows
                raise _unfit(str(name))
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab" if self._written else "xb") as file:
                file.write(part)
        except OSError as error:
            raise InputError(
                f"{str(name)!r} cannot be stored on the server ({error.strerror}). "
                "Rename it, or try a smaller file."
            ) from error


def _parts(name: Any) -> list[str]:
    return str(name).replace("\\", "/").split("/")


def _checked(name: Any, size: Any) -> tuple[PurePosixPath, int]:
    """A file's place in the folder, and its size. Loose pictures are put together."""
    parts = _parts(name)
    if {"", ".", ".."} & set(parts) or "\0" in str(name):
        raise _unfit(name)
    if not isinstance(size, int) or size < 0:
        raise InputError(f"The size of {name!r} is unknown. Drop it again.")
    path = PurePosixPath(*parts)
    if len(parts) == 1:
        check_ending(path.name)
    is_loose = len(parts) == 1 and path.suffix.lower() in pictures.SUFFIXES
    return "pictures" / path if is_loose else path, size


def _unfit(name: Any) -> InputError:
    return InputError(f"A file cannot be called {name!r} here. Rename it.")


def _delete(folder: Path) -> None:
    close_archives(folder)
    shutil.rmtree(folder, ignore_errors=True)
