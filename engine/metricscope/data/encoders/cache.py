"""Embeddings on disk, by content and model, in one SQLite file that processes can share."""

import os
import sqlite3
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path

from metricscope.errors import InputError

#: The variables that move the cache, and that cap its size in megabytes. A cap of 0 turns it off.
FOLDER, CAP = "METRICSCOPE_CACHE", "METRICSCOPE_CACHE_MB"
FILE_NAME = ".embeddings.sqlite"
_DEFAULT_MB, _KEYS_AT_ONCE, _SECONDS_TO_WAIT = 1_000, 500, 60
#: A hit is written down only if the last one is older than this many seconds.
_RECENT = 3_600
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, used REAL NOT NULL, value BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS by_use ON entries (used);
"""
_SIZE = """SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
_DROP_OLDEST = "DELETE FROM entries WHERE key IN (SELECT key FROM entries ORDER BY used LIMIT 64)"
_private: ContextVar[str | None] = ContextVar("private", default=None)


def shared_folder() -> Path:
    """The folder of the user's own cache."""
    from platformdirs import user_cache_path

    return Path(os.environ.get(FOLDER) or user_cache_path("metricscope", appauthor=False))


@contextmanager
def kept_in(folder: str | None) -> Iterator[None]:
    """Keep this thread's embeddings in an existing folder alone, so that they go when it does."""
    token = _private.set(folder or _private.get())
    try:
        yield
    finally:
        _private.reset(token)


def _cap() -> float:
    text = os.environ.get(CAP) or str(_DEFAULT_MB)
    if not text.replace(".", "", 1).isdecimal():
        raise InputError(f"{CAP} cannot be {text!r}. Use a number of megabytes, such as 500.")
    return float(text) * 1e6


class Cache:
    """Bytes by key. Past the cap, those that were used longest ago go.

    A cache that cannot be used costs only time: it warns once, and then holds nothing. No file
    stays open between calls, so its folder can be deleted at any moment.
    """

    def __init__(self, *, may_share: bool = True) -> None:
        """Without `may_share`, nothing is kept unless `kept_in` has named a folder."""
        private, self._cap = _private.get(), _cap()
        self._is_shared = private is None
        self._is_on = self._cap > 0 and (may_share or not self._is_shared)
        self._path = (shared_folder() if private is None else Path(private)) / FILE_NAME

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """The values of those keys that are held."""
        found: dict[bytes, bytes] = {}

        def read(database: sqlite3.Connection) -> None:
            now, stale = time.time(), []
            for start in range(0, len(keys), _KEYS_AT_ONCE):
                some = keys[start : start + _KEYS_AT_ONCE]
                query = f"SELECT * FROM entries WHERE key IN ({','.join('?' * len(some))})"
                for key, used, value in database.execute(query, some).fetchall():
                    found[key] = value
                    stale += [(now, key)] * (used < now - _RECENT)
            if stale:
                database.executemany("UPDATE entries SET used = ? WHERE key = ?", stale)

        if keys:
            self._transact(read)
        return found

    def put(self, values: Mapping[bytes, bytes]) -> None:
        """Keep these values, all or none."""

        def write(database: sqlite3.Connection) -> None:
            rows = ((key, time.time(), value) for key, value in values.items())
            database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)
            while database.execute(_SIZE).fetchone()[0] > self._cap:
                if not database.execute(_DROP_OLDEST).rowcount:
                    break

        if values:
            self._transact(write)

    def _transact(self, work: Callable[[sqlite3.Connection], None]) -> None:
        if not self._is_on:
            return
        try:
            if self._is_shared:
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=_SECONDS_TO_WAIT)) as database:
                database.executescript(_SCHEMA)
                with database:
                    work(database)
        except (OSError, sqlite3.Error) as error:
            self._is_on = False
            if self._is_shared:  # A private folder has simply gone with its upload.
                warnings.warn(
                    f"Embeddings are not being cached, as {self._path} cannot be used ({error}). "
                    f"Delete that file, or set {FOLDER} to another folder.",
                    stacklevel=2,
                )
