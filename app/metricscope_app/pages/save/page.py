"""The page where a visitor takes a run home: as files, or as a script."""

from copy import copy
from functools import partial
from typing import Any

import panel as pn

from metricscope.experiment.script import python_script
from metricscope_app.components.widget import box
from metricscope_app.exports.files import DOWNLOADS, GROUPS, Moment
from metricscope_app.pages.save.file_sender import FileSender
from metricscope_app.state.store import Store
from metricscope_app.uploads.origins import dropped_names


def save_page(store: Store) -> pn.Column:
    """Downloads, and the run as Python."""
    return box("stack", Save(store).panel)


class Save(FileSender):
    """The files that there are to download, and the script."""

    script = "save"
    page = "Save"
    follows = ("page", "frame")

    def update(self) -> None:
        if self.store.asked.page == self.page:
            super().update()

    def content(self) -> Any:
        store = self.store
        if store.shown.frame is None:
            return {
                "heading": "There is no run to save",
                "note": store.shown.error,
                "downloads": [],
            }
        run, frame, kept = store.shown.run, store.shown.frame, store.step_to_keep
        step = frame.step
        return {
            "heading": f"{run.spec.title} on {run.study.dataset.name}, step {step.iteration}",
            "note": self._note(step.iteration, kept.iteration),
            "downloads": [
                [heading, [[key, e.title, e.about] for key, e in group.items() if e.suits(frame)]]
                for heading, group in GROUPS.items()
            ],
            "script": python_script(run, step, files=dropped_names(store.shown.origin.dataset)),
            "doing": self.background.doing,
            "error": self.background.error,
        }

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
        if key not in DOWNLOADS or store.shown.frame is None:
            return
        download, step = DOWNLOADS[key], store.step_to_keep
        tested = store.shown.test is not None and store.shown.test[0] == step.iteration
        # A copy, because making a frame moves a run's map, and the run may be playing.
        moment = Moment(
            copy(store.shown.run), step, tested, dropped_names(store.shown.origin.dataset)
        )
        self.deliver(ticket, moment.file_name(download.ending), partial(download.make, moment))
