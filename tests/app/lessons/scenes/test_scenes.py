"""The scenes show what their formulas say."""

import numpy as np
import pytest
from scipy.linalg import eigh

from metricscope_app.lessons.library import lessons


def scene_of(lesson, part=0):
    return lessons()[lesson].parts[part].scene


def test_marking_replaces_a_pair_and_one_kind_alone_leaves_the_circle():
    scene = scene_of("metric").changed(mark="different").clicked("B").clicked("A")
    assert "AB" not in scene["same"] and "BA" in scene["different"]
    keyframe = scene.changed(same=[]).last()
    assert keyframe.values["elongation"] == 1 and "Mark a pair as same" in keyframe.caption


def test_the_wrong_pairs_on_show_agree_with_the_rates():
    scene = scene_of("roc")
    for threshold in 0.3, 0.8, 1.5:
        keyframe = scene.dragged("threshold", threshold, 0).last()
        found, (rejects, accepts) = keyframe.values, keyframe.pictures[2:]
        assert found["false_rejects"] / found["same"] == pytest.approx(1 - found["tpr"])
        assert found["false_accepts"] / found["different"] == pytest.approx(found["fpr"])
        assert bool(rejects["rows"]) == (found["tpr"] < 1)
        assert bool(accepts["rows"]) == (found["fpr"] > 0)


def test_the_divergence_is_the_formula_on_show_wherever_the_ellipses_are_dragged():
    scene, rng = scene_of("spd", 1), np.random.default_rng(100)
    for key in ["a", 0], ["b", 1], ["a", 1], ["b", 0]:
        place = rng.uniform(0.3, 1.3, 2)
        alpha, beta = rng.uniform(0.1, 2, 2)
        scene = scene.dragged(key, *place).changed(alpha=alpha, beta=beta)
        keyframe, ratios = scene.last(), eigh(*scene.matrices(), eigvals_only=True)
        inside = (alpha * ratios**beta + beta * ratios**-alpha) / (alpha + beta)
        assert keyframe.values["forward"] == pytest.approx(np.log(inside).sum() / (alpha * beta))
        (handle,) = (handle for handle in keyframe.pictures[0]["handles"] if handle[0] == key)
        np.testing.assert_allclose(handle[1], place, atol=1e-3)
