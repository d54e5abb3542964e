"""The order in which DRML's search tries its settings."""

from collections.abc import Generator, Mapping
from typing import Any

from metricscope.learners.tuning.search import Plan, Trial, greedy
from metricscope.learners.tuning.validation import VALIDATION_FRACTION
from metricscope.settings import Setting

#: Where the search starts with a pair loss. With softmax, it starts at each setting's first trial.
PAIR_START = {
    "loss": "threshold",
    "beta": 3.0,
    "regularization": 1.0,
    "scoring": "euclidean",
    "whitening": 0.5,
}
#: With so many classes, some can be held out to see what learning does to new ones.
MANY_CLASSES = 20
#: A gain in rank-1 that is unlikely to be noise, as a share of the errors that were left.
_CLEAR_GAIN, _CLEAR_FOR_NUMBERS = 0.2, 0.3
#: From this dimension on, the length that a cosine ignores is only one coordinate among many.
_WIDE = 24
#: λ is 1 with so many training queries.
_QUERIES_FOR_UNIT_WEIGHT = 1_200
#: About the standard deviation, over queries, of the gap between two candidates' scores.
_QUERY_NOISE = 0.12
#: For classes that curve or fall into clumps.
_LOCAL = {"sampling": "neighbours", "beta": 30.0}


def gentle_start(p: int, n: int) -> dict[str, float]:
    """Where the search starts for new classes, if it has few to learn from.

    If most of the n dimensions are kept, whitening stretches noise that PCA would have dropped,
    and learning crowds nothing out.
    """
    strength, weight = (0.2, 3.0) if 2 * p > n else (0.5, 20.0)
    return {"beta": 5.0, "regularization": weight, "whitening": strength}


def usual_regularization(n_classes: int) -> float:
    """λ for the softmax loss. The fewer the classes, the less they tell about any others."""
    return float(f"{min(max((35 / n_classes) ** 2, 0.2), 20.0):.1g}")


def search_start(n_queries: int) -> dict[str, float]:
    """Where the search starts with queries and documents. Fewer queries hold the map more firmly.

    A query differs from its documents in its subject too, so only mild whitening is safe.
    """
    weight = min(max(_QUERIES_FOR_UNIT_WEIGHT / n_queries, 0.2), 20.0)
    return {"whitening": 0.3, "regularization": float(f"{weight:.1g}")}


def query_noise(n_queries: int) -> float:
    """The standard error of a gap in validation scores, where so many queries are fitted on."""
    return _QUERY_NOISE / (n_queries * VALIDATION_FRACTION / (1 - VALIDATION_FRACTION)) ** 0.5


def pair_plan(start: dict[str, Any], declared: Mapping[str, Setting]) -> Plan:
    """For a pair loss. Each inner list is one question, whose changes are tried until one wins."""
    questions: list[list[dict[str, Any]]] = [
        [{"scoring": "cosine"}],
        [{"bandwidth": 2.0}, {"bandwidth": 0.5}],
        [{"sampling": "neighbours"}, {"sampling": "random"}],
        [{"whitening": 0.9}, {"whitening": 0.0}],
        [{"loss": "logistic", "beta": 1.0}, {"loss": "margin"}],
        [{"kernel": name} for name in declared["kernel"].trials[1:]],
        [{"beta": 10.0}, {"regularization": 0.03}],
        [{"init": "discriminant"}],
        [{"beta": 30.0}],
    ]
    return greedy(start, questions, declared)


#: Proposes values for settings, is sent their Trials, and returns the best.
_Asking = Generator[dict[str, Any], Trial, Trial]


