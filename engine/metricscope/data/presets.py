"""The settings that each sample opens with, so that learning is plain to see.

They belong to the samples: no learner's defaults depend on them. They were chosen on validation
items of seeds from 100 up. Whitening and denoising are off, because they would do much of the work
before step 0. DRML opens with a pair loss, whose slower progress is easier to follow.
"""

from typing import Any


def _drml(p: int, **settings: Any) -> dict[str, Any]:
    live = {"n_pairs": 5000, "whitening": 0.0, "regularization": 0.1, "max_iter": 100}
    return {"n_components": p, "loss": "threshold", **live, **settings}


def _kdrml(p: int, **settings: Any) -> dict[str, Any]:
    return _drml(p, **{"kernel": "rbf", "n_landmarks": 300, "regularization": 1.0, **settings})


def _set_to_set(p: int, m: int, **settings: Any) -> dict[str, Any]:
    as_given = {"power": 1.0, "whitening": 0.0, "denoising": 0.0}
    live = {"n_pairs": 1600, **as_given, "init": "random", "max_iter": 40}
    return {"n_components": p, "n_manifolds": m, **live, **settings}


_TOY = {"n_pairs": 2000, "sampling": "random", "max_iter": 60}

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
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
    "emg": {
        "drml": _drml(6, regularization=1.0),
        "set-to-set": _set_to_set(4, 2, sampling="random"),
    },
    "vowels": {
        "drml": _drml(6, regularization=1.0),
        "set-to-set": _set_to_set(6, 2, regularization=0.1),
    },
    "face-covariances": {
        "drml": _drml(10, loss="margin", sampling="random", regularization=1.0),
        "set-to-set": _set_to_set(2, 13),
    },
    "textures": {"drml": _drml(6, regularization=1.0), "set-to-set": _set_to_set(2, 4)},
    "clothes-sets": {"set-to-set": _set_to_set(4, 8), "drml": _drml(6, regularization=1.0)},
    "clothes-subspaces": {"kdrml": _kdrml(6, kernel="projection")},
}
