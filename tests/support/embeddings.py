"""Small stand-ins for a pretrained model's embeddings. They lie off the origin, as real ones do."""

import numpy as np

import metricscope as ms


def make_embeddings(count, width=48, n_classes=12):
    """(X, y) whose classes differ in a few directions, which wider noise in others hides."""
    rng = np.random.default_rng(100)
    y = np.arange(count) % n_classes
    X = rng.standard_normal((count, width)) * np.where(np.arange(width) < 10, 0.5, 1.2)
    X[:, :10] += rng.standard_normal((n_classes, 10))[y]
    return (X @ np.linalg.qr(rng.standard_normal((width, width)))[0] + 1).astype(np.float32), y


_X, _Y = make_embeddings(420)
ITEMS, LABELS, QUERIES = _X[:400], _Y[:400], _X[400:]


def fitted_model(scoring):
    """A nested model of 16 dimensions, with ITEMS as its gallery."""
    learner = ms.DRML(16, loss="softmax", nested=True, scoring=scoring, max_iter=3)
    return ms.Model.of(learner.fit(ITEMS, LABELS), ms.load(ITEMS, y=LABELS))
