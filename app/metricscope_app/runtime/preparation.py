"""From a Spec to a run that can be shown. This is the slow part of a restart, done in a thread."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

from metricscope.data.dataset import Dataset
from metricscope.data.descriptors.catalogue import make_descriptor
from metricscope.data.samples import load_sample
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners import catalogue
from metricscope.settings import is_auto
from metricscope_app.components.gallery.thumbnails import Thumbnails
from metricscope_app.runtime import limits
from metricscope_app.runtime.sharing import SharedRun

#: The Studies that anyone holds, and the samples' newest, which are kept for the next visitor.
_open: WeakValueDictionary[Hashable, Study] = WeakValueDictionary()
_newest: deque[Study] = deque(maxlen=3)
_lock = Lock()


def study_key(spec: Spec, dataset: Dataset | None) -> Hashable:
    """Equal where a Study can be shared. Data in memory count by identity, never by name."""
    return dataset, Study.key(spec)


@dataclass
class Studies:
    """One visitor's way to the Studies. It keeps their last one open."""

    _last: Study | None = None

    def get(self, spec: Spec, dataset: Dataset | None) -> Study:
        """The Study of a Spec. Without a `dataset`, `spec.data` must name a sample."""
        key = study_key(spec, dataset)
        study = _open.get(key) or _admit(spec, dataset or load_sample(spec.data))
        with _lock:
            self._last = study = _open.setdefault(key, study)
            if dataset is None and study not in _newest:
                _newest.append(study)
        return study


def _studies() -> list[Study]:
    with _lock:
        return list(_open.values())


def _admit(spec: Spec, dataset: Dataset) -> Study:
    described = dataset
    if spec.descriptor is not None:
        described = dataset.described_by(make_descriptor(spec.descriptor, spec.descriptor_settings))
    limits.current().admit(described, sum(study.X.nbytes for study in _studies()))
    return Study(spec, dataset)


def _trim_caches() -> None:
    """Give each Study a part of the memory for prepared work, by the size of its data."""
    weights = {study: study.X.nbytes + 2**19 for study in _studies()}
    per_weight = limits.current().cache_bytes / max(sum(weights.values()), 1)
    for study, weight in weights.items():
        made = [vars(study)[part] for part in ("training", "development") if part in vars(study)]
        for training in made:
            training.cached.trim(weight * per_weight / len(made))


def settled(spec: Spec, study: Study) -> Spec:
    """The Spec with nothing on "auto", and with a method that takes the study's kind of data."""
    if not spec.settings and study.kind not in catalogue.method(spec.method).learner.kinds:
        spec = replace(spec, method=next(iter(catalogue.methods(study.kind))))
    return replace(spec, settings=study.opening_settings(spec.method, dict(spec.settings)))


def unsettled(spec: Spec) -> Spec:
    """The Spec with the settings that its method chooses by default back on "auto"."""
    defaults = catalogue.method(spec.method).build().get_params()
    chosen = {name for name, value in defaults.items() if is_auto(value)} | {"learning"}
    return replace(spec, settings={n: v for n, v in spec.settings.items() if n not in chosen})


def changed_settings(spec: Spec, study: Study) -> dict[str, Any]:
    """Few settings that settle to those of a settled Spec."""
    usual, settings = study.opening_settings(spec.method), dict(spec.settings)
    if not all(
        value is None or isinstance(value, str | int | float) for value in settings.values()
    ):
        return settings
    few = {name: v for name, v in settings.items() if name not in usual or usual[name] != v}
    again = study.opening_settings(spec.method, few)
    return few if settings.items() <= again.items() else settings


def settle(spec: Spec, study: Study) -> dict[str, Any]:
    """The store's study and Spec, and what its controls and its link need."""
    spec = settled(spec, study)
    declared = limits.current().narrowed(spec.learner().policy.settings_for(study.training))
    changed = spec, changed_settings(spec, study)
    return {"study": study, "spec": spec, "declared": declared, "changed": changed}


def begin(spec: Spec, study: Study) -> dict[str, Any]:
    """The store's run, thumbnails and frame at step 0."""
    limits.current().check(spec.settings, spec.learner().policy.settings_for(study.training))
    run = SharedRun(spec, study)
    thumbnails = study.training.cached(
        ("thumbnails", run.task), lambda: Thumbnails.of(study, run.task)
    )
    _trim_caches()
    return {"run": run, "thumbnails": thumbnails, "frame": run.frame()}
