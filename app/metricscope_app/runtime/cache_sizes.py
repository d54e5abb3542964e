"""Keeps the prepared work of a process's Studies, such as kernels, within the limit in force."""

from metricscope.experiment.study import Study
from metricscope_app.runtime import limits


def trim_caches(studies: list[Study]) -> None:
    """Give each Study a part of the memory for prepared work, by the size of its data."""
    weights = {study: study.features.nbytes + 2**19 for study in studies}
    per_weight = limits.current().cache_bytes / max(sum(weights.values()), 1)
    for study, weight in weights.items():
        made = [vars(study)[part] for part in ("training", "development") if part in vars(study)]
        for training in made:
            training.cached.trim(weight * per_weight / len(made))
