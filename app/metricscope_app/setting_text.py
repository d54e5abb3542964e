"""A setting's value read from text, the same way in flags, links and forms."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from metricscope.settings import Setting, settings_of


def offered_settings(owner: Any) -> dict[str, Setting]:
    """The settings that a form or a link may change. A model's name or folder is not among them."""
    return {name: s for name, s in settings_of(owner).items() if s.choices or s.limits}


def setting_value(settings: Iterable[Setting], text: str) -> Any:
    """The number, or the choice of one of `settings`, that `text` spells; or else the text."""
    for choice in (choice for setting in settings for choice in setting.choices):
        if str(choice).lower() == text.lower():
            return choice
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text
