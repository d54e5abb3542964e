"""A tiny file that declares a huge size is refused before the memory is taken."""

import io
import struct
import tracemalloc
import zipfile
import zlib

import h5py
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import sparse

import metricscope as ms
from metricscope.errors import InputError
from tests.support.own_files import zipped

HUGE = (30_000, 30_000)


def element(form, data):
    return struct.pack("<II", form, len(data)) + data + bytes(-len(data) % 8)


def matrix(array_class, shape, contents=b""):
    flags, lengths = struct.pack("<II", array_class, 0), struct.pack("<II", *shape)
    return element(14, element(6, flags) + element(5, lengths) + element(1, b"X") + contents)


def mat5(variable, compress=False):
    if compress:
        packed = zlib.compress(variable)
        variable = struct.pack("<II", 15, len(packed)) + packed
    return b"MATLAB 5.0 MAT-file".ljust(124) + b"\x00\x01IM" + variable


def mat73(dtype):
    stream = io.BytesIO()
    with h5py.File(stream, "w", userblock_size=512) as file:
        file.create_dataset("X", HUGE, dtype, chunks=(100, 100))
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM" + stream.getvalue()[128:]


def npy(descr="<f8"):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        stream, {"descr": descr, "fortran_order": False, "shape": HUGE}
    )
    return stream.getvalue() + bytes(64)


def overstated(name):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, npy())
        archive.getinfo(name).file_size = 8 * HUGE[0] * HUGE[1] + 128
    return stream.getvalue()


def sparse_npz():
    stream = io.BytesIO()
    sparse.save_npz(stream, sparse.coo_array(([1.0], ([0], [0])), shape=(200_000_000, 1)))
    return stream.getvalue()


def bmp():
    stream = io.BytesIO()
    Image.new("L", (4, 4)).save(stream, "BMP")
    return stream.getvalue()[:18] + struct.pack("<II", *HUGE) + stream.getvalue()[26:]


def tiff():
    """Twenty pages, each of which declares 128 MB."""
    stream = io.BytesIO()
    tifffile.imwrite(stream, np.zeros((20, 7, 7), np.uint16), metadata=None)
    stream.seek(0)
    for page in list(tifffile.TiffFile(stream).pages):
        for name in ("ImageWidth", "ImageLength"):
            stream.seek(page.tags[name].valueoffset)
            stream.write(struct.pack("<H", 8000))
    return stream.getvalue()


ONE_FIELD = element(5, struct.pack("<I", 8)) + element(1, b"field\0\0\0")
FILES = {
    "cell.mat": lambda: mat5(matrix(1, HUGE)),
    "packed.mat": lambda: mat5(matrix(1, HUGE), compress=True),
    "nested.mat": lambda: mat5(matrix(1, (1, 1), matrix(1, HUGE))),
    "struct.mat": lambda: mat5(matrix(2, HUGE, ONE_FIELD)),
    "char.mat": lambda: mat5(matrix(4, HUGE, element(16, b""))),
    "double.mat": lambda: mat5(matrix(6, HUGE, struct.pack("<II", 9, 2**31))),
    "v4.mat": lambda: struct.pack("<5I", 0, *HUGE, 0, 2) + b"X\0" + bytes(200),
    "v73.mat": lambda: mat73("f8"),
    "v73cell.mat": lambda: mat73(h5py.ref_dtype),
    "floats.npy": npy,
    "nothing.npy": lambda: npy("<U0"),
    "member.npz": lambda: zipped({"X.npy": npy()}),
    "overstated.npz": lambda: overstated("X.npy"),
    "overstated.zip": lambda: overstated("X.npy"),
    "sparse.npz": sparse_npz,
    "name.zip": lambda: zipped({"a" * 60_000 + "/1.png": b"x"}),
    "pages.tif": tiff,
    "picture.bmp": bmp,
    "overstated.msmodel": lambda: overstated("model.json"),
}


@pytest.mark.parametrize("name", FILES)
def test_refused_in_little_memory(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name]())
    read = ms.load_model if name.endswith(".msmodel") else ms.load
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=name.partition(".")[0]):
            read(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 100_000_000
    finally:
        tracemalloc.stop()
