"""How long the commands take to start, beside those of another checkout if one is given.

Both run in this Python, in turns, with compiled bytecode at hand as after `pip install`. Each
figure is the median of some rounds. A dashboard opens on its own default sample, for the first
visitor of a new server, in a browser with nothing cached. Version 0.1.0 needs Panel 1.9 for this.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measure import Row, against, timed
from harness.browser import METRICSCOPE_SERVE, ROOT, Screen, chromium, serving

_ROUNDS, _TARGET = 5, 2
_SOURCES = ("engine", "app", "notebooks", "sample_data")
# The page tells when it has drawn a frame, with its scores.
_NOTE_FIRST_FRAME = 'addEventListener("metricscope-frame", () => (window.firstFrame = true))'


def _write_tables(folder: Path) -> None:
    """150 rows of 6 features in 3 classes to fit, and 5 rows to ask about."""
    labels = np.arange(150) % 3
    X = np.random.default_rng(0).normal(size=(150, 6)) + labels[:, None] * [1, 0, 0, 1, 0, 0]
    rows = [",".join(f"{value:.3f}" for value in row) for row in X]
    labelled = [f"{row},kind {label}" for row, label in zip(rows, labels, strict=True)]
    (folder / "table.csv").write_text("\n".join(["a,b,c,d,e,f,label", *labelled]), "utf-8")
    (folder / "new.csv").write_text("\n".join(["a,b,c,d,e,f", *rows[:5]]), "utf-8")


def _round(browser, checkout: Path, folder: Path) -> dict[str, float]:
    """The seconds that each piece of work takes in one checkout."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env["PYTHONPATH"] = os.pathsep.join(str(checkout / source) for source in _SOURCES)
    env.setdefault("PYTHONPYCACHEPREFIX", str(folder / "bytecode"))

    def seconds(*words: str) -> float:
        command = [sys.executable, "-m", "metricscope_app", *words]
        options = {"cwd": folder, "env": env, "capture_output": True, "check": True}
        return timed(lambda: subprocess.run(command, **options), 1)[0]

    screen = Screen(browser)
    screen.page.add_init_script(_NOTE_FIRST_FRAME)
    start = time.perf_counter()
    with serving(*METRICSCOPE_SERVE, env=env) as address, closing(screen.page):
        listening = time.perf_counter()
        screen.page.goto(address, wait_until="commit")
        screen.page.wait_for_function("window.firstFrame", polling=10)
        scored = time.perf_counter()
    (folder / "table.msmodel").unlink(missing_ok=True)
    return {
        "`serve`, until it listens": listening - start,
        "A fresh browser, until its first scores": scored - listening,
        "`serve` and the browser together": scored - start,
        "`fit` on a table of 150 × 6": seconds("fit", "table.csv", "--out", "table.msmodel"),
        "`query` with a table of 5 rows": seconds("query", "table.msmodel", "new.csv"),
    }


def rows(other: str | None = None, rounds: int = _ROUNDS) -> Iterator[Row]:
    """Measure."""
    checkouts = [ROOT] if other is None else [ROOT, Path(other).resolve()]
    if not (checkouts[-1] / "app" / "metricscope_app").is_dir():
        raise SystemExit(
            f"{other} is not a checkout of Metricscope. Give --against its top folder."
        )
    with chromium() as browser, TemporaryDirectory() as name:
        _write_tables(folder := Path(name))
        measured = [[_round(browser, c, folder) for c in checkouts] for _ in range(1 + rounds)]
    sides = list(zip(*measured[1:], strict=True))  # the first round compiles the bytecode
    for work in sides[0][0]:
        ours, *theirs = (median(times[work] for times in side) for side in sides)
        yield against(work, ours, theirs[0], _TARGET) if theirs else Row(work, ours, "s")
