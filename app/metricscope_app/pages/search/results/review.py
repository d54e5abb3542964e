"""The items that are probably mislabelled, or that repeat another, each beside its evidence."""

from typing import Any

from metricscope.experiment.teaching.suspects import Findings
from metricscope_app.number_text import percent_text
from metricscope_app.pages.search.base import ItemsView

_A_PAGE = 12
_METHODS = {
    "mislabelled": "Each was judged by its nearest items, under a distance that has not learned "
    "from its label. Beside it is the nearest item of the label that they suggest.",
    "duplicates": "Each lies far closer to the item beside it than to any other, by the plain "
    "distance.",
}


class Review(ItemsView):
    """A page of the list. The toolbar offers all of it as a file."""

    script = "review"
    watches = ("corpus", "section", "findings")
    #: The list whose pages were last turned, and the page.
    _place: tuple[Findings | None, int] = None, 0

    def content(self) -> Any:
        search, corpus = self.search, self.search.corpus
        section, findings = search.findings or ("", None)
        if corpus is None or findings is None or section != search.section:
            return None
        pages = max(-(-len(findings) // _A_PAGE), 1)
        page = min(self._place[1], pages - 1) if self._place[0] is findings else 0
        rows = range(len(findings))[page * _A_PAGE :][:_A_PAGE]
        return {
            "about": self.about(corpus),
            "summary": findings.summary,
            "method": _METHODS[section] if rows else "",
            "page": [page, pages],
            "rows": [
                [
                    [self.card(corpus, item) for item in findings.positions[row]],
                    _reason(findings, row),
                ]
                for row in rows
            ],
        }

    def on_page(self, page: int) -> None:
        self._place = self.search.findings and self.search.findings[1], max(int(page), 0)
        self.update()


def _reason(findings: Findings, row: int) -> str:
    cells = {name: column.item(row) for name, column in findings.columns.items()}
    if "agreement" in cells:
        return f"{percent_text(cells['agreement'])} of the votes say {cells['suggested label']}"
    return f"Distance {cells['distance']:.2g}" if cells["distance"] else "The same"
