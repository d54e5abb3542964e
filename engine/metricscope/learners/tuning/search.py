"""The search that settles "auto" settings, on a validation part of the training data."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.learners.tuning.new_classes import NewClassValidator
from metricscope.learners.tuning.validation import Validator, Verdict
from metricscope.settings import Setting, is_auto

SCORES = ("balanced", "auc", "rank1", "mrr", "map", "map_at_r", "ndcg", "recall", "accuracy")

#: The search may do the work of this many fits on its 70% of the training data. With its
#: scoring, that stays within ten plain fits.
BUDGET = 9.0
_LEAST_CHARGE, _CLOSED_FORM_CHARGE = 0.5, 0.25
_PATIENCE = 2
_HARMS_OTHERS = "below the plain distance on another group"
_HARMS_NEW_CLASSES = "below the plain distance on new classes"


@dataclass(frozen=True)
class Trial:
    """Values for the "auto" settings, and how they validated. `verdict` is None if they did not."""

    settings: Mapping[str, Any]
    verdict: Verdict | None = None
    #: Why it failed, or why it was turned down in spite of its scores.
    error: str | None = None
    #: The step that was validated, for a search that is cut short. A finished search lets it go.
    step: Step | None = field(default=None, repr=False, compare=False)
    #: What is added to its score when trials are compared; see `Policy.head_start`.
    head_start: float = 0.0

    @property
    def merit(self) -> tuple[bool, float]:
        """Larger is better."""
        sound, score = self.verdict.merit if self.verdict else (False, -np.inf)
        return sound, score + self.head_start

    @property
    def is_plain(self) -> bool:
        """Whether this is the plain distance."""
        return not self.settings.get("learning", True)

    def turned_down(self, reason: str) -> "Trial":
        """This trial with its scores, but marked as harmful."""
        return Trial(self.settings, self.verdict and replace(self.verdict, harmful=True), reason)


#: Yields values for the "auto" settings, and is sent each one's Trial.
Plan = Generator[dict[str, Any], Trial, None]


@dataclass(frozen=True)
class Search:
    """The state of a search: the finished trials, and the one under way."""

    fallback: Mapping[str, Any]
    trials: tuple[Trial, ...] = ()
    current: Mapping[str, Any] = field(default_factory=dict)
    #: The fraction of the budget that is spent, from 0 to 1.
    progress: float = 0.0
    done: bool = False
    n_validation: int = 0
    n_training: int = 0
    #: How many training items repeat another. Validation keeps them on one side.
    n_copies: int = 0

    @property
    def best(self) -> Trial:
        """The best trial so far, the earliest among equals; or else the fixed settings."""
        scored = [trial for trial in self.trials if trial.verdict]
        if self.done and all(trial.is_plain for trial in scored):
            scored = []  # nothing learned could be validated, so the plain has beaten nothing
        return max(scored, key=lambda trial: trial.merit, default=Trial(self.fallback))

    @property
    def summary(self) -> str:
        """The outcome in a sentence."""
        if self.best.verdict is None:
            if errors := [trial.error for trial in self.trials if trial.error]:
                return f"No candidate could be validated, so fixed settings are used. {errors[0]}"
            return "There are too few items or groups to validate on, so fixed settings are used."
        tried = f"of {len(self.trials)} candidates on {self.n_validation:,} validation items"
        if self.n_copies:
            tried += f" (with {self.n_copies:,} copies kept beside their originals)"
        if self.best.is_plain:
            return f"The plain distance was the best {tried}, so nothing is learned."
        return f"These settings were the best {tried}."


def greedy(
    start: dict[str, Any],
    questions: Iterable[Iterable[Mapping[str, Any]]],
    declared: Mapping[str, Setting],
) -> Plan:
    """Try `start`; then for each question, its changes to the best so far until one is better.

    A change touches only the settings that are in both `start` and `declared`.
    """
    best = yield start
    for changes in questions:
        for change in changes:
            free = {n: value for n, value in change.items() if n in start and n in declared}
            if any(best.settings[name] != value for name, value in free.items()):
                trial = yield {**best.settings, **free}
                if trial.merit > best.merit:
                    best = trial
                    break


def one_at_a_time(start: dict[str, Any], declared: Mapping[str, Setting]) -> Plan:
    """Try `start`, then each setting's other trial values in turn, keeping what is better."""
    names = [name for name in start if name in declared and name != "max_iter"]
    questions = [[{n: value}] for n in names for value in declared[n].trials if value != start[n]]
    return greedy(start, questions, declared)


