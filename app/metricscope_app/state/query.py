"""A Spec as the query of a URL, such as `data=faces&n_components=5&beta=3`, and back.

Anyone can write a URL. So `data` is only ever a sample's name, and `file` is only ever shown.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode

from metricscope.data.descriptors.catalogue import DESCRIPTORS, make_descriptor
from metricscope.data.samples import SAMPLES
from metricscope.errors import InputError
from metricscope.experiment.spec import Spec
from metricscope.learners import catalogue
from metricscope.settings import Setting
from metricscope_app.runtime import limits
from metricscope_app.setting_text import offered_settings, setting_value
from metricscope_app.state.store import sample_spec

#: The Spec's fields that a link gives as they are.
_FLAGS = ("recentre", "published")
_FIELDS = ("seed", "protocol", "test_share", *_FLAGS)
_FLAG = Setting(False, "", "", choices=(False, True))
_LONGEST_VALUE = 500


def to_query(
    spec: Spec, settings: Mapping[str, Any], *, own: bool, lesson: str = "", part: int = 0
) -> str:
    """The query for a Spec, on a sample or on one's `own` file, with just these `settings`.

    A lesson's `part` counts from 0 here, and from 1 in the query.
    """
    usual = Spec() if own else sample_spec(spec.data)
    entries: dict[str, Any] = {"lesson": lesson} if lesson else {}
    if lesson and part:
        entries["part"] = part + 1
    entries["file" if own else "data"] = spec.data
    if own or spec.method != usual.method:
        entries["method"] = spec.method
    entries |= settings
    for name in ("descriptor", *_FIELDS):
        if getattr(spec, name) != getattr(usual, name):
            entries[name] = getattr(spec, name)
    offered = offered_settings(DESCRIPTORS[spec.descriptor]) if spec.descriptor else {}
    entries |= {f"descriptor.{k}": v for k, v in spec.descriptor_settings.items() if k in offered}
    if own and spec.read:
        entries["read"] = json.dumps(spec.read, separators=(",", ":"))
    return urlencode(entries, quote_via=quote)


def from_query(query: Mapping[str, str], opening: Spec) -> tuple[Spec, list[str]]:
    """The Spec that a query asks for, and a sentence for each value that had to be left out.

    A query that names no data changes `opening`.
    """
    first = ("file", "data", "method", "descriptor")  # these decide what the others mean
    spec, problems = opening, []
    for name in [*(n for n in first if n in query), *(n for n in query if n not in first)]:
        try:
            if len(name) + len(query[name]) > _LONGEST_VALUE:
                raise InputError(f"The value of {name[:30]!r} is too long.")
            if name == "read" and "file" not in query:
                raise InputError("read is for an upload, and this link names none.")
            spec = _with(spec, name, query[name])
        except InputError as error:
            problems.append(str(error))
    return spec, problems


def _with(spec: Spec, name: str, text: str) -> Spec:
    if name == "file":
        return Spec(text)
    if name == "data":
        if text not in SAMPLES:
            raise InputError(f"There is no sample called {text!r}. Use {', '.join(SAMPLES)}.")
        return sample_spec(text)
    if name == "method":
        return spec.with_method(catalogue.method(text).name)
    if name == "descriptor":
        return replace(spec, descriptor=make_descriptor(text).name, descriptor_settings={})
    if name == "read":
        return replace(spec, read=_options(text))
    if name in _FIELDS:
        return replace(spec, **{name: setting_value([_FLAG] if name in _FLAGS else [], text)})
    if name.startswith("descriptor.") and spec.descriptor is not None:
        change = _setting(
            name.partition(".")[2], text, offered_settings(DESCRIPTORS[spec.descriptor])
        )
        settings = {**spec.descriptor_settings, **change}
        make_descriptor(spec.descriptor, settings)
        return replace(spec, descriptor_settings=settings)
    return spec.with_settings(**_setting(name, text, catalogue.method(spec.method).settings))


def _setting(name: str, text: str, declared: Mapping[str, Setting]) -> dict[str, Any]:
    if name not in declared or not (declared[name].choices or declared[name].limits):
        raise InputError(f"There is no setting {name!r}. Choose from {', '.join(declared)}.")
    change = {name: setting_value([declared[name]], text)}
    limits.current().check(change, declared)
    return change


def _options(text: str) -> dict[str, Any]:
    """Reading options. They wait for an upload, whose page takes only those it would offer."""
    try:
        options = json.loads(text)
    except ValueError:
        options = None
    if not isinstance(options, dict):
        raise InputError(f"read cannot be {text!r}. Copy the whole link again.")
    return options
