"""The layout and file names of Market-1501, which DukeMTMC-reID and VeRi-776 share."""

import re
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.readers.files import File
from metricscope.data.readers.labels import split_marks
from metricscope.data.readers.names import PARTS
from metricscope.data.readers.options import NONE
from metricscope.data.readers.reading import Reading

#: 0002_c1s1_000451_03.jpg shows person 2, seen by camera 1.
_NAME = re.compile(r"(?:^|[/\\])(-1|\d{1,9})_c(\d{1,4})(?:s\d+)?_[^/\\]*$")
#: These hold the same people in boxes drawn by hand, and the lists of each query's matches.
_EXTRAS = {"gt_bbox", "gt_query"}


def without_extras(files: list[File], reading: Reading) -> list[File]:
    """The files, but for the folders beside Market-1501's parts that its protocol does not use."""
    if not any("bounding_box_test" in file.folders for file in files):
        return files
    for folder in sorted(_EXTRAS.intersection(name for file in files for name in file.folders)):
        reading.leave_out(folder, "not part of the training items, queries or gallery")
    return [file for file in files if _EXTRAS.isdisjoint(file.folders)]


def with_people_and_cameras(data: Dataset, reading: Reading) -> Dataset:
    """`data` with the labels, cameras and split that it lacks, if its ids are such file names."""
    if data.ids is None or data.ids.dtype.kind not in "UOT":
        return data
    numbers = []
    for name in map(str, data.ids):
        if (found := _NAME.search(name)) is None:
            return data
        numbers.append((int(found[1]), int(found[2])))
    (people, cameras), options, known = np.array(numbers).T, reading.options, {}
    if data.y is None and options.label != NONE:
        known["y"] = people
        reading.notes.append("The file names give the people, as in Market-1501.")
    if data.cameras is None and options.camera != NONE:
        known["cameras"] = cameras
        reading.notes.append("The file names give the cameras, as in Market-1501.")
    if data.is_test is None and options.split != NONE:
        folders = [PureWindowsPath(name).parent.name.casefold() for name in map(str, data.ids)]
        if set(folders) <= PARTS.keys():
            known |= split_marks(folders, "folders")
    return replace(data, **known)
