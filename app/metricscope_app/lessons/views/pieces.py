"""The pieces of a lesson on screen. Each follows the visitor's Progress and Player."""

import json
import math
from dataclasses import asdict
from functools import cache
from importlib import resources
from typing import Any, ClassVar

from metricscope.errors import InputError
from metricscope_app.components.base import View
from metricscope_app.components.controls.fields import field
from metricscope_app.components.widget import widget
from metricscope_app.lessons.library import lessons
from metricscope_app.lessons.player import Player
from metricscope_app.lessons.progress import progress_of
from metricscope_app.lessons.values import fill
from metricscope_app.state.store import Store


class Piece(View):
    """One widget, which is hidden where `content` is None. `follows` names the player's parts."""

    script: ClassVar[str]

    def __init__(self, store: Store, player: Player) -> None:
        super().__init__(store)
        self.player, self.progress = player, progress_of(store)
        self.panel = widget(self.script, self.receive)
        self.panel.css_classes = [self.script]
        player.param.watch(lambda *events: self.update(), ["part", *self.follows])
        self.update()

    def content(self) -> Any:
        """What the script is to show, while a part is open."""
        raise NotImplementedError

    def update(self) -> None:
        try:
            content = self.player.part and self.content()
        except InputError as error:  # a teacher's text quotes a value that the scene lacks
            content, self.player.error = None, str(error)
        self.panel.show(content)
        self.panel.visible = content is not None

    def receive(self, message: list[Any]) -> None:
        """As for any view, but a message is dropped if its part has closed meanwhile."""
        part, (name, *arguments) = self.player.part, message

        def if_open() -> None:
            try:
                if part and part is self.player.part:
                    getattr(self, f"on_{name}")(*arguments)
            except InputError as error:
                self.player.error = str(error)

        self.store.act(if_open)


class Intro(Piece):
    """The lesson's question, its parts, and what the open one is about."""

    script, follows = "intro", ()

    def content(self) -> Any:
        lesson = lessons()[self.progress.lesson]
        titles = [part.title for part in lesson.parts]
        return [lesson.question, titles, self.progress.part, self.player.part.intro]

    def on_part(self, number: int) -> None:
        self.progress.part = number


class Prompt(Piece):
    """The question, its options, and the button that runs the scene once one is chosen."""

    script, follows = "prompt", ("running", "outcome", "scene")

    def __init__(self, store: Store, player: Player) -> None:
        super().__init__(store, player)
        self.progress.param.watch(lambda *events: self.update(), ["predictions", "settled"])

    @property
    def _place(self) -> tuple[str, int]:
        return self.progress.lesson, self.progress.part

    def content(self) -> Any:
        player, part = self.player, self.player.part
        return {
            "predict": part.predict,
            "options": part.options,
            "chosen": self.progress.predictions.get(self._place),
            "settled": self._place in self.progress.settled,
            "answer": part.answer if player.outcome else None,
            "changed": player.scene != part.scene,
            "running": player.running,
        }

    def on_predict(self, option: str) -> None:
        if self._place not in self.progress.settled and option in self.player.part.options:
            self.progress.predictions = self.progress.predictions | {self._place: option}

    def on_run(self, reduced_motion: bool) -> None:
        if self._place in self.progress.predictions:
            # From its first moments the run gives the answer away, even if it is then stopped.
            self.progress.settled = self.progress.settled | {self._place}
            self.player.reduced_motion = reduced_motion
            self.player.run()

    def on_stop(self) -> None:
        self.player.stop()


class Stage(Piece):
    """The scene's pictures, with their handles."""

    script, follows = "stage", ("keyframe", "error", "outcome")
    _sheet: Any = None

    def content(self) -> Any:
        keyframe, error = self.player.keyframe, self.player.error
        if keyframe is None:
            return {"pictures": [], "caption": "" if error else "Preparing…", "error": error}
        if keyframe.sheet not in (None, self._sheet):
            self._sheet, self.panel.assets = keyframe.sheet, json.dumps(asdict(keyframe.sheet))
        locked = not self.player.outcome
        return {
            "pictures": keyframe.pictures,
            "caption": keyframe.caption,
            "error": error,
            "locked": locked,
        }

    def on_drag(self, key: Any, x: float, y: float) -> None:
        if self._is_handle(key) and math.isfinite(x + y):
            self.player.show(self.player.scene.dragged(key, x, y))

    def on_click(self, key: Any) -> None:
        if self._is_handle(key):
            self.player.show(self.player.scene.clicked(key))

    def _is_handle(self, key: Any) -> bool:
        pictures = self.player.keyframe.pictures if self.player.keyframe else ()
        return any(handle[0] == key for one in pictures for handle in one.get("handles", ()))


@cache
def _katex() -> str:
    """The copy that comes with Panel, as JSON. Its MathML output needs no fonts to be fetched."""
    # Importing Panel's KaTeX module for its version would add the script to every page.
    folder = next((resources.files("panel") / "dist" / "bundled" / "katex").iterdir())
    return json.dumps((folder / "dist" / "katex.min.js").read_text(encoding="utf-8"))


class Formula(Piece):
    """The formula, with the values of the keyframe on show."""

    script, follows = "formula", ("values",)

    def content(self) -> Any:
        part, values = self.player.part, self.player.values
        self.panel.assets = _katex()  # only a visitor who opens a lesson is sent it
        return [[fill(tex, values, tex=True) for tex in part.formula if values], part.where]


class Controls(Piece):
    """The part's own controls. They describe the end of the run, so they appear after it."""

    script, follows = "form", ("scene", "outcome")

    def content(self) -> Any:
        part, scene = self.player.part, self.player.scene
        if not self.player.outcome:
            return None
        fields = [field(name, entry, scene[name]) for name, entry in part.controls.items()]
        return {"fields": fields, "action": "Reset" if scene != part.scene else ""}

    def on_set(self, name: str, value: Any) -> None:
        if declared := self.player.part.controls.get(name):
            declared.check(declared.title, value)
            self.player.show(self.player.scene.changed(**{name: value}))

    def on_action(self) -> None:
        self.player.show(self.player.part.scene)


class Takeaway(Piece):
    """What to remember, what to try, and the next part's button. It appears after the run."""

    script, follows = "takeaway", ("outcome", "scene")

    def _next(self) -> tuple[str, int, str] | None:
        """The following part's lesson, number and title."""
        places = [
            (name, number, part.title if number else lesson.title)
            for name, lesson in lessons().items()
            for number, part in enumerate(lesson.parts)
        ]
        here = [place[:2] for place in places].index((self.progress.lesson, self.progress.part))
        return next(iter(places[here + 1 :]), None)

    def content(self) -> Any:
        part, scene, outcome = self.player.part, self.player.scene, self.player.outcome
        if not outcome:
            return None
        following = self._next()
        return {
            "text": fill(part.takeaway, outcome),
            "changed": scene != part.scene,
            "tries": [
                (t.text, scene.settings == part.scene.settings | t.setting) for t in part.tries
            ],
            "next": following and following[2],
        }

    def on_try(self, number: int) -> None:
        part = self.player.part
        self.player.show(part.scene.changed(**part.tries[number].setting))

    def on_next(self) -> None:
        if following := self._next():
            self.progress.param.update(lesson=following[0], part=following[1])
