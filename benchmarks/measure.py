"""What a benchmark reports, and how it times."""

import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")
#: Heads the column of ratios to a peer, which the chart of docs/speed.md is drawn from.
RATIO_HEADING = "Faster by"


@dataclass(frozen=True)
class Row:
    """One figure against its target. `sound` is False if the answer was worse than the peer's."""

    work: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""
    sound: bool = True

    @property
    def met(self) -> bool:
        """Whether the figure meets its target, with a sound answer."""
        high_enough = self.at_least is None or self.value >= self.at_least
        return self.sound and high_enough and (self.at_most is None or self.value <= self.at_most)

    @property
    def figure(self) -> str:
        """The value with its unit."""
        digits = 0 if self.value >= 100 else 1 if self.value >= 10 else 2
        return f"{self.value:,.{digits}f}{'' if self.unit == '×' else ' '}{self.unit}"

    @property
    def heading(self) -> str:
        """The heading of the figure's column."""
        return RATIO_HEADING if self.unit == "×" and self.at_least is not None else "Measured"

    def __str__(self) -> str:
        warning = "" if self.sound else "**The answer failed its check.** "
        return f"| {self.work} | {self.figure} | {warning}{self.detail} |"


def report(rows: Iterable[Row]) -> int:
    """Print rows as the tables of docs/speed.md, and count those that miss their targets.

    The page holds no targets, so the misses are named on stderr.
    """
    rows = list(rows)
    for heading in RATIO_HEADING, "Measured":
        if chosen := [row for row in rows if row.heading == heading]:
            print(f"| Work | {heading} | Detail |", "| --- | --- | --- |", *chosen, "", sep="\n")
    sys.stdout.flush()
    misses = [row for row in rows if not row.met]
    for row in misses:
        bounds = (("≥", row.at_least), ("≤", row.at_most))
        target = " and ".join(f"{sign} {bound:,g}" for sign, bound in bounds if bound is not None)
        why = f"its target is {target}" if row.sound else "its answer failed its check"
        print(f"Missed: {row.work} is {row.figure}, and {why}.", file=sys.stderr)
    return len(misses)


def timed(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The least seconds that `work` takes in some tries, and its last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def race(*contenders: Callable[[], Any], least: int = 2) -> list[tuple[float, Any]]:
    """`timed` for each, with equally many tries in turn: `least`, or up to seven if quick."""
    rounds: list[list[tuple[float, Any]]] = []
    end = time.perf_counter() + least
    while len(rounds) < least or (len(rounds) < 7 and time.perf_counter() < end):
        rounds.append([timed(work, 1) for work in contenders])
    return [min(tries, key=lambda tried: tried[0]) for tries in zip(*rounds, strict=True)]


def timed_with_memory(work: Callable[[], T]) -> tuple[float, int, T]:
    """Seconds, the peak of the bytes that `work` allocates, and its result."""
    tracemalloc.start()
    try:
        seconds, result = timed(work, 1)
        return seconds, tracemalloc.get_traced_memory()[1], result
    finally:
        tracemalloc.stop()


def against(
    work: str, ours: float, peer: float, target: float, note: str = "", sound: bool = True
) -> Row:
    """The row for how many times quicker than the peer we are."""
    detail = f"{ours:.3g} s against {peer:.3g} s" + (f"; {note}" if note else "")
    return Row(work, peer / ours, "×", at_least=target, detail=detail, sound=sound)
