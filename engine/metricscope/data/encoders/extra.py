"""Whether the optional extra `pretrained` is there, and how to get it."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from metricscope.errors import InputError

#: Set to "off", this variable makes Metricscope behave as if the extra were not installed.
SWITCH = "METRICSCOPE_PRETRAINED"
_LIBRARIES = ("sentence_transformers", "transformers", "torch")


def installed() -> bool:
    """Whether the extra's libraries are there. None of them is imported."""
    return all(name in sys.modules or find_spec(name) for name in _LIBRARIES)


def switched_off() -> bool:
    """Whether the user has asked to do without pretrained models."""
    return os.environ.get(SWITCH) == "off"


def available() -> bool:
    """Whether pretrained models can be run."""
    return not switched_off() and installed()


def remedy() -> str:
    """One sentence with the command that makes pretrained models available."""
    if switched_off() and installed():
        return f"Remove {SWITCH}=off from the environment."
    project = Path(__file__).parents[4]
    if not (project / "start.py").is_file():
        return 'Install it with: pip install "metricscope[pretrained]"'
    if Path(sys.prefix).resolve() == (project / ".venv").resolve():
        return "Install it with: python start.py --pretrained"
    return 'Install it, in Metricscope\'s folder, with: pip install -e ".[pretrained]"'


def missing() -> InputError:
    """The error for work that needs the extra."""
    return InputError(f"A pretrained model needs the optional extra 'pretrained'. {remedy()}")
