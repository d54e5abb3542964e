"""The benchmark data sets, from a folder of downloads or of the .npz files made of them."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.downloads import DOWNLOADS
from metricscope.data.dataset import Dataset
from metricscope.data.descriptor import Descriptor
from metricscope.data.descriptors.histograms import BandedHistograms, GriddedLBP
from metricscope.data.descriptors.sets import Covariance, Gaussian, JointDifferences, Subspace
from metricscope.errors import InputError
from metricscope.support.atomic import replacing

Folder = str | Path
#: The data set, and the file, that `python -m benchmarks.pretrained` makes.
PRETRAINED = "eth80_pretrained"


def read_arrays(folder: Folder, name: str, *keys: str) -> list[np.ndarray]:
    """Arrays of a data set's .npz file, which is first made from its download if need be."""
    path = Path(folder) / f"{name}.npz"
    if not path.is_file():
        if (arrays := DOWNLOADS[name].build(Path(folder))) is None:
            raise InputError(
                f"{path} does not exist, nor does the download that it is made from. Unpack "
                f"{DOWNLOADS[name].source} in {folder}, or leave this data set out with --sets."
            )
        if not os.access(folder, os.W_OK):
            return [np.asarray(arrays[key]) for key in keys]
        with replacing(path) as file:
            np.savez(file, **arrays)
    with np.load(path, allow_pickle=False) as archive:
        return [archive[key] for key in keys]


def eth80(folder: Folder, name: str, descriptor: Descriptor) -> Dataset:
    """Sets of 41 grey 20×20 views. The paper trains on half of each class."""
    sets, pictures, labels, names = read_arrays(
        folder, "eth80", "gray20", "rgb32", "labels", "class_names"
    )
    return Dataset(
        name,
        sets,
        "picture sets",
        descriptor,
        y=names[labels],
        images=pictures,
        protocol="stratified",
        about="ETH-80: 80 objects of eight kinds, each in 41 views (Leibe & Schiele 2003).",
    )


def eth80_pretrained(folder: Folder) -> Dataset:
    """Sets of 41 feature vectors from a pretrained network, in place of the pixels."""
    (features,) = read_arrays(folder, PRETRAINED, "features")
    pictures = eth80(folder, PRETRAINED, Gaussian(ridge=0.001))
    return replace(pictures, items=features, kind="signals")


def msr_action3d(folder: Folder) -> Dataset:
    """The 557 usable sequences. The paper trains on half of each class, with subjects mixed."""
    joints, offsets, labels, names, usable = read_arrays(
        folder, "msr_action3d", "joints", "offsets", "labels", "class_names", "in_cvpr12_list"
    )
    return Dataset(
        "msr_action3d",
        [joints[offsets[i] : offsets[i + 1]] for i in np.flatnonzero(usable)],
        "skeletons",
        JointDifferences(lag=1, ridge=0.001, units="shared"),
        y=names[labels[usable]],
        protocol="stratified",
        about="MSR-Action3D: skeletons performing 20 actions (Li, Zhang & Liu 2010).",
    )


def viper(folder: Folder) -> Dataset:
    """A stand-in for iLIDS. The usual protocol trains on half of the people.

    One camera gives the queries, and the other the gallery.
    """
    images, labels, cameras = read_arrays(folder, "viper", "images", "labels", "cameras")
    return Dataset(
        "viper",
        images,
        "pictures",
        BandedHistograms(),
        y=labels,
        cameras=cameras,
        is_query=cameras == cameras.min(),
        images=images,
        protocol="identities",
        about="VIPeR: 632 people, each seen by two cameras (Gray, Brennan & Tao 2007).",
    )


def lfw(folder: Folder) -> Dataset:
    """A stand-in for ASLAN and YouTube Faces. The restricted protocol allows no labels."""
    images, pairs, same, folds = read_arrays(folder, "lfw_pairs", "images", "pairs", "same", "fold")
    return Dataset(
        "lfw",
        images,
        "pictures",
        GriddedLBP(),
        pairs=pairs,
        same=same,
        folds=folds,
        images=images,
        protocol="folds",
        about="LFW, cropped: 6,000 pairs of faces (Huang et al. 2007; Sanderson & Lovell 2009).",
    )


def eeg(folder: Folder) -> Dataset:
    """Covariances of 22 electrodes, tested across the two recording sessions."""
    covariances, labels, sessions = read_arrays(
        folder, "eeg_bci4_2a_A09", "covs", "labels", "session"
    )
    return Dataset(
        "eeg",
        covariances,
        "spd",
        y=labels,
        groups=sessions,
        protocol="grouped",
        about="BCI Competition IV, set 2a, subject 9: four imagined movements.",
    )


def embeddings(folder: Folder, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The vectors of banking77 or grocery, with their labels and their given split."""
    X, labels, is_test = read_arrays(folder, name, "embeddings", "labels", "is_test")
    return X.astype(np.float32), labels.astype(np.int64), is_test


def cranfield(folder: Folder) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The vectors of the queries and documents, and the relevant pairs (Cleverdon 1967)."""
    queries, documents, pairs = read_arrays(folder, "cranfield", "queries", "documents", "pairs")
    return queries.astype(np.float32), documents.astype(np.float32), pairs


BENCHMARKS: dict[str, Callable[[Folder], Dataset]] = {
    "eth80": partial(eth80, name="eth80", descriptor=Covariance(ridge=0.001)),
    "eth80_subspaces": partial(eth80, name="eth80_subspaces", descriptor=Subspace(dimension=10)),
    "msr_action3d": msr_action3d,
    "viper": viper,
    "lfw": lfw,
    "eeg": eeg,
}
#: ETH-80 under other descriptors, for the one table that compares them.
ETH80_VARIANTS: dict[str, Callable[[Folder], Dataset]] = {
    name: partial(
        eth80, name=name, descriptor=Covariance(ridge=0.001, levels="equalised", edges=edges)
    )
    for name, edges in (("eth80_equalised", False), ("eth80_edges", True))
} | {PRETRAINED: eth80_pretrained}
