"""`metricscope fit`: learn a distance, score it, and save it."""

import argparse
import json
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from metricscope_app.cli import INTERRUPTED
from metricscope_app.cli.flags import (
    CommandParser,
    add_data_flags,
    add_depth_flag,
    add_method_flags,
    data_from,
    input_paths,
    spec_from,
    study_of,
)
from metricscope_app.cli.interrupts import Interrupts
from metricscope_app.cli.outputs import MODEL, check_outputs
from metricscope_app.cli.terminal import say, text_table, waiting

if TYPE_CHECKING:
    from metricscope.data.dataset import Dataset
    from metricscope.experiment.scores import Scores
    from metricscope.experiment.spec import Spec
    from metricscope.experiment.study import Study
    from metricscope_app.cli.fitting import Fitting

#: With fewer similar pairs, or fewer dissimilar ones, all are learned from.
_FEWEST_PAIRS_TO_TEST = 10


def configure(parser: CommandParser) -> None:
    """Declare the flags."""
    parser.epilog = (
        "Example: metricscope fit wines.csv --label grape --out wines.msmodel. "
        "Items without labels are indexed for searching. Ctrl-C keeps the best model so far."
    )
    parser.add_argument(
        "--out",
        metavar="MODEL",
        help="Save the model, with all the items for 'metricscope query' to search.",
    )
    parser.add_argument(
        "--distance-only",
        action="store_true",
        help="Save the distance alone, with no items, ids or labels: a file to share.",
    )
    parser.add_argument(
        "--no-refit",
        action="store_true",
        help="Save the very model that was scored. By default it is fitted again on all items, "
        "unless the data mark their own test items.",
    )
    add_depth_flag(parser)
    parser.add_argument("--json", action="store_true", help="Print the results as JSON.")
    add_data_flags(parser)
    add_method_flags(parser)


def run(args: argparse.Namespace) -> int:
    """Fit, print the results and save."""
    from metricscope.data.descriptors.choice import redescribed
    from metricscope_app.cli.fitting import Fitting
    from metricscope_app.cli.unscored import fit_unscored

    spec = spec_from(args)
    check_outputs([(args.out, MODEL)], [*args.data, *input_paths(args)])
    data = data_from(args, spec)
    if data.pairs is not None:  # whether these are marks depends on the features
        data = redescribed(data, spec.descriptor, spec.descriptor_settings)
    if (study := _study(data, spec)) is None:
        fit_unscored(args, spec, data)
        return 0
    if args.out is None:
        say("There is no --out, so the model will be scored but not saved.")
    with Interrupts() as interrupts:
        fitting = Fitting(study, spec.learner(), interrupts, args.depth)
        fitting.run(refit=not (args.out is None or args.no_refit or data.is_test is not None))
        saved = contents = None
        try:
            if args.out is not None:
                with waiting("Saving"):
                    saved, contents = args.out, _save(args, spec, fitting)
        finally:  # The scores took long to get, so a failed save must not lose them.
            if args.json:
                print(json.dumps(_results(spec, fitting, saved) | {"holds": contents}, indent=2))
            else:
                print(*_lines(spec, fitting, saved), *filter(None, [contents]), sep="\n")
    return INTERRUPTED if fitting.interrupted else 0


def _study(data: "Dataset", spec: "Spec") -> "Study | None":
    """The data split for testing; or None if they have no labels, and no pairs to spare."""
    from metricscope_app.cli.unscored import are_taken_as_marks

    if data.is_unlabelled:
        return None
    is_open = spec.protocol == "auto" and not spec.recentre and data.folds is None
    if data.y is None and data.label_sets is None and is_open and not data.is_collection:
        assert data.same is not None
        if are_taken_as_marks(data, spec):
            return None
        alike, different = int(data.same.sum()), int((~data.same).sum())
        if min(alike, different or alike) < _FEWEST_PAIRS_TO_TEST:
            say("There are too few pairs to hold some out, so there will be no scores.")
            return None
    return study_of(data, spec)


