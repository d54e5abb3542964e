"""The steps of DRML with the softmax loss.

    cost = mean over anchors of the loss in cost.py + (λ/100)·‖L − L₀‖²

L = W·M^½ is the whole map, and L₀ is its start. Holding L near L₀ keeps the directions that the
training classes have no use for, which new classes need.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from metricscope.learners.drml import setup
from metricscope.learners.drml.ranking.batches import Batch, LabelBatches, batches_of
from metricscope.learners.drml.ranking.cost import FOCUS, SoftmaxLoss, prefixes
from metricscope.learners.drml.ranking.gathering import gathered
from metricscope.learners.drml.ranking.jitter import jitter_for
from metricscope.learners.drml.ranking.space import Space
from metricscope.learners.drml.settings import DRMLSettings
from metricscope.learners.preprocessing.features import Features
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.optimize.adam import averaged_adam
from metricscope.optimize.iterate import StopReason

_RATE = 0.15
#: A step has a batch for so many items, within these bounds.
_ITEMS_FOR_A_BATCH, _FEWEST_BATCHES, _MOST_BATCHES = 400, 2, 200


def ranking_steps(
    settings: DRMLSettings, training: Training, sample: Training, features: Features, p: int
) -> Iterator[Step]:
    """Learn from all of `training`. The `features` have been fitted on a `sample` of it."""
    space, start = _start(settings, training, sample, features, p)
    batches, rng = batches_of(training, settings.n_pairs), training.rng()
    # Every step's cost is taken on one batch, so that the curve shows learning and not sampling.
    shown = batches.draw(rng)
    shown_X, cosine = space.of_some(shown.items), settings.scoring == "cosine"
    lengths = prefixes(p) if settings.nested else [p]
    focus, weight = FOCUS[settings.sampling], settings.regularization / 100
    loss = SoftmaxLoss.scaled_to(shown_X @ start, lengths, settings.beta, focus, cosine)
    jitter = jitter_for(settings, training, space, batches, shown_X)

    def gradient(L: np.ndarray) -> np.ndarray:
        batch = batches.draw(rng)
        X = jitter(space[batch.items], batch.items)
        value, grad_Y = loss(X @ L, batch)
        jitter.follow(value)
        return X.T @ grad_Y + 2 * weight * (L - start)

    per_step = _batches_in_a_step(training)
    rate, previous = _RATE * float(np.linalg.norm(start)) / p**0.5, start
    for iteration, L in enumerate(averaged_adam(gradient, start, rate, per_step)):
        ranking, grad_Y = loss(shown_X @ L, shown)
        penalty = weight * float(np.square(L - start).sum())
        last = StopReason.MAX_ITERATIONS if iteration else StopReason.CLOSED_FORM
        metric = space.metric(L, cosine)
        is_last = 0 < iteration == settings.max_iter
        if is_last and settings.gathered and isinstance(batches, LabelBatches):
            metric = gathered(metric, space.features.X, sample.labels, settings.gathered)
        yield Step(
            iteration,
            ranking + penalty,
            metric,
            terms={"ranking": ranking, "regularizer": penalty},
            gradient_norm=float(np.linalg.norm(shown_X.T @ grad_Y + 2 * weight * (L - start))),
            step_size=float(np.linalg.norm(L - previous)),
            stop=last if iteration == settings.max_iter else None,
            parameters={"L": L, "M": L.T @ L},
            label_cost=partial(_label_cost, loss, penalty),
        )
        if iteration == settings.max_iter:
            return
        previous = L


def _batches_in_a_step(training: Training) -> int:
    """Over half an epoch, and more where few items fall into many classes, which settle slowly."""
    count, labels = len(training.X) // _ITEMS_FOR_A_BATCH, training.supervision.labels
    if labels is not None and training.supervision.values is None:
        n_classes = int(np.count_nonzero(np.bincount(labels)))
        count = max(count, min(n_classes // 6, len(labels) // 150, 12))
    return int(np.clip(count, _FEWEST_BATCHES, _MOST_BATCHES))


def _start(
    settings: DRMLSettings, training: Training, sample: Training, features: Features, p: int
) -> tuple[Space, np.ndarray]:
    """The coordinates to work in, and L₀ = W₀·M₀^½ in them."""
    init, dtype = settings.init, features.X.dtype
    if not isinstance(init, str):
        space, W = (
            Space(training.X, features, None),
            setup.starting_frame(sample, features, init, p),
        )
    else:
        whole = settings.kernel is not None  # its components have been cut to size already
        space = Space.whitened(training.X, sample, features, settings.whitening, p, whole)
        W = np.eye(space.width, p)
        if init != "pca" and space.basis is not None:
            W = setup.starting_frame(sample, space.features.projected(space.basis), init, p)
    return space, (W @ setup.prior_point(settings.prior, p).root).astype(dtype)


def _label_cost(
    loss: SoftmaxLoss, penalty: float, embeddings: np.ndarray, labels: np.ndarray
) -> float:
    if labels.ndim == 2:
        batch = Batch.of_grades(np.arange(len(embeddings)), labels)
    else:
        batch = LabelBatches(labels).draw(np.random.default_rng(0))
    return loss(embeddings[batch.items].astype(np.float32), batch)[0] + penalty
