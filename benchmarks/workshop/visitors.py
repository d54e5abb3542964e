"""What the visitors of a round do, and what they record."""

import asyncio
import math
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count
from time import monotonic
from urllib.parse import parse_qsl, urlencode

from benchmarks.workshop.client import Client, join
from benchmarks.workshop.server import CODE

_SECONDS_BETWEEN_CHANGES = 3, 9
_SECONDS_BETWEEN_MARKS = 1, 3
_SECONDS_CUT, _MARKS_A_QUERY = 3, 3


@dataclass
class Record:
    """What was seen, over all visitors and rounds. Times are in seconds."""

    rates: list[float] = field(default_factory=list)
    #: From a changed setting, from the start of a return, and from a mark, to the result.
    delays: list[float] = field(default_factory=list)
    returns: list[float] = field(default_factory=list)
    marks: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    #: The largest resident size in each round, in MB, summed over the server's processes.
    peaks: list[float] = field(default_factory=list)
    frames: int = 0
    processor_seconds: float = 0.0

    @property
    def milliseconds_a_frame(self) -> float:
        """The processor time of all the server's processes during play, over the frames."""
        return 1000 * self.processor_seconds / self.frames if self.frames else math.inf


@dataclass
class Round:
    """Visitors start `together`, once each has their first result, and stay for `seconds`."""

    url: str
    seconds: float
    together: asyncio.Barrier
    record: Record


@asynccontextmanager
async def _visiting(room: Round, name: str, link: dict[str, object]) -> AsyncIterator[Client]:
    """An open page. Whatever goes wrong is recorded."""
    client = Client()
    try:
        await client.open(room.url, await join(room.url, CODE, name), urlencode(link))
        yield client
        client.close()
    except Exception as error:
        room.record.errors.append(f"{type(error).__name__}: {error}")
        await room.together.abort()
    room.record.errors += client.errors


def _settings(rng: random.Random) -> dict[str, float]:
    return {
        "n_components": rng.randint(17, 23),
        "beta": round(rng.uniform(1, 10), 4),
        "regularization": round(rng.uniform(0.01, 1), 5),
    }


async def play(room: Round, seed: int, cut: bool = False) -> None:
    """One visitor's round. The frame rate counts all waits, but not the time without a network."""
    rng, record = random.Random(seed), room.record
    # Steps enough that no run ends before its next change: all are running all the time.
    link = {"data": "clothes", "n_pairs": 5000, "max_iter": 500, "tolerance": 0, **_settings(rng)}
    async with _visiting(room, f"Visitor {seed}", link) as client:
        await client.until(lambda: client.frames)
        await room.together.wait()
        start, before, away = monotonic(), len(client.frames), 0
        client.send("transport", ["play"])
        while True:
            pause, left = rng.uniform(*_SECONDS_BETWEEN_CHANGES), start + room.seconds - monotonic()
            await asyncio.sleep(min(pause, left))
            if pause >= left:
                break
            if cut and not away:
                away = _SECONDS_CUT
                record.returns.append(await cut_and_return(client, away))
                continue
            now = _shown(client)
            options = [(n, v) for n, v in _settings(rng).items() if str(v) != now.get(n)]
            record.delays.append(await change(client, *rng.choice(options)))
        record.frames += (frames := len(client.frames) - before)
        record.rates.append(frames / (monotonic() - start - away))


async def mark(room: Round, seed: int) -> None:
    """One visitor's round in the Search tab, judging the neighbours of random items by label."""
    rng = random.Random(seed)
    async with _visiting(room, f"Marker {seed}", {"data": "groceries"}) as client:
        client.send("tabs", ["open", "Search"])
        await client.until(lambda: client.has("results") and not client.content("results")["stale"])
        await room.together.wait()
        end = monotonic() + room.seconds
        for number in count(1):
            await asyncio.sleep(rng.uniform(*_SECONDS_BETWEEN_MARKS))
            if monotonic() > end:
                break
            room.record.marks.append(await _mark_a_neighbour(client, number))
            if number % _MARKS_A_QUERY == 0:
                client.send("results", ["pick"])


async def _mark_a_neighbour(client: Client, number: int) -> float:
    """The seconds until the neighbours have learned from this mark, the visitor's `number`-th."""
    shown, start = client.content("results"), monotonic()
    card = next(card for card in shown["sides"][0] if card["mark"] is None)
    client.send("results", ["mark", shown["asked"], card["item"], card["right"]])
    await client.until(lambda: f" {number} mark" in client.content("results")["titles"][0])
    return monotonic() - start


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


async def cut_and_return(client: Client, seconds: float) -> float:
    """Lose the connection for a while. Returns the seconds from coming back to the next frame."""
    step = client.content("transport")["step"]
    client.cut()
    await asyncio.sleep(seconds)
    start, before = monotonic(), len(client.frames)
    await client.come_back()
    await client.until(lambda: len(client.frames) > before)
    if client.content("transport")["step"] <= step:
        client.errors.append("The run did not go on from where the connection was cut.")
    return client.frames[before] - start
