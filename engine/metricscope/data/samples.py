"""The data sets that come with Metricscope."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from metricscope.data import toys
from metricscope.data.dataset import Dataset
from metricscope.data.descriptor import Descriptor
from metricscope.data.descriptors.pixels import Pixels
from metricscope.data.descriptors.pretrained import Pretrained
from metricscope.data.descriptors.regions import RegionCovariance
from metricscope.data.descriptors.sets import Covariance, Subspace
from metricscope.data.presets import PRESETS
from metricscope.errors import InputError
from metricscope.support.deferred import importing

Fields = dict[str, Any]

#: The sample that the dashboard opens on.
OPENING_SAMPLE = "groceries"
#: What the shipped embeddings were made with, by sample_data/build.py.
GROCERY_DESCRIPTOR, BANKING_DESCRIPTOR = Pretrained(size=112), Pretrained()


@dataclass(frozen=True)
class Sample:
    """A sample as a menu lists it. `loader` gives the fields of its Dataset."""

    title: str
    about: str
    loader: Callable[[], Fields]


@cache
def _archive(name: str) -> dict[str, np.ndarray]:
    path = resources.files("metricscope_samples") / f"{name}.npz"
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        return {key: _read_only(array) for key, array in archive.items()}


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def _pictures(images: Any, y: np.ndarray, **fields: Any) -> Fields:
    return dict(items=images, images=images, kind="pictures", y=y, **fields)


def zipped_pictures(name: str) -> Sequence[np.ndarray]:
    """The pictures in a sample's zip, in its order. Each is decoded when it is wanted."""
    from metricscope.data.readers.files import Archive, File
    from metricscope.data.readers.formats.pictures import LazyPictures

    archive = Archive(Path(str(resources.files("metricscope_samples") / f"{name}.zip")))
    entries = archive.zip.infolist()
    return LazyPictures([File(e.filename, e.file_size, e.filename, archive) for e in entries])


def _embedded(arrays: dict[str, np.ndarray], descriptor: Descriptor) -> Fields:
    return {
        "descriptor": descriptor,
        "features": arrays["embeddings"].astype(np.float32),
        "y": arrays["class_names"][arrays["labels"]],
    }


def _groceries() -> Fields:
    groceries = _archive("groceries")
    return _pictures(
        zipped_pictures("groceries"),
        **_embedded(groceries, GROCERY_DESCRIPTOR),
        # Photos come in near-identical runs, so all queries are from the source's other part.
        is_validation=groceries["is_validation"],
        is_test=groceries["is_test"],
        protocol="given",
    )


def _banking() -> Fields:
    banking = _archive("banking")
    questions = banking["utf8_lines"].tobytes().decode("utf-8").split("\n")
    items = np.array(questions, dtype=object)
    return {"items": items, "kind": "texts", **_embedded(banking, BANKING_DESCRIPTOR)}


def _faces(descriptor: Descriptor) -> Fields:
    faces = _archive("faces")
    return _pictures(
        faces["images"],
        faces["labels"].astype(int),
        descriptor=descriptor,
        protocol="identities",
    )


def _clothes() -> Fields:
    clothes = _archive("clothes")
    y = clothes["class_names"][clothes["labels"]]
    return _pictures(clothes["images"], y, descriptor=Pixels(height=28, width=28))


def _digits() -> Fields:
    with importing:
        from sklearn.datasets import load_digits

    digits = load_digits()
    images = (digits.images * 15).astype(np.uint8)  # levels run from 0 to 16
    return _pictures(images, digits.target, descriptor=Pixels(height=8, width=8))


def _toy(generate: Callable[[], tuple[np.ndarray, np.ndarray]]) -> Fields:
    X, y = generate()
    return {"items": X, "kind": "vectors", "y": y}


def _sources() -> Fields:
    trials, y, weights = toys.sources()
    return {
        "items": trials,
        "kind": "signals",
        "descriptor": Covariance(),
        "y": y,
        "sources": weights,
    }


def _emg() -> Fields:
    emg = _archive("emg")
    return {
        "items": emg["windows"],
        "kind": "signals",
        "descriptor": Covariance(),
        "y": emg["class_names"][emg["labels"]],
        # Windows from one holding of a sign are near copies. Whole sessions keep them apart.
        "groups": emg["session_names"][emg["sessions"]],
        "protocol": "grouped",
    }


def _vowels() -> Fields:
    vowels = _archive("vowels")
    return {
        "items": tuple(np.split(vowels["frames"], vowels["offsets"][1:-1])),
        "kind": "signals",
        # Most utterances have hardly more frames than channels.
        "descriptor": Covariance(ridge=0.001),
        "y": vowels["labels"].astype(int),
        "is_test": vowels["is_test"],
        "protocol": "given",
    }


