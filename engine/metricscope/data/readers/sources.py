"""What each of a user's files is for: items, labels, pairs or photos."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.readers.files import File, existing, files_in, is_container, shared_folders
from metricscope.data.readers.folders import read_folders
from metricscope.data.readers.formats.catalogue import ARRAYS, DATA, read_file, read_table
from metricscope.data.readers.formats.pictures import SUFFIXES, LazyPictures
from metricscope.data.readers.matching import match_once, unmatched
from metricscope.data.readers.names import PARTS, split_part, suits, words
from metricscope.data.readers.options import NONE, listed
from metricscope.data.readers.parts import join_parts, marks_test
from metricscope.data.readers.reading import Reading
from metricscope.errors import InputError

_PAPERWORK = {"readme", "license", "licence", "copying", "citation", "notes", "requirements"}


@dataclass
class Sources:
    """Files by their use."""

    items: list[File] = field(default_factory=list)
    labels: list[File] = field(default_factory=list)
    pairs: list[File] = field(default_factory=list)
    pictures: list[File] = field(default_factory=list)


def gather(paths: Sequence[str | os.PathLike[str]], reading: Reading) -> Sources:
    """Sort the files at `paths` and those that the options name. Folders and zips are opened."""
    sources, files = Sources(), []
    for path in map(existing, paths):
        if not is_container(path):
            # Files of one name, one for each subject, are told apart by their folders.
            files.append(File.at(path, f"{path.absolute().parent.name}/{path.name}"))
            continue
        inside, stem = files_in(path), path.absolute().stem
        # Several folders or zips are told apart by name, which cats.zip may hold as cats/ already.
        folder = f"{stem}/" if len(paths) > 1 and shared_folders(inside)[:1] != (stem,) else ""
        for file in inside:
            is_paperwork = file.suffix == ".txt" and _PAPERWORK.intersection(words(file.stem))
            if file.suffix in (*DATA, *SUFFIXES) and not is_paperwork:
                files.append(replace(file, name=folder + file.name))
            else:
                reading.leave_out(file.name, "neither a picture nor a data file")
    loose = [file for file in files if file.suffix not in SUFFIXES]
    if len({PurePosixPath(file.name).name for file in loose}) == len(loose):
        loose = [replace(file, name=PurePosixPath(file.name).name) for file in loose]
    sources.pictures = [file for file in files if file.suffix in SUFFIXES]
    for file in loose:
        use = _use(file) if len(files) > 1 else "items"
        if len(files) > 1 and words(file.stem)[-1:] == ["submission"]:
            reading.leave_out(file.name, "a form for a competition's answers")
        elif use == "items" and sources.pictures and not _holds_features(file, paths):
            reading.leave_out(file.name, "beside pictures, and not named as labels or features")
        else:
            getattr(sources, use).append(file)
    if not sources.items and not sources.pictures:  # Names such as iris_labels.csv misled.
        sources.items, sources.labels = sources.labels, []
    options = reading.options
    if options.labels_file is not None:
        sources.labels = [File.at(existing(options.labels_file))]
    if options.pairs_file is not None:
        sources.pairs = [File.at(existing(options.pairs_file))]
    if options.photos is not None:
        sources.pictures = [f for f in files_in(existing(options.photos)) if f.suffix in SUFFIXES]
        if not sources.pictures:
            raise InputError("The folder or zip of photos holds no pictures. Check the path.")
    return sources


def _use(file: File) -> str:
    """A file's use by its name. X_train.npy holds items; y_train.npy and my_labels.csv, labels."""
    parts = _pieces(file.stem) or [""]
    if suits(parts[-1], "pairs") or suits(parts[0], "pairs"):
        return "pairs"
    ends = {parts[0], parts[-1], *(folder.casefold() for folder in file.folders[-1:])}
    is_listed = ends & {"labels", "label", "y"} or parts[-1] in ("meta", "metadata", "annotations")
    return "labels" if is_listed or suits(split_part(file.stem)[1], "label") else "items"


def _pieces(name: str) -> list[str]:
    """The words and numbers of a name, but for train and test. s01_eeg gives s, 1 and eeg."""
    return re.findall(r"[^\W\d_]+|[1-9]\d*|0(?!\d)", split_part(name)[1])


def _holds_features(file: File, paths: Sequence[str | os.PathLike[str]]) -> bool:
    was_given = file.archive is None and any(existing(p).samefile(file.location) for p in paths)
    return was_given or file.suffix in ARRAYS or any(suits(w, "items") for w in words(file.stem))


def read_items(sources: Sources, reading: Reading) -> Dataset:
    """The items of the data files, or else the pictures, with the labels of any second files."""
    files, pictures, labels = sources.items, sources.pictures, sources.labels
    if not files and not pictures:
        raise InputError(
            "There are no pictures and no file of items here. Use .csv, .xlsx, .npy, .npz or "
            ".mat files, or PNG, JPEG, BMP, GIF, TIFF, WebP or PGM pictures."
        )
    if not files:
        return labelled(partial(read_folders, pictures, bool(labels)), labels, reading)
    files = _without_unlabelled_tests(files, labels, reading)
    if len(files) == 1:
        return labelled(partial(read_file, files[0]), labels, reading)
    named = _by_part_name(files)

    def read_all(inner: Reading) -> Dataset:
        inner = replace(inner, n_items=None)
        return join_parts({name: read_file(file, inner) for name, file in named.items()}, inner)

    if len(labels) < 2:
        return labelled(read_all, labels, reading)
    own = _own_labels(files, labels)
    parts = {
        name: labelled(partial(read_file, file), own[file], reading) for name, file in named.items()
    }
    return join_parts(parts, reading)


