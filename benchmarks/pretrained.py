"""Describe each view of ETH-80 by a pretrained network, for one row of the accuracy tables.

    python -m benchmarks.pretrained DIR

It needs the `benchmark` extra, downloads the model, and takes about a minute.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.datasets import PRETRAINED, read_arrays
from metricscope.support.atomic import replacing

MODEL = "facebook/dinov2-small"
#: The pictures have only 32×32 pixels, so five of the network's patches each way are enough.
_SIDE = 70
#: The mean and the standard deviation of each colour in the network's training pictures.
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def view_features(sets: np.ndarray) -> np.ndarray:
    """The network's class token for each of (sets, views, height, width, 3) 8-bit pictures."""
    import torch
    from transformers import AutoModel

    network = AutoModel.from_pretrained(MODEL).eval()
    features = []
    with torch.inference_mode():
        for views in sets:
            pixels = torch.tensor((views / 255 - _MEAN) / _SPREAD).float().permute(0, 3, 1, 2)
            pixels = torch.nn.functional.interpolate(pixels, _SIDE, mode="bicubic")
            features.append(network(pixel_values=pixels).pooler_output.numpy())
    return np.stack(features)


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
