"""The descriptors by name, and the one that suits each kind of item."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from metricscope.data.descriptor import Descriptor
from metricscope.data.descriptors.histograms import BandedHistograms, GriddedLBP
from metricscope.data.descriptors.pictures import checked_picture
from metricscope.data.descriptors.pixels import LONGEST_SIDE, Pixels
from metricscope.data.descriptors.pretrained import Pretrained
from metricscope.data.descriptors.regions import RegionCovariance
from metricscope.data.descriptors.sets import Covariance, Gaussian, JointDifferences, Subspace
from metricscope.data.readers.formats.pictures import LazyPictures, opened
from metricscope.errors import InputError
from metricscope.settings import settings_of

DESCRIPTORS: dict[str, type[Descriptor]] = {
    descriptor.name: descriptor
    for descriptor in (
        Pixels,
        BandedHistograms,
        GriddedLBP,
        RegionCovariance,
        Covariance,
        Gaussian,
        Subspace,
        JointDifferences,
        Pretrained,
    )
}

#: How many pictures are opened to choose a size and a colour.
_LOOKS = 32
#: Larger pictures are shrunk before their pixels are compared.
_MOST_PIXELS = 64 * 64


def descriptors_for(kind: str) -> dict[str, type[Descriptor]]:
    """The descriptors that take items of this kind, the default first."""
    return {name: entry for name, entry in DESCRIPTORS.items() if kind in entry.takes}


def make_descriptor(name: str, settings: Mapping[str, Any] | None = None) -> Descriptor:
    """Make a descriptor, which turns raw items such as pictures or signals into features.

    Parameters
    ----------
    name : str
        A name in `DESCRIPTORS`.
    settings : mapping, optional
        Values for its settings. An unknown name or a value out of range raises InputError.

    Returns
    -------
    Descriptor
        A function of a sequence of items, which gives their features as one array.

    Examples
    --------
    >>> import numpy as np
    >>> from metricscope.data.descriptors.catalogue import make_descriptor
    >>> signals = np.random.default_rng(0).normal(size=(5, 100, 3))
    >>> make_descriptor("covariance")(signals).shape
    (5, 3, 3)
    """
    if name not in DESCRIPTORS:
        raise InputError(f"There is no descriptor {name!r}. Choose from {', '.join(DESCRIPTORS)}.")
    entry, settings = DESCRIPTORS[name], settings or {}
    declared = settings_of(entry)
    if unknown := [key for key in settings if key not in declared]:
        raise InputError(
            f"The descriptor {name!r} has no setting {unknown[0]!r}. "
            f"Choose from {', '.join(declared)}."
        )
    return entry(**settings)


def default_descriptor(kind: str, items: Sequence[Any]) -> Descriptor | None:
    """The descriptor to begin with, or None where the items are features already.

    It does not depend on what is installed. `load` prefers a pretrained model if `are_photos`.
    """
    if kind == "pictures":
        pictures = [checked_picture(items[i], f"Picture {i}") for i in _spread(items)]
        colour = any(np.any(picture != picture[..., :1]) for picture in pictures)
        return Pixels(*_typical_size(pictures, _MOST_PIXELS), colour)
    if kind == "picture sets":
        filled = [i for i in _spread(items) if len(items[i])]
        pictures = [checked_picture(items[i][0], f"Picture 0 of set {i}") for i in filled]
        return Covariance(*_typical_size(pictures, 20 * 20))
    return next((entry() for entry in descriptors_for(kind).values()), None)


def are_photos(pictures: Sequence[Any]) -> bool:
    """Whether pictures are like the photos that pretrained models know: 8-bit, and not tiny.

    Grey ones of up to 64×64 pixels are mostly aligned crops, and TIFFs come from instruments. Of a
    file, only the header is read.
    """
    areas = []
    for index in _spread(pictures):
        if isinstance(pictures, LazyPictures) and (file := pictures.files[index]) is not None:
            with opened(file) as picture:
                is_plain = not (picture.is_deep or file.suffix in (".tif", ".tiff"))
                area, is_grey = picture.area, picture.is_grey
        else:
            pixels = checked_picture(pictures[index], f"Picture {index}")
            is_plain = pixels.dtype == np.uint8
            area, is_grey = pixels[..., 0].size, pixels.shape[2] == 1
        if not is_plain:
            return False
        areas.append(area - is_grey)
    return bool(areas and np.median(areas) >= _MOST_PIXELS)


def _spread(items: Sequence[Any]) -> range:
    return range(0, len(items), len(items) // _LOOKS + 1)


def _typical_size(pictures: list[np.ndarray], most_pixels: int) -> tuple[int, int]:
    """The median height and width, shrunk in proportion to at most `most_pixels`."""
    if not pictures:
        raise InputError("There are no pictures to describe. Pass at least one.")
    size = np.median([picture.shape[:2] for picture in pictures], axis=0)
    scale = min(1, np.sqrt(most_pixels / size.prod()), LONGEST_SIDE / size.max())
    height, width = (max(1, int(side * scale + 1e-9)) for side in size)
    return height, width
