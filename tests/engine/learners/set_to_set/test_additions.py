"""What set-to-set has beyond its paper: the blend, the classifier, and the channel weights."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import metricscope as ms
from metricscope.data.samples import SAMPLES
from metricscope.experiment.model.contents import contents
from metricscope.experiment.model_file import model_bytes
from metricscope.experiment.scorer import Scorer
from metricscope.geometry.matrices import expm, logm
from metricscope.learners.set_to_set.channels import channel_weights
from tests.support.spd_data import covariances, fixed

X, Y = covariances(40, 6), np.arange(40) % 4
PAIRS = np.triu_indices(len(X), 1)


def test_the_blend_is_its_formula_with_the_plain_weight_asked_for():
    alone, model = (fixed(plain_weight=w, power=0.5, max_iter=3).fit(X, Y) for w in (0.0, 0.6))
    metric, D = model.metric_, model.pairwise_distances(X)[PAIRS]
    learned = metric.a * np.sqrt(alone.pairwise_distances(X)[PAIRS])
    plain = metric.b * pdist(logm(X).reshape(len(X), -1), "sqeuclidean")
    assert pytest.approx((learned + plain) ** 2) == D
    assert (plain.mean(), learned.mean()) == pytest.approx((0.6, 0.4), abs=0.03)
    embeddings = model.encode(X)
    assert metric.paired(*(embeddings[side] for side in PAIRS)) == pytest.approx(D)
    assert metric.shares(*embeddings[:2]) == pytest.approx(
        alone.metric_.shares(*alone.encode(X[:2]))
    )


def test_predict_follows_classes_of_several_clusters_whatever_the_distance():
    def items(seed):
        logs = np.random.default_rng(seed).normal(size=(200, 2))
        return expm(logs[:, None] * np.eye(2)), logs.prod(axis=1) > 0

    (known, y), (new, labels) = items(100), items(101)
    model = ms.SetToSet(max_iter=0).fit(known, y)
    assert (
        model.score(new, labels) > 0.9 > 0.7 > ms.TangentLogistic().fit(known, y).score(new, labels)
    )
    unlearned = ms.SetToSet(learning=False).fit(known, y)
    assert unlearned.predict_proba(new) == pytest.approx(model.predict_proba(new))
    with pytest.warns(UserWarning, match="200 training items"):
        saved = ms.load_model(model_bytes(model))
    assert np.array_equal(saved.predict(new), model.predict(new))
    assert "holds no items" in contents(saved.distance_only())


def test_the_nearest_item_predicts_where_classes_are_too_small_to_regress_on():
    model = fixed(prediction="regression", max_iter=1)
    assert model.fit(X, Y).metric_.classifier is not None
    assert model.fit(X, np.arange(40) // 2).metric_.classifier is None


def test_alpha_and_beta_grow_where_one_eigenvalue_holds_an_artefact():
    def items(seed):
        rng, y = np.random.default_rng(seed), np.arange(200) % 4
        logs = 0.3 * np.sign(np.random.default_rng(0).normal(size=(4, 8)))[y]
        logs += rng.normal(0, 0.1, logs.shape)
        logs[np.arange(200), rng.integers(8, size=200)] += rng.normal(0, 4, 200)
        return expm(logs[:, None] * np.eye(8)), y

    whole = {"n_components": 8, "n_manifolds": 1, "sampling": "random", "divergence_rate": 5.0}
    held, free = (fixed(**whole, freeze_a=frozen).fit(*items(100)) for frozen in (True, False))
    assert free.metric_.A.min() > 2
    assert free.score(*items(101)) > held.score(*items(101)) + 0.03


def opened(sample, seed, dataset=None):
    """The study, the last metric, and its gain over plain in rank-1 and mAP, as a sample opens."""
    study = ms.Study(ms.Spec(sample, seed=seed), dataset)
    learner = study.opening_spec(ms.Spec(sample, "set-to-set", seed=seed)).learner()
    *_, last = learner.learn(study.training)
    slow = study.X.shape[1] > 8
    score = Scorer(study, study.validation, study.training, 20_000 if slow else 200_000)
    learned, plain = (
        score(metric, 0).report.scores
        for metric in (last.metric, learner.plain_metric(study.training))
    )
    return study, last.metric, [learned[name] - plain[name] for name in ("rank1", "map")]


def test_the_simulated_sources_are_found():
    study, metric, gains = opened("sources", 100)
    assert min(gains) > 0.3
    weights = channel_weights(metric, study.training.X, study.dataset.sources)
    assert np.abs(weights.learned - weights.true).mean() < 0.1 and weights.likeness > 0.9
    assert "simulated" in SAMPLES["sources"].title


@pytest.mark.parametrize(
    "sample", ["emg", "vowels", "face-covariances", "textures", "clothes-sets"]
)
def test_a_sample_ends_at_or_above_the_plain_distance(sample):
    assert np.mean([opened(sample, seed)[2] for seed in (100, 101, 102)], axis=0).min() >= 0


def test_ones_own_matrices_open_as_a_sample_does():
    sets = ms.load("clothes-sets")
    assert min(opened("mine", 100, ms.Dataset("mine", sets.X, "spd", y=sets.y))[2]) >= 0
