"""Scoring a learned embedding at each dimension and precision, beside cosine, PCA and LDA.

Every method is fitted twice. The fit on the training part is scored on validation items, which
choose the size. The fit on both those parts is scored on test items, and is the one that is saved.
"""

from collections.abc import Generator, Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from tqdm.auto import tqdm

from metricscope.data.readers.keywords import ReadKeywords, takes_read_options
from metricscope.data.readers.options import listed
from metricscope.errors import InputError
from metricscope.evaluation.protocols import Split
from metricscope.evaluation.ranking import DEPTH
from metricscope.evaluation.report import LOWER_IS_BETTER, SCORE_TITLES, titles_at
from metricscope.experiment.batch.prepared import study_of
from metricscope.experiment.csv_text import csv_bytes
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.model.quantized import (
    BITS,
    SCALE_ITEMS,
    QuantizedMetric,
    first_axes,
    quantized,
)
from metricscope.experiment.provenance import portable
from metricscope.experiment.scorer import Scorer
from metricscope.experiment.sizes.size import COSINE, Size, smallest_without_loss
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners.base import Learner
from metricscope.learners.baselines.vector.euclidean import Euclidean
from metricscope.learners.baselines.vector.lda import LDA
from metricscope.learners.drml.estimator import DRML
from metricscope.learners.fitting import Fit
from metricscope.learners.metric import ItemDistances, VectorMetric
from metricscope.learners.training import Training
from metricscope.learners.tuning.validation import score_task
from metricscope.learners.vector import VectorLearner

if TYPE_CHECKING:
    import pandas as pd

#: The largest dimension that is tried, unless the learner has its own.
USUAL_DIMENSION = 128
#: Each size is scored on about so many distances, and PCA and LDA are fitted on so many items.
_MOST_DISTANCES, _BASELINE_ITEMS = 10_000_000, 50_000


@takes_read_options
def shrink(
    data: Any,
    learner: Learner | None = None,
    *,
    score: str | None = None,
    depth: int = DEPTH,
    seed: int | None = None,
    progress: bool = True,
    **options: Unpack[ReadKeywords],
) -> "Shrinking":
    """Score embeddings at each dimension and precision, and name the smallest that loses nothing.

    A size loses nothing if, on validation items, neither its `score` nor its rank-1 is below that
    of cosine on the whole float32 embeddings. Test items have no say in the choice.

    Parameters
    ----------
    data : str, path, Dataset or (X, y)
        Vectors with labels or pairs, in any form that `load` takes.
    learner : VectorLearner, optional
        The method whose first axes are scored. It is not changed. By default it is
        `DRML(128, nested=True)`, or of fewer dimensions if the data have fewer.
    score : str, optional
        The score to chart. By default it is "map_at_r", or "ndcg" for queries and documents, or
        "r2" for a numeric target.
    depth : int, default=10
        The k of the scores nDCG@k and Recall@k. Settings are always chosen at 10.
    seed : int, optional
        The seed of the split, and of the default learner.
    progress : bool, default=True
        Whether to show a progress bar.
    **options

    Returns
    -------
    Shrinking
        Its `summary`, `choice`, `table`, `image()` and `model()` give the results. A notebook
        shows it as its chart.

    Examples
    --------
    >>> import metricscope as ms
    >>> sizes = ms.shrink("rods", progress=False)
    >>> sizes.choice.bytes <= sizes.reference.bytes
    True
    """
    spec, study = study_of(data, seed=seed, **options)
    shrinking = Shrinking(study, learner, score, spec, depth)
    with tqdm(total=1.0, bar_format="{l_bar}{bar:20}|", leave=False, disable=not progress) as bar:
        for doing in shrinking.steps():
            bar.set_description(doing, refresh=False)
            bar.update(shrinking.progress - bar.n)
    return shrinking