def _save(args: argparse.Namespace, spec: "Spec", fitting: "Fitting") -> str:
    """Write the model, and return what the file holds."""
    from metricscope.experiment.model.fitted import Model
    from metricscope.experiment.model_file import save

    model = Model.of(fitting.learner, fitting.study.dataset, spec)
    if marks := fitting.study.marks:
        from metricscope.experiment.teaching.teacher import Teacher

        teacher = Teacher(model, marks=marks)
        say(f"The saved model adds the marks to the labels. {teacher.verdict()}")
        model = teacher.model()
    MODEL.check(args.out)
    return save(model, args.out, distance_only=args.distance_only)


def _results(spec: "Spec", fitting: "Fitting", out: str | None) -> dict[str, Any]:
    learner, search = fitting.learner, fitting.search
    return {
        "spec": spec.to_dict(),
        "items": len(fitting.study.X),
        "settings": learner.settings_,
        "search": search and search.summary,
        "unlearned_won": bool(search and search.best.is_plain),
        "depth": fitting.scores and fitting.scores.learned.task.depth,
        "scores": fitting.scores and fitting.scores.to_dict(),
        "new_classes": fitting.new_classes and fitting.new_classes.to_dict(),
        "scored_model_fitted_on": len(fitting.study.test.train),
        "model": out,
        "model_fitted_on": fitting.n_fitted,
        "steps": learner.n_iter_,
        "stop_reason": learner.stop_reason_ and learner.stop_reason_.value,
        "interrupted": fitting.interrupted,
    }


def _lines(spec: "Spec", fitting: "Fitting", out: str | None) -> list[str]:
    from metricscope.learners.preprocessing.features import scales_features

    study, search, scores = fitting.study, fitting.search, fitting.scores
    title, n_items = spec.title, len(study.X)
    lines = [f"{title}, fitted on {len(study.test.train):,} of {n_items:,} items."]
    if scales_features(fitting.learner.metric_.stages):
        lines.append("Each feature is scaled to unit variance. '--scaling none' turns that off.")
    if search:
        if not search.best.is_plain:
            chosen = search.best.settings.items()
            lines.append("Settings: " + ", ".join(f"{k}={_short(v)}" for k, v in chosen))
        lines.append(search.summary)
    if scores:
        main: tuple[str, ...] = (
            "auc",
            "accuracy" if "accuracy" in scores.learned.scores else "rank1",
        )
        main = main if scores.learned.task.relevance is None else ("ndcg", "recall")
        main = main if scores.learned.task.values is None else ("r2",)
        lines += ["", scores.caption, _table(title, scores, scores.learned.scores), ""]
        lines += _losses("these items", scores, main)
    if fitting.new_classes and fitting.new_classes is not scores:
        lines += _new_class_lines(title, fitting.new_classes)
    if fitting.interrupted:
        lines.append("Interrupted: this is the best model so far.")
    if out is not None:
        how = (
            f"fitted again on all {fitting.n_fitted:,} items"
            if fitting.refitted
            else "as fitted above"
        )
        lines.append(f"Saved {out}, {how}.")
    return lines


def _new_class_lines(title: str, scores: "Scores") -> list[str]:
    task, names = scores.learned.task, ("auc", "rank1", "map_at_r")
    return [
        f"New classes: the same settings, fitted without some classes and scored on "
        f"{len(task.queries):,} items of {len(set(task.labels[task.queries])):,} of those."
        + " Rank-1 is against one item of each."
        * (task.shots is not None),
        _table(title, scores, names),
        "",
        *_losses("new classes", scores, names),
    ]


def _table(title: str, scores: "Scores", names: Collection[str]) -> str:
    references = scores.references
    rows = [
        (scores.learned.title(name), value, *(plain.scores[name] for plain in references.values()))
        for name, value in scores.learned.scores.items()
        if name in names
    ]
    return text_table(["", title, *references], rows)


def _losses(where: str, scores: "Scores", names: Collection[str]) -> list[str]:
    """A sentence for each plain distance that is ahead in any of the named scores."""
    lines, learned, titled = [], scores.learned.scores, scores.learned.title
    for title, plain in scores.references.items():
        worse = [titled(n) for n in learned if n in names and learned[n] < plain.scores[n]]
        winner = title if scores.pca and plain is scores.plain else "the plain distance"
        if worse:
            lines.append(f"On {where} {winner} wins in {' and '.join(worse)}.")
    return lines


def _short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
