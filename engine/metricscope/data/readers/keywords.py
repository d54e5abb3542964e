"""Gives the functions that read data the fields of ReadOptions as their keyword arguments."""

from collections.abc import Callable
from dataclasses import Field, fields
from inspect import Parameter, cleandoc, signature
from typing import Any, TypeVar

from metricscope.data.readers.options import ReadOptions

_Function = TypeVar("_Function", bound=Callable[..., Any])

_TYPES = {"text": "str", "number": "int", "names": "list of str", "path": "str or path"}


def takes_read_options(function: _Function) -> _Function:
    """Spell out the function's `**options` in its signature and in its docstring.

    Each option is declared once, in ReadOptions, which also suggests the right name for a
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
