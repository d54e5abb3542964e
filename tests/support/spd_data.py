"""SPD matrices, and a quick set-to-set learner for them."""

import numpy as np

from metricscope.learners.set_to_set.estimator import SetToSet


def covariances(count, n, seed=0, length=None):
    frames = np.random.default_rng(seed).standard_normal((count, n, length or 3 * n))
    return frames @ frames.mT / frames.shape[2]


def fixed(**settings):
    plain = {
        "regularization": 0.1,
        "max_iter": 12,
        "sampling": "neighbours",
        "whitening": 0.0,
        "power": 1.0,
        "denoising": 0.0,
        "plain_weight": 0.0,
        "prediction": "nearest",
    }
    return SetToSet(**{"n_components": 2, "n_manifolds": 3, **plain, **settings})
