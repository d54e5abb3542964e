"""Pictures as grey or RGB pixels of the depth that they were stored in, decoded on access."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any

import numpy as np
from PIL import Image, ImageOps

from metricscope.data import limits
from metricscope.data.pixel_scale import PixelScale
from metricscope.data.readers.files import File, check_declared, readable_as
from metricscope.errors import InputError

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".heic", ".heif", ".pgm", ".ppm", ".pbm", ".pnm"),
)
# Named, because some of Pillow's other formats are decoded by running a program.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_OF_CAMERAS = ("JPEG", "MPO", "HEIF")
#: Decoding takes under a quarter of the memory for each pixel that describing a picture does.
_DECODED_MULTIPLE = 4
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_BLANK = np.full((8, 8), 224, np.uint8)


class LazyPictures(Sequence[np.ndarray]):
    """Picture files, decoded on access. A slice or an array of positions gives a lazy part.

    None in place of a file gives a blank picture, for an item whose photo is missing.
    """

    def __init__(self, files: Sequence[Any]) -> None:
        self.files = tuple(files)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, int | np.integer):
            return LazyPictures([self.files[i] for i in np.arange(len(self))[index]])
        if self.files[index] is None:
            return _BLANK
        with opened(self.files[index]) as picture:
            return picture.pixels()


class Picture:
    """A picture file whose header has been read and checked, and nothing more."""

    _shrinking = 1

    def __init__(self, stream: IO[bytes], file: File) -> None:
        self._stream, self._file, head = stream, file, stream.read(26)
        stream.seek(0)
        formats: tuple[str, ...] = _FORMATS
        if head[4:8] == b"ftyp":
            from pi_heif import register_heif_opener

            register_heif_opener()
            formats = ("HEIF",)
        try:
            self._image = image = Image.open(stream, formats=formats)
        except Image.UnidentifiedImageError:
            raise InputError(f"{file.name!r} is not a picture. Remove or replace it.") from None
        self._shrinking = self._fit_within_limit()
        # Pillow would keep only the upper 8 bits of a 16-bit colour.
        self._is_deep_png = image.format == "PNG" and head[24] == 16 and image.mode[0] != "I"
        #: Whether a pixel has more than 8 bits.
        self.is_deep = self._is_deep_png or image.mode[0] in "IF"
        if self._is_deep_png:
            check_declared(8 * image.width * image.height, file.size, file.name)
        #: The number of pixels, and whether they are stored without colour.
        self.area, self.is_grey = image.width * image.height, image.mode in ("1", "L", "LA")
        #: The numbers of the pages that are pictures in their own right.
        self.pages = [0]

    def pixels(self) -> np.ndarray:
        """The picture, upright and with white for what is transparent."""
        if self._is_deep_png:
            from imagecodecs import png_decode

            self._stream.seek(0)
            return without_alpha(png_decode(self._stream.read()))
        image = self._image
        return pixels_of(image.reduce(self._shrinking) if self._shrinking > 1 else image)

    def _fit_within_limit(self) -> int:
        """Refuse a picture of too many pixels, or return by how much a photo is yet to shrink.

        Where the limit is below what cameras take, as in a workshop, photos are scaled down to it.
        """
        image, most, name = self._image, limits.PIXELS.most, repr(self._file.name)
        area = image.width * image.height
        if area <= most or image.format not in _OF_CAMERAS:
            limits.PIXELS.check(area, name)
            return 1
        limits.PHOTO_PIXELS.check(area, name)
        factor = math.ceil(math.sqrt(area / most))
        if image.format == "HEIF" or not self._has_one_scan():  # It is held whole while decoded.
            replace(limits.PIXELS, most=_DECODED_MULTIPLE * most).check(area, name)
        scale = 2 ** math.ceil(math.log2(factor))
        image.draft(None, (max(image.width // scale, 1), max(image.height // scale, 1)))
        return math.ceil(math.sqrt(image.width * image.height / most))

    def _has_one_scan(self) -> bool:
        """Whether a JPEG holds all its colours in one pass, and so is decoded a strip at a time."""
        self._stream.seek(2)
        while len(head := self._stream.read(5)) == 5 and head[0] == 0xFF and head[1] != 0xDA:
            self._stream.seek(int.from_bytes(head[2:4]) - 3, os.SEEK_CUR)
        is_whole = head[:2] == b"\xff\xda" and head[4:] == bytes([len(self._image.getbands())])
        return is_whole and not self._image.info.get("progressive")


def pixels_of(image: Image.Image) -> np.ndarray:
    """A picture of Pillow's, upright and with white for what is transparent."""
    picture = ImageOps.exif_transpose(image)
    if picture.mode[0] in "IF":
        return np.asarray(picture)
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return np.asarray(picture.convert(mode))


