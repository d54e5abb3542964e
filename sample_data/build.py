"""Build the `groceries` and `banking` samples. It needs the extra `pretrained`.

    python sample_data/build.py SOURCE

SOURCE is a folder that holds the two whole data sets:

- `grocery_photos.zip`: the train and test photos of the Grocery Store Dataset as
  `part/class/name.jpg`, cropped square and reduced to 140×140;
- `banking77.npz`: BANKING77 as the arrays `texts`, `labels` and `class_names`.

The items are drawn with a fixed seed. Each is embedded, as it is shipped, by the descriptor that
its sample names, so that new photos and sentences can be compared with the sample's.
"""

import argparse
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from metricscope.data.samples import BANKING_DESCRIPTOR, GROCERY_DESCRIPTOR, zipped_pictures

TARGET = Path(__file__).parent / "metricscope_samples"
N_PRODUCTS, N_QUESTIONS = 40, 50
#: How many photos of each product come from each part of the source's split.
N_PHOTOS = {"train": 26, "test": 16}


def build_groceries(source: Path) -> None:
    """The products that have the most photos in both parts."""
    rng = np.random.default_rng(0)
    with zipfile.ZipFile(source / "grocery_photos.zip") as whole:
        photos: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name in sorted(name for name in whole.namelist() if name.endswith(".jpg")):
            part, product, _ = name.split("/")
            photos[product][part].append(name)
        by_count = sorted(photos, key=lambda product: -min(map(len, photos[product].values())))
        products = sorted(by_count[:N_PRODUCTS])
        drawn = [
            rng.permutation(photos[product][part])[:count]
            for product in products
            for part, count in N_PHOTOS.items()
        ]
        names = rng.permutation(np.concatenate(drawn)).tolist()
        with zipfile.ZipFile(TARGET / "groceries.zip", "w") as shipped:
            for name in names:
                shipped.writestr(zipfile.ZipInfo(name), whole.read(name), zipfile.ZIP_DEFLATED)
    labels = np.array([products.index(name.split("/")[1]) for name in names], np.uint8)
    held_out = np.array([name.startswith("test/") for name in names])
    np.savez_compressed(
        TARGET / "groceries.npz",
        embeddings=GROCERY_DESCRIPTOR(zipped_pictures("groceries")).astype(np.float16),
        labels=labels,
        class_names=[product.replace("-", " ") for product in products],
        # Products take turns, so that no run of photos is in both validation and test.
        is_validation=held_out & (labels % 2 == 0),
        is_test=held_out & (labels % 2 == 1),
    )


def build_banking(source: Path) -> None:
    """The same number of different questions for every intent."""
    rng = np.random.default_rng(0)
    with np.load(source / "banking77.npz") as whole:
        labels, intents = whole["labels"], whole["class_names"].tolist()
        texts = np.array([" ".join(text.split()) for text in whole["texts"]])
    distinct = np.unique(np.char.lower(texts), return_index=True)[1]
    drawn = [
        rng.permutation(distinct[labels[distinct] == intent])[:N_QUESTIONS]
        for intent in range(len(intents))
    ]
    items = rng.permutation(np.concatenate(drawn))
    np.savez_compressed(
        TARGET / "banking.npz",
        embeddings=BANKING_DESCRIPTOR(texts[items].tolist()).astype(np.float16),
        utf8_lines=np.frombuffer("\n".join(texts[items]).encode("utf-8"), np.uint8),
        labels=labels[items].astype(np.uint8),
        class_names=[intent.replace("_", " ").rstrip("?").lower() for intent in intents],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Build the groceries and banking samples.")
    parser.add_argument("source", type=Path, help="the folder with the two whole data sets")
    folder = parser.parse_args().source
    build_groceries(folder)
    build_banking(folder)
