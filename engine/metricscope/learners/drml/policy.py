"""How DRML is tuned and shown."""

import math
from typing import TYPE_CHECKING, Any

from metricscope.learners.preprocessing.kernel_features import kernel_setting, kernels_to_try
from metricscope.learners.training import Training
from metricscope.learners.tuning.search import Plan, greedy
from metricscope.learners.vector import VectorPolicy
from metricscope.settings import Setting

if TYPE_CHECKING:
    from metricscope.learners.drml.estimator import DRML


class DRMLPolicy(VectorPolicy):
    """Hides the settings that have no effect, and tries the changes that matter most first."""

    learner: "DRML"

    def plan(self, training: Training) -> Plan:
        declared = self.settings_for(training)
        if not isinstance(self.learner.init, str):
            declared.pop("whitening")
        # So few dimensions are meant for a picture, which cosine scoring would make a circle.
        if (self.learner.given_dimension or math.inf) <= 3:
            declared.pop("scoring")
        # Each inner list is one question: its changes are tried in turn until one is better.
        questions: list[list[dict[str, Any]]] = [
            [{"scoring": "cosine"}],
            [{"bandwidth": 2.0}, {"bandwidth": 0.5}],
            [{"sampling": "neighbours"}, {"sampling": "random"}],
            [{"whitening": 0.9}, {"whitening": 0.0}],
            [{"loss": "logistic", "beta": 1.0}, {"loss": "margin"}],
            [{"kernel": name} for name in declared["kernel"].trials[1:]],
            [{"beta": 10.0}, {"regularization": 0.03}],
            [{"init": "discriminant"}],
            [{"beta": 30.0}],
        ]
        return greedy(self.fallback(training), questions, declared)

    def free_settings(self) -> tuple[str, ...]:
        return tuple(n for n in super().free_settings() if n != "bandwidth" or self.learner.kernel)

    def settings_for(self, training: Training) -> dict[str, Setting]:
        declared, kernel = super().settings_for(training), self.learner.kernel
        declared["kernel"] = kernel_setting(declared["kernel"], training)
        unused = {
            "bandwidth": kernel in (None, "linear", "chi2", "projection", "log-euclidean"),
            "degree": kernel != "polynomial",
            "n_landmarks": kernel is None,
            "sampling": training.supervision.pairs is not None,
            "scaling": training.kind != "vectors",
        }
        return {name: entry for name, entry in declared.items() if not unused.get(name)}

    def fallback(self, training: Training) -> dict[str, Any]:
        fixed: dict[str, Any] = {"kernel": kernels_to_try(training)[0]}
        if not isinstance(self.learner.init, str):  # a given W is in the features' own coordinates
            fixed["whitening"] = 0.0
        return {name: fixed.get(name, value) for name, value in super().fallback(training).items()}

    def live_settings(self, training: Training) -> dict[str, Any]:
        if len(training.X) < 5000:
            return {}
        p = min(32, self.learner.largest_dimension(training))
        return {"n_components": p, "n_pairs": 40_000}
