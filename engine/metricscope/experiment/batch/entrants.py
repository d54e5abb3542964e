"""The methods of a comparison as named learners, each given the same search for settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from metricscope.errors import InputError
from metricscope.experiment.batch.transformers import Transformed, is_transformer, name_of
from metricscope.experiment.study import Study
from metricscope.learners import catalogue
from metricscope.learners.base import Learner
from metricscope.learners.inputs import check_needs
from metricscope.settings import AUTO, Setting, check_settings, settings_of


def applicable(study: Study) -> list[str]:
    """The catalogue's methods that can learn from a Study's kind of features and of supervision."""
    names = []
    for name, method in catalogue.methods(study.kind).items():
        try:
            check_needs(method.build(), study.development)
        except InputError:
            continue
        names.append(name)
    return names


def entrants(methods: Any, settings: Mapping[str, Any], tune: bool) -> dict[str, Learner]:
    """Learners by name, from a list of methods or a mapping of names to them.

    A method is a catalogue name, a (name, settings) pair, a learner or a transformer. `settings`
    go to every method that has them and was not given its own.
    """
    methods = [methods] if isinstance(methods, str) or hasattr(methods, "fit") else methods
    if not isinstance(methods, Mapping | list | tuple) or not methods:
        raise InputError("methods must be a list of names or learners. Pass labels as y=labels.")
    named = methods.items() if isinstance(methods, Mapping) else ((None, m) for m in methods)
    learners: dict[str, Learner] = {}
    for label, method in named:
        name, learner, given = _resolve(method)
        open_ = {key: entry for key, entry in settings_of(learner).items() if key not in given}
        changes: dict[str, Any] = {
            k: AUTO for k, entry in open_.items() if tune and _tunable(entry)
        }
        changes |= {key: value for key, value in settings.items() if key in open_}
        learner = replace(learner, **changes)
        check_settings(learner)
        name = stem = name if label is None else str(label)
        count = 1
        while name in learners:
            name = f"{stem} ({(count := count + 1)})"
        learners[name] = learner
    for key in settings:
        if not any(key in settings_of(learner) for learner in learners.values()):
            raise InputError(f"None of these methods has a setting {key!r}. Check its spelling.")
    return learners


def _resolve(method: Any) -> tuple[str, Learner, set[str]]:
    """A method's name, its learner, and the settings that it was given."""
    match method:
        case str():
            return _resolve((method, {}))
        case (str() as name, Mapping() as settings):
            entry = catalogue.method(name)
            return entry.name, entry.build(settings), {*entry.implied, *settings}
        case type() if issubclass(method, Learner) or is_transformer(method):
            return _resolve(method())
        case Learner():
            defaults = {name: entry.default for name, entry in settings_of(method).items()}
            given = {n for n in defaults if repr(getattr(method, n)) != repr(defaults[n])}
            return type(method).__name__, method, given
        case _ if is_transformer(method):
            return name_of(method), Transformed(method), {"transformer"}
    raise InputError(
        f"{method!r} is not a method. Use a name such as 'drml', a (name, settings) pair, a "
        "Learner, or a scikit-learn transformer, which has fit and transform."
    )


def _tunable(entry: Setting) -> bool:
    """A part that is off and whose trials would all turn it on, like a kernel, stays off."""
    return bool(entry.trials) and (entry.default is not None or None in entry.trials)
