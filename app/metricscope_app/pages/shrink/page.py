"""The Shrink page: quality against dimension and bytes, and the files of any size."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, Any

from metricscope.data.dataset import Dataset
from metricscope.evaluation.report import SCORE_TITLES
from metricscope.experiment.model_file import SUFFIX, model_bytes
from metricscope.experiment.script import shrink_script
from metricscope.experiment.sizes.size import COSINE, Size
from metricscope.experiment.spec import Spec
from metricscope_app.components.base import View
from metricscope_app.components.widget import box, widget
from metricscope_app.exports.files import LINEAR_FILES, file_name
from metricscope_app.graphics.palette import BLUE, GREEN, GREY, ORANGE
from metricscope_app.pages.save.page import Save
from metricscope_app.runtime.background_call import BackgroundCall
from metricscope_app.state.store import Store
from metricscope_app.uploads.origins import dropped_names

if TYPE_CHECKING:
    from metricscope.experiment.sizes.shrinking import Shrinking

_SECONDS_A_TURN = 0.2
_COLOURS = {"PCA": ORANGE, "LDA": GREEN, COSINE: GREY}
_ABOUT_THE_MODEL = (
    "For ms.load_model and metricscope query. It holds your items' embeddings, ids and labels."
)


@dataclass(eq=False)
class _Result:
    """Finished scores, the data that they are of, and the size that the visitor has picked."""

    shrinking: "Shrinking"
    spec: Spec
    data: Dataset
    files: Sequence[str]
    picked: Size


class ShrinkPage(View):
    """The data and the split are the store's. The method is always a nested DRML."""

    title = "Shrink"
    follows = ("setup", "spec", "page")

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.background = BackgroundCall(store.channel)
        self.result: _Result | None = None
        self._progress = 0.0
        self.widget, self.files = widget("shrink", self.receive), _Files(store, self)
        self.panel = box("stack", self.widget, self.files.panel)
        self.background.param.watch(lambda *events: self.update(), ["doing", "error"])
        self.follow()

    def update(self) -> None:
        if self.store.asked.page != self.title:
            return
        study, result = self.store.asked.study, self.result
        self.widget.show(
            {
                "data": study and study.dataset.name,
                "doing": self.background.doing,
                "progress": self._progress,
                "error": self.background.error,
                "picked": result and result.shrinking.sizes.index(result.picked),
            }
        )

    def on_start(self) -> None:
        setup = self.store.asked.setup
        if setup is None:
            return
        spec, study = setup.spec.with_method("drml"), setup.study

        def begin() -> tuple["Shrinking", Iterator[str]]:
            from metricscope.experiment.sizes.shrinking import Shrinking  # brings in the baselines

            shrinking = Shrinking(study, spec=spec)
            return shrinking, shrinking.steps()

        def go_on(shrinking: "Shrinking", steps: Iterator[str], doing: str | None) -> None:
            self._progress = shrinking.progress
            if doing is None:
                files = dropped_names(setup.dataset)
                self._show(_Result(shrinking, spec, study.dataset, files, shrinking.choice))
            else:
                self.background.start(
                    doing, lambda: _turn(steps), lambda doing: go_on(shrinking, steps, doing)
                )
                self.update()

        self._progress = 0.0
        self.background.start("Starting", begin, lambda begun: go_on(*begun, "Starting"))

    def on_cancel(self) -> None:
        self.background.cancel()

    def on_pick(self, place: int) -> None:
        if self.result and 0 <= place < len(self.result.shrinking.sizes):
            self.result.picked = self.result.shrinking.sizes[place]
            self.update()
            self.files.update()

    def _show(self, result: _Result) -> None:
        self.result, shrinking = result, result.shrinking
        reference = shrinking.reference
        sizes = [
            vars(size)
            | {"bytes": size.bytes, "title": str(size), "lossless": size.loses_nothing(reference)}
            | {"colour": _COLOURS.get(size.method, BLUE)}
            for size in shrinking.sizes
        ]
        self.widget.assets = json.dumps(
            {
                "data": result.data.name,
                "summary": shrinking.summary,
                "scores": [(name, SCORE_TITLES[name]) for name in reference.test],
                "sizes": sizes,
                "reference": shrinking.sizes.index(reference),
                "choice": shrinking.sizes.index(shrinking.choice),
            }
        )
        self.files.update()


def _turn(steps: Iterator[str]) -> str | None:
    """Take steps for a moment. Returns what is being done, or None once all is done."""
    end = monotonic() + _SECONDS_A_TURN
    return next((doing for doing in steps if monotonic() > end), None)


class _Files(Save):
    """The Save page's downloads and script, for the size that is picked."""

    page = ShrinkPage.title
    follows = ("page",)

    def __init__(self, store: Store, owner: ShrinkPage) -> None:
        self._owner = owner
        super().__init__(store)

    def content(self) -> Any:
        if (result := self._owner.result) is None:
            return None
        models = [["model", "Model", _ABOUT_THE_MODEL]]
        models += [[key, title, about] for key, (title, about, *_) in LINEAR_FILES.items()]
        scores = [
            ["table", "Scores", "Every size's validation and test scores, as CSV."],
            ["chart", "Chart", "The chart, as PNG."],
        ]
        return {
            "heading": f"Save {result.picked}",
            "note": "",
            "downloads": [["The model of this size", models], ["All sizes", scores]],
            "script": shrink_script(result.spec, result.data, result.picked, result.files),
            "doing": self.background.doing,
            "error": self.background.error,
        }

    def on_make(self, ticket: float, key: str) -> None:
        if (result := self._owner.result) is None:
            return
        shrinking, size = result.shrinking, result.picked
        which = size.dimension, size.precision, size.method
        stem = f"{size.method.lower()} {size.dimension} {size.precision}"
        files = {
            "model": (stem, SUFFIX, lambda: model_bytes(shrinking.model(*which))),
            "table": ("sizes", ".csv", shrinking.to_csv),
            "chart": ("sizes", ".png", lambda: shrinking.image("png")),
        }
        if key in LINEAR_FILES:
            *_, ending, write = LINEAR_FILES[key]
            files[key] = stem, ending, lambda: write(shrinking.model(*which).linear_map())
        if key in files:
            stem, ending, make = files[key]
            self.deliver(ticket, file_name(result.data.name, stem, ending), make)
