"""The benchmarks' arrays, built from each data set's public download.

A download is unpacked anywhere below the data folder, and is found by the names of its files.
docs/accuracy.md says where to get each.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from metricscope.errors import InputError

Arrays = dict[str, Any]

_ACTIONS = (
    "high arm wave, horizontal arm wave, hammer, hand catch, forward punch, high throw, draw x, "
    "draw tick, draw circle, hand clap, two hand wave, side boxing, bend, forward kick, side kick, "
    "jogging, tennis swing, tennis serve, golf swing, pick up and throw"
)
#: The sequences whose skeletons are missing or wrong, which Wang et al. (CVPR 2012) leave out.
_UNUSABLE = (
    *("a02_s03_e02", "a04_s03_e01", "a07_s04_e01", "a13_s09_e01", "a13_s09_e02"),
    *("a13_s09_e03", "a14_s03_e01", "a20_s07_e01", "a20_s07_e03", "a20_s10_e03"),
)
_JOINTS = 20


def _resized(picture: Image.Image, side: int) -> np.ndarray:
    return np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC))


def _picture(path: Path, mode: str) -> Image.Image:
    with Image.open(path) as picture:
        return picture.convert(mode)


def _eth80(files: dict[str, Path]) -> Arrays:
    """Pictures such as apple1-022-090.png: a kind, an object's number and two angles."""

    def place(name: str) -> tuple[Any, ...]:
        return re.sub(r"\d.*", "", name), *map(int, re.findall(r"\d+", name))

    names, grey, colour = sorted(files, key=place), [], []
    for name in names:
        picture = _picture(files[name], "RGB")
        grey.append(_resized(picture.convert("L"), 20))
        colour.append(_resized(picture, 32))
    kinds, labels = np.unique([place(name)[0] for name in names[::41]], return_inverse=True)
    return {
        "gray20": np.reshape(grey, (-1, 41, 20, 20)),
        "rgb32": np.reshape(colour, (-1, 41, 32, 32, 3)),
        "labels": labels,
        "class_names": kinds,
    }


def _msr_action3d(files: dict[str, Path]) -> Arrays:
    """Text files with a line for each joint and frame: x, y, z and a confidence."""
    names = sorted(files)
    sequences = [np.loadtxt(files[name])[:, :3].reshape(-1, _JOINTS, 3) for name in names]
    return {
        "joints": np.concatenate(sequences, dtype=np.float32),
        "offsets": np.cumsum([0, *map(len, sequences)]),
        "labels": [int(name[1:3]) - 1 for name in names],
        "class_names": _ACTIONS.split(", "),
        "in_cvpr12_list": [not name.startswith(_UNUSABLE) for name in names],
    }


def _viper(files: dict[str, Path]) -> Arrays:
    """Pictures such as cam_a/000_45.bmp: a camera, a person and an angle."""
    names = sorted(files)
    people = [files[name].name.partition("_")[0] for name in names]
    return {
        "images": np.stack([_picture(files[name], "RGB") for name in names]),
        "labels": np.unique(people, return_inverse=True)[1],
        "cameras": [int(name.startswith("cam_b")) for name in names],
    }


def _lfw(files: dict[str, Path]) -> Arrays:
    """LFWcrop's lists of pairs, such as lists/01_test_same.txt, and the folder of faces beside."""
    ends, same, folds = [], [], []
    for name in sorted(files, key=lambda name: (name[:2], "diff" in name)):
        listed = files[name].read_text(encoding="utf-8").split()
        ends += listed
        same += ["same" in name] * (len(listed) // 2)
        folds += [int(name[:2]) - 1] * (len(listed) // 2)
    faces, pairs = np.unique(ends, return_inverse=True)
    folder = files[min(files)].parent.parent / "faces"
    ending = ".pgm" if (folder / f"{faces[0]}.pgm").exists() else ".ppm"
    images = [_resized(_picture(folder / f"{face}{ending}", "L"), 48) for face in faces]
    return {"images": images, "pairs": pairs.reshape(-1, 2), "same": same, "fold": folds}


def _eeg(files: dict[str, Path]) -> Arrays:
    """The Covariance Toolbox's example: a struct of covariances, labels and test trials."""
    data = loadmat(files["MotorImagery.mat"], simplify_cells=True)["data"]
    labels = data["labels"].astype(int) - 1
    return {
        "covs": np.ascontiguousarray(np.moveaxis(data["data"], -1, 0)),
        "labels": labels,
        "session": np.isin(np.arange(len(labels)) + 1, data["idxTest"]).astype(int),
    }


@dataclass(frozen=True)
class Download:
    """A public download: its address, how its files' paths end, their number and a reader."""

    source: str
    pattern: str
    count: int
    read: Callable[[dict[str, Path]], Arrays]

    def build(self, folder: Path) -> Arrays | None:
        """Its arrays, or None if none of its files is below `folder`."""
        files: dict[str, Path] = {}
        for path in sorted(folder.glob("*/**/*")) + sorted(folder.glob("*")):
            if found := re.search(f"(?:^|/)({self.pattern})$", path.as_posix()):
                files.setdefault(found[1], path)
        if not files:
            return None
        remedy = f"Download and unpack it again, from {self.source}"
        if len(files) != self.count:
            raise InputError(
                f"{folder} has {len(files):,} files such as {min(files)}, where the data set has "
                f"{self.count:,}. {remedy}"
            )
        try:
            return self.read(files)
        except (OSError, ValueError, KeyError, IndexError, MatReadError) as error:
            raise InputError(
                f"The data set of {min(files)} is damaged: {error}. {remedy}"
            ) from error


#: By the name of the .npz file that keeps each one's arrays.
DOWNLOADS = {
    "eth80": Download(
        "https://github.com/Kai-Xuan/ETH-80", r"[a-z]+\d+-\d{3}-\d{3}\.png", 3280, _eth80
    ),
    "msr_action3d": Download(
        "https://github.com/skyleBrains/covMSRAction3D",
        r"a\d\d_s\d\d_e\d\d_skeleton3D\.txt",
        567,
        _msr_action3d,
    ),
    "viper": Download(
        "https://github.com/JulianKu/k-KISSME", r"cam_[ab]/\d+_\d+\.bmp", 1264, _viper
    ),
    "lfw_pairs": Download(
        "https://github.com/Antonio210696/LFWCrop_dataset_pytorch",
        r"\d\d_test_(?:same|diff)\.txt",
        20,
        _lfw,
    ),
    "eeg_bci4_2a_A09": Download(
        "https://github.com/alexandrebarachant/covariancetoolbox", r"MotorImagery\.mat", 1, _eeg
    ),
}
