"""What each of a user's files is for: items, labels, ids, pairs, queries, judgements or photos."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath

import numpy as np

from metricscope.data import limits
from metricscope.data.dataset import Dataset
from metricscope.data.readers.files import File, existing, files_in, is_container, shared_folders
from metricscope.data.readers.formats.catalogue import ARRAYS, DATA, read_file, read_table
from metricscope.data.readers.formats.pictures import SUFFIXES
from metricscope.data.readers.item_files import from_folders, in_their_folders, read_item_files
from metricscope.data.readers.labels import one_each
from metricscope.data.readers.names import PARTS, split_part, suits, tidy, words
from metricscope.data.readers.options import NONE, listed
from metricscope.data.readers.parts import join_parts, marks_test
from metricscope.data.readers.pictures.collection import with_pages
from metricscope.data.readers.pictures.folders import read_folders
from metricscope.data.readers.pictures.reidentification import without_extras
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.retrieval.names import collection_roles, is_collection_archive
from metricscope.errors import InputError

_PAPERWORK = {"readme", "license", "licence", "copying", "citation", "notes", "requirements"}
UNUSED = "unused"
#: What a data file may be for, as the option `roles` names it.
FILE_ROLES = ("items", "labels", "ids", "pairs", "queries", "judgements", UNUSED)
_LIST_OF_IDS = re.compile(
    r"(.*_)?(ids|file_?(names|paths|list)|fnames|paths)"
    r"|((image|img|photo|sample|item)_)?(names|files|keys|list)"
)


@dataclass
class Sources:
    """Files by their use."""

    items: list[File] = field(default_factory=list)
    labels: list[File] = field(default_factory=list)
    ids: list[File] = field(default_factory=list)
    pairs: list[File] = field(default_factory=list)
    pictures: list[File] = field(default_factory=list)
    queries: list[File] = field(default_factory=list)
    judgements: list[File] = field(default_factory=list)
    #: Whether the files are laid out as a search task's. `items` are then the documents'.
    is_collection: bool = False


def gather(paths: Sequence[str | os.PathLike[str]], reading: Reading) -> Sources:
    """Sort the files at `paths` and those that the options name. Folders and zips are opened."""
    sources, files = Sources(), []
    for path in map(existing, paths):
        if not is_container(path):
            # Files of one name, one for each subject, are told apart by their folders.
            files.append(File.at(path, f"{path.absolute().parent.name}/{path.name}"))
            continue
        inside, stem = files_in(path, reading), path.absolute().stem
        # Several folders or zips are told apart by name, which cats.zip may hold as cats/ already.
        folder = f"{stem}/" if len(paths) > 1 and shared_folders(inside)[:1] != (stem,) else ""
        paperwork = {f for f in inside if f.suffix == ".txt" and _PAPERWORK & {*words(f.stem)}}
        if len(paperwork) > max(len(inside) / 2, 3):  # The notes are the items.
            paperwork = set()
        for file in inside:
            if file.suffix in (*DATA, *SUFFIXES) and file not in paperwork:
                files.append(replace(file, name=folder + file.name))
            else:
                reading.leave_out(file.name, "neither a picture nor a data file")
    files = without_extras(files, reading)
    loose = [file for file in files if file.suffix not in SUFFIXES]
    if len({PurePosixPath(file.name).name for file in loose}) == len(loose):
        loose = [
            replace(file, name=PurePosixPath(file.name).name, place=file.name) for file in loose
        ]
    sources.pictures = [file for file in files if file.suffix in SUFFIXES]
    given = _given_roles(loose, reading)
    if not sources.pictures and (roles := collection_roles(loose, given)):
        given, sources.is_collection = roles, True
    has_known_items = any(
        file.suffix in DATA and given.get(file.name, _use(file)) == "items" for file in loose
    )
    for file in loose:
        use = given.get(file.name) or (_use(file) if len(files) > 1 else "items")
        if file.name in given and use != UNUSED:
            getattr(sources, use).append(file)
        elif use == UNUSED:
            reading.leave_out(file.name, "marked as unused")
        elif len(files) > 1 and words(file.stem)[-1:] == ["submission"]:
            reading.leave_out(file.name, "a form for a competition's answers")
        elif use == "items" and has_known_items and file.suffix not in (*DATA, ""):
            reading.leave_out(file.name, "of an unknown ending, and given no role")
        elif use == "items" and sources.pictures and not _holds_features(file, paths):
            reading.leave_out(file.name, "beside pictures, and not named as labels or features")
        else:
            getattr(sources, use).append(file)
    if not sources.items and not sources.pictures and not given:
        sources.items, sources.ids = sources.ids, []
    if sources.queries and not sources.is_collection:
        raise InputError("There are queries, but no judgements. Add a file such as qrels.tsv.")
    if not sources.items and not sources.pictures:  # Names such as iris_labels.csv misled.
        sources.items = [file for file in sources.labels if file.name not in given]
        sources.labels = [file for file in sources.labels if file.name in given]
    if len(files) > 1 or given:
        uses = {file.name: use for use in FILE_ROLES[:-1] for file in getattr(sources, use)}
        reading.resolved["roles"] = {file.name: uses.get(file.name, UNUSED) for file in loose}
    options = reading.options
    if options.labels_file is not None:
        sources.labels = [File.at(existing(options.labels_file))]
    if options.ids_file is not None:
        sources.ids = [File.at(existing(options.ids_file))]
    if options.pairs_file is not None:
        sources.pairs = [File.at(existing(options.pairs_file))]
    if options.photos is not None:
        photos = files_in(existing(options.photos), reading)
        sources.pictures = [file for file in photos if file.suffix in SUFFIXES]
        if not sources.pictures:
            raise InputError("The folder or zip of photos holds no pictures. Check the path.")
    return sources


def _given_roles(files: list[File], reading: Reading) -> dict[str, str]:
    """The roles that the user gave, by file name. A name is looked up, never opened."""
    given, names = {}, [file.name for file in files]
    for entry in reading.options.roles or ():
        name, _, role = entry.rpartition("=")
        if role not in FILE_ROLES:
            raise InputError(
                f"roles cannot hold {entry!r}. Write FILE=ROLE, with {listed(FILE_ROLES, 'or')}."
            )
        if tidy(name) not in names:
            raise InputError(f"roles names {name!r}, but the files are {listed(names)}.")
        given[tidy(name)] = role
    return given


def _use(file: File) -> str:
    """A file's use by its name. X_train.npy holds items; y_train.npy and my_labels.csv, labels."""
    parts = _pieces(file.stem) or [""]
    if any(suits(word, "pairs", "triplets") for word in (parts[0], parts[-1])):
        return "pairs"
    is_list = _LIST_OF_IDS.fullmatch("_".join(word for word in parts if not word.isdecimal()))
    if is_list and not {"with", "and"} & set(parts):
        return "items" if parts[-1].isdecimal() else "ids"  # file_1.npy is one of many.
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
    if sources.is_collection:
        from metricscope.data.readers.retrieval.collection import read_collection

        return read_collection([*files, *sources.ids], sources.queries, sources.judgements, reading)
    if len(files) == 1 and reading.options.variable is None and is_collection_archive(files[0]):
        from metricscope.data.readers.retrieval.collection import read_archive

        return read_archive(files[0], reading)
    if not files and not pictures:
        raise InputError(
            "There are no pictures and no file of items here. Use .csv, .xlsx, .npy, .npz or "
            ".mat files, or PNG, JPEG, BMP, GIF, TIFF, WebP, HEIC or PGM pictures."
        )
    if not files:
        read = partial(read_folders, pictures, bool(labels))
        return with_pages(labelled(read, labels, reading), reading)
    files = _without_unlabelled_tests(files, labels, reading)
    if len(labels) < 2 and len(sources.ids) < 2:
        return labelled(partial(_read_all, files), labels, reading, sources.ids)
    if len(files) == 1:
        only(*((labels, "labels_file") if len(labels) > 1 else (sources.ids, "ids_file")))
    own_ids = _own_files(files, sources.ids, "ids")
    own_labels = _own_files(files, labels if len(labels) > 1 else [], "labels")

    def read_part(file: File, inner: Reading) -> Dataset:
        return labelled(partial(read_file, file), own_labels[file], inner, own_ids[file])

    return labelled(partial(_joined, files, read_part), labels if len(labels) < 2 else [], reading)


