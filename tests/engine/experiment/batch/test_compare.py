import math
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from metricscope.errors import InputError
from metricscope.experiment.batch.compare import Comparison, compare
from metricscope.experiment.batch.entrants import entrants
from metricscope.experiment.batch.job import Job, Outcome
from metricscope.experiment.batch.prepared import study_of
from metricscope.experiment.batch.significance import gap
from metricscope.learners import catalogue
from metricscope.learners.baselines.vector.euclidean import Euclidean
from metricscope.learners.drml.estimator import DRML

QUICK = DRML.published(2, max_iter=5)


def blobs(n=90):
    rng = np.random.default_rng(100)
    y = np.arange(n) % 3
    return rng.normal(size=(n, 5)) + np.eye(5)[y] * 2, y


def run(data, methods, **options):
    return compare(data, methods, **{"seed": 100, "splits": 3, "progress": False, **options})


def test_a_run_scores_as_an_ordinary_fit_on_the_development_part_does():
    X, y = blobs()
    table = run((X, y), ["drml", "euclidean"], splits=[101], settings={"n_components": 2})
    parts = study_of((X, y), seed=101)[1].test
    model = DRML(2, random_state=101).fit(X[parts.train], y[parts.train])
    assert table.loc["drml", "mean"] == model.score(X[parts.held_out], y[parts.held_out])
    assert table.attrs["runs"][0]["settings"] == model.settings_


def test_the_table_sums_up_the_runs_with_the_best_first():
    table = run("stripes", [Euclidean(1), DRML.published(1, init="discriminant")], score="eer")
    runs = pd.DataFrame(table.attrs["runs"]).groupby("method")["eer"]
    assert list(table.index) == ["DRML", "Euclidean"]
    assert table["mean"].to_dict() == runs.mean().to_dict()
    assert table["std"].to_dict() == runs.std().to_dict()
    assert list(table["gap"]) == pytest.approx([0, table["mean"].diff().iloc[1]])
    assert list(table["within_noise"]) == [True, False]


def outcomes(values, n_scored=100):
    return [
        Outcome("", s, {"auc": v}, n_fitted=300, n_scored=n_scored) for s, v in enumerate(values)
    ]


def test_the_paired_t_statistic_shrinks_by_the_overlap_of_the_splits():
    a, b = np.random.default_rng(0).uniform(0.6, 0.8, (2, 8))
    t = stats.ttest_rel(a, b).statistic * math.sqrt((1 / 8) / (1 / 8 + 1 / 3))
    found = gap(outcomes(a), outcomes([*b, 0.1]), "auc")
    assert found.behind == pytest.approx((b - a).mean())
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(t), 7))


def test_with_one_split_the_number_of_test_items_decides():
    assert gap(outcomes([0.8]), outcomes([0.85]), "auc").within_noise
    assert not gap(outcomes([0.8], 5000), outcomes([0.85], 5000), "auc").within_noise


def test_baselines_are_tuned_unless_given_and_no_kernel_is_switched_on():
    methods = ["lfda", ("lfda", {"scoring": "cosine"}), "drml", QUICK]
    plain, given, drml, published = entrants(methods, {}, tune=True).values()
    assert {"scoring", "pca"} <= set(plain.policy.free_settings())
    assert given.scoring == "cosine" and given.pca == "auto"
    assert plain.kernel is None and drml.kernel is None
    assert not published.policy.free_settings()
    assert not entrants(["lfda"], {}, tune=False)["lfda"].policy.free_settings()


class Broken(Euclidean):
    def learn(self, training):
        raise ZeroDivisionError("oops")


class OnlyPredicts(Euclidean):
    abilities = ("predict",)


def test_failures_and_missing_abilities_leave_the_rest_standing(monkeypatch):
    monkeypatch.setattr(catalogue, "_METHODS", dict(catalogue._METHODS))
    catalogue.register("mine", OnlyPredicts)
    table = run(blobs(), [Broken(), "aim", "mine", "euclidean"])
    assert table["splits"].to_dict() == {"mine": 3, "euclidean": 3, "Broken": 0, "aim": 0}
    assert table.loc["Broken", "note"] == "3 of 3 runs failed: ZeroDivisionError: oops"
    assert table.loc["mine", "accuracy"] == table.loc["euclidean", "accuracy"]
    assert table.loc["mine", ["auc", "rank1"]].isna().all()


def test_groups_are_scored_by_name_and_no_split_counts_twice():
    X, y = blobs()
    X = X[:, :, None] * X[:, None, :] + np.eye(5)
    groups = np.repeat(["monday", "friday"], 45)
    table = run(X, ["euclidean"], y=y, groups=groups, splits=6, recentre=True)
    assert table.loc["euclidean", "splits"] == 2
    assert [row["group"] for row in table.attrs["groups"]] == ["friday", "monday"]
    assert "unlabelled test data" in table.loc["euclidean", "note"]
    assert "unlabelled test data" in table.attrs["caption"]


def test_pairs_alone_are_ranked_by_auc_among_the_methods_that_can_use_them():
    X, y = blobs()
    pairs = np.random.default_rng(0).integers(45, size=(300, 2)) + np.array([0, 45])
    comparison = Comparison(*study_of(X, pairs=pairs, same=y[pairs[:, 0]] == y[pairs[:, 1]]))
    assert comparison.score == "auc"
    assert "kissme" in comparison.learners and "nca" not in comparison.learners


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": []}, "list of names"),
        ({"methods": np.arange(90)}, "y=labels"),
        ({"methods": [3]}, "not a method"),
        ({"methods": ["dmrl"]}, "no method"),
        ({"settings": {"betta": 1}}, "None of these methods"),
        ({"settings": {"beta": -1}}, "beta"),
        ({"splits": 0}, "splits cannot"),
        ({"splits": 10**9}, "splits cannot"),
        ({"splits": [-1]}, "seed cannot"),
        ({"score": "f1"}, "no score"),
        ({"n_jobs": 0}, "n_jobs cannot"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        run(blobs(), **{"methods": ["drml"], **options})


def test_the_bar_is_redrawn_during_a_run(monkeypatch):
    drawn, steps, seen = threading.Event(), Job.steps, []

    def slow(*args):
        drawn.clear()
        seen.append(drawn.wait(60))
        yield from steps(*args)

    monkeypatch.setattr(sys, "stderr", SimpleNamespace(write=len, flush=drawn.set, isatty=bool))
    monkeypatch.setattr("metricscope.support.ticking._LOG_PAUSE", 0.01)
    monkeypatch.setattr(Job, "steps", slow)
    run(blobs(), ["euclidean"], splits=1, n_jobs=1, progress=True)
    assert seen == [True]
