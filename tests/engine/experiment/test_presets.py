import pytest

import metricscope as ms
from metricscope.data.samples import SAMPLES


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "noise"])
def test_each_sample_opens_with_settings_under_which_learning_shows(name):
    study = ms.Study(ms.Spec(name, seed=100))
    method = next(iter(study.dataset.presets))
    run = ms.Run(ms.Spec(name, method, study.opening_settings(method), seed=100), study)
    first, last = run.frame(), run.frame(run.reach(30))
    assert last.step.cost < 0.8 * first.step.cost
    # The questions start with so high an AUC and rank-1 that it is mAP which has room to rise.
    scores = ("map",) if name == "banking" else ("auc", "rank1")
    gains = [last.report.scores[score] - first.report.scores[score] for score in scores]
    assert max(gains) > 0.03