def run_search(learner: Any, training: Training) -> Iterator[Search]:
    """Try what the learner's plan proposes, within the budget. Yields after every step."""
    state = Search(learner.policy.fallback(training))
    searches = state.fallback and not learner.policy.takes_as_marks(training)
    if searches and learner.policy.most_to_search:
        training = training.sample(learner.policy.most_to_search)
    validator = Validator.of(learner, training) if searches else None
    if validator is None:
        yield replace(state, progress=1.0, done=True)
        return
    state = replace(
        state,
        n_validation=validator.n_validation,
        n_training=len(validator.training.X),
        n_copies=validator.n_copies,
    )
    others: list[Validator] = []
    if "learning" in learner.get_params():
        others = Validator.second_opinions(learner, training)
        verdict = validator.set_reference(learner.plain_metric(validator.training))
        state = replace(state, trials=(Trial({**state.fallback, "learning": False}, verdict),))
    plan = learner.policy.plan(validator.training)
    proposal = next(plan)
    while state.progress * BUDGET <= BUDGET - 1 - len(others) + 1e-9:
        trial, work = yield from _try(learner, validator, replace(state, current=proposal))
        trial = replace(trial, head_start=learner.policy.head_start(proposal, validator.training))
        least = _CLOSED_FORM_CHARGE if proposal.get("max_iter") == 0 else _LEAST_CHARGE
        state = replace(state, progress=state.progress + max(work, least) / BUDGET)
        trial, state = yield from _confirm(learner, others, state, trial, work)
        state = replace(state, trials=(*state.trials, trial))
        yield state
        try:
            proposal = plan.send(trial)
        except StopIteration:
            break
    if learner.maximize == "balanced" and learner.policy.guards_new_classes(training):
        state = yield from _guard_new_classes(learner, training, validator, state)
    trials = tuple(replace(trial, step=None) for trial in state.trials)
    yield replace(state, trials=trials, progress=1.0, done=True)


def _confirm(
    learner: Any, others: list[Validator], state: Search, trial: Trial, work: float
) -> Generator[Search, None, tuple[Trial, Search]]:
    """Refit a trial that would take the lead for each other validator, until one objects."""
    if trial.verdict is None or trial.merit <= state.best.merit:
        return trial, state
    settled = replace(learner, **trial.settings)
    for validator in others:
        again, _ = yield from _try(settled, validator, replace(state, current=trial.settings), work)
        state = replace(state, progress=state.progress + work / BUDGET)
        if again.verdict and again.verdict.harmful:
            return trial.turned_down(_HARMS_OTHERS), state
    return trial, state


def _guard_new_classes(
    learner: Any, training: Training, validator: Validator, state: Search
) -> Generator[Search, None, Search]:
    """Refit the leader without some classes, and turn it down if it harms those; then the next."""
    guard = NewClassValidator.of(learner, training)
    while guard and (leader := state.best).verdict and not leader.is_plain:
        settled = replace(learner, **leader.settings)
        again, _ = yield from _try(settled, guard, replace(state, current=leader.settings), 0.0)
        if not (again.verdict and again.verdict.harmful):
            break
        trials = [t.turned_down(_HARMS_NEW_CLASSES) if t is leader else t for t in state.trials]
        state, milder = replace(state, trials=tuple(trials)), learner.policy.milder(leader.settings)
        if milder and all(milder != trial.settings for trial in trials):
            trial, _ = yield from _try(learner, validator, replace(state, current=milder), 0.0)
            trial = replace(trial, head_start=learner.policy.head_start(milder, validator.training))
            state = replace(state, trials=(*trials, trial))
        yield state
    return state


def _try(
    learner: Any, validator: Validator, state: Search, charge: float = 1.0
) -> Generator[Search, None, tuple[Trial, float]]:
    """Fit one candidate. Returns its Trial, and its work, of which a whole fit has `charge`."""
    settings = dict(state.current)
    stops_early = is_auto(getattr(learner, "max_iter", None))
    stops_early = stops_early and learner.policy.stops_early(settings)
    if stops_early:
        settings["max_iter"] = max(
            learner.policy.settings_for(validator.training)["max_iter"].trials
        )
    if settings.get("max_iter") == 0:
        charge *= _CLOSED_FORM_CHARGE
    candidate = replace(learner, **settings)
    limit = max(getattr(candidate, "max_iter", 1), 1)
    best, checkpoint, misses, work, kept = Trial(settings), 1, 0, 0.0, None
    try:
        candidate.check(validator.training)
        for step in candidate.learn(validator.training):
            work = charge * min(step.iteration / limit, 1.0)
            yield replace(state, progress=state.progress + work / BUDGET)
            kept = step.better_of(kept)
            if step.stop or (stops_early and step.iteration >= checkpoint):
                reached = {"max_iter": step.iteration} if stops_early else {}
                judged = kept if step.stop else step
                trial = Trial(settings | reached, validator(judged.metric), step=judged)
                # The first few steps often lose a little before they gain.
                misses = 0 if trial.merit > best.merit else misses + (step.iteration > 2)
                best = max(best, trial, key=lambda trial: trial.merit)
                checkpoint = 2 * step.iteration + 1
                if misses >= _PATIENCE:
                    break
    except InputError as error:
        return Trial(settings, error=str(error)), work
    return best, work if stops_early else charge
