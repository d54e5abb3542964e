"""One scale of brightness for all the pictures of a data set."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.records import Record

#: The depths of cameras and scanners. A file seldom says how many of its 16 bits are in use.
_DEPTHS = (1, 8, 10, 12, 16)


class PixelScale(Record):
    """The pixel values of black and of white, for pictures of any type but uint8."""

    black: float
    white: float

    @classmethod
    def of(cls, pictures: Iterable[np.ndarray]) -> "PixelScale | None":
        """The usual range that holds all the pixels, else their own. None if all are uint8."""
        deep = [(p.min(), p.max()) for p in pictures if p.dtype != np.uint8 and p.size]
        if not deep:
            return None
        low, high = float(np.min(deep)), float(np.max(deep))
        if not np.isfinite([low, high]).all():
            raise InputError(
                "The pictures hold NaN or infinite pixels. Replace those with numbers."
            )
        if any(isinstance(least, np.floating) for least, _ in deep):
            usual = [white for white in (1, 255) if white / 16 < high <= 1.001 * white]
        else:
            usual = [2**bits - 1 for bits in _DEPTHS if high < 2**bits]
        if low >= 0 and usual:
            return cls(0.0, float(usual[0]))
        black = 0.0 if 0 <= low < high / 2 else low
        return cls(black, high if high > black else black + 1)

    def __call__(self, pixels: Any) -> np.ndarray:
        """Floats with black at 0 and white at 1. Values beyond those are not clipped."""
        array = np.asarray(pixels)
        if array.dtype == np.uint8 or array.dtype.kind not in "biuf":
            return array
        scaled = array.astype(np.result_type(array.dtype, np.float32)) - self.black
        scaled /= self.white - self.black
        return scaled.astype(np.float32, copy=False)


def on_scale(items: Any, kind: str, scale: PixelScale | None) -> Any:
    """Items as a descriptor takes them. Each picture is scaled only when it is read."""
    if scale is None or "picture" not in kind:
        return items
    return _Scaled(items, scale, kind == "picture sets")


class _Scaled(Sequence[Any]):
    def __init__(self, items: Any, scale: PixelScale, are_sets: bool) -> None:
        self.items, self.scale, self.are_sets = items, scale, are_sets

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        item = self.items[index]
        if isinstance(index, slice):
            return _Scaled(item, self.scale, self.are_sets)
        return _Scaled(item, self.scale, False) if self.are_sets else self.scale(item)