def _read_all(files: list[File], reading: Reading) -> Dataset:
    """The items of some files: one a file, or else those of each file end to end."""
    if (data := read_item_files(files, reading)) is not None:
        return data
    return read_file(files[0], reading) if len(files) == 1 else _joined(files, read_file, reading)


def _joined(
    files: list[File], read: Callable[[File, Reading], Dataset], reading: Reading
) -> Dataset:
    """Each file as a part. Parts that have no labels take those of their class folders."""
    reading, parts, held = replace(reading, n_items=None), {}, 0
    for name, file in _by_part_name(files).items():
        parts[name] = part = read(file, reading)
        held += sum(map(_size, part.items)) if isinstance(part.items, list) else _size(part.items)
        limits.UNPACKED_BYTES.check(held, "The data set")
    folders = from_folders(in_their_folders(files), reading).get("y")
    if folders is None or any(part.y is not None for part in parts.values()):
        return join_parts(parts, reading)
    if len(set(folders)) == len(files) and reading.options.group is None:
        reading = reading.with_options(group=NONE)  # A class that is one group cannot be split.
    reading.notes.append("The files' folders give the labels.")
    sizes = [len(part) for part in parts.values()]
    return replace(join_parts(parts, reading), y=np.repeat(folders, sizes))


def _size(items: object) -> int:
    return getattr(items, "nbytes", 0)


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


