"""Play, pause and the timeline; and the page's errors."""

from typing import Any

from metricscope_app.components.base import Scripted
from metricscope_app.state.asked import SPEEDS
from metricscope_app.state.pins import pins_of


class Transport(Scripted):
    """The buttons, the step on show, and in words what the run is doing."""

    script = "transport"
    follows = ("reading", "playing", "speed", "tuning", "busy", "cancelled", "error")

    def content(self) -> Any:
        store, frame = self.store, self.store.shown.reading
        return {
            "ready": frame is not None,
            "playing": store.asked.playing,
            "ended": store.at_end,
            "step": frame.step.iteration if frame else 0,
            "last": len(frame.costs) - 1 if frame else 0,
            "planned": self._planned(),
            "speed": store.asked.speed,
            "speeds": SPEEDS,
            "busy": bool(store.shown.busy),
            "status": self._status(),
        }

    def _planned(self) -> int:
        """The most steps that the run may yet come to, so that the timeline shows its progress."""
        run = self.store.shown.run
        return 0 if run is None or run.finished else int(getattr(run.learner, "max_iter", 0))

    def _status(self) -> str:
        store = self.store
        if store.shown.busy:
            return f"{store.shown.busy}…"
        if store.asked.tuning:
            return "Auto-tuning…"
        if store.asked.cancelled:
            return "Cancelled" if store.shown.reading else "Cancelled. Press Reset to start"
        if store.shown.reading is None:
            return "Stopped" if store.shown.error else "Loading…"
        step = store.shown.reading.step
        if step.stop:
            kept = "" if step.kept == step.iteration else f"; step {step.kept} is kept"
            return step.stop.value + kept
        if store.asked.playing:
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
        if (frame := self.store.shown.reading) is not None:
            self.store.scrub(min(iteration, len(frame.costs) - 1))

    def on_speed(self, speed: int) -> None:
        self.store.asked.speed = speed


class Notices(Scripted):
    """What went wrong, and the remedy."""

    script = "notice"
    follows = ("error",)

    def content(self) -> Any:
        return self.store.shown.error or None