def _textures(side: int = 16) -> Fields:
    """Every other tile each way, so that no two tiles touch."""
    textures = _archive("textures")
    count, across = len(textures["images"]), textures["images"].shape[1] // side
    tiles = (
        textures["images"].reshape(count, across, side, across, side).swapaxes(2, 3)[:, ::2, ::2]
    )
    return _pictures(
        tiles.reshape(-1, side, side),
        textures["class_names"].repeat(tiles.shape[1] * tiles.shape[2]),
        descriptor=RegionCovariance(height=side, width=side),
    )


def _clothes_sets(descriptor: Descriptor, own: int = 7, strays: int = 5) -> Fields:
    """Sets of `own` pictures of one class and `strays` of any. No picture is in two sets."""
    clothes, rng = _archive("clothes"), np.random.default_rng(0)
    names = clothes["class_names"]
    by_class = np.argsort(clothes["labels"], kind="stable").reshape(len(names), -1)
    each = by_class.shape[1] // (own + strays)
    members, others = np.split(by_class, [each * own], axis=1)
    mixed = rng.permutation(others.ravel()).reshape(-1, strays)
    sets = clothes["images"][np.hstack([members.reshape(-1, own), mixed])]
    return {
        "items": sets,
        "images": sets,
        "kind": "picture sets",
        "descriptor": descriptor,
        "y": names.repeat(each),
    }


SAMPLES: dict[str, Sample] = {
    "groceries": Sample(
        "Groceries",
        "1,680 shop photos of 40 products (Klasson, Zhang & Kjellström), as DINOv2 embeddings.",
        _groceries,
    ),
    "banking": Sample(
        "Banking questions",
        "3,850 questions to a bank, of 77 kinds (Casanueva et al.), as MiniLM embeddings.",
        _banking,
    ),
    "faces": Sample(
        "Faces",
        "400 pictures of 40 people (Olivetti Research Laboratory), tested on unseen people.",
        partial(_faces, Pixels(height=56, width=46)),
    ),
    "clothes": Sample(
        "Clothes", "3,000 pictures of ten kinds of clothing (Fashion-MNIST, Zalando).", _clothes
    ),
    "digits": Sample("Digits", "1,797 handwritten digits of 8×8 pixels (scikit-learn).", _digits),
    "stripes": Sample(
        "Stripes (2-D toy)",
        "PCA keeps the direction along two stripes, but only the one across tells them apart.",
        partial(_toy, toys.stripes),
    ),
    "rods": Sample(
        "Rods (3-D toy)",
        "Three parallel rods, which become three clusters when seen end on.",
        partial(_toy, toys.rods),
    ),
    "rings": Sample(
        "Rings (2-D toy)",
        "Three concentric rings. No linear map separates them: they need a kernel.",
        partial(_toy, toys.rings),
    ),
    "noise": Sample(
        "Pure noise",
        "100 random features and labels that mean nothing. Whatever is learned is overfitting.",
        partial(_toy, toys.noise),
    ),
    "sources": Sample(
        "Brain sources (simulated)",
        "400 simulated EEG trials of 16 channels. Each class raises the power of one quiet source, "
        "among eleven louder ones that mean nothing.",
        _sources,
    ),
    "emg": Sample(
        "Hand signs (EMG)",
        "1,200 covariances of eight arm electrodes for five signs, tested on an unseen session.",
        _emg,
    ),
    "vowels": Sample(
        "Japanese vowels",
        "640 utterances of nine speakers, as covariances (Kudo, Toyama & Shimbo).",
        _vowels,
    ),
    "face-covariances": Sample(
        "Faces as region covariances",
        "The Olivetti faces as covariances of Gabor filters, tested on unseen people.",
        partial(_faces, RegionCovariance(height=56, width=46, features="gabor")),
    ),
    "textures": Sample(
        "Textures",
        "768 separate tiles of three photographs (brick, grass, gravel), as region covariances.",
        _textures,
    ),
    "clothes-sets": Sample(
        "Sets of clothes",
        "250 constructed sets, each 7 pictures of one kind and 5 of any, as covariances.",
        partial(_clothes_sets, Covariance(height=6, width=6, ridge=0.001)),
    ),
    "clothes-subspaces": Sample(
        "Sets of clothes as subspaces",
        "250 constructed sets, each 7 pictures of one kind and 5 of any, as subspaces.",
        partial(_clothes_sets, Subspace(height=14, width=14)),
    ),
}


@cache
def load_sample(name: str) -> Dataset:
    """The sample called `name`. All callers share one copy, so its arrays are read-only."""
    if name not in SAMPLES:
        raise InputError(f"There is no sample called {name!r}. Use one of {', '.join(SAMPLES)}.")
    sample = SAMPLES[name]
    fields: Fields = {"protocol": "stratified", **sample.loader()}
    dataset = Dataset(name, about=sample.about, presets=PRESETS.get(name, {}), **fields)
    for value in (dataset.X, *fields.values()):
        if isinstance(value, np.ndarray):
            _read_only(value)
    return dataset
