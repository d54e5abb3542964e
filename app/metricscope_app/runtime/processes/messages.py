"""What the server and its worker processes say to each other.

These pickles only ever pass between a server and the processes that it has started.
"""

import copyreg
import io
import pickle
from collections.abc import Sequence
from copy import copy
from types import MappingProxyType
from typing import Any, NamedTuple

from metricscope.experiment.scorer import Scored
from metricscope.experiment.study import Study
from metricscope.learners.step import Step
from metricscope.support.memo import Memo

# A worker process does its own preparation, which can be far larger than the data.
copyreg.pickle(Memo, lambda memo: (Memo, ()))

_FUNCTIONS = "pair_cost", "label_cost", "training_embeddings"


class Request(NamedTuple):
    """Take steps up to `iteration`, but begin none after the first once `seconds` are up."""

    run: int
    #: The last iteration that the server has, or -1.
    known: int
    iteration: int
    seconds: float
    #: Whether the last step is scored with its neighbours, or without; None for no scores.
    listed: bool | None
    #: If that comes to one quick step, so many more may be taken and scored for later turns.
    ahead: int = 0


class Progress(NamedTuple):
    """The steps that the server lacks, their validation costs, and some scores, by iteration."""

    steps: list[Step]
    validation_costs: dict[int, float]
    scored: dict[int, Scored]


def portable(study: Study) -> Study:
    """A Study with what a Run needs. The items themselves, such as pictures, stay behind."""
    lean = copy(study)
    lean.training = copy(study.training)
    for name in ("dataset", "X", "development"):
        vars(lean).pop(name, None)
    return lean


def constants(first: Step) -> list[object]:
    """The parts of a run's step 0 that its later steps may share. They can be large."""
    metric = first.metric
    return [*metric.stages, *metric.scorer.stages, metric.classifier]


def pack(progress: Progress, shared: Sequence[object]) -> bytes:
    """Progress as bytes, with a number in place of each object that both sides have."""
    file = io.BytesIO()
    _Packer(file, shared).dump(progress)
    return file.getvalue()


def unpack(data: bytes, shared: Sequence[object]) -> Progress:
    """The Progress that `pack` was given, made with this side's own shared objects."""
    progress: Progress = _Unpacker(io.BytesIO(data), shared).load()
    return progress


class _Packer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, shared: Sequence[object]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._places = {id(value): place for place, value in enumerate(shared) if value is not None}

    def reducer_override(self, value: Any) -> Any:
        if id(value) in self._places:
            return _shared_object, (self._places[id(value)],)
        if isinstance(value, Step):  # its functions stay here, and its mappings cannot be pickled
            fields = (vars(value) | dict.fromkeys(_FUNCTIONS)).values()
            return Step, tuple(dict(f) if isinstance(f, MappingProxyType) else f for f in fields)
        return NotImplemented


def _shared_object(place: int) -> object:
    """A name in pickles, for which `_Unpacker` puts its own function."""
    raise pickle.UnpicklingError(f"Shared object {place} can be read only by `unpack`.")


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, shared: Sequence[object]) -> None:
        super().__init__(file)
        self._shared = shared

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, _shared_object.__name__):
            return self._shared.__getitem__
        return super().find_class(module, name)