def _without_unlabelled_tests(
    files: list[File], labels: list[File], reading: Reading
) -> list[File]:
    """The files, but for a competition's test file, which could be neither learned nor scored."""
    marks = {file: marks_test(name) for name, file in _by_part_name(files).items()}
    if set(marks.values()) != {False, True} or reading.options.y is not None:
        return files
    tests = [file for file in files if marks[file]]
    if labels:
        unlabelled = tests if all(split_part(file.name)[0] is False for file in labels) else []
    else:
        unlabelled = _lacking_label(next(f for f in files if not marks[f]), tests, reading)
    for file in unlabelled:
        reading.leave_out(file.name, "test items without labels, which a saved model can query")
    return [file for file in files if file not in unlabelled]


def _lacking_label(train: File, tests: list[File], reading: Reading) -> list[File]:
    """The tables among `tests` in which the label column of `train` is absent or empty."""
    if any(file.suffix in ARRAYS for file in (train, *tests)):
        return []
    read_file(train, replace(reading, notes=[], left_out={}))
    label = reading.resolved.get("label", NONE)

    def lacks(file: File) -> bool:
        table = read_table(file, Reading(reading.options))
        own = [name for name in table.columns if name.casefold() == label.casefold()]
        return not own or bool((table.text(own[0]) == "").all())

    return [] if label == NONE else list(filter(lacks, tests))


def labelled(read: Callable[[Reading], Dataset], labels: list[File], reading: Reading) -> Dataset:
    """What `read` gives, with the labels of a second file, whose columns the options then name."""
    if not labels:
        return read(reading)
    from metricscope.data.readers.companions import read_companion, with_labels

    table = read_companion(only(labels, "labels_file"), reading)
    first = replace(reading, n_items=len(table.frame), elsewhere=table.columns)
    return with_labels(read(first.with_options(label=NONE)), table, reading)


def only(files: list[File], option: str) -> File:
    """The one file for a use that takes no more."""
    if len(files) > 1:
        names = listed([file.name for file in files])
        raise InputError(f"{names} have the same use. Give only one, or choose with {option}.")
    return files[0]


def _by_part_name(files: list[File]) -> dict[str, File]:
    paths = [PurePosixPath(file.name) for file in files]
    outer = len(shared_folders(files))
    names = ["/".join(path.with_suffix("").parts[outer:]) for path in paths]
    if len(set(names)) < len(names):
        raise InputError(
            f"Some of {listed([file.name for file in files])} share a name, and may be one data "
            "set twice. Pass each once, under a name of its own."
        )
    return dict(zip(names, files, strict=True))


def _own_labels(files: list[File], labels: list[File]) -> dict[File, list[File]]:
    """For each file, the labels file that is named like it, as s1_y.npy is like s1_eeg.npy."""
    names = {file: str(PurePosixPath(file.name).with_suffix("")) for file in (*files, *labels)}
    # A word that all files of one use have, such as eeg, tells none of them apart.
    common = [set.intersection(*({*_pieces(names[f])} for f in use)) for use in (files, labels)]
    idle = {word for word in set.union(*common) if not word.isdecimal()}
    marks = {
        file: (
            split_part(name)[0],
            [
                w
                for w in _pieces(name)
                if w not in idle and not suits(w, "label", "items", "pictures")
            ],
        )
        for file, name in names.items()
    }
    own = {file: [other for other in labels if marks[other] == marks[file]] for file in files}
    if alone := [file.name for file in files if not own[file]]:
        raise InputError(
            f"No labels file is named like {listed(alone, 'or')}. Name each pair as s1.csv and "
            "s1_labels.csv are, and leave out files that have no labels."
        )
    return own


def with_photos(data: Dataset, pictures: list[File], reading: Reading) -> Dataset:
    """`data` with the picture that each item's id names. An id is looked up, never opened."""
    if data.ids is None:
        raise InputError(
            "The items have no ids to find their photos by. Add a column or variable of file "
            "names, and set id to it."
        )
    found = match_once(data.ids, [file.name for file in pictures])
    if (found < 0).any():
        raise unmatched(data.ids, found, "photo")
    files = [pictures[position] for position in found]
    folders = np.array([PurePosixPath(file.name).parent.name for file in files])
    unlabelled = data.y is None and reading.options.label is None
    if unlabelled and len(set(folders)) > 1 and not set(folders) <= PARTS.keys():
        reading.notes.append("The photos' folders give the labels.")
        reading.resolved.pop("label", None)
        data = replace(data, y=folders)
    return replace(data, images=LazyPictures(files))
