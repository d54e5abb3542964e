"""Saving and loading models. docs/how-to/models.md describes the format."""

import io
import warnings
import zipfile
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from metricscope import __version__
from metricscope.data.dataset import Dataset
from metricscope.data.descriptor import Descriptor
from metricscope.data.descriptors.choice import as_descriptor
from metricscope.data.descriptors.own import OwnFunction
from metricscope.data.descriptors.pretrained import Pretrained
from metricscope.data.loader import SUFFIXES
from metricscope.errors import InputError
from metricscope.experiment.model.archive import DAMAGE, DOCUMENT, Archive, write_archive
from metricscope.experiment.model.contents import contents, count_items_within
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.model.gallery import Gallery
from metricscope.experiment.model.input_format import InputFormat
from metricscope.experiment.model.teaching import Teaching
from metricscope.experiment.spec import Spec
from metricscope.learners import catalogue
from metricscope.learners.base import Learner
from metricscope.learners.metric import Metric
from metricscope.optimize.iterate import StopReason
from metricscope.support.atomic import PathLike, replacing

FORMAT = "metricscope model"
VERSION = 1
SUFFIX = ".msmodel"
#: Stands for a setting that was code, such as a loss. A new fit refuses it.
_CODE = "custom code, not saved"


def save(
    model: Model | Learner,
    path: PathLike,
    data: Dataset | None = None,
    *,
    distance_only: bool = False,
) -> str:
    """Write a model to one file, whole or not at all. The file holds no code and no pickles.

    Parameters
    ----------
    model : Model or Learner
        A fitted learner, or a Model.
    path : str or path
        Where to write it. The usual ending is ".msmodel".
    data : Dataset, optional
        The data that it was fitted on. The saved model then takes raw items as they were given, and
        has these items to search. Without it, the file still holds the embeddings of the training
        items, which `predict` needs, and a warning says so.
    distance_only : bool, default=False
        Save no items, ids or labels, even of `data`. See `Model.distance_only`.

    Returns
    -------
    str
        What the file holds, in a few sentences.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> holds = ms.save(ms.KISSME().fit(data.X, data.y), "rods.msmodel", data)
    >>> ms.load_model("rods.msmodel")
    Model(KISSME on vectors, gallery of 300)
    """
    target = Path(path).expanduser()
    if target.suffix.lower() in SUFFIXES and target.is_file() and not is_model_file(target):
        raise InputError(f"{str(path)!r} exists and is no model, so it is kept. Use my{SUFFIX}.")
    model = _to_save(model, data, distance_only)
    with replacing(path) as file:
        write_archive(file, _content(model))
    return contents(model)


def is_model_file(path: Path) -> bool:
    """Tell whether a file was written as a model, without loading it.

    Parameters
    ----------
    path : path
        An existing file.

    Returns
    -------
    bool
        True for a model of any version, even a truncated one.

    Examples
    --------
    >>> from pathlib import Path
    >>> from metricscope.experiment.model_file import is_model_file
    >>> size = Path("table.csv").write_bytes(b"a,b")
    >>> is_model_file(Path("table.csv"))
    False
    """
    with path.open("rb") as file:
        head = file.read(100)  # The first member's header, and the start of the document.
    return head.startswith(b"PK") and DOCUMENT.encode() in head and FORMAT.encode() in head


def model_bytes(
    model: Model | Learner, data: Dataset | None = None, *, distance_only: bool = False
) -> bytes:
    """Give the contents of the file that `save` would write.

    Parameters
    ----------
    model, data, distance_only
        As for `save`.

    Returns
    -------
    bytes
        The model file, which `load_model` also takes as it is.

    Examples
    --------
    >>> import metricscope as ms
    >>> from metricscope.experiment.model_file import model_bytes
    >>> ms.load_model(model_bytes(ms.Euclidean().fit([[0.0], [1.0]]))).title
    'Euclidean'
    """
    file = io.BytesIO()
    write_archive(file, _content(_to_save(model, data, distance_only)))
    return file.getvalue()


def load_model(source: PathLike | bytes, descriptor: Callable[..., Any] | None = None) -> Model:
    """Read a saved model. Nothing in the file is run or imported.

    Parameters
    ----------
    source : str, path or bytes
        A file that was written by `save`, the command line or the dashboard; or its contents.
    descriptor : callable, optional
        Your own function, if one described the model's items, since the file holds only its name.
        Or `Pretrained(folder)`, if the pretrained model's local folder has moved.

    Returns
    -------
    Model
        The model, ready to transform, predict and search.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> holds = ms.save(ms.KISSME(2).fit(data.X, data.y), "rods.msmodel", data)
    >>> ms.load_model("rods.msmodel").transform(data.X).shape
    (300, 2)
    """
    if descriptor is not None:
        return _described_by(load_model(source), as_descriptor(descriptor))
    if isinstance(source, bytes):
        return _read(io.BytesIO(source), "the model")
    path = Path(source).expanduser()
    try:
        with path.open("rb") as file:
            return _read(file, path.name)
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from error


