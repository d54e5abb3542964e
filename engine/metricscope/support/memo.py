"""Remembered preparation, which a search's trials and a dashboard's restarts share."""

from collections.abc import Callable, Hashable
from threading import RLock
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

#: Beyond this many entries the least recently used go; and so do large ones beyond their count.
_MOST_ENTRIES, _MOST_LARGE_ENTRIES, _LARGE_BYTES = 256, 24, 2**20


class Memo:
    """Results by key. Threads may share it; two that miss at once both compute."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Any, int]] = {}  # the least recently used first
        self._lock = RLock()

    def __call__(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, or what it gave when this key was last asked for."""
        entry = self._entries.get(key)
        if entry is None:
            value = compute()
            entry = value, _bytes_in(value)
        with self._lock:
            self._entries[key] = entry = self._entries.pop(key, entry)
            large = [key for key, (_, size) in self._entries.items() if size > _LARGE_BYTES]
            for stale in large[:-_MOST_LARGE_ENTRIES] + list(self._entries)[:-_MOST_ENTRIES]:
                self._drop(stale)
        return entry[0]

    def values(self) -> list[Any]:
        """The results that are remembered now."""
        with self._lock:
            return [value for value, _ in self._entries.values()]

    def trim(self, max_bytes: float) -> None:
        """Forget the least recently used results until the rest fit."""
        with self._lock:
            while sum(size for _, size in self._entries.values()) > max_bytes:
                self._drop(next(iter(self._entries)))

    def _drop(self, key: Hashable) -> None:
        """Forget a result, and those keyed on it, which would keep it in memory."""
        if key in self._entries:
            value = self._entries.pop(key)[0]
            for other in list(self._entries):
                if isinstance(other, tuple) and other[0] is value:
                    self._drop(other)


def _bytes_in(value: Any, depth: int = 4) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    parts = value if isinstance(value, tuple) else getattr(value, "__dict__", {}).values()
    return sum(_bytes_in(part, depth - 1) for part in parts) if depth else 0
