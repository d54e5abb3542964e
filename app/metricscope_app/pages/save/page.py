"""The page where a visitor takes a run home: as files, or as a script."""

from copy import copy
from functools import partial
from typing import Any, ClassVar

import panel as pn

from metricscope.experiment.script import python_script
from metricscope_app.components.widget import box
from metricscope_app.exports.files import DOWNLOADS, GROUPS, MODEL_WRITERS, Moment, file_name
from metricscope_app.pages.save.file_sender import FileSender
from metricscope_app.state.search.searching import search_of
from metricscope_app.state.store import Store
from metricscope_app.uploads.origins import dropped_names


def save_page(store: Store) -> pn.Column:
    """Downloads, and the run as Python."""
    return box("stack", Save(store).panel)


class Save(FileSender):
    """The files that there are to download, and the script."""

    script = "save"
    page = "Save"
    follows: ClassVar[tuple[str, ...]] = ("page", "frame", "dataset")

    def update(self) -> None:
        if self.store.asked.page == self.page:
            super().update()

    def content(self) -> Any:
        store, status = self.store, {"doing": self.background.doing, "error": self.background.error}
        if store.asked.unlabelled:
            return status | {
                "heading": f"The search of {store.asked.dataset.name}",
                "note": "The items have no labels, so there is no run to report on.",
                "downloads": [self._taught_files()],
            }
        if store.shown.frame is None:
            return {
                "heading": "There is no run to save",
                "note": store.shown.error,
                "downloads": [],
            }
        run, frame, kept = store.shown.run, store.shown.frame, store.step_to_keep
        step = frame.step
        downloads = [
            [heading, [[key, e.title, e.about] for key, e in group.items() if e.suits(frame)]]
            for heading, group in GROUPS.items()
        ]
        note = self._note(step.iteration, kept.iteration)
        if self._is_taught:
            downloads[0] = self._taught_files()
            note = (
                "The model is the one on the Search page, with its marks. The report, the tables "
                f"and the script are of step {kept.iteration} of the run, which has seen no marks."
            )
        return status | {
            "heading": f"{run.spec.title} on {run.study.dataset.name}, step {step.iteration}",
            "note": note,
            "downloads": downloads,
            "script": python_script(run, step, files=dropped_names(store.shown.origin.dataset)),
        }

    @property
    def _is_taught(self) -> bool:
        """Whether the model to save is that of the Search page."""
        return self.store.asked.unlabelled or search_of(self.store).has_marks

    def _taught_files(self) -> list[Any]:
        frame, has_marks = self.store.shown.frame, search_of(self.store).has_marks
        entries = [(key, DOWNLOADS[key]) for key in MODEL_WRITERS]
        files = [[key, e.title, e.about] for key, e in entries if frame is None or e.suits(frame)]
        marks = [["pairs", "Marks", "A pairs file, for metricscope fit and Your data."]]
        return ["The model, with the marks", files + marks] if has_marks else ["The model", files]

    def _deliver_taught(self, ticket: float, key: str) -> None:
        search = search_of(self.store)
        if (source := search.source_of_data()) is None:
            return
        taught = search.taught(source)
        if key == "pairs":  # the readers know a pairs file by this word in its name
            self.deliver(ticket, file_name(source.name, key, ".csv"), lambda: taught().marks_csv())
        else:
            name = file_name(source.name, "search", DOWNLOADS[key].ending)
            self.deliver(ticket, name, lambda: MODEL_WRITERS[key](taught().model()))

    def _note(self, shown: int, kept: int) -> str:
        if kept != shown:
            return f"The method keeps step {kept}, so the files are of that step."
        if self.store.asked.playing:
            return "The run is still learning. Each file is of the step at which you ask for it."
        if shown == 0 and not self.store.at_end:
            return "Nothing has been learned yet. Press Play on the Live page first."
        return ""

    def on_make(self, ticket: float, key: str) -> None:
        store = self.store
        if key in (*MODEL_WRITERS, "pairs") and self._is_taught:
            self._deliver_taught(ticket, key)
            return
        if key not in DOWNLOADS or store.shown.frame is None:
            return
        download, step = DOWNLOADS[key], store.step_to_keep
        tested = store.shown.test is not None and store.shown.test[0] == step.iteration
        # A copy, because making a frame moves a run's map, and the run may be playing.
        moment = Moment(
            copy(store.shown.run), step, tested, dropped_names(store.shown.origin.dataset)
        )
        self.deliver(ticket, moment.file_name(download.ending), partial(download.make, moment))
