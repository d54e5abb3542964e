"""What the search and the dashboard need to know about a method, apart from how it learns."""

from collections.abc import Mapping
from typing import Any, ClassVar

from metricscope.learners.training import Training
from metricscope.learners.tuning.search import Plan, one_at_a_time
from metricscope.settings import Setting, is_auto, settings_of


class Policy:
    """How a learner is tuned and shown. The defaults follow from its declared settings.

    A method that needs more subclasses this, and names the subclass as its `policy_class`.
    """

    #: With fewer training items, validation scores are mostly noise, and `fallback` is used.
    fewest_to_validate: ClassVar[int] = 30
    #: With more training items, the search works on a sample of so many.
    most_to_search: ClassVar[int | None] = None

    def __init__(self, learner: Any) -> None:
        self.learner = learner

    def free_settings(self) -> tuple[str, ...]:
        """The names of the settings that are left on "auto"."""
        learner = self.learner
        return tuple(name for name in settings_of(learner) if is_auto(getattr(learner, name)))

    def settings_for(self, training: Training) -> dict[str, Setting]:
        """The settings that apply to these data, with their ranges narrowed to them."""
        return settings_of(self.learner)

    def fallback(self, training: Training) -> dict[str, Any]:
        """Values for the "auto" settings: the search's start, and its answer if it cannot run."""
        declared = settings_of(self.learner)
        return {name: declared[name].trials[0] for name in self.free_settings()}

    def takes_as_marks(self, training: Training) -> bool:
        """Whether it takes these pairs as marks. Then no search runs, and one kind will do."""
        return False

    def plan(self, training: Training) -> Plan:
        """Propose values for the settings on "auto". Each proposal is sent back its Trial."""
        return one_at_a_time(self.fallback(training), self.settings_for(training))

    def stops_early(self, settings: Mapping[str, Any]) -> bool:
        """Whether validation chooses this candidate's "auto" `max_iter`, and not the plan."""
        return True

    def guards_new_classes(self, training: Training) -> bool:
        """Whether the winner must also hold up on classes that it was not fitted to."""
        return False

    def tries_discriminant(self, training: Training) -> bool:
        """Whether the last step gets a discriminant for `predict`, if that does no worse."""
        return False

    def milder(self, settings: Mapping[str, Any]) -> dict[str, Any] | None:
        """A candidate to try in place of one that harms new classes, if there is any."""
        return None

    def head_start(self, settings: Mapping[str, Any], training: Training) -> float:
        """How far a candidate may validate below another and still win, as scores are noisy."""
        return 0.0

    def live_settings(self, training: Training) -> dict[str, Any]:
        """Settings that keep the steps quick enough to watch, where these data are large."""
        return {}

    def affordable_distances(self, training: Training) -> int:
        """About how many of this method's distances can be scored in a few milliseconds."""
        return 100_000
