"""From a Spec to a run that can be shown. This is the slow part of a restart, done in a thread."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from metricscope.data.dataset import Dataset
from metricscope.data.descriptors.choice import redescribed
from metricscope.data.samples import load_sample
from metricscope.experiment.live.frame import Frame
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners import catalogue
from metricscope.settings import Setting, is_auto
from metricscope_app.graphics.thumbnails import Thumbnails
from metricscope_app.runtime import limits
from metricscope_app.runtime.cache_sizes import trim_caches
from metricscope_app.runtime.sharing import SharedRun

#: Every Study in use. The newest few of the samples are also kept for the next visitor.
_open: WeakValueDictionary[Hashable, Study] = WeakValueDictionary()
_newest: deque[Study] = deque(maxlen=3)
_lock = Lock()


@dataclass(frozen=True, eq=False)
class Setup:
    """A request with its data prepared and its settings filled in: all that a run is made from."""

    #: The Spec, with nothing left on "auto".
    spec: Spec
    #: Data in memory that stand in for `spec.data`, or None.
    dataset: Dataset | None
    study: Study
    #: The method's settings, with the ranges that the data and the room allow.
    declared: dict[str, Setting]
    #: The settings that a link must name to give this Spec back.
    changed: dict[str, Any]


class Start(NamedTuple):
    """A run at step 0, ready to show."""

    run: SharedRun
    thumbnails: Thumbnails
    frame: Frame


def study_key(spec: Spec, dataset: Dataset | None) -> Hashable:
    """A key that is equal where a Study can be shared. Uploads of one name are kept apart."""
    return dataset, Study.key(spec)


@dataclass
class Studies:
    """Opens Studies for one visitor. Their last one stays in memory, for their next run."""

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

    def set_up(self, spec: Spec, dataset: Dataset | None) -> Setup:
        """Prepare a Spec's data, and fill in the settings that it leaves open."""
        study = self.get(spec, dataset)
        spec = _resolved(spec, study)
        declared = limits.current().narrowed(_declared(spec, study))
        return Setup(spec, dataset, study, declared, _changed_settings(spec, study))


def _studies() -> list[Study]:
    with _lock:
        return list(_open.values())


def _admit(spec: Spec, dataset: Dataset) -> Study:
    described = redescribed(dataset, spec.descriptor, spec.descriptor_settings)
    limits.current().admit(described, sum(study.X.nbytes for study in _studies()))
    return Study(spec, dataset)


def _resolved(spec: Spec, study: Study) -> Spec:
    """The Spec with nothing on "auto", and with a method that takes the study's kind of data."""
    if not spec.settings and study.kind not in catalogue.method(spec.method).learner.kinds:
        spec = spec.with_method(next(iter(catalogue.methods(study.kind))))
    return study.opening_spec(spec)


def with_auto_settings(spec: Spec) -> Spec:
    """The Spec with the settings that its method chooses by default back on "auto"."""
    defaults = catalogue.method(spec.method).build().get_params()
    chosen = {name for name, value in defaults.items() if is_auto(value)} | {"learning"}
    return replace(spec, settings={n: v for n, v in spec.settings.items() if n not in chosen})


def _changed_settings(spec: Spec, study: Study) -> dict[str, Any]:
    """The settings of a resolved Spec that differ from the usual, if they imply the others."""
    usual, settings = study.opening_settings(spec.method, {}, spec.published), dict(spec.settings)
    if not all(
        value is None or isinstance(value, str | int | float) for value in settings.values()
    ):
        return settings
    few = {name: v for name, v in settings.items() if name not in usual or usual[name] != v}
    again = study.opening_settings(spec.method, few, spec.published)
    return few if settings.items() <= again.items() else settings


def begin(setup: Setup) -> Start:
    """Start a run, or join the same one of another visitor. Raises InputError past the limits."""
    spec, study = setup.spec, setup.study
    limits.current().check(spec.settings, _declared(spec, study))
    run = SharedRun(spec, study)
    thumbnails = study.training.cached(
        ("thumbnails", run.task), lambda: Thumbnails.of(study, run.task)
    )
    trim_caches(_studies())
    return Start(run, thumbnails, run.frame())


def _declared(spec: Spec, study: Study) -> dict[str, Setting]:
    return spec.learner().policy.settings_for(study.training)
