"""A user's own function as a descriptor."""

from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Any, ClassVar

import numpy as np

from metricscope.data.descriptor import Descriptor
from metricscope.errors import InputError

#: The function gets this many items a call, so a folder's pictures are never all in memory.
_ITEMS_AT_ONCE = 64


class OwnFunction(Descriptor):
    """Calls a function on lists of raw items. A model file holds the function's name alone."""

    name: ClassVar = "function"
    title: ClassVar = "Your own function"
    takes: ClassVar = ("pictures", "picture sets", "signals", "skeletons", "texts")

    #: The function's name. It is only ever shown, and never looked up.
    called: str
    function: Callable[[list[Any]], Any] | None = field(default=None, init=False, repr=False)

    @classmethod
    def of(cls, function: Callable[[list[Any]], Any]) -> "OwnFunction":
        """The descriptor that calls `function`."""
        if not callable(function) or isinstance(function, type):
            raise InputError(
                f"descriptor cannot be {function!r}. Give a function of a list of items, or a "
                "descriptor such as ms.Pretrained()."
            )
        descriptor = cls(getattr(function, "__qualname__", type(function).__name__))
        object.__setattr__(descriptor, "function", function)
        return descriptor

    def __call__(self, items: Sequence[Any]) -> np.ndarray:
        if self.function is None:
            raise InputError(
                f"This model's items were described by the function {self.called!r}, and a model "
                "file holds no code. Give it again with ms.load_model(path, descriptor=...), or "
                "give the model features in place of raw items."
            )
        if not len(items):
            raise InputError("There are no items to describe. Pass at least one.")
        parts: list[np.ndarray] = []
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            some = [items[i] for i in range(start, min(start + _ITEMS_AT_ONCE, len(items)))]
            parts.append(self._checked(self.function(some), start, len(some)))
            if parts[-1].shape[1:] != parts[0].shape[1:]:
                raise self._fault(f"features of shape {parts[0].shape[1:]} and then of another")
        return np.concatenate(parts)

    def _checked(self, answer: Any, start: int, count: int) -> np.ndarray:
        if hasattr(answer, "detach"):  # a tensor of PyTorch's
            answer = answer.detach().cpu()
        try:
            features = np.asarray(answer.toarray() if hasattr(answer, "toarray") else answer)
        except ValueError as error:
            raise self._fault("features of several shapes") from error
        if features.dtype.kind not in "biuf":
            raise self._fault(f"a {type(answer).__name__} that does not hold numbers")
        if features.ndim not in (2, 3) or len(features) != count:
            raise self._fault(f"the shape {features.shape} for a list of {count}")
        if not (finite := np.isfinite(features).reshape(count, -1).all(axis=1)).all():
            raise self._fault(f"NaN or infinity for item {start + finite.argmin()}")
        return features if features.dtype.kind == "f" else features.astype(float)

    def _fault(self, what: str) -> InputError:
        return InputError(
            f"The descriptor {self.called!r} gave {what}. It must take a list of items, and give "
            "finite numbers of one shape for each: a vector, an SPD matrix or a subspace."
        )
