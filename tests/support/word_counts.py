"""A stand-in for the pretrained model of texts, for tests of what lies around it."""

from zlib import crc32

import numpy as np

import metricscope as ms
from metricscope.data.encoders import extra
from metricscope.data.encoders.progress import tell

SENTENCES = [
    f"{start} {topic}"
    for topic in ("lost card", "exchange rate", "cash machine", "new address")
    for start in ("Help me, please:", "A question on my", 'What about the "old"', "Tell me of the")
]


def word_counts(texts):
    X = np.zeros((len(texts), 64), np.float32)
    for row, text in zip(X, texts, strict=True):
        tell("Embedding texts")
        np.add.at(row, [crc32(word.encode()) % 64 for word in text.lower().split()], 1)
    return X


def count_words_in_place_of_a_model(monkeypatch):
    monkeypatch.setattr(ms.Pretrained, "__call__", lambda self, items: word_counts(items))
    monkeypatch.setattr(extra, "available", lambda: True)
