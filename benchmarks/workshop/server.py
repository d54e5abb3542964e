"""A real workshop server in a process of its own, on loopback."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from metricscope.errors import InputError

CODE = "BENCHMARK"
_COMMAND = "-m metricscope_app serve --workshop --address 127.0.0.1 --port 0 --no-browser"
#: A slow start says how long it has taken, which is no complaint.
_CLOCK = re.compile(r" \[\d\d:\d\d\]$")


@dataclass
class Server:
    """`complaints` is what it wrote to its log, known once it has stopped."""

    url: str
    teacher_url: str
    process: psutil.Process
    complaints: list[str] = field(default_factory=list)

    def megabytes(self) -> float:
        """The resident size of all its processes. Libraries that they share count in each."""
        return self._total(lambda process: process.memory_info().rss / 1e6)

    def processor_seconds(self) -> float:
        """What all its processes have used so far."""
        return self._total(lambda process: sum(process.cpu_times()[:2]))

    def _total(self, measure: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for process in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += measure(process)
        return total


@contextmanager
def workshop_server(*flags: str, checkout: Path | None = None) -> Iterator[Server]:
    """Start it, held to two cores where the system allows, and stop it afterwards.

    With a `checkout`, that folder's code runs in place of the installed code.
    """
    env = dict(os.environ)
    if checkout is not None:
        folders = [checkout.resolve() / name for name in ("engine", "app", "sample_data")]
        if not all(folder.is_dir() for folder in folders):
            raise InputError(f"{checkout} is not a checkout of Metricscope. Give its top folder.")
        env["PYTHONPATH"] = os.pathsep.join(map(str, folders))
    words = [sys.executable, *_COMMAND.split(), "--code", CODE, *flags]
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        with psutil.Popen(
            words, stdout=subprocess.PIPE, stderr=log, encoding="utf-8", env=env
        ) as process:
            try:
                if hasattr(process, "cpu_affinity"):
                    process.cpu_affinity(process.cpu_affinity()[:2])
                links = (re.search(r"(http\S+/)join\?teacher=\S+", line) for line in process.stdout)
                link = next(filter(None, links), None)
                if link is None:
                    log.seek(0)
                    raise RuntimeError(f"The server did not start.\n{log.read()}")
                yield (server := Server(link[1], link[0], process))
            finally:
                if process.poll() is None:
                    process.terminate()
                process.communicate()
        log.seek(0)
        server.complaints = [line for line in log.read().splitlines() if not _CLOCK.search(line)]
