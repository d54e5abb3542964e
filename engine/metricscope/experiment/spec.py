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
    """Everything that decides a result, as plain data.

    A link, a command, a model file and an exported script each hold one. Making a Spec checks it,
    as far as that can be done without the data.

    Parameters
    ----------
    data : str, default="clothes"
        A sample's name, or a path.
    method : str, default="drml"
        A name from `methods`.
    settings : mapping, optional
        Values for the method's settings.
    seed : int, default=0
        The seed of the split and of the learner.
    descriptor : str, optional
        The name of a descriptor, in place of the data set's own.
    descriptor_settings : mapping, optional
        Values for that descriptor's settings.
    protocol : str, default="auto"
        What is held out: "stratified", "identities", "grouped", "given", "folds", "pairs" or
        "queries". With "auto" it is the data set's own protocol, or else the strictest that the
        data call for.
    test_share : float, default=0.25
        The fraction of the data that is held out for the test.
    recentre : bool, default=False
        Whether to move each group of SPD matrices to a common mean. This uses the test items,
        though not their labels.
    read : mapping, optional
        The options with which `load` reads `data`.
    published : bool, default=False
        Whether to start from the method as its paper has it, such as `DRML.published()`. Any
        `settings` are applied on top of that.

    Examples
    --------
    >>> import metricscope as ms
    >>> ms.Spec("digits", "nca").with_settings(n_components=10).learner()
    NCA(n_components=10)
    """

    data: str = "clothes"
    method: str = "drml"
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    descriptor: str | None = None
    descriptor_settings: Mapping[str, Any] = field(default_factory=dict)
    protocol: str = "auto"
    test_share: float = 0.25
    recentre: bool = False
    read: Mapping[str, Any] = field(default_factory=dict)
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
        """Copy this Spec, with some of the method's settings changed.

        Parameters
        ----------
        **settings
            The new values, by the names of the method's settings.

        Returns
        -------
        Spec
            The copy.
        """
        return replace(self, settings={**self.settings, **settings})

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON unless a setting holds an array or a function."""
        return asdict(self)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Spec":
        """Make a Spec from what `to_dict` gave.

        Parameters
        ----------
        values : mapping
            The fields by name. Missing ones take their defaults.

        Returns
        -------
        Spec
            The checked Spec.
        """
        names = [entry.name for entry in fields(cls)]
        if unknown := [name for name in values if name not in names]:
            raise InputError(f"A Spec has no field {unknown[0]!r}. Use {', '.join(names)}.")
        return cls(**values)


def has_published_form(method: str) -> bool:
    """Whether a method of the catalogue can be run as its paper has it, apart from our defaults."""
    return hasattr(catalogue.method(method).learner, "published")
