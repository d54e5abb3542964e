"""One visitor's store and runner, and the layouts that put views of them together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import panel as pn

from metricscope.data.dataset import Dataset
from metricscope.errors import InputError
from metricscope.experiment.spec import Spec
from metricscope.learners.base import Learner
from metricscope_app.components.acknowledger import FrameAcknowledger
from metricscope_app.components.catalogue import BOARD, CONTROLS, TOP, VIEWS
from metricscope_app.components.tabs import Tabs
from metricscope_app.components.widget import box
from metricscope_app.lessons.views.page import lessons_page, with_contents
from metricscope_app.state.asked import SEARCH_PAGE
from metricscope_app.state.runner import Runner
from metricscope_app.state.store import Store

if TYPE_CHECKING:
    from metricscope.experiment.teaching.teacher import Teacher


class Dashboard:
    """One visitor's dashboard. Each layout is built when asked for, and all show the same run."""

    def __init__(self, spec: Spec | None = None, dataset: Dataset | None = None) -> None:
        self.store = Store(spec, dataset)
        self.runner = Runner(self.store)

    @property
    def model(self) -> Learner:
        """The fitted learner of the step on show. It has seen the training part alone."""
        step = self.store.step_to_keep
        return self.store.shown.run.model(step)

    @property
    def teacher(self) -> "Teacher":
        """What the Search page has been taught: its `marks`, and the `model()` to save or query."""
        from metricscope_app.state.search.searching import search_of

        return search_of(self.store).taught()()

    @property
    def spec(self) -> Spec:
        """The Spec of the run on show."""
        return self.store.asked.spec

    def play(self) -> None:
        """Press Play."""
        self.store.act(self.store.play)

    def pause(self) -> None:
        """Press Pause."""
        self.store.act(self.store.pause)

    def view(self, *names: str) -> pn.Column:
        """Some views by themselves, such as `view("roc")` or `view("transport", "gallery")`.

        `view("search")` is the whole Search page.
        """
        known = [*VIEWS, "search"]
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"There is no view {unknown[0]!r}. Choose from {', '.join(known)}.")
        store = self.store
        if "search" in names:
            from metricscope_app.state.search.searching import search_of

            search_of(store).alone = True
        panels = [VIEWS[n](store).panel if n in VIEWS else PAGES[SEARCH_PAGE](store) for n in names]
        return self.shown(box("stack", *panels))

    def panels(self, names: Iterable[str]) -> list[Any]:
        """New views of the store, by their names in VIEWS."""
        return _panels(self.store, names)

    def sidebar(self) -> pn.Column:
        """Data, method and settings; or beside a lesson, the list of lessons."""
        return with_contents(self.store, box("controls", *self.panels(CONTROLS)))

    def main(self) -> pn.Column:
        """The pages of PAGES, under their tabs."""
        tabs = Tabs(
            self.store, {title: partial(build, self.store) for title, build in PAGES.items()}
        )
        return box("stack", tabs.panel, tabs.needs_labels.panel, *tabs.pages.values())

    def shown(self, layout: pn.Column) -> pn.Column:
        """A layout made ready for display: work starts once a browser has drawn it."""
        output = box("output", layout, FrameAcknowledger(self.store).panel)
        self.store.channel.outputs.add(output)
        return output

    def __panel__(self) -> pn.Column:
        return self.shown(box("beside", self.sidebar(), self.main()))

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return self.__panel__()._repr_mimebundle_(include, exclude)


def _panels(store: Store, names: Iterable[str]) -> list[Any]:
    return [VIEWS[name](store).panel for name in names]


def live_page(store: Store) -> pn.Column:
    """The run as it learns."""
    return box("stack", *_panels(store, TOP), box("board", *_panels(store, BOARD)))


@dataclass(frozen=True)
class _Later:
    """A page that is imported when it is first opened, so that a server starts without it."""

    #: "module:name" in this package, of a function of the store or a class that has a `panel`.
    source: str

    def load(self) -> Any:
        return resolve_name(f"{__package__}.{self.source}")

    def __call__(self, store: Store) -> Any:
        build = self.load()
        return build(store).panel if isinstance(build, type) else build(store)


def import_pages() -> None:
    """Import every page now, where the first visitor to open one would hold the others up."""
    for page in PAGES.values():
        if isinstance(page, _Later):
            page.load()


#: A new page is a function of the store, and a line here.
PAGES: dict[str, Callable[[Store], Any]] = {
    "Live": live_page,
    SEARCH_PAGE: _Later("search.page:search_page"),
    "Lessons": lessons_page,
    "Compare": _Later("compare.page:ComparePage"),
    "Sweep": _Later("sweep.page:SweepPage"),
    "Shrink": _Later("shrink.page:ShrinkPage"),
    "Your data": _Later("your_data.page:your_data_page"),
    "Save": _Later("save.page:save_page"),
}
