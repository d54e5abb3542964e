"""A server for a room: its pages, its options, and what it prints."""

import io
from typing import Any

import panel as pn

from metricscope.data.dataset import Dataset
from metricscope.experiment.spec import Spec
from metricscope_app.components.widget import widget
from metricscope_app.pages.address import link_query
from metricscope_app.pages.dashboard import import_pages
from metricscope_app.pages.page import apology, make_page, opening_dashboard
from metricscope_app.room.admission import Admission, Visitor
from metricscope_app.room.room import MOST_PAGES_AWAY, Room
from metricscope_app.room.teacher import TeacherStrip, qr_code
from metricscope_app.runtime import limits
from metricscope_app.runtime.processes.pool import Pool, usual_size
from metricscope_app.runtime.sharing import use_processes
from metricscope_app.state.store import Store
from metricscope_app.transport.visit import Visit

_FULL = "Too many pages are open. Close a tab of this workshop, wait half a minute, and reload."


class Workshop:
    """Serves the pages of a class.

    Making one puts the room's limits in force, starts the worker processes, and prepares the run
    that pages open on.
    """

    def __init__(
        self, spec: Spec | None, dataset: Dataset | None, urls: dict[str, str], admission: Admission
    ) -> None:
        self.room = Room(admission, urls)
        self._opening = spec, dataset
        import_pages()
        limits.impose(limits.ROOM)
        self._pool = Pool(usual_size())
        use_processes(self._pool)
        # While this is held, everyone who presses Play on the opening run shares it.
        self._first = opening_dashboard(spec, dataset)
        self._first.runner.prepare()

    def close(self) -> None:
        """End the worker processes, without waiting for their steps."""
        self._pool.close()

    def server_options(self) -> dict[str, Any]:
        """Options for Panel's server."""
        return {**self.room.admission.server_options(), "check_unused_sessions_milliseconds": 2000}

    def page(self) -> Any:
        """The page for a visitor who has been admitted."""
        visitor = self.room.admission.visitor(pn.state.cookies)
        if visitor is None or not self.room.has_space_for(visitor):
            return apology(_FULL)
        return make_page(*self._opening, lambda store, visit: self._seat(store, visit, visitor))

    def _seat(self, store: Store, visit: Visit, visitor: Visitor) -> list[Any]:
        room = self.room
        room.enter(store, visitor, by_link=bool(link_query(pn.state.session_args)))
        visit.most_away = MOST_PAGES_AWAY
        visit.on_change.append(room.note_presence)
        pn.state.on_session_destroyed(lambda context: room.leave(store))
        if visitor.teacher:
            return [TeacherStrip(store, room).panel]
        if (name := room.students[visitor].name) == visitor.name:
            return []
        tag = widget("name_tag")
        tag.show(name)
        return [tag]

    def invitation(self) -> str:
        """The QR code, the address and the join code, for a terminal."""
        (url, _), *others = self.room.urls.items()
        code, text = self.room.admission.code, io.StringIO()
        qr_code(url, code).terminal(text, compact=True, border=2)
        lines = [text.getvalue(), f"  Go to      {url.rstrip('/')}", f"  Join code  {code}", ""]
        if others:
            lines.append("If the room cannot reach that address, try another adapter's:")
            lines += [f"  {other.rstrip('/')}  ({adapter})" for other, adapter in others]
        return "\n".join(lines)
