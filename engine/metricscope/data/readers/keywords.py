"""Gives the functions that read data the fields of ReadOptions as their keyword arguments."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import Field, fields
from inspect import Parameter, cleandoc, signature
from os import PathLike
from typing import Any, TypedDict, TypeVar

from metricscope.data.descriptor import Descriptor
from metricscope.data.readers.options import ReadOptions

_Function = TypeVar("_Function", bound=Callable[..., Any])

_TYPES = {"text": "str", "number": "int", "names": "list of str", "path": "str or path"}

_Names = str | Iterable[str] | None
_Path = str | PathLike[str] | None


class KeywordsWithoutY(TypedDict, total=False):
    """ReadKeywords for a function that has `y` as an argument of its own."""

    label: str | None
    target: str | None
    label_separator: str | None
    text: str | None
    id: str | None
    group: str | None
    camera: str | None
    split: str | None
    features: _Names
    ignore: _Names
    categories: _Names
    sheet: str | None
    variable: str | None
    samples: str | None
    kind: str | None
    frames: str | None
    header_row: int | None
    unnamed: str | None
    separator: str | None
    text_per: str | None
    decimal: str | None
    encoding: str | None
    incomplete: str | None
    similar_labels: str | None
    na_labels: str | None
    id_like: str | None
    match_by: str | None
    count_from: int | None
    roles: Mapping[str, str] | _Names
    ids_file: _Path
    labels_file: _Path
    pairs_file: _Path
    photos: _Path
    descriptor: Descriptor | Callable[[list[Any]], Any] | str | None
    groups: Any
    cameras: Any
    is_test: Any
    is_query: Any
    ids: Any
    images: Any
    pairs: Any
    same: Any
    folds: Any
    relevance: Any
    pair_weights: Any
    triplets: Any
    queries: Any
    query_ids: Any
    judgements: Any


class ReadKeywords(KeywordsWithoutY, total=False):
    """What a caller may pass for each field of ReadOptions, for editors and type checkers.

    They cannot see the signature that `takes_read_options` builds at run time. A test keeps the
    names here equal to the fields.
    """

    y: Any


def takes_read_options(function: _Function) -> _Function:
    """Spell out the function's `**options` in its signature and in its docstring.

    Each option is described in ReadOptions, which also suggests the right name for a
    misspelt one. The docstring marks their place with a line that reads `**options`.
    """
    written = signature(function)
    own = [p for p in written.parameters.values() if p.kind is not Parameter.VAR_KEYWORD]
    options = [option for option in fields(ReadOptions) if option.name not in written.parameters]
    added = [
        Parameter(option.name, Parameter.KEYWORD_ONLY, default=None, annotation=option.type)
        for option in options
    ]
    vars(function)["__signature__"] = written.replace(parameters=[*own, *added])
    text = "\n".join(map(_described, options))
    function.__doc__ = cleandoc(function.__doc__ or "").replace("**options", text)
    return function


def _described(option: Field[Any]) -> str:
    form, choices = option.metadata["form"], option.metadata["choices"]
    takes = f"{{{', '.join(map(repr, choices))}}}" if choices else _TYPES.get(form, form)
    return f"{option.name} : {takes}, optional\n    {option.metadata['help']}"