class _Tiff(Picture):
    """A page of a TIFF. tifffile reads the depths and signs that Pillow refuses or cuts short."""

    def __init__(self, stream: IO[bytes], file: File) -> None:
        from tifffile import TiffFile

        self._stream, self._file, self._tiff = stream, file, TiffFile(stream)
        self._page: Any = self._tiff.pages[file.page or 0]
        pages: Any = self._tiff.pages if file.page is None else [self._page]
        # A page of reduced size is a thumbnail, and a mask is no picture either.
        self.pages = [n for n, p in enumerate(pages) if not (n and (p.is_reduced or p.is_mask))]
        page: Any = self._page
        colours = 1 if page.samplesperpixel <= 4 else page.samplesperpixel
        area = max(page.imagewidth * page.imagelength, page.tilewidth * page.tilelength)
        limits.PIXELS.check(area * colours * max(page.imagedepth, page.tiledepth), repr(file.name))
        self.area, self.is_grey = area, page.samplesperpixel < 3
        self.is_deep = page.bitspersample > 8 or page.sampleformat != 1
        if self.is_deep or len(self.pages) > 1:  # Pages can share their bytes, or have none.
            check_declared(sum(p.size * p.bitspersample // 8 for p in pages), file.size, file.name)

    def pixels(self) -> np.ndarray:
        page = self._page
        if not self.is_deep:
            self._stream.seek(0)
            self._image, self._is_deep_png = Image.open(self._stream, formats=["TIFF"]), False
            self._image.seek(self._file.page or 0)
            return super().pixels()
        pixels = page.asarray(maxworkers=1)
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        if pixels.shape[2:] not in ((), (2,), (3,), (4,)):
            raise InputError(
                f"{self._file.name!r} has the shape {pixels.shape}. Save it as grey or RGB pages."
            )
        if page.photometric == 0 and pixels.dtype.kind == "u":  # Zero is white.
            pixels = 2**page.bitspersample - 1 - pixels
        orientation = int(page.tags.valueof("Orientation", 1))
        pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
        down, across = (-1 if orientation in f else 1 for f in ((3, 4, 7, 8), (2, 3, 6, 7)))
        return without_alpha(pixels[::down, ::across])


@contextmanager
def opened(file: File) -> Iterator[Picture]:
    """The picture in a file, of whatever format."""
    with readable_as(file.name, "a picture"), file.open() as stream:
        is_tiff = stream.read(4) in _TIFF_MARKS
        stream.seek(0)
        yield (_Tiff if is_tiff else Picture)(stream, file)


def without_alpha(picture: np.ndarray) -> np.ndarray:
    """One picture as (height, width) or (height, width, 3)."""
    if picture.ndim == 2:
        return picture
    return picture[..., 0] if picture.shape[-1] < 3 else picture[..., :3]


def as_bytes(pixels: np.ndarray) -> np.ndarray:
    """Pixels as uint8, to be shown."""
    if (scale := PixelScale.of([pixels])) is None:
        return pixels
    return (255 * scale(pixels)).round().clip(0, 255).astype(np.uint8)


def picture_stack(stack: np.ndarray) -> np.ndarray:
    """A stack of pictures with colour last, and neither alpha nor a lone channel."""
    if stack.ndim == 4 and stack.shape[-1] not in (1, 3, 4) and stack.shape[1] in (1, 3):
        stack = np.moveaxis(stack, 1, -1)
    if stack.ndim == 4 and stack.shape[-1] in (1, 3, 4):
        return stack[..., 0] if stack.shape[-1] == 1 else stack[..., :3]
    if stack.ndim != 3:
        raise InputError(
            f"An item of shape {stack.shape[1:]} is not a picture. "
            "Use the shape (height, width) or (height, width, 3)."
        )
    return stack
