"""What a page says in place of a run, while the data have no labels to learn from."""

from typing import Any

from metricscope_app.components.base import Scripted
from metricscope_app.state.asked import SEARCH_PAGE

#: The pages that are of use without a run.
_WITHOUT_A_RUN = (SEARCH_PAGE, "Lessons", "Your data", "Save")


class NeedsLabels(Scripted):
    """Stands in for the open page, and names the ways to go on."""

    script = "unlabelled"
    follows = ("page", "dataset")

    @property
    def stands_in(self) -> bool:
        """Whether the open page has nothing to show."""
        return self.store.asked.unlabelled and self.store.asked.page not in _WITHOUT_A_RUN

    def content(self) -> Any:
        asked = self.store.asked
        return [asked.page, asked.dataset.name] if self.stands_in else None

    def on_open(self, title: str) -> None:
        if title in self.store.shown.pages:
            self.store.asked.page = title
