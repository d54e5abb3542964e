"""The top of the Search page: its sections, the choices of what to learn from, and downloads."""

from collections.abc import Callable
from typing import Any

from metricscope.experiment.model_file import SUFFIX, model_bytes
from metricscope_app.exports.files import file_name
from metricscope_app.pages.save.file_sender import FileSender
from metricscope_app.pages.search.base import SearchView

_SECTIONS = {
    "search": "Neighbours",
    "mislabelled": "Probably mislabelled",
    "duplicates": "Near-duplicates",
}


class Toolbar(SearchView, FileSender):
    """It stays while the items are prepared, so that the labels can be done without."""

    script = "search_toolbar"
    follows = ("error",)
    watches = ("source", "corpus", "section", "notes", "findings", "use_labels", "pool", "pooled")

    def content(self) -> Any:
        search = self.search
        source, corpus, pooled = search.source, search.corpus, search.room_marks
        has_classes = corpus is not None and corpus.has_classes
        sections = [
            entry for entry in _SECTIONS.items() if has_classes or entry[0] != "mislabelled"
        ]
        has_run = search.opened is None and self.store.shown.run is not None
        may_pool = search.pool is not None and source is not None and source.sample
        return {
            "name": source and source.name,
            "count": corpus and len(corpus),
            "sections": sections,
            "section": search.section,
            "labels": search.use_labels if has_run and not pooled else None,
            "opened": search.opened is not None,
            "pooling": bool(search.pooled) if may_pool or (search.pool and search.pooled) else None,
            "downloads": [[key, title] for key, (title, *_) in self._files().items()],
            "doing": self.background.doing,
            "error": self.background.error or ("" if source else self.store.shown.error),
        }

    def _files(self) -> dict[str, tuple[str, str, Callable[[], bytes]]]:
        """(title, ending, writer) of each file that there is now."""
        search = self.search
        if search.corpus is None or search.source is None:
            return {}
        if search.section != "search":
            section, findings = search.findings or ("", None)
            if section != search.section or not findings:
                return {}
            return {section: ("Download list", ".csv", findings.to_csv)}
        taught = search.taught(search.source)
        files = {"search": ("Save model", SUFFIX, lambda: model_bytes(taught().model()))}
        if search.notes.marks or search.room_marks or search.corpus.teacher.marks:
            files = {"pairs": ("Download marks", ".csv", lambda: taught().marks_csv()), **files}
        return files

    def on_make(self, ticket: float, key: str) -> None:
        if file := self._files().get(key):
            name = self.search.source.name.removesuffix(SUFFIX)
            self.deliver(ticket, file_name(name, key, file[1]), file[2])
        else:
            self.background.cancel("That file is no longer there to download.")

    def on_section(self, section: str) -> None:
        if section in _SECTIONS:
            self.search.param.update(section=section, error="")

    def on_labels(self, use: bool) -> None:
        self.search.use_labels = bool(use)

    def on_close(self) -> None:
        self.search.opened = None

    def on_pool(self, wanted: bool) -> None:
        if (pool := self.search.pool) is not None:
            pool.start(self.store) if wanted else pool.stop()
