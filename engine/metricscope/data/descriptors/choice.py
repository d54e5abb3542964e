"""Giving a data set its descriptor: the one asked for, else its own, else the default."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from metricscope.data.dataset import Dataset
from metricscope.data.descriptor import Descriptor
from metricscope.data.descriptors.catalogue import (
    are_photos,
    default_descriptor,
    descriptors_for,
    make_descriptor,
)
from metricscope.data.descriptors.own import OwnFunction
from metricscope.data.descriptors.pretrained import Pretrained
from metricscope.data.encoders import extra
from metricscope.data.readers.options import listed
from metricscope.errors import InputError


def described(data: Dataset, descriptor: Any) -> Dataset:
    """`data` under `load`'s option: a Descriptor, the name of one, a function, or None."""
    own = data.descriptor
    if descriptor is None:
        return data if own is not None else _by_default(data)
    if isinstance(descriptor, str):
        # A default's settings, such as a picture's size, suit these items.
        if descriptor != Pretrained.name and isinstance(own, Pretrained | None):
            own = default_descriptor(data.kind, data.items)
        is_own = own is not None and own.name == descriptor
        descriptor = own if is_own else make_descriptor(descriptor)
    return _under(data, as_descriptor(descriptor))


def as_descriptor(given: Any) -> Descriptor:
    """A Descriptor as it is, or a user's function as one."""
    return given if isinstance(given, Descriptor) else OwnFunction.of(given)


def redescribed(data: Dataset, name: str | None, settings: Mapping[str, Any]) -> Dataset:
    """`data` under a Spec's descriptor. A pretrained one keeps the settings that are not given."""
    if name is None:
        return data
    if isinstance(own := data.descriptor, Pretrained) and name == own.name:
        settings = {**({} if "model" in settings else vars(own)), **settings}
    return _under(data, make_descriptor(name, settings))


def by_formula(data: Dataset) -> Dataset:
    """`data` with the default that pictures have where no pretrained model is installed."""
    if data.kind != "pictures" or not isinstance(data.descriptor, Pretrained):
        return data
    return data.described_by(default_descriptor(data.kind, data.items))


def _by_default(data: Dataset) -> Dataset:
    could_be_photos = data.kind == "pictures" and data.scale is None and not extra.switched_off()
    if could_be_photos and are_photos(data.items):
        if extra.available():
            return data.described_by(Pretrained())
        note = "A pretrained model would compare these photos far better than their pixels do."
        data = replace(data, notes=(*data.notes, f"{note} {extra.remedy()}"))
    descriptor = default_descriptor(data.kind, data.items)
    return data if descriptor is None else data.described_by(descriptor)


def _under(data: Dataset, descriptor: Descriptor) -> Dataset:
    if data.kind not in descriptor.takes:
        fitting = list(descriptors_for(data.kind))
        raise InputError(
            f"The descriptor {descriptor.name!r} does not take {data.kind}. "
            + (f"Use {listed(fitting, 'or')}." if fitting else "They need no descriptor.")
        )
    return data if descriptor.matches(data.descriptor, data.kind) else data.described_by(descriptor)
