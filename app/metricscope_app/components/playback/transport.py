"""Play, pause and the timeline; and the page's errors."""

from typing import Any

from metricscope_app.components.base import Scripted
from metricscope_app.state.pins import pins_of
from metricscope_app.state.store import SPEEDS


class Transport(Scripted):
    """The buttons, the step on show, and in words what the run is doing."""

    script = "transport"
    follows = ("frame", "playing", "speed", "tuning", "busy", "cancelled", "error")

    def content(self) -> Any:
        store, frame = self.store, self.store.frame
        return {
            "ready": frame is not None,
            "playing": store.playing,
            "ended": store.at_end,
            "step": frame.step.iteration if frame else 0,
            "last": len(frame.costs) - 1 if frame else 0,
            "planned": self._planned(),
            "speed": store.speed,
            "speeds": SPEEDS,
            "busy": bool(store.busy),
            "status": self._status(),
        }

    def _planned(self) -> int:
        """The most steps that the run may yet come to, so that the timeline shows its progress."""
        run = self.store.run
        return 0 if run is None or run.finished else int(getattr(run.learner, "max_iter", 0))

    def _status(self) -> str:
        store = self.store
        if store.busy:
            return f"{store.busy}…"
        if store.tuning:
            return "Auto-tuning…"
        if store.cancelled:
            return "Cancelled" if store.frame else "Cancelled. Press Reset to start"
        if store.frame is None:
            return "Stopped" if store.error else "Loading…"
        step = store.frame.step
        if step.stop:
            kept = "" if step.kept == step.iteration else f"; step {step.kept} is kept"
            return step.stop.value + kept
        if store.playing:
            return "Learning…"
        return "Paused" if step.iteration else "Press Play to start learning"

    def on_play(self) -> None:
        self.store.play()

    def on_pause(self) -> None:
        self.store.pause()

    def on_step(self) -> None:
        self.store.step()

    def on_reset(self) -> None:
        self.store.reset()

    def on_cancel(self) -> None:
        self.store.cancel()

    def on_pin(self) -> None:
        pins_of(self.store).add()

    def on_scrub(self, iteration: int) -> None:
        if (frame := self.store.frame) is not None:
            self.store.scrub(min(iteration, len(frame.costs) - 1))

    def on_speed(self, speed: int) -> None:
        self.store.speed = speed


class Notices(Scripted):
    """What went wrong, and the remedy."""

    script = "notice"
    follows = ("error",)

    def content(self) -> Any:
        return self.store.error or None
