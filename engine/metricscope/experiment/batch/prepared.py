"""Data made ready for many runs: read, described and checked once."""

import hashlib
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields, replace
from numbers import Integral
from typing import Any, cast

import numpy as np

from metricscope.data.dataset import Dataset, ItemKind
from metricscope.data.loader import load
from metricscope.errors import InputError
from metricscope.evaluation.protocols import split
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study

MOST_SPLITS = 1000
_SPEC_OPTIONS = ("seed", "protocol", "test_share", "recentre", "descriptor_settings")


def digest(*parts: Any) -> str:
    """A hash of arrays by their content, and of anything else by its repr."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(np.ascontiguousarray(part).data)
            part = part.dtype.str, part.shape
        hashed.update(f"{part!r};".encode())
    return hashed.hexdigest()[:32]


def study_of(data: Any, **options: Any) -> tuple[Spec, Study]:
    """The Spec and Study of a Spec, a sample's name, a path, a Dataset, X, or (X, y).

    `options` are the Spec's fields that concern the data, and the options of `load`. A field
    that is None keeps its value.
    """
    names = (*_SPEC_OPTIONS, *(["descriptor"] * isinstance(options.get("descriptor"), str)))
    chosen = {name: options.pop(name) for name in names if name in options}
    chosen = {name: value for name, value in chosen.items() if value is not None}
    if isinstance(data, Spec):
        spec = replace(data, **chosen, read={**data.read, **options})
        return spec, Study(spec)
    spec = Spec(**chosen)
    if isinstance(data, tuple) and len(data) == 2:
        data, options["y"] = data
    if not isinstance(data, Dataset):
        data = load(data, **options)
    elif options:
        raise InputError(f"{next(iter(options))} does not apply to a Dataset. Pass it to load.")
    return spec, Study(spec, data)


@dataclass(frozen=True, eq=False)
class PreparedData:
    """Features and supervision without the raw items, which is all that a worker needs.

    Two are equal if their content and their way of splitting are.
    """

    dataset: Dataset
    spec: Spec
    recentred: bool
    fingerprint: str
    #: What made the features, in words; empty if they came as they are.
    descriptor: str

    @classmethod
    def of(cls, spec: Spec, study: Study) -> "PreparedData":
        """The prepared data of a Spec's Study."""
        kind = cast(ItemKind, study.kind)
        dataset = replace(
            study.dataset, items=study.features, kind=kind, descriptor=None, images=None, ids=None
        )
        supervision = (
            getattr(study.supervision, entry.name) for entry in fields(study.supervision)
        )
        groups = None if dataset.groups is None else list(map(str, dataset.groups))
        fingerprint = digest(study.features, *supervision, groups, study.protocol, spec.test_share)
        splitting = Spec(protocol=study.protocol, test_share=spec.test_share, seed=spec.seed)
        descriptor = study.dataset.descriptor or ""
        return cls(dataset, splitting, spec.recentre, fingerprint, str(descriptor))

    def study(self, seed: int) -> Study:
        """The Study at a seed."""
        return Study(replace(self.spec, seed=seed), self.dataset)

    def seeds(self, splits: int | Iterable[int]) -> list[int]:
        """So many seeds from the Spec's own, or those listed; less any that repeats a split.

        A given split, or a few groups or folds, allow only so many. Repeats would feign certainty.
        """
        first = self.spec.seed
        asked: Any = range(first, first + int(splits)) if isinstance(splits, Integral) else splits
        if not hasattr(asked, "__len__") or not 1 <= len(asked) <= MOST_SPLITS:
            raise InputError(
                f"splits cannot be {splits!r}. Use a count from 1 to {MOST_SPLITS:,}, or a list "
                "of seeds."
            )
        supervision = self.study(first).supervision
        distinct: dict[str, int] = {}
        for spec in (replace(self.spec, seed=seed) for seed in asked):
            parts = split(supervision, spec.protocol, spec.seed, spec.test_share)
            distinct.setdefault(digest(*astuple(parts)), int(spec.seed))
        return list(distinct.values())

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PreparedData) and self.fingerprint == other.fingerprint
