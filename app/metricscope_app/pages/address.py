"""The page's URL: read once as the page opens, and from then on kept up to date."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from metricscope.data.dataset import Dataset
from metricscope.data.samples import SAMPLES
from metricscope.experiment.provenance import naming_descriptor
from metricscope.experiment.spec import Spec
from metricscope_app.components.base import Scripted
from metricscope_app.lessons.library import lessons
from metricscope_app.lessons.progress import progress_of
from metricscope_app.state.asked import SEARCH_PAGE
from metricscope_app.state.query import from_query, to_query
from metricscope_app.state.store import Store, sample_spec

#: Names in a query that belong to Panel, or to the sites that pass links on.
_NOT_OURS = ("theme", "bokeh-", "utm_", "fbclid")


class Address(Scripted):
    """Opens the run that the URL names, and then keeps the URL up to date.

    Make it before the other views, as it changes the request. It is visible only to say what was
    wrong with a link.
    """

    script = "address"
    follows = ("spec", "setup", "awaited", "page", "error")

    def __init__(
        self, store: Store, arguments: Mapping[str, list[bytes]], opening: Spec | None = None
    ) -> None:
        """A link that has settings but names no data changes `opening`, or else the request."""
        self.store, self._served = store, store.asked.dataset
        query = link_query(arguments)
        self._query: str | None = None
        self._problems: list[str] = []
        lesson, part = query.pop("lesson", ""), query.pop("part", "1")
        is_searching = query.get("tab") == "search" and query.pop("tab")
        if query:
            self._open(query, opening or store.asked.spec, store.asked.dataset)
        if is_searching and store.asked.awaited is None:
            store.asked.page = SEARCH_PAGE
        if lesson:
            self._open_lesson(lesson, part)
        super().__init__(store)
        progress_of(store).param.watch(lambda *events: self.update(), ["lesson", "part"])

    def _open(self, query: dict[str, str], opening: Spec, dataset: Dataset | None) -> None:
        """`opening` and `dataset` are what the server was started on."""
        store = self.store
        spec, self._problems = from_query(query, opening)
        if "file" not in query:
            store.open(spec, None if query.get("data") in SAMPLES else dataset)
        elif dataset is not None and query["file"] == dataset.name:
            store.asked.param.update(spec=replace(spec, data=opening.data, read=opening.read))
        else:
            store.asked.param.update(awaited=spec, page="Your data")

    def _open_lesson(self, name: str, part: str) -> None:
        if name not in lessons():
            known = ", ".join(lessons())
            self._problems.append(f"There is no lesson {name[:30]!r}. Choose from {known}.")
            return
        parts = [str(number + 1) for number in range(len(lessons()[name].parts))]
        if part not in parts:
            self._problems.append(
                f"There is no part {part[:30]!r}. Choose from {', '.join(parts)}."
            )
        open_lesson(self.store, name, parts.index(part) if part in parts else 0)

    def update(self) -> None:
        store, asked, error = self.store, self.store.asked, self.store.shown.error
        if error and asked.setup is None and asked.dataset is None and not self._problems:
            # The link's data could not be split or described, so there would be no controls.
            self._problems.append(error)
            store.act(store.open, sample_spec(asked.spec.data))
        self.widget.show(self.content())
        if self.panel.visible != bool(self._problems):  # its script runs even so
            self.panel.visible = bool(self._problems)

    def content(self) -> Any:
        asked = self.store.asked
        if asked.awaited is None and (asked.resolved or asked.unlabelled):
            progress = progress_of(self.store)
            lesson = progress.lesson if asked.page == "Lessons" else ""
            spec, own = asked.spec, asked.dataset is not None
            if own and asked.dataset is self._served:  # the server's paths stay out of the link
                spec = replace(spec, data=asked.dataset.name, read={})
            if own:
                spec = naming_descriptor(spec, asked.dataset)
            changed = asked.setup.changed if asked.resolved else {}
            self._query = to_query(spec, changed, own=own, lesson=lesson, part=progress.part)
            self._query += "&tab=search" * (asked.page == SEARCH_PAGE)
        return {"query": self._query, "problems": self._problems[:3]}

    def on_dismiss(self) -> None:
        self._problems = []
        self.update()


def link_query(arguments: Mapping[str, list[bytes]]) -> dict[str, str]:
    """Those of a URL's arguments that say what to open."""
    return {
        name: values[-1].decode(errors="replace")
        for name, values in arguments.items()
        if not name.startswith(_NOT_OURS)
    }


def open_lesson(store: Store, lesson: str, part: int = 0) -> None:
    """Bring a lesson to the front of one page."""
    progress_of(store).param.update(lesson=lesson, part=part)
    store.asked.page = "Lessons"
