"""Pictures as grey or RGB bytes, decoded only when they are looked at."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from metricscope.data import limits
from metricscope.data.readers.files import File, readable_as
from metricscope.errors import InputError

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".pgm", ".ppm", ".pbm", ".pnm"),
)
# Named, because some of Pillow's other formats are decoded by running a program.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")


class LazyPictures(Sequence[np.ndarray]):
    """Picture files, decoded on access. A slice or an array of positions gives a lazy part."""

    def __init__(self, files: Sequence[File]) -> None:
        self.files = tuple(files)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            return _decode(self.files[index])
        return LazyPictures([self.files[i] for i in np.arange(len(self))[index]])


@contextmanager
def opened(file: File) -> Iterator[Image.Image]:
    """A picture whose header has been read and checked, and nothing more."""
    with (
        readable_as(file.name, "a picture"),
        file.open() as stream,
    ):
        try:
            picture = Image.open(stream, formats=_FORMATS)
        except Image.UnidentifiedImageError:
            raise InputError(f"{file.name!r} is not a picture. Remove or replace it.") from None
        limits.PIXELS.check(picture.width * picture.height, repr(file.name))
        yield picture


def _decode(file: File) -> np.ndarray:
    with opened(file) as stored:
        picture = ImageOps.exif_transpose(stored)
        if picture.mode.startswith("I"):  # Sixteen bits, which Pillow's own conversion would clip.
            return (np.asarray(picture).clip(0, 65535) >> 8).astype(np.uint8)
        if picture.mode == "F":
            return as_bytes(np.asarray(picture))
        mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
        if picture.has_transparency_data:
            white = Image.new("RGBA", picture.size, "white")
            picture = Image.alpha_composite(white, picture.convert("RGBA"))
        return np.asarray(picture.convert(mode))


def as_bytes(pixels: np.ndarray) -> np.ndarray:
    """Pixels as uint8, from the range 0 to 1, the range 0 to 255, or else their own range."""
    if pixels.dtype == np.uint8:
        return pixels
    low, high = float(pixels.min()), float(pixels.max())
    if not np.isfinite([low, high]).all():
        raise InputError("The pictures hold NaN or infinite pixels. Replace those with numbers.")
    if low >= 0 and high <= 255:
        low, high = 0, (1 if high <= 1.001 else 255)
    scaled = (pixels.astype(np.float32) - low) * (255 / (high - low or 1))
    return scaled.round().clip(0, 255).astype(np.uint8)


def picture_stack(stack: np.ndarray) -> np.ndarray:
    """A stack of pictures as uint8, with colour last and neither alpha nor a lone channel."""
    if stack.ndim == 4 and stack.shape[-1] not in (1, 3, 4) and stack.shape[1] in (1, 3):
        stack = np.moveaxis(stack, 1, -1)
    if stack.ndim == 4 and stack.shape[-1] in (1, 3, 4):
        return as_bytes(stack[..., 0] if stack.shape[-1] == 1 else stack[..., :3])
    if stack.ndim != 3:
        raise InputError(
            f"An item of shape {stack.shape[1:]} is not a picture. "
            "Use the shape (height, width) or (height, width, 3)."
        )
    return as_bytes(stack)
