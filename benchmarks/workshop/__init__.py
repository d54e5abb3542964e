"""A room of visitors against one server, each running DRML on clothes with settings of their own.

In each round all join, press Play, change a control every few seconds, and close their tabs.
"""

import argparse
import asyncio
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median
from time import monotonic
from urllib.parse import parse_qsl, urlencode

from benchmarks.measure import Row, report
from benchmarks.workshop.client import Client, join
from benchmarks.workshop.server import CODE, Server, workshop_server

_SECONDS_BETWEEN_CHANGES = 3, 9
#: The server keeps a closed tab's page this long, in case it comes back.
_SECONDS_TO_FORGET = 20
#: What the allocator may keep, in MB. Thirty pages that were never freed would be far more.
_MOST_GROWTH = 60


@dataclass
class Record:
    """What was seen, over all visitors and rounds."""

    rates: list[float] = field(default_factory=list)
    delays: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    #: The server's largest resident size in each round, in MB.
    peaks: list[float] = field(default_factory=list)


def configure(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument("--check", action="store_true", help="exit with 1 if a target is missed")
    parser.add_argument("--clients", type=int, default=30, help="default: 30")
    parser.add_argument("--rounds", type=int, default=4, help="at least 3; default: 4")
    parser.add_argument("--seconds", type=float, default=25, help="of play a round; default: 25")


def run(args: argparse.Namespace) -> int:
    """Print each figure beside its target."""
    record = Record()
    with workshop_server() as server:
        asyncio.run(_rounds(server, record, args))
    record.errors += server.complaints
    misses = report(rows(record, args.clients))
    return int(args.check and misses > 0)


def rows(record: Record, clients: int) -> Iterator[Row]:
    """The figures. One that could not be measured is a miss."""
    room, rates, peaks = f"Room of {clients}", record.rates or [0.0], record.peaks
    detail = f"median {median(rates):.1f}"
    yield Row(f"{room}: the slowest visitor", min(rates), "frames/s", at_least=3, detail=detail)
    delays = sorted(record.delays) or [math.inf]
    late = 1000 * delays[math.ceil(0.95 * len(delays)) - 1]
    detail = f"{len(record.delays)} changes, median {1000 * median(delays):.0f} ms"
    yield Row(f"{room}: 95% of changes shown within", late, "ms", at_most=1000, detail=detail)
    detail = "; ".join(record.errors[:2])
    yield Row(f"{room}: errors", len(record.errors), "errors", at_most=0, detail=detail)
    detail = "by round: " + ", ".join(f"{peak:.0f}" for peak in peaks)
    yield Row(f"{room}: the server's memory", max(peaks), "MB", at_most=2000, detail=detail)
    growth = max(peaks[2:]) - max(peaks[:2]) if len(peaks) > 2 else math.inf
    yield Row(f"{room}: its growth after round 2", growth, "MB", at_most=_MOST_GROWTH)


async def _rounds(server: Server, record: Record, args: argparse.Namespace) -> None:
    watcher = asyncio.create_task(_watch_memory(server, record))
    for number in range(args.rounds):
        await asyncio.sleep(_SECONDS_TO_FORGET if number else 0)
        record.peaks.append(0.0)
        together = asyncio.Barrier(args.clients)
        seeds = range(number * args.clients, (number + 1) * args.clients)
        await asyncio.gather(*(visit(server.url, s, args.seconds, together, record) for s in seeds))
    watcher.cancel()


async def _watch_memory(server: Server, record: Record) -> None:
    while True:
        await asyncio.sleep(0.25)
        if record.peaks:
            record.peaks[-1] = max(record.peaks[-1], server.process.memory_info().rss / 1e6)


def _settings(rng: random.Random) -> dict[str, float]:
    return {
        "n_components": rng.randint(17, 23),
        "beta": round(rng.uniform(1, 10), 4),
        "regularization": round(rng.uniform(0.01, 1), 5),
    }


async def visit(
    url: str, seed: int, seconds: float, together: asyncio.Barrier, record: Record
) -> None:
    """One visitor's round. Play starts when all have their first frame."""
    client, rng = Client(), random.Random(seed)
    # Steps enough that no run ends before its next change: all are running all the time.
    link = {"data": "clothes", "n_pairs": 5000, "max_iter": 500, "tolerance": 0, **_settings(rng)}
    try:
        await client.open(url, await join(url, CODE, f"Visitor {seed}"), urlencode(link))
        await client.until(lambda: client.frames)
        await together.wait()
        await _play(client, rng, seconds, record)
        client.close()
    except Exception as error:
        record.errors.append(f"{type(error).__name__}: {error}")
        await together.abort()
    record.errors += client.errors


async def _play(client: Client, rng: random.Random, seconds: float, record: Record) -> None:
    """The frame rate counts the waits for restarts too."""
    start, before = monotonic(), len(client.frames)
    client.send("transport", ["play"])
    while True:
        pause, left = rng.uniform(*_SECONDS_BETWEEN_CHANGES), start + seconds - monotonic()
        await asyncio.sleep(min(pause, left))
        if pause >= left:
            break
        now = _shown(client)
        options = [(n, value) for n, value in _settings(rng).items() if str(value) != now.get(n)]
        record.delays.append(await change(client, *rng.choice(options)))
    record.rates.append((len(client.frames) - before) / (monotonic() - start))


def _shown(client: Client) -> dict[str, str]:
    return dict(parse_qsl(client.content("address")["query"]))


async def change(client: Client, name: str, value: float) -> float:
    """Set a control, and return the seconds until the first frame of the run that follows."""
    start = monotonic()
    client.send("form", ["set", f"method.{name}", value], client.which("form", '"method.beta"'))
    # Once the URL has the value, the server sends no more frames of the run before.
    await client.until(lambda: _shown(client).get(name) == str(value))
    earlier = client.frames_before("address")
    await client.until(lambda: len(client.frames) > earlier)
    return client.frames[earlier] - start
