"""A run as a short Python script: "Copy as Python"."""

import math
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.readers.options import listed
from metricscope.data.samples import SAMPLES
from metricscope.experiment.live.run import Run
from metricscope.experiment.provenance import AND, naming, portable, stands_in
from metricscope.experiment.sizes.size import Size
from metricscope.experiment.spec import Spec
from metricscope.learners.step import Step

_ALWAYS_SHOWN = ("data", "method", "seed")
_WIDTH = 72
_OPENING = """\
import metricscope as ms

{needs}spec = ms.Spec(
{arguments})
"""
_SHRINK = """\
sizes = ms.Shrinking(ms.Study({study}), spec=spec)
for doing in sizes.steps():
    pass
print(sizes)

# Keep it with ms.save(model, "model.msmodel").
model = sizes.model({size.dimension}, {size.precision!r}, {size.method!r})
"""
_SCRIPT = """\
run = ms.Run({run})
frame = run.frame(run.reach({iteration}))

for name, value in frame.report.scores.items():  # on validation items
    print(f"{{name:<13}}{{value:.4f}}")
    for title, plain in frame.scores.references.items():
        print(f"{{'':<13}}{{plain.scores[name]:.4f}}  {{title}}")

# Keep it with ms.save(model, "model.msmodel").
model = ms.Model.from_run(run, frame.step)
"""


def python_script(
    run: Run, step: Step | None = None, *, dataset: str | None = None, files: Sequence[str] = ()
) -> str:
    """Write a script that repeats a run up to a step, and prints that step's scores.

    Parameters
    ----------
    run : Run
        The run.
    step : Step, optional
        By default, the step that the run keeps.
    dataset : str, optional
        For data in memory, Python code that gives the Dataset, such as "ms.load(X, y=y)". It goes
        in as it is, so it must not be a visitor's text.
    files : list of str, optional
        The names of the files to load, where they are not the Spec's. The dashboard gives them for
        loose pictures, which it reads from a folder of its own.

    Returns
    -------
    str
        The script. It names files without their folders.

    Examples
    --------
    >>> import metricscope as ms
    >>> from metricscope.experiment.script import python_script
    >>> python_script(ms.Run(ms.Spec("rods", "kissme"))).splitlines()[0]
    'import metricscope as ms'
    """
    opening, dataset = _opening(run.spec, run.study.dataset, dataset, files)
    options = ["spec"] + [f"ms.Study(spec, {dataset})"] * bool(dataset)
    options += [f"effort={run.effort!r}"] * (run.effort != 1)
    iteration = run.step_or_kept(step).iteration
    return opening + _SCRIPT.format(run=", ".join(options), iteration=iteration)


def shrink_script(spec: Spec, data: Dataset, size: Size, files: Sequence[str] = ()) -> str:
    """A script that scores every size of a Spec's data, and takes the model of one."""
    opening, dataset = _opening(spec, data, None, files)
    return opening + _SHRINK.format(study=f"spec, {dataset}" if dataset else "spec", size=size)


def _opening(
    asked: Spec, data: Dataset, dataset: str | None, files: Sequence[str]
) -> tuple[str, str | None]:
    """The lines that make `spec`, and the code for its Dataset if the Spec cannot load that."""
    spec, needs, listing = portable(asked, data), [], ""
    if dataset is None and stands_in(asked, data):
        dataset = "data"
        needs.append("`data` is your Dataset, such as ms.load(X, y=y).")
    elif dataset is None and spec.data not in SAMPLES:
        files = files or spec.data.split(AND)
        needs.append(f"Run this in the folder that holds {listed(files)}.")
        if len(files) > 1 or spec.data != naming(files):
            read = "".join(f", {name}={value!r}" for name, value in spec.read.items())
            dataset, listing = f"ms.load(files{read})", f"files = {_names(files)}\n"
    in_memory = {k: v for k, v in asked.read.items() if k not in spec.read and v is not None}
    values = vars(spec) | {"read": {} if dataset else {**spec.read, **in_memory}}
    usual, arguments = Spec(), ""
    for name in (entry.name for entry in fields(Spec)):
        if name in _ALWAYS_SHOWN or values[name] != getattr(usual, name):
            arguments += f"    {name}={_source(name, values[name], needs)},\n"
    notes = "".join(f"# {sentence}\n" for sentence in needs)
    return _OPENING.format(needs=notes + listing, arguments=arguments), dataset


def _names(names: Sequence[str]) -> str:
    """Python for a list of names, in lines that can be read."""
    lines = [""]
    for word in (f" {name!r}," for name in names):
        if lines[-1] and len(lines[-1] + word) > _WIDTH:
            lines.append("")
        lines[-1] += word
    return "[\n" + "".join(f"   {line}\n" for line in lines) + "]"


def _source(name: str, value: Any, needs: list[str]) -> str:
    """Python for a value. One that has no literal becomes a variable, noted in `needs`."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, dict):
        lines = (f"        {k!r}: {_source(k, v, needs)},\n" for k, v in value.items())
        return "{\n" + "".join(lines) + "    }"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    is_names = isinstance(value, list | tuple) and all(isinstance(entry, str) for entry in value)
    if value is None or is_names or isinstance(value, str | int | float):
        return repr(value)
    needs.append(f"`{name}` is the {type(value).__name__} that you passed.")
    return name
