"""A Spec as it may leave this machine, in a model file, a script or a report."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import PureWindowsPath
from typing import Any

from metricscope.data.dataset import Dataset
from metricscope.data.descriptors.pretrained import Pretrained
from metricscope.data.readers.options import ReadOptions
from metricscope.data.samples import SAMPLES
from metricscope.experiment.spec import Spec

_FORMS = {option.name: option.metadata["form"] for option in fields(ReadOptions)}
#: Between the names in a Spec's `data`, where the data came from several files.
AND = " | "


def naming(files: Sequence[str]) -> str:
    """A Spec's `data` for files or folders of these names. It is never a sample's name."""
    name = AND.join(files)
    return f"./{name}" if name in SAMPLES else name


def portable(spec: Spec, dataset: Dataset | None = None) -> Spec:
    """The Spec with file names in place of paths, and without data that were passed in memory."""
    read = {
        name: _file_name(value) if _FORMS[name] == "path" else value
        for name, value in spec.read.items()
        if value is not None and _FORMS.get(name, "object") != "object"
    }
    source = dataset.name if dataset is not None and stands_in(spec, dataset) else spec.data
    name = AND.join(map(_file_name, source.split(AND)))
    spec = spec if dataset is None else naming_descriptor(spec, dataset)
    return replace(spec, data=name if name == source else naming([name]), read=read)


def naming_descriptor(spec: Spec, dataset: Dataset) -> Spec:
    """The Spec, naming the pretrained model that describes `dataset` if it would not imply it."""
    used = dataset.descriptor
    is_sample = dataset.features is not None and dataset.name == spec.data and spec.data in SAMPLES
    if not isinstance(used, Pretrained) or (is_sample and spec.descriptor is None):
        return spec
    settings = {k: v for k, v in vars(used).items() if v != getattr(Pretrained, k)}
    if spec.descriptor not in (None, used.name) or (dataset.kind == "texts" and not settings):
        return spec
    settings |= spec.descriptor_settings
    return replace(spec, descriptor=used.name, descriptor_settings=settings)


def stands_in(spec: Spec, dataset: Dataset) -> bool:
    """Whether the Spec names a sample, though other data were used."""
    return spec.data in SAMPLES and dataset.name != spec.data


def _file_name(path: Any) -> str:
    return PureWindowsPath(path).name or "."  # a Windows path splits at either kind of slash
