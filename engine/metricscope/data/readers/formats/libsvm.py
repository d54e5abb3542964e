"""LIBSVM's format: on each line a label, then index:value for each feature that is not 0."""

import io
import re

import numpy as np
import pandas as pd

from metricscope.data import limits
from metricscope.data.readers.files import readable_as
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.table import Table
from metricscope.support.deferred import importing

_LINE = re.compile(rb"\s*[-+\d.,eE]+([ \t]+(qid|\d+):[-+\d.eE]+)*\s*")
_FEATURE = re.compile(r"feature (\d{1,9})")


def is_libsvm(data: bytes) -> bool:
    """Whether the first lines of a text have that form."""
    top = data[: 2**16].rpartition(b" ")[0] if len(data) > 2**16 else data
    lines = [line.partition(b"#")[0] for line in top.split(b"\n", 30)[:30]]
    lines = [line for line in lines if line.strip()]
    return any(b":" in line for line in lines) and all(map(_LINE.fullmatch, lines))


def read_libsvm(data: bytes, name: str, reading: Reading) -> Table:
    """A table of `label`, of `group` if the lines have a qid, and of `feature 1` and so on."""
    with importing:
        from sklearn.datasets import load_svmlight_file

    with readable_as(name, "a LIBSVM file with one label a line"):
        X, y, groups = load_svmlight_file(io.BytesIO(data), zero_based=True, query_id=True)
    # A file does not mention features that are 0 in all its items, though a model may need them.
    asked = map(_FEATURE.fullmatch, (*(reading.options.features or ()), *reading.features))
    indices = [1, X.indices.min(), X.indices.max(), *(int(found[1]) for found in asked if found)]
    first, end = min(indices), max(indices) + 1
    limits.DIMENSION.check(end - first, repr(name))
    limits.check_sparse(len(y) * int(end), X.nnz, repr(name))
    X.resize(len(y), end)
    names = [f"feature {index}" for index in range(first, end)]
    frame = pd.DataFrame(X.toarray()[:, first:], np.arange(len(y)) + 1, names)
    frame.insert(0, "label", y)
    if len(groups) == len(y):
        frame.insert(1, "group", groups)
    return Table(name, frame)
