"""What the loader made of a visitor's files, and what training on them would do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.descriptors.choice import by_formula
from metricscope.data.encoders import extra
from metricscope.data.loader import Preview, preview
from metricscope.errors import InputError
from metricscope.evaluation.protocols import PROTOCOLS
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners.baselines.vector.euclidean import Euclidean
from metricscope_app.graphics.thumbnails import Sheet, covers, excerpts
from metricscope_app.runtime import limits

_MOST_PICTURES, _MOST_TEXTS = 20, 6
_TO_TRAIN = (
    "To train on classes, choose their column under Label, add a file such as labels.csv, or put "
    "the files in one folder for each class."
)


@dataclass(frozen=True, eq=False)
class Findings:
    """A Preview of the files, with the problems that training on them would run into."""

    preview: Preview
    #: What stands in the way of training. An AmbiguousInput is a question.
    problem: InputError | None
    #: Sentences on the features, their scaling and the split.
    plan: tuple[str, ...] = ()
    #: Some items' pictures, and a caption for each.
    sheet: Sheet | None = None
    captions: tuple[str, ...] = ()
    #: Those items' texts, where there are neither pictures nor first rows to show.
    texts: tuple[str, ...] = ()


def examine(
    paths: Sequence[Path],
    options: Mapping[str, Any],
    spec: Spec,
    *,
    cache_folder: Path | None = None,
    is_linked: bool = False,
) -> Findings:
    """Read files that are to be trained on as `spec` says. This is slow.

    Their embeddings will be cached in `cache_folder`. With `is_linked`, `spec` comes from a link to
    these files, which would name a pretrained model if it had been made with one.
    """
    found = preview(list(paths), **options)
    if (data := found.dataset) is None:
        return Findings(found, found.problem)
    if is_linked and spec.descriptor is None:
        data = by_formula(data)
    data = replace(data, cache_folder=None if cache_folder is None else str(cache_folder))
    findings = Findings(replace(found, dataset=data), None)
    try:
        if data.kind == "texts" and not extra.available():
            raise extra.missing()
        limits.current().check_embedding(data)
        findings = _with_examples(findings, data)
        return replace(findings, plan=_plan(data, spec))
    except InputError as error:
        return replace(findings, problem=error)


def _with_examples(findings: Findings, data: Dataset) -> Findings:
    """Add some evenly spaced items, if they are pictures or texts."""
    has_pictures = data.images is not None or "picture" in data.kind
    count = _MOST_PICTURES if has_pictures else _MOST_TEXTS
    items = np.unique(np.linspace(0, len(data) - 1, count).astype(int))
    names = data.y if data.y is not None else data.ids
    captions = tuple(f"#{i}" if names is None else str(names[i]) for i in items)
    if has_pictures:
        return replace(findings, sheet=Sheet.of(covers(data, items)), captions=captions)
    if not findings.preview.rows and (texts := excerpts(data, items)):
        return replace(findings, texts=tuple(texts), captions=captions)
    return findings


def _check_classes(data: Dataset) -> None:
    """Refuse unusable data now, with remedies for the page. The engine's are for Python."""
    if data.pairs is not None or data.y is None:
        return
    remedy = f"Set Label to none, to search them as they are. {_TO_TRAIN}"
    if (count := len(np.unique(data.y))) == 1:
        raise InputError(f"All items are of one class, and learning needs two or more. {remedy}")
    if count == len(data) and data.target != "numbers":
        raise InputError(f"Each item is in a class of its own, so no two are alike. {remedy}")


def _search_plan(data: Dataset) -> tuple[str, ...]:
    if len(data) < 2:
        raise InputError("There is only one item, so there is nothing to search. Add more.")
    features = [f"Features: {data.descriptor.title}."] if data.descriptor else []
    return (
        *features,
        "The items have no labels. You can search them, and teach the distance by marking "
        f"neighbours as alike or different. {_TO_TRAIN}",
    )


def _plan(data: Dataset, spec: Spec) -> tuple[str, ...]:
    if data.is_unlabelled:
        return _search_plan(data)
    _check_classes(data)
    # The split does not depend on the features, which may take long to compute.
    numbered = replace(data, items=np.arange(len(data))[:, None], kind="vectors", descriptor=None)
    study = Study(replace(spec, descriptor=None, recentre=False), numbered)
    parts = study.validation.train, study.validation.held_out, study.test.held_out
    labels = study.supervision.labels if data.pairs is None else None
    if labels is not None and len(np.unique(labels[parts[0]])) == len(parts[0]):
        raise InputError(
            f"{len(data):,} items are too few: with some held out for validation and test, no "
            "class has two left to learn from. Give four or more items of each class."
        )
    sizes = "{:,} training, {:,} validation and {:,} test items".format(*map(len, parts))
    if (documents := study.supervision.documents) is not None:
        counts = (len(np.setdiff1d(part, documents)) for part in parts)
        sizes = "{:,} training, {:,} validation and {:,} test queries".format(*counts)
        sizes += ", each against all the documents"
    split = f"{sizes} (held out: {PROTOCOLS[study.protocol].lower()})."
    if data.y is not None and study.protocol == "pairs":  # Only the features tell if they are.
        split += " If the pairs are a few marks, the labels are learned from and scored instead."
    if data.descriptor is not None:
        return (
            f"Features: {data.descriptor.title}. After Train, the side offers others.",
            split,
        )
    if data.kind != "vectors":
        return (split,)
    asked = spec.settings.get("scaling", "if needed")
    training = replace(study.training, X=data.items[parts[0]])
    if Euclidean(scaling=asked).scaling_for(training) == "none":
        return "The features are used as they are, without scaling.", split
    why = ", as their ranges differ widely" * (asked == "if needed")
    return f"Each feature is scaled to unit variance{why}.", split