def _described_by(model: Model, given: Descriptor) -> Model:
    saved = model.input_format.descriptor
    if isinstance(saved, Pretrained) and isinstance(given, Pretrained):
        # The saved revision stays, so files other than those it was fitted with are refused.
        given = replace(saved, model=given.model).pinned(model.input_format.kind)
    elif not isinstance(saved, OwnFunction):
        raise InputError(
            "This model was not fitted with a function of your own, and its distances hold only "
            "for its own features. Leave descriptor out."
        )
    return replace(model, input_format=replace(model.input_format, descriptor=given))


def _to_save(model: Model | Learner, data: Dataset | None, distance_only: bool) -> Model:
    if isinstance(model, Model):
        whole = model if data is None else model.with_gallery(data)
    else:
        whole = Model.of(model, data)
    if distance_only:
        return whole.distance_only()
    learner = whole.learner
    holds_items = learner.reference_ is not None or count_items_within(learner.metric_)
    if holds_items and data is None and not isinstance(model, Model):
        # Whoever passes no data may well expect the file to hold none.
        warnings.warn(f"{contents(whole)} See distance_only=True.", stacklevel=3)
    return whole


def _content(model: Model) -> dict[str, Any]:
    learner, gallery, spec = model.learner, model.gallery, model.spec
    reference = learner.reference_
    if gallery and reference and np.array_equal(gallery.embeddings, reference[0]):
        gallery = replace(gallery, embeddings=reference[0])  # an array is stored once
    if spec and not all(map(_is_data, spec.settings.values())):
        spec = None
    return {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "method": model.method,
        "spec": spec and vars(spec),
        "parameters": _without_code(learner.get_params(deep=False)),
        "settings": _without_code(learner.settings_),
        "cost": learner.cost_,
        "n_iter": learner.n_iter_,
        "stop_reason": learner.stop_reason_ and learner.stop_reason_.name,
        "intake": model.input_format,
        "metric": learner.metric_,
        "classes": learner.classes_,
        "target": learner.target_,
        "threshold": getattr(learner, "threshold_", None),
        "reference": reference,
        "gallery": gallery,
        **({"teaching": model.teaching} if model.teaching else {}),
    }


def _is_data(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_data, value))
    return value is None or isinstance(value, str | int | float | np.generic | np.ndarray)


def _without_code(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value if _is_data(value) else None if name == "random_state" else _CODE
        for name, value in settings.items()
    }


def _read(file: IO[bytes], name: str) -> Model:
    foreign = InputError(
        f"{name!r} is not a Metricscope model. Give a file written by ms.save, by "
        "'metricscope fit --out' or by the dashboard."
    )
    if not b"PK\x03\x04".startswith(file.read(4)):
        raise foreign
    try:
        with zipfile.ZipFile(file) as source:
            if DOCUMENT not in source.namelist():
                raise foreign
            archive = Archive(source, name)
            if archive.document.get("format") != FORMAT:
                raise foreign
            if (version := archive.document["version"]) > VERSION:
                raise InputError(
                    f"{name!r} has format version {version}, from a newer Metricscope; this one "
                    f"reads up to version {VERSION}. Upgrade Metricscope."
                )
            return _model(archive)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(
            f"{name!r} is truncated or damaged. Download, copy or save it again."
        ) from error


def _model(archive: Archive) -> Model:
    def part(key: str, kind: Any = object) -> Any:
        value = archive.unpack(archive.document[key])
        if not isinstance(value, kind):
            raise TypeError(f"{key} is a {type(value).__name__}")
        return value

    method = part("method", str)
    if method not in catalogue.methods():
        raise InputError(
            f"The model is of the method {method!r}, which is not known here. Upgrade "
            "Metricscope or, if the method is your own, call ms.register for it first."
        )
    # The catalogue imports the method's module, and so makes its Records known.
    estimator = catalogue.method(method).learner
    declared = {entry.name for entry in fields(estimator)}
    # Only the metric decides distances, so a setting that has since been retired is let go.
    learner = estimator(**{k: v for k, v in part("parameters", dict).items() if k in declared})
    input_format, stop = part("intake", InputFormat), part("stop_reason")
    older = "classes" if part("classes") is not None else None
    learner.__dict__.update(
        target_=part("target", str | None) if "target" in archive.document else older,
        _threshold=part("threshold", float | None) if "threshold" in archive.document else None,
        metric_=part("metric", Metric),
        classes_=part("classes", np.ndarray | None),
        reference_=part("reference", tuple | None),
        settings_=part("settings", dict),
        cost_=part("cost"),
        n_iter_=part("n_iter"),
        stop_reason_=stop and StopReason[stop],
        search_=None,
        item_shape_=input_format.shape,
        n_features_in_=input_format.shape[0],
    )
    spec = part("spec", dict | None)
    gallery = part("gallery", Gallery | None)
    teaching = part("teaching", Teaching) if "teaching" in archive.document else None
    if teaching and len(teaching.embeddings) != len(gallery):
        raise ValueError("the marks are on other items")
    return Model(learner, method, input_format, _spec(spec, declared), gallery, teaching)


def _spec(values: dict[str, Any] | None, declared: set[str]) -> Spec | None:
    if values is None:
        return None
    settings = {k: v for k, v in values["settings"].items() if k in declared}
    return Spec.from_dict(values | {"settings": settings})
