"""A room of visitors against one server, each running DRML on clothes with settings of their own.

In each round all join, press Play, change a control every few seconds, and close their tabs. A
tenth of them lose their connection once and return. Beside them, a tenth as many mark neighbours
in the Search tab.
"""

import argparse
import asyncio
import math
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measure import Row, report
from benchmarks.workshop.server import Server, workshop_server
from benchmarks.workshop.visitors import Record, Round, mark, play

#: The server keeps a closed tab's page this long, in case it comes back.
_SECONDS_TO_FORGET = 20
#: What the allocator may keep, in MB. Thirty pages that were never freed would be far more.
_MOST_GROWTH = 60
#: The least frames a second and the most milliseconds for a change, by the largest room they suit.
_TARGETS = {30: (8.7, 400), 60: (2.9, 1000), math.inf: (None, None)}
_ONE_IN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    add = parser.add_argument
    add("--check", action="store_true", help="exit with 1 if a target is missed")
    add("--clients", type=int, nargs="+", default=[30, 60], help="of each room; default: 30 60")
    add("--rounds", type=int, default=1, help="3 or more also measure leaks; default: 1")
    add("--seconds", type=float, default=25, help="of play a round; default: 25")
    add(
        "--against",
        type=Path,
        metavar="CHECKOUT",
        help="instead, put the first room's playing visitors alone on this code and on that",
    )


def run(args: argparse.Namespace) -> int:
    """Print the figures."""
    if args.against:
        clients = args.clients[0]
        ours, theirs = (_measure(args, clients, False, code) for code in (None, args.against))
        found = [ratio(ours, theirs, clients), *rows(ours, clients)]
    else:
        found = [row for n in args.clients for row in rows(_measure(args, n, True), n)]
    return int(report(found) > 0 and args.check)


def rows(record: Record, clients: int) -> Iterator[Row]:
    """The figures. One that could not be measured is a miss."""
    room, rates, peaks = f"Room of {clients}", record.rates or [0.0], record.peaks
    rate, delay = next(targets for size, targets in _TARGETS.items() if clients <= size)
    detail = f"median {median(rates):.1f}; {record.milliseconds_a_frame:.1f} ms of processor each"
    yield Row(f"{room}: the slowest visitor", min(rates), "frames/s", at_least=rate, detail=detail)
    yield _late(f"{room}: 95% of changes shown within", record.delays, "changes", delay)
    if record.returns:
        yield _late(f"{room}: 95% of returns play again within", record.returns, "returns", None)
    if record.marks:
        yield _late(f"{room}: 95% of marks answered within", record.marks, "marks", None)
    detail = "; ".join(record.errors[:2])
    yield Row(f"{room}: errors", len(record.errors), "errors", at_most=0, detail=detail)
    detail = "by round: " + ", ".join(f"{peak:.0f}" for peak in peaks) if peaks[1:] else ""
    yield Row(f"{room}: memory of all processes", max(peaks), "MB", at_most=2000, detail=detail)
    if len(peaks) > 2:
        growth = max(peaks[2:]) - max(peaks[:2])
        yield Row(f"{room}: its growth after round 2", growth, "MB", at_most=_MOST_GROWTH)


def ratio(ours: Record, theirs: Record, clients: int) -> Row:
    """Our slowest visitor's frame rate over that of another checkout."""
    rate, other = (min(record.rates, default=0.0) for record in (ours, theirs))
    detail = (
        f"{rate:.1f} against {other:.1f} frames/s; its 95% of changes within "
        f"{_late('', theirs.delays, '', None).figure}; its {theirs.milliseconds_a_frame:.1f} ms "
        "of processor a frame"
    )
    sound = bool(other) and not (ours.errors or theirs.errors)
    work = f"Room of {clients}: the slowest visitor, side by side"
    return Row(work, rate / (other or math.inf), "×", at_least=3, detail=detail, sound=sound)


def _late(work: str, seconds: list[float], what: str, at_most: float | None) -> Row:
    ordered = sorted(seconds) or [math.inf]
    late = 1000 * ordered[math.ceil(0.95 * len(ordered)) - 1]
    detail = f"{len(seconds)} {what}, median {1000 * median(ordered):.0f} ms"
    return Row(work, late, "ms", at_most=at_most, detail=detail)


def _measure(
    args: argparse.Namespace, clients: int, mixed: bool, checkout: Path | None = None
) -> Record:
    record = Record()
    with workshop_server(checkout=checkout) as server:
        asyncio.run(_rounds(server, record, args, clients, mixed))
    record.errors += server.complaints
    return record


async def _rounds(
    server: Server, record: Record, args: argparse.Namespace, clients: int, mixed: bool
) -> None:
    watcher = asyncio.create_task(_watch_memory(server, record))
    for number in range(args.rounds):
        await asyncio.sleep(_SECONDS_TO_FORGET if number else 0)
        record.peaks.append(0.0)
        seeds = range(number * clients, (number + 1) * clients)
        markers = seeds[::_ONE_IN] if mixed else ()
        room = Round(server.url, args.seconds, asyncio.Barrier(clients + len(markers) + 1), record)
        visits = [play(room, seed, cut=mixed and seed % _ONE_IN == 1) for seed in seeds]
        visits += [mark(room, seed) for seed in markers]
        await asyncio.gather(*visits, _watch_processor(server, room))
    watcher.cancel()


async def _watch_memory(server: Server, record: Record) -> None:
    while True:
        await asyncio.sleep(0.5)
        if record.peaks:
            record.peaks[-1] = max(record.peaks[-1], server.megabytes())


async def _watch_processor(server: Server, room: Round) -> None:
    try:
        await room.together.wait()
    except asyncio.BrokenBarrierError:  # a visitor has recorded why
        return
    before = server.processor_seconds()
    await asyncio.sleep(room.seconds)
    room.record.processor_seconds += server.processor_seconds() - before
