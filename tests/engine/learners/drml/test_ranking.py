import numpy as np
import pytest
from scipy.special import logsumexp

import metricscope as ms
from metricscope.learners.drml.ranking.batches import BATCH_SIZE, LabelBatches, PairBatches
from metricscope.learners.drml.ranking.cost import SoftmaxLoss, prefixes

FIXED = {
    "loss": "softmax",
    "beta": 10.0,
    "regularization": 0.1,
    "max_iter": 15,
    "init": "pca",
    "sampling": "mixed",
    "scoring": "cosine",
    "whitening": 0.5,
    "bandwidth": 1.0,
}


def softmax(p, **settings):
    return ms.DRML(p, **FIXED | settings)


def a_batch(kind, rng):
    if kind == "labels":
        return LabelBatches(np.append(rng.integers(3, size=13), 7)).draw(rng)
    pairs = np.array([[0, 5], [0, 6], [1, 6], [2, 7], [3, 8], [3, 9]])
    documents = np.arange(5, 14) if kind == "queries" else None
    weights = rng.uniform(0.2, 3, len(pairs))
    return PairBatches(14, pairs, weights, np.array([[0, 12]]), documents=documents).draw(rng)


def plain_loss(Y, batch, beta, focus, cosine):
    Y = Y / np.linalg.norm(Y, axis=1, keepdims=True) if cosine else Y
    losses, shares = [], []
    for y, weights, negative in zip(Y[batch.anchors], *batch[3:], strict=True):
        s, w = -beta * ((y - Y[batch.candidates]) ** 2).sum(axis=1), weights.astype(float)
        if w.any():
            p = logsumexp(focus * s, b=w / w.sum()) / focus if focus else s @ w / w.sum()
            losses.append(np.log1p(BATCH_SIZE * np.exp(s[negative] - p).mean()))
            shares.append(w[w > 0].mean())
    return np.average(losses, weights=shares)