class SoftmaxPlan:
    """Closed forms, which cost little, choose the start. Then a few runs choose how far to go.

    Each further candidate is a further chance to win by luck, so some are tried only on evidence,
    unless the plan is `thorough`. `p` is the dimension of the embeddings.
    """

    def __init__(
        self, start: dict[str, Any], declared: Mapping[str, Setting], p: int, thorough: bool
    ) -> None:
        self._start, self._declared, self._thorough = start, declared, thorough
        self._wary = thorough or p < _WIDE
        self._trials: dict[tuple[Any, ...], Trial] = {}

    def for_many_classes(self) -> Plan:
        """For new items of many known classes, where the usual settings are hard to improve on."""
        closed = yield from self._closed_form(whitenings=(0.5, 0.95) if self._wary else ())
        run = yield from self._run_from(closed)
        if self._thorough or run.merit <= closed.merit:
            run = yield from self._ask(run, {"gathering": 0.0})
            run = yield from self._ask(run, self._times(run, 10), self._times(run, 0.1))
            run = yield from self._ask(run, {"beta": 5.0})
        if self._wary:
            yield from self._ask(run, _LOCAL)

    def for_few_classes(self) -> Plan:
        """For new items of a few known classes, which may lie in any shape."""
        closed = yield from self._closed_form(whitenings=(0.3, 0.999))
        run = yield from self._run_from(closed)
        other = "euclidean" if run.settings.get("scoring") == "cosine" else "cosine"
        run = yield from self._ask(run, {"scoring": other})
        # A small λ draws the known classes together at the cost of all others. That always raises
        # their AUC, so it is tried only as long as it finds clearly more right neighbours too.
        earlier = closed
        for _ in range(2):
            if self._thorough or _errors(run) < (1 - _CLEAR_GAIN) * _errors(earlier):
                earlier, run = run, (yield from self._ask(run, self._times(run, 0.1)))
        weight = min(run.settings.get("regularization", 0), 2.0)  # a local loss disturbs little
        yield from self._ask(run, _LOCAL | {"whitening": 0.3, "regularization": weight})

    def for_numbers(self, many_items: bool) -> Plan:
        """For a numeric target, where the closed form follows the target's gradients.

        R² on few items would choose by luck, so going further needs a clear gain so far.
        """
        closed = yield from self._closed_form(whitenings=())
        gains = closed.verdict is None or closed.verdict.gain > _CLEAR_FOR_NUMBERS
        if self._thorough or many_items or gains:
            closed = yield from self._ask(closed, {"whitening": 0.999}, {"whitening": 0.3})
            run = yield from self._run_from(closed)
            yield from self._ask(run, self._times(run, 0.1))

    def for_new_classes(self, pair_loss_too: bool) -> Plan:
        """For classes, groups or pairs unlike those of training, where it is easy to overfit."""
        closed = yield from self._closed_form(whitenings=(0.5, 0.8, 0.95))
        run = yield from self._run_from(closed)
        run = yield from self._ask(run, {"beta": 5.0}, {"beta": 14.0})
        run = yield from self._ask(run, {"regularization": 20.0}, self._times(run, 0.1))
        if pair_loss_too:
            yield from self._ask(run, {name: PAIR_START[name] for name in ("loss", "beta")})

    def for_queries(self, noise: float) -> Plan:
        """For new queries. Their scores are noisy, so only a clear gain leads the search on."""
        margin = 0.0 if self._thorough else 2 * noise
        closed = yield from self._try(self._start, {"max_iter": 0})
        other = yield from self._closed_form(whitenings=(0.8,))
        closed = other if _gain(closed, other) > margin else closed
        earlier, run = closed, (yield from self._run_from(closed))
        if _gain(earlier, run) < -margin:
            yield from self._ask(run, self._times(run, 10))
        for _ in range(2):
            if _gain(earlier, run) > margin:
                earlier, run = run, (yield from self._ask(run, self._times(run, 0.1)))

    def _closed_form(self, whitenings: tuple[float, ...]) -> _Asking:
        best = yield from self._try(self._start, {"max_iter": 0})
        if self._wary or not best.verdict or best.verdict.harmful:
            best = yield from self._ask(best, {"scoring": "euclidean"})
        best = yield from self._ask(best, {"bandwidth": 2.0}, {"bandwidth": 0.5})
        for name in self._declared["kernel"].trials[1:]:
            best = yield from self._ask(best, {"kernel": name})
        return (yield from self._ask(best, *({"whitening": value} for value in whitenings)))

    def _run_from(self, closed: Trial) -> _Asking:
        return self._try(closed.settings, {"max_iter": self._start.get("max_iter")})

    def _ask(self, best: Trial, *changes: Mapping[str, Any]) -> _Asking:
        """Try these changes to `best` in turn, until one is better."""
        for change in changes:
            trial = yield from self._try(best.settings, change)
            if trial.merit > best.merit:
                return trial
        return best

    def _try(self, settings: Mapping[str, Any], change: Mapping[str, Any]) -> _Asking:
        free = {n: value for n, value in change.items() if n in self._start and n in self._declared}
        proposal = {**settings, **free}
        if (key := tuple(proposal.values())) not in self._trials:
            self._trials[key] = yield proposal
        return self._trials[key]

    @staticmethod
    def _times(trial: Trial, factor: float) -> dict[str, Any]:
        return {"regularization": round(factor * trial.settings.get("regularization", 0), 6)}


def _gain(before: Trial, after: Trial) -> float:
    return after.verdict.score - before.verdict.score if before.verdict and after.verdict else 0.0


def _errors(trial: Trial) -> float:
    return 1 - trial.verdict.scores.get("rank1", 0.0) if trial.verdict else 1.0
