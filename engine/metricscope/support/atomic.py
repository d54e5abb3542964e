"""Writing a file whole or not at all, and finding out beforehand whether that will work."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from metricscope.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` once the block has ended without an error."""
    target = _target(path)
    with _draft_beside(target) as draft:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():  # a private file stays private
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


def write_file(path: PathLike, data: bytes) -> None:
    """Write `data`. If that fails, an earlier file at `path` is left as it was."""
    with replacing(path) as file:
        file.write(data)


def check_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Raise InputError if `path` cannot be written, or if writing it would destroy an input."""
    target = _target(path)
    with _draft_beside(target):
        for source in (Path(entry).expanduser() for entry in inputs):
            both_exist = os.path.exists(source) and target.exists()  # noqa: PTH110 (never raises)
            if both_exist and any(map(source.samefile, (target, *target.parents))):
                raise InputError(
                    f"Writing {os.fspath(path)!r} would overwrite the input {source.name!r}. "
                    "Choose another name."
                )


def _target(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    """An empty file in the target's folder, from where a rename is atomic."""
    draft = target.parent / f".metricscope-{secrets.token_hex(8)}.part"
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(
                f"{str(target)!r} is a folder, a device or a read-only file. Choose another name."
            )
        draft.touch(exist_ok=False)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {str(target)!r}: {error.strerror or error}. "
            "Choose a folder that exists, that you may write to, and that has room."
        ) from error