@pytest.mark.parametrize("kind", ["labels", "pairs", "queries"])
@pytest.mark.parametrize("focus", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("cosine", [False, True])
def test_the_loss_is_its_formula_and_its_gradient_matches_finite_differences(kind, focus, cosine):
    rng = np.random.default_rng(100)
    batch, sharpness = a_batch(kind, rng), {5: 0.7, 2: 2.0}
    Y, direction = rng.standard_normal((2, len(batch.items), 5))
    loss = SoftmaxLoss(sharpness, focus, cosine)
    value, gradient = loss(Y, batch)
    each = [plain_loss(Y[:, :k], batch, beta, focus, cosine) for k, beta in sharpness.items()]
    assert value == pytest.approx(np.mean(each), rel=1e-9)
    ahead, behind = (loss(Y + t * direction, batch)[0] for t in (1e-6, -1e-6))
    assert np.vdot(gradient, direction) == pytest.approx((ahead - behind) / 2e-6, rel=1e-6)


def test_every_item_of_a_batch_has_a_match_however_many_classes_there_are():
    rng = np.random.default_rng(100)
    labels = rng.permutation(np.arange(20_000) // 2)
    batch = LabelBatches(labels).draw(rng)
    assert batch.positives.any(axis=1).all()
    assert (batch.negatives == (labels[batch.items, None] != labels[batch.items])).all()


def test_queries_meet_only_documents_and_bring_their_given_negatives():
    pairs, negatives = np.array([[0, 10], [0, 11], [1, 11]]), np.array([[1, 5_000]])
    batches = PairBatches(10_000, pairs, [1, 4, 2], negatives, documents=np.arange(10, 10_000))
    batch = batches.draw(np.random.default_rng(100))
    candidates = batch.items[batch.candidates]
    assert batch.items[batch.anchors].tolist() == [0, 1]
    assert candidates[:2].tolist() == [10, 11]
    assert batch.positives[:, :2].tolist() == [[0.25, 1], [0, 0.5]]
    assert (batch.negatives == (batch.positives == 0)).all()
    assert 5_000 in candidates


def test_step_0_is_whitening_and_pca():
    X, y = ms.load("digits").X[:500].astype(float), ms.load("digits").y[:500]
    within = np.cov((X - np.array([X[y == label].mean(axis=0) for label in y])).T)
    shrunk = 0.5 * within / within.diagonal().mean() + 0.5 * np.eye(64)
    Z = (X - X.mean(axis=0)) @ np.linalg.cholesky(np.linalg.inv(shrunk))
    Z = Z @ np.linalg.svd(Z)[2][:6].T
    model = softmax(6, max_iter=0, scoring="euclidean").fit(X, y)
    assert model.stop_reason_ is ms.StopReason.CLOSED_FORM
    assert np.abs(model.transform(X)) == pytest.approx(np.abs(Z), abs=1e-6)


@pytest.mark.parametrize("settings", [{}, {"kernel": "rbf", "n_landmarks": 200}, {"n_pairs": 600}])
def test_the_cost_falls_smoothly_and_new_items_gain(settings):
    data = ms.load("digits")
    X, y, test = data.X[:600], data.y[:600], (data.X[1200:], data.y[1200:])
    model = softmax(4, **settings)
    costs = np.array([step.cost for step in model.steps(X, y)])
    assert np.diff(costs).max() < 0.02 * (costs[0] - costs[-1])
    assert model.score(*test) > softmax(4, max_iter=0, **settings).fit(X, y).score(*test) + 0.03


def test_a_large_lambda_holds_the_metric_at_its_start():
    data = ms.load("rods")
    moves = []
    for weight in 0.01, 1e4:
        first, *_, last = softmax(2, regularization=weight).steps(data.X, data.y)
        moves.append(np.linalg.norm(last.parameters["L"] - first.parameters["L"]))
    assert moves[1] < 0.05 * moves[0]


def test_every_prefix_of_a_nested_embedding_is_good():
    data = ms.load("digits")
    assert prefixes(100) == [100, 8, 16, 32, 64]

    def accuracies(nested):
        Y = softmax(16, nested=nested).fit(data.X[:900], data.y[:900]).transform(data.X)
        cosine = ms.Euclidean(scoring="cosine")
        return [
            cosine.fit(Y[:900, :k], data.y[:900]).score(Y[900:, :k], data.y[900:]) for k in (4, 16)
        ]

    (short, whole), (usual_short, usual_whole) = accuracies(True), accuracies(False)
    assert short > usual_short + 0.03
    assert whole > usual_whole - 0.02
    with pytest.raises(ms.InputError, match="softmax"):
        ms.DRML.published(4, nested=True).fit(data.X, data.y)


def test_data_too_large_to_copy_give_the_same_model_from_a_memory_map(monkeypatch, tmp_path):
    data = ms.load("digits")
    np.save(tmp_path / "X.npy", data.X.astype(np.float16))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    monkeypatch.setattr("metricscope.learners.drml.estimator.SAMPLE_SIZE", 300)
    model = softmax(8, n_landmarks=2, max_iter=3)
    expected = model.fit(X, data.y).transform(X)
    monkeypatch.setattr("metricscope.learners.drml.ranking.space.MOST_KEPT", 0)
    assert model.fit(X, data.y).transform(X) == pytest.approx(expected, abs=1e-6)


def test_the_cost_on_other_items_is_the_training_cost_if_they_are_the_training_items():
    X, y = ms.load("digits").X[:100], ms.load("digits").y[:100]
    *_, step = softmax(5, max_iter=2).steps(X, y)
    assert step.label_cost(step.metric.encode(X), y) == pytest.approx(step.cost, rel=1e-4)


def test_a_live_run_has_a_validation_cost_for_every_step():
    run = ms.Run(ms.Spec("digits", "drml", FIXED | {"n_components": 5}, seed=100))
    frame = run.frame(run.reach(5))
    assert np.isfinite(frame.validation_costs).all()
    assert frame.validation_costs[-1] < frame.validation_costs[0]


def test_jitter_keeps_few_items_from_being_learned_by_heart():
    data = ms.load("clothes")
    X, y = data.X, np.unique(data.y, return_inverse=True)[1]
    gaps = []
    for jitter in 0.0, 1.0:
        *_, last = softmax(16, max_iter=60, jitter=jitter).steps(X[:300], y[:300])
        gaps.append((last.cost, last.label_cost(last.metric.encode(X[300:]), y[300:])))
    (fitted, held_out), (fitted_with, held_out_with) = gaps
    assert fitted_with > fitted
    assert held_out_with < held_out


def test_jitter_keeps_few_pairs_from_being_learned_by_heart():
    data, rng = ms.load("banking"), np.random.default_rng(100)
    X, y = data.X[::2], data.y[::2]
    first = rng.permutation(len(y))[:300]
    pairs = np.array([(i, rng.choice(np.setdiff1d(np.flatnonzero(y == y[i]), i))) for i in first])
    shares = []
    for jitter in 0.0, 1.0:
        D = softmax(32, jitter=jitter).fit(X, pairs=pairs).pairwise_distances(data.X[1::2], X)
        shares.append(np.mean(y[D.argmin(axis=1)] == data.y[1::2]))
    assert shares[1] > shares[0] + 0.02


def test_data_that_are_hard_enough_get_no_jitter():
    rng = np.random.default_rng(100)
    X, y = rng.standard_normal((600, 6)), rng.integers(5, size=600)
    without, default = (softmax(4, jitter=j).fit(X, y).transform(X) for j in (0.0, 1.0))
    assert np.array_equal(without, default)


def test_gathering_tightens_the_known_classes_and_leaves_far_items_in_place():
    data = ms.load("digits")
    X, y, known = data.X[:900], data.y[:900], data.y[:900] < 7
    loose, tight = (
        softmax(16, kernel="rbf", n_landmarks=150, gathering=share).fit(X[known], y[known])
        for share in (0.0, 0.8)
    )
    spreads = [
        np.median([model.pairwise_distances(X[y == c]).mean() for c in range(7)])
        for model in (loose, tight)
    ]
    moves = np.linalg.norm(tight.transform(X) - loose.transform(X), axis=1)
    assert spreads[1] < 0.6 * spreads[0]
    assert np.median(moves[~known]) < 0.1 * np.median(moves[known])
    assert np.linalg.norm(tight.transform(X), axis=1) == pytest.approx(1)


def test_gathering_is_chosen_only_for_a_kernel_on_many_known_classes():
    X, y = np.random.default_rng(100).standard_normal((400, 12)), np.arange(400) % 20

    def first_choice(protocol="auto", **settings):
        search = next(ms.DRML(8, **settings).search(X, y, protocol=protocol))
        return search.fallback.get("gathering", 0)

    assert first_choice(kernel="rbf") > 0
    assert first_choice() == first_choice("identities", kernel="rbf") == 0
    assert first_choice(kernel="rbf", nested=True) == 0
    assert first_choice(kernel="rbf", regularization=1.0) == 0
