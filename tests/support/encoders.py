"""A stand-in for a pretrained network, and the files of a made-up model."""

import json

import numpy as np
from PIL import Image

from metricscope.data.encoders import cache, embedding, extra


class Network:
    """Gives a picture's mean colour, or counts of a text's letters, and notes what it has seen."""

    def __init__(self):
        self.seen, self.stops_after = [], None

    def batches(self, texts_or_read, positions, size=None):
        for at in positions[::-1]:  # A network may choose its own order.
            item = texts_or_read(at) if callable(texts_or_read) else texts_or_read[at]
            if len(self.seen) == self.stops_after:
                raise KeyboardInterrupt
            self.seen.append(item)
            if isinstance(item, str):
                yield [at], np.array([[len(item), item.count("a"), item.count("e")]], float)
            else:
                yield [at], np.asarray(item).mean(axis=(0, 1))[None]


def stand_in(monkeypatch, cache_folder):
    """Behave as if the extra were installed, with an empty cache and a Network, which is given."""
    network = Network()
    monkeypatch.setenv(extra.SWITCH, "on")
    monkeypatch.setenv(cache.FOLDER, str(cache_folder))
    monkeypatch.setattr(extra, "installed", lambda: True)
    monkeypatch.setattr(embedding.Encoder, "_network", lambda self, takes: network)
    return network


def write_photos(folder, count=12, side=80):
    """Noisy photos of two colours, in a folder for each."""
    rng = np.random.default_rng(100)
    for index in range(count):
        pixels = rng.integers(128, size=(side, side, 3), dtype=np.uint8)
        pixels[..., index % 2] += 100
        (place := folder / ("red", "green")[index % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(place / f"{index}.png")
    return folder


def write_model(folder, changes=None):
    """A text model's files, with no real weights. `changes` has JSON by name, or None to omit."""
    modules = [
        {"path": "", "type": "sentence_transformers.models.Transformer"},
        {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
    ]
    files = {"config.json": {"model_type": "bert"}, "modules.json": modules, "vocab.txt": ""}
    files |= {"model.safetensors": "weights", "1_Pooling/config.json": {}, **(changes or {})}
    for name, content in files.items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return folder
