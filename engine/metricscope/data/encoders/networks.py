"""A model's network, run by its own library. Only this module imports PyTorch, which is slow."""

import inspect
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from threading import Lock
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from metricscope.data.encoders.sources import Source
from metricscope.errors import InputError
from metricscope.support.deferred import importing

#: These make the libraries read the checked folder, and nothing else.
_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_WEIGHTS: dict[str, Any] = {"use_safetensors": True, "dtype": torch.float32}
#: On a CPU, larger batches of pictures leave the processor's cache and are slower.
_PICTURES_AT_ONCE, _TEXTS_AT_ONCE = 8, 32
_TEXTS_SORTED_TOGETHER = 4096
_loading = Lock()

#: Some items' positions, and their embeddings.
Batch = tuple[Sequence[int], np.ndarray]


def _parts(items: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


@contextmanager
def _explained(source: Source, doing: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise InputError(
            f"{source.model!r} could not {doing} ({cause}). Choose another model or other settings."
        ) from error


class TextNetwork:
    """A text model, with the tokenizer, pooling and normalisation that it came with."""

    def __init__(self, source: Source) -> None:
        with importing:  # The library would import this outside the lock.
            import sklearn.metrics  # noqa: F401
        from sentence_transformers import SentenceTransformer

        self._source, self._lock = source, Lock()  # A tokenizer serves one thread at a time.
        self._model = SentenceTransformer(str(source.folder), model_kwargs={**_WEIGHTS}, **_LOCAL)

    def batches(self, texts: Sequence[str], positions: Sequence[int]) -> Iterator[Batch]:
        """The embeddings of the texts at `positions`, some at a time.

        The library batches texts by their number of characters. By tokens, they need less padding.
        """
        for part in _parts(positions, _TEXTS_SORTED_TOGETHER):
            with self._lock, _explained(self._source, "embed these texts"):
                tokens = self._model.tokenizer([texts[at] for at in part], truncation=True)
            order = np.argsort([-len(ids) for ids in tokens["input_ids"]], kind="stable")
            for some in _parts([part[index] for index in order], 8 * _TEXTS_AT_ONCE):
                chosen = _parts([texts[at] for at in some], _TEXTS_AT_ONCE)
                with self._lock, _explained(self._source, "embed these texts"):
                    rows = [self._model.encode(batch, show_progress_bar=False) for batch in chosen]
                yield some, np.vstack(rows)


class PictureNetwork:
    """A picture model, with the resizing, cropping and pooling that it came with."""

    def __init__(self, source: Source) -> None:
        with importing:  # The library would import this outside the lock.
            import scipy.optimize  # noqa: F401
        self._source, folder = source, str(source.folder)
        # Pillow's resizing is used even where torchvision is installed, so that all machines agree.
        self._processor = transformers.AutoImageProcessor.from_pretrained(
            folder, backend="pil", **_LOCAL
        )
        model, report = transformers.AutoModel.from_pretrained(
            folder, output_loading_info=True, **_WEIGHTS, **_LOCAL
        )
        # The library fills missing layers with random numbers. A classifier has no pooling layer.
        missing = sorted(report["missing_keys"])
        self._has_pooler = not any("pooler" in name for name in missing)
        if untrained := [n for n in missing if "pooler" not in n and "mask_token" not in n]:
            raise ValueError(f"its weights lack {untrained[0]}")
        self._model = model.eval().to("cuda" if torch.cuda.is_available() else "cpu")
        self._forward = getattr(model, "get_image_features", model.forward)

    def batches(
        self, read: Callable[[int], Image.Image], positions: Sequence[int], size: int | None
    ) -> Iterator[Batch]:
        """The embeddings of some pictures at a time. The next ones are decoded meanwhile."""
        sizes = self._sizes(size)

        def prepare(position: int) -> np.ndarray:
            picture = read(position)
            with _explained(self._source, "take these pictures"):
                return self._processor(picture, **sizes)["pixel_values"][0]

        pool = ThreadPoolExecutor(2)
        jobs = (pool.submit(prepare, position) for position in positions)
        try:
            ahead: deque[Future[np.ndarray]] = deque(islice(jobs, _PICTURES_AT_ONCE))
            for some in _parts(positions, _PICTURES_AT_ONCE):
                pixels = [ahead.popleft().result() for _ in some]
                ahead.extend(islice(jobs, _PICTURES_AT_ONCE))
                with _explained(self._source, "embed these pictures"):
                    embeddings = self._pooled(np.stack(pixels), resized=bool(sizes))
                yield some, embeddings
        finally:
            pool.shutdown(cancel_futures=True)

    def _sizes(self, size: int | None) -> dict[str, dict[str, int]]:
        """The processor's sizes, scaled together so that the network sees `size` pixels."""
        crops = getattr(self._processor, "do_center_crop", False)
        own = {
            name: {side: n for side, n in dict(getattr(self._processor, name)).items() if n}
            for name in ("size", "crop_size")[: 1 + bool(crops)]
        }
        seen = min(own["crop_size" if crops else "size"].values())
        if size in (None, seen):
            return {}
        return {
            name: {side: round(n * size / seen) for side, n in sides.items()}
            for name, sides in own.items()
        }

    def _pooled(self, pixels: np.ndarray, resized: bool) -> np.ndarray:
        options: dict[str, Any] = {"pixel_values": torch.from_numpy(pixels).to(self._model.device)}
        if resized and "interpolate_pos_encoding" in inspect.signature(self._forward).parameters:
            options["interpolate_pos_encoding"] = True
        with torch.inference_mode():
            output = self._forward(**options)
        pooled = getattr(output, "pooler_output", None)
        if pooled is None or not self._has_pooler:
            states = output.last_hidden_state  # a map of features, or tokens with the class's first
            pooled = states.mean((2, 3)) if states.ndim == 4 else states[:, 0]
        return pooled.flatten(1).cpu().numpy()


def network(source: Source, takes: str) -> Any:
    """The network for "pictures" or "texts". The last two stay in memory."""
    with _loading:
        return _load(source, takes)


@lru_cache(maxsize=2)
def _load(source: Source, takes: str) -> Any:
    logging = transformers.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with _explained(source, "be loaded"):
            return (TextNetwork if takes == "texts" else PictureNetwork)(source)
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
