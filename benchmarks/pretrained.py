"""Describe each view of ETH-80 by a pretrained network, for one row of the accuracy tables.

    python -m benchmarks.pretrained DIR

It needs the `pretrained` extra, downloads the model, and takes about a minute.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.datasets import PRETRAINED, read_arrays
from metricscope.data.descriptors.pretrained import Pretrained
from metricscope.support.atomic import replacing

#: The pictures have only 32×32 pixels, so five of the network's patches each way are enough.
_SIDE = 70


def view_features(sets: np.ndarray) -> np.ndarray:
    """The embedding of each of (sets, views, height, width, 3) 8-bit pictures."""
    views = sets.reshape(-1, *sets.shape[2:])
    return Pretrained(size=_SIDE)(views).reshape(*sets.shape[:2], -1)


def main() -> None:
    """Write the features beside the other benchmark files."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DIR", help="The folder that holds ETH-80.")
    folder = parser.parse_args().data
    features = view_features(*read_arrays(folder, "eth80", "rgb32"))
    with replacing(folder / f"{PRETRAINED}.npz") as file:
        np.savez(file, features=features)


if __name__ == "__main__":
    main()
