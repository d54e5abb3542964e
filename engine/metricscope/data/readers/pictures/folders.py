"""Labels, sets and a split from the folders that pictures lie in."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.readers.files import File, shared_folders
from metricscope.data.readers.formats.pictures import LazyPictures, opened
from metricscope.data.readers.labels import split_marks
from metricscope.data.readers.names import PARTS
from metricscope.data.readers.options import NONE, AmbiguousInput
from metricscope.data.readers.reading import Reading


def read_folders(files: list[File], has_labels_file: bool, reading: Reading) -> Dataset:
    """Pictures laid out as [train or test/][class/[set/]]picture, inside any outer folders."""
    for file in files:
        with opened(file):  # A bad file is better named now than in the middle of a run.
            pass
    if has_labels_file:
        return _pictures(files)
    outer = len(shared_folders(files))
    depths = {len(file.folders) - outer for file in files}
    if reading.options.label == NONE and len(depths) > 1:
        return _pictures(files, ids=np.array([file.name.split("/", outer)[-1] for file in files]))
    if max(depths):  # The folders may be albums, and no classes.
        reading.choices["label"] = ("folders", NONE)
    files = _at_one_depth(files, reading)
    outer = len(shared_folders(files))
    places = [file.folders[outer:] for file in files]
    ids = np.array([file.name.split("/", outer)[-1] for file in files])
    marks = {}
    if all(place and place[0].casefold() in PARTS for place in places):
        if reading.options.split != NONE:
            marks = split_marks([place[0] for place in places], "folders")
        places = [place[1:] for place in places]
    if len(places[0]) > 2:
        if reading.options.label == NONE:
            return _pictures(files, ids=ids)
        raise _no_classes(f"{files[0].name!r} lies too many folders deep.")
    labelled = places[0] and reading.options.label != NONE
    y = np.array([place[0] for place in places]) if labelled else None
    if len(places[0]) < 2:
        return _pictures(files, ids=ids, y=y, **marks)
    set_names = np.array([name.rpartition("/")[0] for name in ids])
    if reading.choose("kind", ("picture sets", "pictures"), "picture sets") == "pictures":
        return _pictures(files, ids=ids, y=y, groups=set_names, **marks)
    members = defaultdict(list)
    for position, name in enumerate(set_names):
        members[name].append(position)
    sets = [LazyPictures([files[i] for i in positions]) for positions in members.values()]
    first = [positions[0] for positions in members.values()]
    each = {"y": y, "ids": set_names, **marks}
    known: dict[str, Any] = {name: v[first] for name, v in each.items() if v is not None}
    return Dataset("", sets, "picture sets", images=sets, **known)


def _no_classes(fault: str) -> AmbiguousInput:
    remedy = "Arrange all pictures as class/picture or class/set/picture, or do without labels."
    return AmbiguousInput(f"{fault} {remedy}", "label", [NONE])


def _pictures(files: list[File], **known: np.ndarray | None) -> Dataset:
    pictures = LazyPictures(files)
    known.setdefault("ids", np.array([file.name for file in files]))
    return Dataset("", pictures, "pictures", images=pictures, **known)  # type: ignore[arg-type]


def _at_one_depth(files: list[File], reading: Reading) -> list[File]:
    """The pictures at the usual depth. One that lies beside the class folders is left out."""
    depth = Counter(file.name.count("/") for file in files).most_common(1)[0][0]
    usual = [file for file in files if file.name.count("/") == depth]
    outer = shared_folders(usual)
    for file in files:
        folders = file.folders
        if len(folders) == depth:
            continue
        if folders != outer[: len(folders)]:
            raise _no_classes(f"{file.name!r} and {usual[0].name!r} lie at different depths.")
        reading.leave_out(file.name, "in no class folder")
    return usual
