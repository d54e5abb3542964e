"""The Parameters and Attributes sections of a learner's docstring, written from its settings."""

import re
from inspect import cleandoc
from textwrap import fill
from typing import Any, TypeVar

from metricscope.settings import AUTO, Setting, settings_of

_Class = TypeVar("_Class", bound=type)

_COMMON = """\
random_state : int, RandomState, Generator or None, default=0
    The seed of every random choice, such as the pairs and the validation split.
target : "auto", "classes" or "numbers", default="auto"
    What y holds. With "auto", fractions are numbers to predict, and so are whole numbers that
    behave like prices or years. Only "numbers" makes scikit-learn split as for a regressor.
verbose : "auto" or bool, default="auto"
    Whether `fit` shows a progress bar. With "auto" it does after two seconds, in a terminal or a
    notebook."""

_ATTRIBUTES = """\
metric_ : Metric
    The learned distance.
cost_ : float
    The training cost of the step that the model keeps.
n_iter_ : int
    The number of steps taken, and at least 1.
stop_reason_ : StopReason or None
    Why learning ended. It is None if `steps` was left early.
settings_ : dict
    Every setting as it was used, with the chosen value in place of each "auto".
search_ : Search or None
    The candidates that were tried, and a `summary`. It is None if no setting was "auto".
classes_ : ndarray or None
    The distinct labels, or the two flags of the pairs. For a numeric target, it is the distinct
    values, or None with target="numbers".
target_ : "classes", "numbers", "pairs" or None
    What it learned from, and so what `predict` gives.
threshold_ : float
    After a fit on pairs, the largest distance of a similar pair. It is set on pairs that a second
    fit did not see, when it is first wanted.
n_features_in_ : int
    The length of a training vector, or the number of rows of a training matrix.
imputer_ : Imputer or None
    For vectors, the training items' `means`, which stand in for a table's blanks.
categories_ : dict
    The values of each column of text, if X was a DataFrame that had any."""

_COMPONENTS = """
components_ : ndarray of shape (p, n)
    The learned linear map of vectors. A kernel model has none."""

#: The numpydoc sections that come after Parameters and Attributes.
_LATER = re.compile(r"^(?=(?:See Also|Notes|References|Examples)\n-+$)|\Z", re.MULTILINE)


def document_learner(cls: _Class) -> _Class:
    """Add those of the two sections that the class's own docstring lacks."""
    written = cleandoc(cls.__doc__ or f"{cls.__name__}, a method that learns a distance.")
    parameters = [_parameter(name, declared) for name, declared in settings_of(cls).items()]
    sections = {
        "Parameters": "\n".join([*parameters, _COMMON]),
        "Attributes": _ATTRIBUTES + (_COMPONENTS if hasattr(cls, "components_") else ""),
    }
    added = [
        f"{title}\n{'-' * len(title)}\n{text}"
        for title, text in sections.items()
        if f"{title}\n---" not in written
    ]
    before, after = _LATER.split(written, maxsplit=1)
    cls.__doc__ = "\n\n".join([before.rstrip(), *added, after]).rstrip()
    return cls


def _parameter(name: str, declared: Setting) -> str:
    kinds = [] if declared.limits is None else ["int" if declared.whole else "float"]
    kinds += [_shown(choice) for choice in declared.choices]
    kinds += [_shown(AUTO)] if declared.trials else []
    kinds += ["object"] if declared.objects or not kinds else []
    takes = " or ".join(filter(None, [", ".join(kinds[:-1]), kinds[-1]]))
    text = declared.help
    if declared.symbol:
        text += f" Its symbol is {declared.symbol}."
    if declared.limits:
        text += f" It takes {declared.number_range}."
    body = fill(text, 88, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)
    return f"{name} : {takes}, default={_shown(declared.default)}\n{body}"


def _shown(value: Any) -> str:
    return f'"{value}"' if isinstance(value, str) else repr(value)
