"""Who is in the room, and what they have predicted. Use it on the server's event loop alone."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from param.parameterized import Event

from metricscope_app.lessons.progress import progress_of
from metricscope_app.pages.address import open_lesson
from metricscope_app.room.admission import Admission, Visitor
from metricscope_app.room.pool import Pool
from metricscope_app.room.student import Place, Student, distinct_name
from metricscope_app.state.store import Store
from metricscope_app.transport.visit import is_away

#: Each open page holds some megabytes.
MOST_PAGES = 80
MOST_PAGES_EACH = 8
MOST_PAGES_AWAY = 60


@dataclass
class Room:
    """The open pages and the students of one workshop.

    `urls` are its addresses, the likeliest to work first, each with its network adapter's name.
    """

    admission: Admission
    urls: dict[str, str]
    #: Where everyone was last sent, which latecomers open on.
    sent_to: Place | None = None
    #: For each open page, its visitor.
    pages: dict[Store, Visitor] = field(default_factory=dict)
    #: For the teacher's pages, what to call when the room has changed.
    teacher_pages: dict[Store, Callable[[], None]] = field(default_factory=dict)
    #: Everyone who has joined but the teacher.
    students: dict[Visitor, Student] = field(default_factory=dict)
    #: Everyone's marks on a sample, while the teacher pools them.
    pool: Pool = field(init=False)

    def __post_init__(self) -> None:
        self.pool = Pool(self.pages)

    def has_space_for(self, visitor: Visitor) -> bool:
        """Whether one more page may be opened. Pages that are away have a limit of their own."""
        held = [other for store, other in self.pages.items() if not is_away(store.channel)]
        return visitor.teacher or (len(held) < MOST_PAGES and held.count(visitor) < MOST_PAGES_EACH)

    def enter(self, store: Store, visitor: Visitor, by_link: bool = False) -> None:
        """Add a page. It opens where everyone was sent, unless it came `by_link` to somewhere else.

        A reload is such a link, so a student who missed being sent goes there even so.
        """
        self.pages[store] = visitor
        progress, missed = progress_of(store), False
        if not visitor.teacher:
            if visitor not in self.students:
                self.students[visitor] = Student(
                    distinct_name(visitor.name, self.students.values())
                )
            student = self.students[visitor]
            missed, student.missed = student.missed, False
            student.give(progress)
            progress.param.watch(partial(self._share, visitor), ["predictions", "settled"])
        if self.sent_to and (missed or not by_link):
            open_lesson(store, *self.sent_to)
        self.pool.enter(store, visitor, by_link)
        progress.param.watch(lambda *events: self.tell_teachers(), ["lesson", "part"])
        self.tell_teachers()

    def note_presence(self) -> None:
        """Call this when a page comes or goes. A page was sent along even while it was away."""
        for visitor in self._present().keys() & self.students.keys():
            self.students[visitor].missed = False
        self.tell_teachers()

    def leave(self, store: Store) -> None:
        """Forget a page that has closed."""
        self.pages.pop(store, None)
        self.teacher_pages.pop(store, None)
        self.tell_teachers()

    def send_everyone(self, lesson: str, part: int = 0) -> None:
        """Open a part of a lesson on every page."""
        self.sent_to, present = (lesson, part), self._present()
        for visitor, student in self.students.items():
            student.missed = visitor not in present
        for store in self.pages:
            store.act(open_lesson, store, lesson, part)

    def roll(self) -> list[tuple[str, str | None]]:
        """Each student's name, with their lesson; "" outside the lessons, and None while away."""
        places = {visitor: progress_of(store).lesson for visitor, store in self._present().items()}
        rows = [(student.name, places.get(visitor)) for visitor, student in self.students.items()]
        return sorted(rows, key=lambda row: row[0].casefold())

    def tally(self, lesson: str, part: int) -> Counter[str]:
        """How many students chose each option."""
        options = (student.predictions.get((lesson, part)) for student in self.students.values())
        return Counter(filter(None, options))

    def _present(self) -> dict[Visitor, Store]:
        """The newest connected page of each visitor who has one."""
        return {visitor: store for store, visitor in self.pages.items() if store.channel.connected}

    def _share(self, visitor: Visitor, *events: Event) -> None:
        """Record a change on one of a student's pages, and pass it on to all of them."""
        student, progress = self.students[visitor], events[0].obj
        before = next((e.old for e in events if e.name == "predictions"), progress.predictions)
        student.take(progress, before)
        record = student.predictions, student.settled
        for store, owner in self.pages.items():
            page = progress_of(store)
            if owner == visitor and (page.predictions, page.settled) != record:
                store.act(student.give, page)
        self.tell_teachers()

    def tell_teachers(self) -> None:
        """Bring the teacher's pages up to date."""
        for store, update in self.teacher_pages.items():
            store.act(update)
