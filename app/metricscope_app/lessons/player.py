"""Plays a lesson's scene for one visitor, apart from their run on the Live page."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from time import monotonic
from typing import Any

import param

from metricscope.errors import InputError
from metricscope_app.lessons.scenes.base import Scene, Shot
from metricscope_app.lessons.schema import Part
from metricscope_app.lessons.values import values_of
from metricscope_app.runtime.cores import Share
from metricscope_app.runtime.failure import sentence_for
from metricscope_app.transport.channel import Channel

_SECONDS_A_FRAME = 0.07


class Film:
    """Shots that are made when first asked for. Use it from one thread at a time."""

    def __init__(self, shots: Iterator[Shot]) -> None:
        self._coming, self._error = shots, ""
        self.shots: list[Shot] = []

    def shot(self, number: int) -> Shot | None:
        """That shot, or None past the end. Ask for them in order."""
        if number == len(self.shots) and not self._error:
            try:
                self.shots.append(next(self._coming))
            except StopIteration:
                return None
            except Exception as error:  # whatever it is, the page lives on
                self._error = sentence_for(error, "The lesson")
        if number == len(self.shots):
            raise InputError(self._error)
        return self.shots[number]


@lru_cache(maxsize=24)
def _film_of(scene: Scene) -> Film:
    """A room runs the same lesson at the same time, so visitors share their films."""
    return Film(scene.shots())


@dataclass(frozen=True, eq=False)
class _Request:
    part: Part
    scene: Scene
    #: Whether to play the film, or else to show one end of it.
    play: bool
    revealed: bool


class Player(param.Parameterized):
    """Views read this and call its methods, through `store.act`."""

    part = param.Parameter(doc="The open Part, or None.")
    scene = param.Parameter(doc="Its scene, with the visitor's changes.")
    shot = param.Parameter(doc="The Shot on show, or None before the first.")
    values = param.Dict({}, doc="The values of that shot.")
    running = param.Boolean(False)
    outcome = param.Parameter(doc="The values that the part's own scene ends with, once run.")
    error = param.String("")

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._channel, self._share = channel, Share()
        self._request: _Request | None = None
        self._task: asyncio.Task[None] | None = None
        self._outcomes: dict[Part | None, dict[str, float]] = {}
        #: Whether to play without rests, for a visitor whose system asks for less motion.
        self.hurried = False
        channel.on_mount.append(self._wake)

    def open(self, part: Part | None) -> None:
        """Set the stage for a part, or clear it."""
        self._request = None
        fresh: dict[str, Any] = {"shot": None, "values": {}, "running": False, "error": ""}
        scene = part and part.scene
        self.param.update(part=part, scene=scene, outcome=self._outcomes.get(part), **fresh)
        if part:
            self.show(part.scene)

    def show(self, scene: Scene) -> None:
        """Go over to a changed scene: to its start before the first run, and after, to its end."""
        self._ask(scene, play=self.running or bool(self.outcome and not scene.immediate))

    def run(self) -> None:
        """Play the scene from its start."""
        self._ask(self.scene, play=True)

    def stop(self) -> None:
        """Stay on the shot that is on show."""
        self._request, self.running = None, False

    async def idle(self) -> None:
        """Wait until there is no work left."""
        while self._task is not None:
            await self._task

    def _ask(self, scene: Scene, play: bool) -> None:
        if self.outcome and scene.immediate and scene is not self.scene:
            play = False  # a drag takes over from a replay
        self._request = _Request(self.part, scene, play, bool(self.outcome))
        self.param.update(scene=scene, running=play, error="")
        self._wake()

    def _wake(self) -> None:
        if self._channel.loop is not None and self._task is None:
            self._task = self._channel.loop.create_task(self._work())

    async def _work(self) -> None:
        """Serve the newest request, so that a quick drag skips the places in between."""
        served = None
        try:
            while self._channel.connected and (request := self._request) and request is not served:
                served = request
                try:
                    await (self._play if request.play else self._still)(request)
                except InputError as error:
                    await self._publish(request, error=str(error), running=False)
        finally:
            self._task = None

    def _wanted(self, request: _Request) -> bool:
        return self._request is request and self._channel.connected

    async def _shot(self, film: Film, number: int) -> Shot | None:
        if number < len(film.shots):
            return film.shots[number]
        return await self._share.run(film.shot, number, alone=film)

    async def _publish(self, request: _Request, **changes: Any) -> None:
        def if_current() -> None:
            # A still that is a moment old is better than none while a drag goes on.
            newest = self._request
            dragging = newest and newest.part is request.part and not (newest.play or request.play)
            if newest is request or dragging:
                self.param.update(**changes)

        await self._channel.apply(if_current)

    async def _show(self, request: _Request, first: Shot, shot: Shot) -> None:
        await self._publish(request, shot=shot, values=values_of(request.scene, first, shot))

    async def _still(self, request: _Request) -> None:
        scene = request.scene
        film = Film(map(scene.at, (0.0, 1.0))) if scene.immediate else _film_of(scene)
        for number in range(1 + request.revealed):
            await self._shot(film, number)
        await self._show(request, film.shots[0], film.shots[request.revealed])

    async def _play(self, request: _Request) -> None:
        scene, shown = request.scene, 0.0
        film, number = _film_of(scene), 0
        while self._wanted(request) and (shot := await self._shot(film, number)):
            if number and not self.hurried:
                await asyncio.sleep(shown + scene.seconds_before(number) - monotonic())
            if monotonic() >= shown + _SECONDS_A_FRAME:
                shown = monotonic()
                await self._show(request, film.shots[0], shot)
            number += 1
        if not self._wanted(request):
            return
        await self._show(request, film.shots[0], film.shots[-1])

        # The takeaway speaks of the lesson's own setting, whatever the visitor has changed.
        part, number = request.part, 0
        if part not in self._outcomes:
            film = _film_of(part.scene)
            while await self._shot(film, number):
                number += 1
                if not self._wanted(request):
                    return
            self._outcomes[part] = values_of(part.scene, film.shots[0], film.shots[-1])
        await self._publish(request, outcome=self._outcomes[part], running=False)
