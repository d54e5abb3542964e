"""How the set-to-set metric is tuned and shown."""

from dataclasses import replace
from typing import Any

from metricscope.learners.set_to_set.settings import SetToSetSettings, count_classes
from metricscope.learners.spd_distance import affordable_eigenproblems
from metricscope.learners.training import Training
from metricscope.learners.tuning.policy import Policy
from metricscope.learners.tuning.search import Plan, greedy
from metricscope.settings import Setting, is_auto

#: The search tries p = n up to this n.
_LARGEST_WHOLE = 16
#: With more classes than this, denoising is off unless asked for, and no regression predicts.
MOST_CLASSES = 1000


class SetToSetPolicy(Policy):
    """Keeps m·p within the matrices' size, and tries the changes that matter most first."""

    learner: SetToSetSettings
    fewest_to_validate = 60

    def plan(self, training: Training) -> Plan:
        learner, n = self.learner, training.X.shape[1]
        # Cutting a matrix into blocks drops the correlations between them. Where n is small that
        # is a loss, so one whole matrix is tried. Where n is large it removes noise, so smaller
        # blocks are tried.
        shape = _sizes(replace(learner, n_components=n if n <= _LARGEST_WHOLE else 2), n)
        free = is_auto(learner.n_components) and is_auto(learner.n_manifolds)
        questions: list[list[dict[str, Any]]] = [
            [{"whitening": 1.0}],
            [{"denoising": 0.5}],
            [{"denoising": 0.0}],
            [shape] if free else [],
            [{"power": 1.0}],
            [{"sampling": "random"}],
            [{"regularization": 0.3}],
        ]
        return greedy(self.fallback(training), questions, self.settings_for(training))

    def settings_for(self, training: Training) -> dict[str, Setting]:
        declared, n = super().settings_for(training), training.X.shape[1]
        p, m = self.learner.n_components, self.learner.n_manifolds
        for name, other in ("n_components", m), ("n_manifolds", p):
            most = n if other is None or is_auto(other) else max(n // other, 1)
            declared[name] = replace(declared[name], limits=(1, most))
        if training.supervision.pairs is not None:
            del declared["sampling"]
        if training.supervision.labels is None:
            del declared["denoising"]
        return declared

    def fallback(self, training: Training) -> dict[str, Any]:
        fixed = _sizes(self.learner, training.X.shape[1])
        # Under "identities", the classes to come are not those whose means are known.
        if training.protocol == "identities" or not 0 < count_classes(training) <= MOST_CLASSES:
            fixed["denoising"] = 0.0
        return {name: fixed.get(name, value) for name, value in super().fallback(training).items()}

    def live_settings(self, training: Training) -> dict[str, Any]:
        # The run starts near the plain distance. Denoising, a discriminant start and a regression
        # would each do much of the work before step 0.
        unaided = {"denoising": 0.0, "init": "random", "prediction": "nearest"}
        descent = {"sampling": "random", "divergence_rate": 5.0, "n_pairs": 1600, "max_iter": 40}
        return unaided | descent

    def affordable_distances(self, training: Training) -> int:
        p, m = self.learner.shape_for(training.X.shape[1])
        return max(affordable_eigenproblems(p) // m, 100)


def _sizes(learner: SetToSetSettings, n: int) -> dict[str, Any]:
    return dict(zip(("n_components", "n_manifolds"), learner.shape_for(n), strict=True))
