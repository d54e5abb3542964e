"""`metricscope fit` where nothing can be held out: on items without labels, or with a few marks."""

import argparse
import json
import re
from dataclasses import asdict, replace

from metricscope.data.dataset import Dataset
from metricscope.data.descriptors.choice import redescribed
from metricscope.errors import InputError
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.model.plain_index import plain_learner, plain_words
from metricscope.experiment.model_file import save
from metricscope.experiment.spec import Spec
from metricscope.experiment.teaching.given import marks_of
from metricscope.experiment.teaching.teacher import Teacher
from metricscope.learners.inputs import check_training
from metricscope_app.cli.flags import NO_LABELS
from metricscope_app.cli.outputs import MODEL
from metricscope_app.cli.terminal import waiting


def are_taken_as_marks(data: Dataset, spec: Spec) -> bool:
    """Whether the method learns from these pairs as the Search tab does from marks."""
    learner = spec.learner()
    training, _ = check_training(learner, data.X, None, **data.supervision)
    return learner.policy.takes_as_marks(training)


def fit_unscored(args: argparse.Namespace, spec: Spec, data: Dataset) -> None:
    """Fit on all the items, save the model, and say what was done."""
    is_plain = data.is_unlabelled and not (args.method or spec.settings or spec.published)
    if data.is_unlabelled and not is_plain and spec.learner().needs != "nothing":
        raise InputError(f"{NO_LABELS} To index the items as they are, give no method or settings.")
    if data.is_unlabelled and args.out is None:
        raise InputError(f"{NO_LABELS} To index the items as they are, for searching, give --out.")
    if spec.recentre:
        raise InputError("--recentre needs labels, or enough pairs to hold some out. Leave it out.")
    data = redescribed(data, spec.descriptor, spec.descriptor_settings)
    X = data.X
    with waiting("Fitting"):
        learner = plain_learner(X) if is_plain else spec.learner().fit(X, **data.supervision)
    if is_plain:
        spec = replace(spec, method="euclidean", settings={"scoring": learner.settings_["scoring"]})
    holds = teacher = None
    if learner.settings_.get("loss") == "marks" and not spec.settings:
        # The same distance once more, as a Teacher, for its verdict and to save the marks.
        teacher = Teacher(data, marks=marks_of(data))
    if args.out is not None:
        with waiting("Saving"):
            model = Model.of(learner, data, spec)
            model = replace(model, teaching=teacher.model().teaching) if teacher else model
            MODEL.check(args.out)
            holds = save(model, args.out, distance_only=args.distance_only)
    if args.json:
        results = {"spec": spec.to_dict(), "items": len(data), "settings": learner.settings_}
        results |= {"verdict": asdict(teacher.verdict())} if teacher else {}
        print(json.dumps(results | {"scores": None, "model": args.out, "holds": holds}, indent=2))
        return
    if data.pairs is not None:
        print(f"{spec.title}, fitted on {len(data):,} items and {len(data.pairs):,} pairs.")
        if teacher:
            print(teacher.verdict())
    else:
        how = plain_words(learner) if is_plain else spec.title
        of = f" ({data.descriptor.title.lower()})" if data.descriptor else ""
        print(f"Indexed {len(data):,} {data.kind}{of} by {how}.")
        print("There are no labels, so nothing is learned or scored.")
    if args.out is not None:
        print(f"Saved {args.out}. {holds}")
    if data.is_unlabelled:
        print(_next_steps(args, data))


def _next_steps(args: argparse.Namespace, data: Dataset) -> str:
    source, out = " ".join(map(_quoted, args.data)), _quoted(args.out)
    marks = re.sub(r"\W+", "-", f"{data.name} pairs") + ".csv"  # as the download is called
    new = {"pictures": "new.jpg", "texts": '"a sentence"'}.get(data.kind, "NEW_ITEMS")
    return (
        f"To search:  metricscope query {out} {new}\n"
        f"To teach it what is similar, mark neighbours on the Search tab, and download the marks:\n"
        f"            metricscope serve {source}\n"
        f"            metricscope fit {source} --pairs {marks} --out {out}"
    )


def _quoted(path: str) -> str:
    return f'"{path}"' if " " in path else path
