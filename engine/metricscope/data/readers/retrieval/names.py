"""Which files, columns and variables hold queries, documents and judgements."""

import re
import zipfile
from collections.abc import Iterable

from metricscope.data.readers.files import File, readable_as
from metricscope.data.readers.formats.catalogue import ARRAYS, JSON_LINES, TEXT
from metricscope.data.readers.names import words

#: Usual names, the most telling first, in lower case and run together.
QUERY = ("queryid", "qid", "topicid", "questionid", "query", "queries", "topic", "question")
DOCUMENT = (
    *("corpusid", "docid", "documentid", "docno", "passageid", "pid", "did"),
    *("document", "documents", "doc", "docs", "corpus", "passage", "passages"),
)
GRADE = ("relevance", "grade", "grades", "rel", "rating", "score")
WEIGHT = ("weight", "weights", "pairweights", "count", "clicks")
ARCHIVE_VARIABLES = (DOCUMENT, QUERY, ("pairs", "qrels"))
_ASKING = {"query", "queries", "topics", "questions", "qids"}


def called(names: Iterable[str], usual: tuple[str, ...]) -> list[str]:
    """Those of `names` that are among the `usual` ones, the most telling first."""
    plain = {name: "".join(words(name)) for name in names}
    return sorted((n for n in plain if plain[n] in usual), key=lambda n: usual.index(plain[n]))


def collection_roles(files: list[File], given: dict[str, str]) -> dict[str, str]:
    """Each file's role if these files are a collection, or else nothing. `given` roles win.

    One side alone will do, if it is BEIR's JSON Lines with an array of embeddings beside it.
    """
    asks = [file for file in files if _ASKING.intersection(words(_last_parts(file)))]
    judges = [
        file
        for file in files
        if len(files) > 1
        and (re.search("qrel|judge?ments", _last_parts(file)) or (asks and _has_header(file)))
    ]
    roles = {file.name: "items" for file in files}
    roles |= {file.name: "queries" for file in asks} | {f.name: "judgements" for f in judges}
    roles |= given
    is_side = len(files) == 2 and {
        file.suffix in ARRAYS or (file.suffix in JSON_LINES and file.stem in ("corpus", "queries"))
        for file in files
    } == {True}
    is_side = is_side and sum(file.suffix in ARRAYS for file in files) == 1 and not given
    return roles if is_side or "judgements" in roles.values() else {}


def is_collection_archive(file: File) -> bool:
    """Whether one .npz file holds documents, queries and pairs."""
    if file.suffix != ".npz":
        return False
    with readable_as(file.name, "a NumPy file"), file.open() as stream:
        members = zipfile.ZipFile(stream).namelist() if zipfile.is_zipfile(stream) else []
    names = [member.removesuffix(".npy") for member in members]
    return all(called(names, usual) for usual in ARCHIVE_VARIABLES)


def _last_parts(file: File) -> str:
    """The file's name, after its folder's if that is named for a role, as qrels/test.tsv is."""
    *folders, name = (file.place or file.name).casefold().split("/")
    is_telling = bool(folders) and folders[-1] in ("qrels", "judgements", "judgments", "queries")
    return f"{folders[-1]}/{name}" if is_telling else name


def _has_header(file: File) -> bool:
    """Whether a file starts as BEIR's judgements do, which are named only for their split."""
    if file.suffix not in TEXT:
        return False
    with file.open() as stream:
        return bool(re.search(rb"query.id\W+corpus.id", stream.read(40)))
