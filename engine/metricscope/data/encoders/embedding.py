"""Embedding items: from the cache where it can be, and by the network for the rest."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image

from metricscope.data.encoders import contents, extra, progress, sources
from metricscope.data.encoders.cache import Cache
from metricscope.errors import InputError

#: Part of every key. Raise it when a change to decoding or pooling outdates cached embeddings.
_RECIPE = 1


class Encoder:
    """One revision of a model, with its settings and its cache."""

    def __init__(self, model: str, revision: str, size: int | None) -> None:
        sources.check_allowed(model, revision)
        self._model, self._revision, self._size = model, revision, size
        self._cache = Cache(may_share=not sources.is_restricted())

    def texts(self, items: Sequence[Any]) -> np.ndarray:
        """An embedding for each text."""
        texts = contents.checked_texts(items)
        return self._embed(
            "texts",
            [contents.digest(text.encode()) for text in texts],
            lambda network, positions: network.batches(texts, positions),
        )

    def pictures(self, sets: Sequence[Sequence[Any]]) -> np.ndarray:
        """An embedding for each picture of each set, one after another."""
        places = [(pictures, index) for pictures in sets for index in range(len(pictures))]

        def read(position: int) -> Image.Image:
            pictures, index = places[position]
            return contents.as_photo(pictures[index], f"Picture {index}")

        return self._embed(
            "pictures",
            contents.picture_digests(sets, self._cache),
            lambda network, positions: network.batches(read, positions, self._size),
        )

    def _embed(
        self,
        takes: str,
        digests: list[bytes],
        batches: Callable[[Any, list[int]], Iterator[tuple[Sequence[int], np.ndarray]]],
    ) -> np.ndarray:
        """Equal items are embedded once. Each batch is cached at once, so a stopped run resumes."""
        size = self._size if takes == "pictures" else None
        recipe = ascii((_RECIPE, self._model, self._revision, size, takes)).encode()
        keys = [contents.digest(recipe, found) for found in digests]
        known = self._cache.get(keys)
        wanted = {key: position for position, key in enumerate(keys) if key not in known}
        if positions := list(wanted.values()):
            network, done = self._network(takes), 0
            with progress.counting(f"Embedding {takes}", len(positions)) as reach:
                for some, batch in batches(network, positions):
                    if not np.isfinite(batch).all():
                        raise InputError(f"{self._model!r} gives NaN. Choose another model.")
                    these = zip(some, batch, strict=True)
                    rows = {keys[at]: row.astype("<f4").tobytes() for at, row in these}
                    self._cache.put(rows)
                    known |= rows
                    reach(done := done + len(batch))
        joined = bytearray().join(known[key] for key in keys)
        return np.frombuffer(joined, "<f4").reshape(len(keys), -1)

    def _network(self, takes: str) -> Any:
        source = sources.locate(self._model, self._revision, takes)
        progress.tell("Loading the pretrained model")
        try:
            from metricscope.data.encoders.networks import network
        except ImportError as error:
            raise InputError(
                f"The extra 'pretrained' is broken ({error}). {extra.remedy()}"
            ) from error
        return network(source, takes)