class Shrinking:
    """The scores of every size on one Study. `shrink` returns one whose `steps` have been taken.

    Parameters
    ----------
    study : Study
        The data, and their split.
    learner, score
        As for `shrink`.
    spec : Spec, optional
        The Study's Spec. Saved models then read new files as its data were read.
    depth : int, default=10
        As for `shrink`.

    Attributes
    ----------
    sizes : list of Size
        Each has a `method`, `dimension`, `precision` and `bytes`, and its `validation` and `test`
        scores by name.
    progress : float
        How far `steps` has come, from 0 to 1.

    Examples
    --------
    >>> import metricscope as ms
    >>> sizes = ms.shrink("rods", progress=False)
    >>> sizes.model(2, "int8").linear_map().matrix.shape[1]
    2
    """

    def __init__(
        self,
        study: Study,
        learner: Learner | None = None,
        score: str | None = None,
        spec: Spec | None = None,
        depth: int = DEPTH,
    ) -> None:
        if study.kind != "vectors":
            raise InputError("Only vectors can be shrunk. Choose embeddings or other vectors.")
        if score is not None and (score not in SCORE_TITLES or score in LOWER_IS_BETTER):
            usable = [name for name in SCORE_TITLES if name not in LOWER_IS_BETTER]
            raise InputError(f"score cannot be {score!r}. Use one of {', '.join(usable)}.")
        self._study, self._spec, self._score = study, spec, score
        self._depth, self.titles = depth, titles_at(depth)
        self._learners = _entrants(study, learner)
        self.sizes: list[Size] = []
        self.progress = 0.0
        self._n_queries: dict[str, int] = {}
        #: The fitted learner and the metric behind each size's test scores.
        self._scored: dict[Size, tuple[Learner, VectorMetric]] = {}

    def steps(self) -> Iterator[str]:
        """Do the work, and yield a few words on it at least once for each step and each score."""
        study, found = self._study, []
        stages = (study.training, study.validation), (study.development, study.test)
        for part, (training, split) in zip(("validation", "test"), stages, strict=True):
            found.append((yield from self._score_all(part, training, split)))
        validation, test = found
        self.sizes = [
            replace(size, validation=validation[size], test=test[size])
            for size in validation
            if size in test
        ]

    def _score_all(
        self, part: str, training: Training, split: Split
    ) -> Generator[str, None, dict[Size, dict[str, float]]]:
        scorer = Scorer(self._study, split, training, _MOST_DISTANCES, depth=self._depth)
        scores = {}
        if self._score is None:
            ranking = "map_at_r" if scorer.task.relevance is None else "ndcg"
            self._score = ranking if scorer.task.values is None else "r2"
        self._n_queries[part] = len(scorer.task.queries)
        some = training.X[:: -(-len(training.X) // SCALE_ITEMS)]
        usual: list[int] = []
        for turn, (name, unfitted) in enumerate(self._learners.items()):
            # Settings that the first fit searched for are kept for the second.
            learner = replace(unfitted, **getattr(unfitted, "settings_", {}))
            fit = Fit(
                learner,
                training.sample(_BASELINE_ITEMS) if turn else training,
                self._study.classes,
            )
            if fit.needs_search:
                yield from (f"Choosing the settings of {name}" for _ in fit.search_states())
            yield from (f"Fitting {name}" for _ in fit.steps(for_predict=False))
            self._learners[name] = learner
            whole = first_axes(learner.metric_, some.shape[1:], None)
            whole = replace(whole, cosine=True) if turn else whole  # as embeddings are searched
            most = whole.dimension(some.shape[1:])
            usual = usual or dimensions_up_to(most)  # the baselines get the learner's dimensions
            dimensions = [*(p for p in usual if p < most and name != COSINE), most]
            for dimension in dimensions:
                shorter = first_axes(whole, some.shape[1:], dimension)
                embeddings = shorter.encode(some)
                for precision in BITS:
                    yield f"Scoring {name} on {part} items"
                    size = Size(name, dimension, precision)
                    metric = quantized(shorter, precision, embeddings)
                    scores[size] = self._scores_of(metric, scorer)
                    self._scored[size] = learner, metric
                    share = 2 * len(self._learners) * len(dimensions) * len(BITS)
                    self.progress = min(self.progress + 1 / share, 1.0)
        return scores

    def _scores_of(self, metric: VectorMetric, scorer: Scorer) -> dict[str, float]:
        distances = scorer.measure(metric)
        if isinstance(metric, QuantizedMetric):
            distances = _Untied.of(distances)
        scores = score_task(scorer.task, distances).scores
        if self.score not in scores:
            raise InputError(
                f"These data have no {self.titles[self.score]}. Set score to "
                f"{listed([name for name in scores if name not in LOWER_IS_BETTER], 'or')}."
            )
        return {name: scores[name] for name in (self.score, "rank1") if name in scores}

    @property
    def score(self) -> str:
        """The name of the score that is charted."""
        return self._score or "map_at_r"

    @property
    def reference(self) -> Size:
        """Cosine on the whole float32 embeddings."""
        return next(s for s in self.sizes if (s.method, s.precision) == (COSINE, "float32"))

    @property
    def choice(self) -> Size:
        """The smallest size that loses nothing on validation items. It may be the reference."""
        return smallest_without_loss(self.sizes, self.reference, self.score)

    @property
    def summary(self) -> list[str]:
        """Paragraphs on the choice, the rule behind it, and how it fared on test items."""
        choice, reference = self.choice, self.reference
        titles = {name: self.titles[name] for name in reference.test}
        n_validation, n_test = self._n_queries.values()
        rule = (
            f"A size loses nothing if, on {n_validation:,} validation queries, its "
            f"{' and '.join(titles.values())} are no lower than those of cosine on all "
            f"{reference.dimension:,} dimensions in float32 ({reference.bytes:,} bytes)."
        )
        if choice == reference:
            return ["Every smaller size loses something.", rule]
        figures = ", and ".join(
            f"{title} {choice.test[name]:.1%} against {reference.test[name]:.1%}"
            for name, title in titles.items()
        )
        lower = [t for name, t in titles.items() if choice.test[name] < reference.test[name]]
        return [
            f"The smallest size that loses nothing is {choice}, which is "
            f"{round(reference.bytes / choice.bytes, 1):,g} times smaller.",
            rule,
            f"On {n_test:,} test queries, which had no say in the choice, it has {figures}."
            + f" So there it does lose in {' and '.join(lower)}." * bool(lower),
        ]

    def rows(self) -> list[dict[str, Any]]:
        """Give `table` as plain data.

        Returns
        -------
        list of dict
            One for each size.
        """
        reference, choice = self.reference, self.choice
        return [
            {name: getattr(size, name) for name in ("method", "dimension", "precision", "bytes")}
            | {f"validation_{name}": value for name, value in size.validation.items()}
            | {f"test_{name}": value for name, value in size.test.items()}
            | {"loses_nothing": size.loses_nothing(reference), "chosen": size == choice}
            for size in self.sizes
        ]

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each size, with its validation and test scores."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def to_csv(self) -> bytes:
        """`table` as a CSV file."""
        rows = self.rows()
        return csv_bytes(list(rows[0]), [list(row.values()) for row in rows])

    def image(self, format: str = "svg") -> bytes:
        """Chart the test score against dimension and against bytes.

        Parameters
        ----------
        format : str, default="svg"
            "svg" or "png".

        Returns
        -------
        bytes
            The picture's file.
        """
        from metricscope.experiment.sizes.chart import chart_image

        return chart_image(self.sizes, self.reference, self.choice, self.score, self.titles, format)

    def find(
        self, dimension: int | None = None, precision: str | None = None, method: str | None = None
    ) -> Size:
        """Look up one of the sizes that were scored. With no arguments, it is the `choice`.

        Parameters
        ----------
        dimension : int, optional
            By default, the method's largest.
        precision : str, optional
            "float32", which is the default, "int8" or "binary".
        method : str, optional
            A name in `table`. By default, the learner's.

        Returns
        -------
        Size
            The size, with its scores.
        """
        if (dimension, precision, method) == (None, None, None):
            return self.choice
        sizes = self.sizes
        wanted = {"method": method or sizes[0].method, "precision": precision or "float32"}
        for name, value in (wanted | {"dimension": dimension}).items():
            known = list(dict.fromkeys(getattr(size, name) for size in sizes))
            if not (sizes := [s for s in sizes if value in (None, getattr(s, name))]):
                raise InputError(f"The {name} {value!r} was not scored. Use {listed(known, 'or')}.")
        return sizes[-1]

    def model(
        self, dimension: int | None = None, precision: str | None = None, method: str | None = None
    ) -> Model:
        """Give the very model behind a size's test scores, with all the items as its gallery.

        Parameters
        ----------
        dimension, precision, method
            As for `find`. With none of them, it is the model of the `choice`.

        Returns
        -------
        Model
            The model, ready to search, save and export.
        """
        fitted, metric = self._scored[self.find(dimension, precision, method)]
        learner = copy(fitted)
        learner.metric_ = metric
        model = Model.of(learner, self._study.dataset)
        if self._spec is None:
            return model
        spec = portable(self._spec.with_method(model.method), self._study.dataset)
        input_format = replace(model.input_format, recentre=spec.recentre)
        return replace(model, spec=spec, input_format=input_format)

    def __repr__(self) -> str:
        return "\n".join(self.summary) if self.sizes else "Shrinking(not yet scored)"

    def _repr_svg_(self) -> str | None:
        return self.image("svg").decode() if self.sizes else None


@dataclass(frozen=True, eq=False, kw_only=True)
class _Untied(ItemDistances):
    """Distances between codes, with ties in an arbitrary order, as an index would return them.

    Scores count a tie against the method, which would understate bits, as they tie all the time.
    """

    #: For each item, less than the difference between any two unequal distances.
    surplus: np.ndarray

    @classmethod
    def of(cls, tied: ItemDistances) -> "_Untied":
        surplus = 1e-5 * np.random.default_rng(0).random(len(tied.embeddings))
        return cls(tied.metric, tied.embeddings, surplus=surplus)

    def matrix(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        distances = super().matrix(queries, gallery)
        distances += self.surplus[gallery]
        return distances


def usual_dimension(study: Study) -> int:
    """The largest dimension that is tried, unless one is asked for."""
    return min(USUAL_DIMENSION, study.features.shape[1], len(study.validation.train) - 1)


def _entrants(study: Study, learner: Learner | None) -> dict[str, Learner]:
    """The unfitted learners by name: first the one that was asked for."""
    p, labels = usual_dimension(study), study.training.supervision.labels
    if learner is None:
        learner = DRML(p, nested=True, random_state=study.seed)
    if not isinstance(learner, VectorLearner):
        raise InputError(f"{type(learner).__name__} gives no vectors to shrink. Use DRML.")
    p = min(learner.given_dimension or p, study.features.shape[1], len(study.validation.train) - 1)
    baselines: dict[str, Learner] = {"PCA": Euclidean(p, scoring="cosine", scaling="none")}
    if labels is not None and (n_classes := len(np.unique(labels))) > 1:
        baselines["LDA"] = LDA(min(p, n_classes - 1), shrinkage="ledoit-wolf", plain_weight=0.0)
    baselines[COSINE] = Euclidean(scoring="cosine", scaling="none")
    name = type(learner).__name__
    return {f"Your {name}" if name in baselines else name: replace(learner), **baselines}


def dimensions_up_to(most: int) -> list[int]:
    """Powers of two, from 8 unless that would leave hardly any, and `most` itself."""
    least = 8 if most > 16 else 2
    return [*(2**k for k in range(most.bit_length()) if least <= 2**k < most), most]
