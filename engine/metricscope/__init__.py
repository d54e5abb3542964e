"""Metricscope: watch a distance being learned, change it while it learns, take the result home.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "metricscope.errors",
    "setting": "metricscope.settings",
    "StopReason": "metricscope.optimize.iterate",
    "Dataset": "metricscope.data.dataset",
    "load": "metricscope.data.loader",
    "ReadOptions": "metricscope.data.loader",
    "preview": "metricscope.data.loader",
    "AmbiguousInput": "metricscope.data.loader",
    "Learner": "metricscope.learners.base",
    "VectorLearner": "metricscope.learners.vector",
    "VectorMetric": "metricscope.learners.metric",
    "Step": "metricscope.learners.step",
    "methods": "metricscope.learners.catalogue",
    "register": "metricscope.learners.catalogue",
    "DRML": "metricscope.learners.drml.estimator",
    "Loss": "metricscope.learners.losses",
    "Euclidean": "metricscope.learners.euclidean",
    "SPDDistance": "metricscope.learners.spd_distance",
    "SetToSet": "metricscope.learners.set_to_set.estimator",
    "NCA": "metricscope.learners.baselines.vector.nca",
    "LMNN": "metricscope.learners.baselines.vector.lmnn",
    "ITML": "metricscope.learners.baselines.vector.itml",
    "LDML": "metricscope.learners.baselines.vector.ldml",
    "KISSME": "metricscope.learners.baselines.vector.kissme",
    "GMML": "metricscope.learners.baselines.vector.gmml",
    "LFDA": "metricscope.learners.baselines.vector.lfda",
    "SPDDR": "metricscope.learners.baselines.spd.spddr",
    "CDL": "metricscope.learners.baselines.spd.cdl",
    "RSR": "metricscope.learners.baselines.spd.rsr",
    "LEML": "metricscope.learners.baselines.spd.leml",
    "AlphaCML": "metricscope.learners.baselines.spd.alpha_cml",
    "NearestMean": "metricscope.learners.baselines.spd.nearest_mean",
    "TangentLogistic": "metricscope.learners.baselines.spd.tangent_logistic",
    "explain_distance": "metricscope.learners.explanation",
    "learned_directions": "metricscope.learners.explanation",
    "Study": "metricscope.experiment.study",
    "Run": "metricscope.experiment.live.run",
    "Model": "metricscope.experiment.model.fitted",
    "save": "metricscope.experiment.model_file",
    "load_model": "metricscope.experiment.model_file",
    "Spec": "metricscope.experiment.spec",
    "compare": "metricscope.experiment.batch.compare",
    "Comparison": "metricscope.experiment.batch.compare",
    "sweep": "metricscope.experiment.batch.sweep",
    "Sweep": "metricscope.experiment.batch.sweep",
    # The one import against the layers' direction.
    "explore": "metricscope_app.pages.notebook",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metricscope' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
