"""What `metricscope fit` reports besides the test scores."""

import json

import numpy as np
import pytest

import metricscope as ms
from metricscope_app.cli import main


@pytest.fixture
def fit(tmp_path, capsys):
    def run(*flags, **arrays):
        np.savez(tmp_path / "d.npz", **arrays)
        assert main(["fit", str(tmp_path / "d.npz"), "--method", "lfda", *flags]) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in flags else out

    return run


def classes(count, each=12):
    rng, y = np.random.default_rng(100), np.arange(count * each) % count
    return {"X": rng.normal(size=(len(y), 60)) + 0.7 * rng.normal(size=(count, 60))[y], "y": y}


def test_ten_classes_are_also_scored_held_out(fit):
    data = classes(10)
    found = fit("--json", **data)["new_classes"]
    assert (found["protocol"], found["queries"]) == ("identities", 36)
    assert found == ms.score_new_classes(ms.LFDA(), (data["X"], data["y"])).to_dict()
    assert "scored on 36 items of 3 of those" in fit(**data)
    assert fit("--json", **classes(9))["new_classes"] is None


def test_a_test_on_new_classes_is_not_repeated(fit):
    found = fit("--json", **classes(30, each=4))
    assert found["new_classes"] == found["scores"]


def test_copies_are_counted_and_verification_is_scored(fit):
    data = {name: np.repeat(values, 2, axis=0) for name, values in classes(4).items()}
    out = fit(**data)
    assert "copies of another item: 48." in out and "Verification accuracy" in out


def test_junk_and_distractors_are_left_out_of_the_saved_fit(fit, tmp_path):
    data = classes(12)
    flags = "--json", "--out", str(tmp_path / "m.msmodel")
    found = fit(*flags, X=data["X"], y=data["y"] - 1, camera=np.arange(144) // 72)
    assert found["model_fitted_on"] == 120
