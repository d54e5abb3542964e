"""The settings that each sample opens with, so that learning is plain to see.

They belong to the samples: no learner's defaults depend on them. They were chosen on validation
items of seeds from 100 up. DRML's whitening is off, because it would do much of the work before
step 0. Set-to-set's presets add to the settings that it opens with on any data. DRML opens with a
pair loss, whose slower progress is easier to follow.
"""

from typing import Any


def _drml(p: int, **settings: Any) -> dict[str, Any]:
    live = {"n_pairs": 5000, "whitening": 0.0, "regularization": 0.1, "max_iter": 100}
    return {"n_components": p, "loss": "threshold", **live, **settings}


def _kdrml(p: int, **settings: Any) -> dict[str, Any]:
    return _drml(p, **{"kernel": "rbf", "n_landmarks": 300, "regularization": 1.0, **settings})


def _set_to_set(p: int, m: int, **settings: Any) -> dict[str, Any]:
    return {"n_components": p, "n_manifolds": m, **settings}


_TOY = {"n_pairs": 2000, "sampling": "random", "max_iter": 60}

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "groceries": {"drml": _drml(24), "kdrml": _kdrml(24, bandwidth=1.5)},
    "banking": {"drml": _drml(32, regularization=1.0), "kdrml": _kdrml(24, bandwidth=1.5)},
    "clothes": {"drml": _drml(12, beta=5.0), "kdrml": _kdrml(10, bandwidth=1.5)},
    "faces": {
        "drml": _drml(10, loss="margin", scoring="cosine", sampling="random", regularization=1.0),
        "kdrml": _kdrml(5, bandwidth=1.5),
    },
    "digits": {"drml": _drml(5), "kdrml": _kdrml(5, bandwidth=1.5)},
    "stripes": {
        "drml": _drml(1, beta=30.0, optimizer="gradient descent", **_TOY),
        "kdrml": _kdrml(2, **_TOY),
    },
    "rods": {"drml": _drml(2, beta=30.0, **_TOY), "kdrml": _kdrml(2, **_TOY)},
    "rings": {"kdrml": _kdrml(2, **_TOY), "drml": _drml(2, **_TOY)},
    "noise": {"drml": _drml(5, sampling="random", regularization=0.001)},
    "sources": {
        "set-to-set": _set_to_set(2, 2, whitening=1.0, power=1.0, plain_weight=0.0),
        "drml": _drml(3, regularization=1.0),
    },
    "emg": {
        "drml": _drml(6, regularization=1.0),
        "set-to-set": _set_to_set(4, 2, divergence_rate=1.0),
    },
    "vowels": {
        "drml": _drml(6, regularization=1.0),
        "set-to-set": _set_to_set(6, 2),
    },
    "face-covariances": {
        "drml": _drml(10, loss="margin", sampling="random", regularization=1.0),
        "set-to-set": _set_to_set(3, 9),
    },
    "textures": {
        "drml": _drml(6, regularization=1.0),
        "set-to-set": _set_to_set(2, 4, whitening=1.0, denoising=0.5),
    },
    "clothes-sets": {"set-to-set": _set_to_set(4, 8), "drml": _drml(6, regularization=1.0)},
    "clothes-subspaces": {"kdrml": _kdrml(6, kernel="projection")},
}
