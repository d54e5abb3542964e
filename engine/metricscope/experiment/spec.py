"""A run as plain data."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from metricscope.errors import InputError
from metricscope.evaluation.protocols import PROTOCOLS
from metricscope.learners import catalogue
from metricscope.learners.base import Learner
from metricscope.settings import Setting, is_auto

_CHECKED = {
    "protocol": Setting("auto", "Protocol", "", choices=("auto", *PROTOCOLS)),
    "seed": Setting(0, "Seed", "", limits=(0, 2**31 - 1)),
    "test_share": Setting(0.25, "Test share", "", limits=(0.05, 0.9)),
    "recentre": Setting(False, "Recentre", "", choices=(False, True)),
    "published": Setting(False, "Published", "", choices=(False, True)),
}


@dataclass(frozen=True)
class Spec:
    """Everything that decides a result. A link, a command, a model file and a script hold one.

    A Spec that exists is valid, as far as that can be told without the data.
    """

    #: A sample's name, or a path; with `read` as the options for `load`.
    data: str = "clothes"
    method: str = "drml"
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    #: A descriptor's name, or None for the data set's own.
    descriptor: str | None = None
    descriptor_settings: Mapping[str, Any] = field(default_factory=dict)
    #: "auto" takes the data set's own protocol, or else the strictest that the data call for.
    protocol: str = "auto"
    test_share: float = 0.25
    #: Move each group to a common mean. This uses the test items, though not their labels.
    recentre: bool = False
    read: Mapping[str, Any] = field(default_factory=dict)
    #: Start from the method as its paper has it, such as `DRML.published()`.
    #: Any `settings` are applied on top of that.
    published: bool = False

    def __post_init__(self) -> None:
        for name, declared in _CHECKED.items():
            declared.check(name, getattr(self, name))
        self.learner()

    @property
    def title(self) -> str:
        """The method's name for people, such as "DRML" or "DRML as published"."""
        return catalogue.method(self.method).title + " as published" * self.published

    def learner(self) -> Learner:
        """The unfitted learner."""
        method = catalogue.method(self.method)
        learner: Any = method.build(self.settings, self.seed)  # this also checks the settings
        if not self.published:
            return learner
        if not has_published_form(self.method):
            names = ", ".join(filter(has_published_form, catalogue.methods()))
            raise InputError(
                f"{method.title} has no separate published form. Leave out published, or choose "
                f"one of {names}."
            )
        return learner.published(**{**method.implied, **self.settings}, random_state=self.seed)

    def with_method(self, method: str) -> "Spec":
        """This Spec with another method and no settings; as published, if both can be."""
        published = self.published and has_published_form(method)
        return replace(self, method=method, settings={}, published=published)

    def left_to_the_data(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `settings` that the method's published form leaves open, such as p."""
        paper = replace(self, settings={}, published=True).learner().get_params()
        return {n: value for n, value in settings.items() if paper[n] is None or is_auto(paper[n])}

    def with_settings(self, **settings: Any) -> "Spec":
        """This Spec with some of the method's settings changed."""
        return replace(self, settings={**self.settings, **settings})

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON unless a setting holds an array or a function."""
        return asdict(self)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Spec":
        """The inverse of `to_dict`. Missing fields take their defaults."""
        names = [entry.name for entry in fields(cls)]
        if unknown := [name for name in values if name not in names]:
            raise InputError(f"A Spec has no field {unknown[0]!r}. Use {', '.join(names)}.")
        return cls(**values)


def has_published_form(method: str) -> bool:
    """Whether a method of the catalogue can be run as its paper has it, apart from our defaults."""
    return hasattr(catalogue.method(method).learner, "published")
