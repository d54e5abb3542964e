"""The strip of pinned runs, which is also the legend of their curves."""

from collections.abc import Sequence
from typing import Any

from metricscope.evaluation.report import REGRESSION_SCORES, SCORE_TITLES, SEARCH_SCORES
from metricscope.experiment.spec import Spec
from metricscope.learners import catalogue
from metricscope_app.components.base import Scripted
from metricscope_app.components.controls.fields import setting_words
from metricscope_app.components.scores.scores import score_text
from metricscope_app.graphics.palette import GREEN, GREY, PINK, RED, YELLOW
from metricscope_app.state.pins import LETTERS, Pin, pins_of
from metricscope_app.state.store import Store

_SCORES = ("rank1", "auc")
#: None of these is the live run's blue, or the orange and grey of the other curves.
PIN_COLOURS = dict(zip(LETTERS, (GREEN, PINK, RED, YELLOW), strict=True))


def pin_name(pin: Pin, beside: Sequence[Spec]) -> str:
    """The pin's method, and the settings in which it differs from other runs of that method."""
    method, own = catalogue.method(pin.spec.method), pin.spec.learner()
    others = [spec.learner() for spec in beside if spec.title == pin.spec.title]
    words = [
        setting_words(declared, getattr(own, name))
        for name, declared in method.settings.items()
        if any(repr(getattr(other, name)) != repr(getattr(own, name)) for other in others)
    ]
    return " · ".join([pin.spec.title, *words])


class PinStrip(Scripted):
    """Each pin with its scores on the items of the frame on show. It is hidden without pins."""

    script = "pins"
    follows = ("reading",)

    def __init__(self, store: Store) -> None:
        self._pins = pins_of(store)
        #: The pins and the run that `_names` were made for: too slow a job for every frame.
        self._named: tuple[Any, ...] = ()
        self._names: dict[Pin, str] = {}
        super().__init__(store)
        self._pins.param.watch(lambda *events: self.update(), ["pinned", "overlays"])

    def content(self) -> Any:
        pins, frame = self._pins, self.store.shown.reading
        if self._named != (state := (*pins.pinned, self.store.shown.run)):
            self._named, self._names = state, self._name_all()
        overlays = pins.scored_on(self.store.shown.run.task) if frame else {}
        entries = []
        for pin in pins.pinned:
            if pin in overlays:
                scores = overlays[pin].report(frame).scores
                names = _SCORES if frame.report.task.relevance is None else SEARCH_SCORES[:2]
                names = names if frame.report.task.values is None else REGRESSION_SCORES[:2]
                note = " · ".join(
                    f"{SCORE_TITLES[name]} {score_text(name, scores.get(name))}" for name in names
                )
            elif self.store.shown.run is None:
                note = "No live run to compare with"
            else:
                note = "Scoring…" if pin in self._names else "Other data or another split"
            name = self._names.get(pin) or f"{pin_name(pin, [])} on {pin.spec.data}"
            colour = PIN_COLOURS[pin.letter] if pin in self._names else GREY
            entries.append((pin.letter, colour, name, f"Step {pin.iteration} · {note}"))
        return entries or None

    def _name_all(self) -> dict[Pin, str]:
        suitable = self._pins.suitable
        specs = [*(pin.spec for pin in suitable), self.store.shown.run.spec] if suitable else []
        return {pin: pin_name(pin, specs) for pin in suitable}

    def on_remove(self, letter: str) -> None:
        self._pins.remove(letter)
