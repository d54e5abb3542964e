"""Plays a lesson's scene for one visitor, apart from their run on the Live page."""

from dataclasses import dataclass
from time import monotonic
from typing import Any

import param

from metricscope_app.lessons.animation import Animation, animation_of
from metricscope_app.lessons.scenes.base import Keyframe, Scene
from metricscope_app.lessons.schema import Part
from metricscope_app.lessons.values import values_of
from metricscope_app.runtime.cores import Allowance
from metricscope_app.runtime.worker import Job, Worker
from metricscope_app.transport.channel import Channel

_SECONDS_A_FRAME = 0.07


@dataclass(frozen=True, eq=False)
class _Request:
    part: Part
    scene: Scene
    #: Whether to play the animation, or else to show one keyframe of it.
    play: bool
    #: Whether that one keyframe is the last, as it is once the visitor has seen the answer.
    revealed: bool


class Player(param.Parameterized):
    """Plays the open scene. Views read this, and call its methods through `store.act`."""

    part = param.Parameter(doc="The open Part, or None.")
    scene = param.Parameter(doc="Its scene, with the visitor's changes.")
    keyframe = param.Parameter(doc="The Keyframe on show, or None before the first.")
    values = param.Dict({}, doc="The values of that keyframe.")
    running = param.Boolean(False)
    outcome = param.Parameter(doc="The values that the part's own scene ends with, once run.")
    error = param.String("")

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._channel, self._allowance = channel, Allowance()
        #: The newest request until it has been served, and the one that is being served.
        self._request: _Request | None = None
        self._serving: _Request | None = None
        self._outcomes: dict[Part | None, dict[str, float]] = {}
        #: Whether to play without pauses, for a visitor whose system asks for less motion.
        self.reduced_motion = False
        self.worker = Worker(channel, self._next_job, self._fail)

    def open(self, part: Part | None) -> None:
        """Show the start of a part, or nothing."""
        self._request = None
        fresh: dict[str, Any] = {"keyframe": None, "values": {}, "running": False, "error": ""}
        scene = part and part.scene
        self.param.update(part=part, scene=scene, outcome=self._outcomes.get(part), **fresh)
        if part:
            self._ask(part.scene, play=bool(self.outcome and not part.scene.immediate))
        self.worker.wake()

    def show(self, scene: Scene) -> None:
        """Go over to the end of a changed scene.

        Until the first run has ended, the scene stays the part's own and shows its start, because
        the question and its answer are about that one.
        """
        if self.outcome:
            self._ask(scene, play=self.running or not scene.immediate)

    def run(self) -> None:
        """Play the scene from its start."""
        self._ask(self.scene, play=True)

    def stop(self) -> None:
        """Stay on the keyframe that is on show; or where controls describe the end, go there."""
        self._request, self.running = None, False
        if self.outcome and self.scene.immediate:
            self._ask(self.scene, play=False)
        self.worker.wake()

    def _ask(self, scene: Scene, play: bool) -> None:
        if self.outcome and scene.immediate and scene is not self.scene:
            play = False  # a drag takes over from a replay
        self._request = _Request(self.part, scene, play, bool(self.outcome))
        self.param.update(scene=scene, running=play, error="")
        self.worker.wake()

    def _next_job(self) -> Job | None:
        if (request := self._request) is None:
            return None
        if request.play:
            return Job("The lesson", self._play, request)
        # Single keyframes of one part count as one job, so a newer request does not drop an older.
        # While a drag goes on, a picture that is a moment old is better than none.
        return Job("The lesson", self._show_one_keyframe, request.part)

    async def _show_one_keyframe(self, part: Part) -> None:
        self._serving = request = self._request
        assert request is not None
        scene = request.scene
        animation = (
            Animation(lambda: map(scene.at, (0.0, 1.0))) if scene.immediate else animation_of(scene)
        )
        for number in range(1 + request.revealed):
            await self._keyframe(animation, number)
        changes = _showing(scene, animation, animation.keyframes[request.revealed])
        await self.worker.publish(lambda: self._finish(**changes))

    async def _play(self, request: _Request) -> None:
        """If the connection is lost, this ends early, and starts again when it is back."""
        self._serving, scene, part = request, request.scene, request.part
        animation, number, shown_at = animation_of(scene), 0, 0.0
        while keyframe := await self._keyframe(animation, number):
            if number and not self.reduced_motion:
                await self.worker.rest(shown_at + scene.seconds_before(number) - monotonic())
            if not self._still_playing:
                return
            if monotonic() >= shown_at + _SECONDS_A_FRAME:
                shown_at = monotonic()
                await self._publish(_showing(scene, animation, keyframe))
            number += 1
        await self._publish(_showing(scene, animation, animation.keyframes[-1]))
        # The takeaway speaks of the first run, whatever the visitor changes afterwards.
        outcome = self._outcomes.setdefault(
            part, values_of(scene, animation.keyframes[0], animation.keyframes[-1])
        )
        await self.worker.publish(lambda: self._finish(outcome=outcome, running=False))

    @property
    def _still_playing(self) -> bool:
        return self.worker.wanted and self._channel.connected

    async def _keyframe(self, animation: Animation, number: int) -> Keyframe | None:
        if number < len(animation.keyframes):
            return animation.keyframes[number]
        return await self.worker.wait(
            self._allowance.run(animation.keyframe, number, uses=animation)
        )

    async def _publish(self, changes: dict[str, Any]) -> None:
        await self.worker.publish(lambda: self.param.update(**changes))

    def _finish(self, **changes: Any) -> None:
        if self._request is self._serving:
            self._request = None
        self.param.update(**changes)

    def _fail(self, job: Job, message: str) -> None:
        if self._request is self._serving:  # or else a newer request may well succeed
            self._finish(error=message, running=False)


def _showing(scene: Scene, animation: Animation, keyframe: Keyframe) -> dict[str, Any]:
    return {"keyframe": keyframe, "values": values_of(scene, animation.keyframes[0], keyframe)}
