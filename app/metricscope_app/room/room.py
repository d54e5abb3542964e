"""Who is in the room, and what they have predicted. Use it on the server's event loop alone."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from metricscope_app.lessons.progress import progress_of
from metricscope_app.pages.address import open_lesson
from metricscope_app.room.admission import Admission, Visitor
from metricscope_app.state.store import Store
from metricscope_app.transport.visit import is_away

#: Each open page holds some megabytes.
MOST_PAGES = 80
MOST_PAGES_EACH = 8
MOST_PAGES_AWAY = 60


@dataclass
class Room:
    """`urls` are the ways in, likeliest first, each with the name of its adapter."""

    admission: Admission
    urls: dict[str, str]
    #: The lesson that everyone was last sent to, which latecomers open on.
    lesson: str = ""
    #: For each open page, its visitor.
    pages: dict[Store, Visitor] = field(default_factory=dict)
    #: For the teacher's pages, what to call when the room has changed.
    teacher_pages: dict[Store, Callable[[], None]] = field(default_factory=dict)
    #: Everyone who has joined but the teacher, with their predictions by (lesson, part).
    students: dict[Visitor, dict[tuple[str, int], Any]] = field(default_factory=dict)

    def has_space_for(self, visitor: Visitor) -> bool:
        """Whether one more page may be opened. Pages that are away have a limit of their own."""
        held = [other for store, other in self.pages.items() if not is_away(store.channel)]
        return visitor.teacher or (len(held) < MOST_PAGES and held.count(visitor) < MOST_PAGES_EACH)

    def enter(self, store: Store, visitor: Visitor) -> None:
        """Add a page. A student gets back the predictions that they made before a reload."""
        self.pages[store] = visitor
        progress = progress_of(store)
        if not visitor.teacher:
            progress.predictions = dict(self.students.setdefault(visitor, {}))
            progress.param.watch(lambda event: self._predict(visitor, event.new), "predictions")
        progress.param.watch(lambda *events: self.tell_teachers(), ["lesson", "part"])
        self.tell_teachers()

    def leave(self, store: Store) -> None:
        """Forget a page that has closed."""
        self.pages.pop(store, None)
        self.teacher_pages.pop(store, None)
        self.tell_teachers()

    def send_everyone(self, lesson: str, part: int = 0) -> None:
        """Open a lesson on every page."""
        self.lesson = lesson
        for store in self.pages:
            store.act(open_lesson, store, lesson, part)

    def roll(self) -> list[tuple[str, str | None]]:
        """Each student's name, with their lesson; "" outside the lessons, and None while away."""
        present = (store for store in self.pages if store.channel.connected)
        places = {self.pages[store]: progress_of(store).lesson for store in present}
        students = sorted(self.students, key=lambda visitor: visitor.name.casefold())
        return [(visitor.name, places.get(visitor)) for visitor in students]

    def tally(self, lesson: str, part: int) -> Counter[Any]:
        """How many students chose each option."""
        key = lesson, part
        return Counter(made[key] for made in self.students.values() if key in made)

    def _predict(self, visitor: Visitor, predictions: dict[tuple[str, int], Any]) -> None:
        self.students[visitor] |= predictions
        self.tell_teachers()

    def tell_teachers(self) -> None:
        """Bring the teacher's pages up to date."""
        for store, update in self.teacher_pages.items():
            store.act(update)
