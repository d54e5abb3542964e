"""A stream of bytes is stored as the files that it came from."""

import pytest

from metricscope.errors import InputError
from metricscope_app.uploads.delivery import Delivery

pytestmark = pytest.mark.usefixtures("disk")


@pytest.mark.parametrize("piece", [1, 3, 7, 100])
def test_a_stream_is_cut_back_into_its_files(piece):
    files = {"a.csv": b"", "b/c/d.png": b"12345", "b/e": b"", "f.npy": b"6789012", "g.txt": b""}
    delivery = Delivery([[name, len(data)] for name, data in files.items()])
    stream = b"".join(files.values())
    for offset in range(0, len(stream), piece):
        delivery.write(stream[offset : offset + piece])
    assert {name: (delivery.folder / name).read_bytes() for name in files} == files
    assert [entry.name for entry in delivery.entries] == ["a.csv", "b", "f.npy", "g.txt"]
    with pytest.raises(InputError, match="More arrived"):
        delivery.write(b"x")
