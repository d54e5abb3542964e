"""Finished jobs on disk, one line of JSON each, so that interrupted work resumes."""

import json
from contextlib import suppress
from dataclasses import asdict
from os import PathLike
from pathlib import Path

from metricscope.errors import InputError
from metricscope.experiment.batch.job import Outcome

_START = b'{"job": "'


class Journal:
    """Outcomes by `Job.key`. Lines are only ever added, and one that is torn is passed over."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self.outcomes: dict[str, Outcome] = {}
        try:
            with self.path.open("a+b") as file:  # fail now, not after the first run
                file.seek(0)
                if not _is_start(file.readline(len(_START))):
                    raise InputError(f"{self.path} is not a journal. Name a new file.")
                file.seek(0)
                lines = file.readlines()
                if lines and not lines[-1].endswith(b"\n"):
                    file.write(b"\n")
        except OSError as error:
            raise InputError(
                f"The journal {self.path} cannot be written: {error.strerror}. Name another file."
            ) from error
        for line in lines:
            with suppress(ValueError, TypeError, KeyError):
                entry = json.loads(line)
                self.outcomes[entry["job"]] = Outcome(**entry["outcome"])

    def add(self, key: str, outcome: Outcome) -> None:
        """Write an outcome down at once."""
        self.outcomes[key] = outcome
        with self.path.open("ab") as file:
            file.write(json.dumps({"job": key, "outcome": asdict(outcome)}).encode() + b"\n")


def _is_start(head: bytes) -> bool:
    """Whether a file that begins so is empty or a journal, whose first line may be torn."""
    return head != b"\n" and _START.startswith(head.removesuffix(b"\n"))
