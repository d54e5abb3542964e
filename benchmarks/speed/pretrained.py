"""The pretrained descriptor beside the plain library calls, and a second run from the cache.

The photos are the groceries sample's, saved as JPEG files of 1,024×768 pixels, and the texts are
the banking sample's. Both sides have their networks loaded before they are timed.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from PIL import Image
from sentence_transformers import SentenceTransformer
from transformers import AutoImageProcessor, AutoModel

import metricscope as ms
from benchmarks.measure import Row, against, timed
from metricscope.data.descriptors.pretrained import PICTURE_MODEL, REVISIONS, TEXT_MODEL
from metricscope.data.encoders import cache

N_PHOTOS, N_TEXTS, N_CACHED, BATCH = 64, 2_000, 1_000, 32
#: Prints the seconds from a folder or a list of texts to its embeddings, in a new process.
_AGAIN = """
import sys, time, metricscope as ms
load, source = ms.load, sys.argv[1]
if source == "texts":
    source = load("banking").items[:{count}].tolist()
start = time.perf_counter()
X = load(source, descriptor=ms.Pretrained(size=28)).X
print(time.perf_counter() - start if "torch" not in sys.modules else "inf")
"""


def _write_photos(folder: Path, count: int) -> list[Path]:
    folder.mkdir()
    photos, paths = ms.load("groceries").items, [folder / f"{i}.jpg" for i in range(count)]
    for index, path in enumerate(paths):
        Image.fromarray(photos[index]).resize((1024, 768)).save(path, quality=90)
    return paths


def _photos_by_the_library(paths: list[Path]) -> Callable[[], np.ndarray]:
    revision = REVISIONS[PICTURE_MODEL]
    processor = AutoImageProcessor.from_pretrained(PICTURE_MODEL, revision=revision, backend="pil")
    model = AutoModel.from_pretrained(PICTURE_MODEL, revision=revision)

    @torch.inference_mode()
    def embed(some: list[Path]) -> np.ndarray:
        inputs = processor([Image.open(path).convert("RGB") for path in some], return_tensors="pt")
        return model(**inputs).pooler_output.numpy()

    return lambda: np.vstack([embed(paths[i : i + BATCH]) for i in range(0, len(paths), BATCH)])


def _first_run(work: str, source: object, peer: Callable[[], np.ndarray]) -> Row:
    def ours() -> np.ndarray:
        with tempfile.TemporaryDirectory() as empty, cache.kept_in(empty):
            return ms.load(source, descriptor="pretrained").X

    (our_seconds, X), (peer_seconds, expected) = timed(ours, 2), timed(peer, 2)
    return against(work, our_seconds, peer_seconds, 1.0, sound=np.allclose(X, expected, atol=1e-3))


def _second_run(work: str, source: str) -> Row:
    command = [sys.executable, "-c", _AGAIN.format(count=N_CACHED), source]
    subprocess.run(command, check=True, capture_output=True)
    seconds = float(subprocess.run(command, check=True, capture_output=True).stdout)
    return Row(work, seconds, "s", at_most=N_CACHED / 1000, detail="a new process, after imports")


def rows() -> Iterator[Row]:
    """First runs against the libraries, and then second runs."""
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, {cache.FOLDER: name}):
        few, many = Path(name, "few"), Path(name, "many")
        paths, texts = _write_photos(few, N_PHOTOS), ms.load("banking").items[:N_TEXTS].tolist()
        _write_photos(many, N_CACHED)
        peer = _photos_by_the_library(paths)
        yield _first_run(f"Embed {N_PHOTOS} photos, against transformers", few, peer)
        model = SentenceTransformer(TEXT_MODEL, revision=REVISIONS[TEXT_MODEL])
        work = f"Embed {N_TEXTS:,} texts, against sentence-transformers"
        yield _first_run(work, texts, lambda: model.encode(texts))
        yield _second_run(f"Read and embed {N_CACHED:,} photos again", str(many))
        yield _second_run(f"Read and embed {N_CACHED:,} texts again", "texts")