def labelled(
    read: Callable[[Reading], Dataset],
    labels: list[File],
    reading: Reading,
    id_files: Sequence[File] = (),
) -> Dataset:
    """What `read` gives, with the ids and labels of further files.

    The options that name columns then name those of the labels file.
    """
    if not labels and not id_files:
        return read(reading)
    from metricscope.data.readers import companions

    first, ids = reading, None
    if id_files:
        ids = companions.read_ids(only(list(id_files), "ids_file"), reading)
    if labels:
        table = companions.read_companion(only(labels, "labels_file"), reading)
        first = replace(reading, n_items=len(table.frame), elsewhere=table.columns)
        first = first.with_options(label=NONE)
    data = read(first if ids is None else replace(first, n_items=len(ids)))
    if ids is not None:
        data = companions.with_ids(data, ids, id_files[0].name, reading)
    elif reading.options.ids is not None and len(reading.options.ids) == len(data):
        data = replace(data, ids=one_each(reading.options.ids, "ids"))
    return companions.with_labels(data, table, reading) if labels else data


def only(files: list[File], option: str) -> File:
    """The one file for a use that takes no more."""
    if len(files) > 1:
        names = listed([file.name for file in files])
        raise InputError(
            f"{names} have the same use. Give only one, give each its role, or set {option}."
        )
    return files[0]


def _by_part_name(files: list[File]) -> dict[str, File]:
    placed = in_their_folders(files)
    outer = len(shared_folders(placed))
    is_split = all(PARTS.keys() & map(str.casefold, file.folders[outer:]) for file in placed)
    shown = placed if is_split else files
    paths = [PurePosixPath(file.name) for file in shown]
    outer = len(shared_folders(shown))
    names = ["/".join(path.with_suffix("").parts[outer:]) for path in paths]
    if len(set(names)) < len(names):
        raise InputError(
            f"Some of {listed([file.name for file in files])} share a name, and may be one data "
            "set twice. Pass each once, under a name of its own."
        )
    return dict(zip(names, files, strict=True))


def _own_files(files: list[File], labels: list[File], role: str) -> dict[File, list[File]]:
    """For each file, the labels or ids that are named like it, as s1_y.npy is like s1_eeg.npy."""
    if not labels:
        return {file: [] for file in files}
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
            f"No {role} file is named like {listed(alone, 'or')}. Name each pair as s1.csv and "
            f"s1_{role}.csv are, and leave out files that have no {role}."
        )
    return own
