"""The Lessons page, and the list of lessons that takes the place of Live's controls beside it."""

from typing import Any

import panel as pn

from metricscope_app.components.base import View
from metricscope_app.components.widget import box, web_file, widget
from metricscope_app.lessons.library import folder_problem, lessons
from metricscope_app.lessons.player import Player
from metricscope_app.lessons.progress import progress_of
from metricscope_app.lessons.views import pieces
from metricscope_app.state.store import Store

TITLE = "Lessons"
_PIECES = (
    pieces.Intro,
    pieces.Prompt,
    pieces.Stage,
    pieces.Formula,
    pieces.Controls,
    pieces.Takeaway,
)
_LAYOUT = web_file("lessons.css")


class LessonsPage:
    """Keeps the open tab, the visitor's Progress and the Player in step with one another."""

    def __init__(self, store: Store) -> None:
        self.store, self.progress, self.player = store, progress_of(store), Player(store.channel)
        self._last = next(iter(lessons()))
        self.pieces = {piece.script: piece(store, self.player) for piece in _PIECES}
        self.panel = box("lesson", *(piece.panel for piece in self.pieces.values()))
        self.panel.stylesheets = [*self.panel.stylesheets, _LAYOUT]
        self.progress.param.watch(self._follow_progress, ["lesson", "part"])
        store.watch(self._follow_tab, ["page"])
        (self._follow_progress if self.progress.lesson else self._follow_tab)()

    def _follow_tab(self, *_: object) -> None:
        showing = self.store.asked.page == TITLE
        self.progress.lesson = (self.progress.lesson or self._last) if showing else ""

    def _follow_progress(self, *_: object) -> None:
        progress, lesson = self.progress, lessons().get(self.progress.lesson)
        if lesson is None:
            self.player.open(None)
        elif progress.part >= len(lesson.parts):
            progress.part = 0
        else:
            self._last = lesson.name
            self.store.asked.param.update(page=TITLE, playing=False)
            self.player.open(lesson.parts[progress.part])


class Contents(View):
    """The lessons by title, ticked once every part has a prediction."""

    follows = ("page",)

    def __init__(self, store: Store, others: pn.Column) -> None:
        super().__init__(store)
        self._others, self.progress = others, progress_of(store)
        self.panel = widget("contents", self.receive)
        self.progress.param.watch(lambda *events: self.update(), ["lesson", "predictions"])
        self.follow()

    def update(self) -> None:
        self.panel.visible = showing = self.store.asked.page == TITLE
        self._others.visible = not showing
        if showing:
            made = self.progress.predictions
            rows: list[Any] = [
                (name, lesson.title, all((name, part) in made for part in range(len(lesson.parts))))
                for name, lesson in lessons().items()
            ]
            self.panel.show([rows, self.progress.lesson])

    def on_open(self, name: str) -> None:
        if name in lessons():
            self.progress.param.update(lesson=name, part=0)


def lessons_page(store: Store) -> pn.Column:
    """The open lesson, below any mistake in the teacher's files."""
    page = LessonsPage(store).panel
    if not (problem := folder_problem()):
        return page
    notice = widget("notice")
    notice.show(f"The teacher's lessons are left out. {problem} Then restart the server.")
    return box("stack", notice, page)


def with_contents(store: Store, controls: pn.Column) -> pn.Column:
    """The side of the screen: `controls`, or the list of lessons while their page is open."""
    return box("", controls, Contents(store, controls).panel)
