"""One visitor's state, and the actions that change it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from param.parameterized import batch_call_watchers

from metricscope.data.dataset import Dataset
from metricscope.data.loader import load
from metricscope.data.presets import PRESETS
from metricscope.data.samples import SAMPLES
from metricscope.errors import InputError
from metricscope.experiment.spec import Spec
from metricscope.learners.step import Step
from metricscope_app.state.asked import SEARCH_PAGE, Asked
from metricscope_app.state.shown import Shown
from metricscope_app.transport.channel import Channel

T = TypeVar("T")

#: After Cancel no work is done, until one of these changes.
_REQUESTS = ("spec", "playing", "cursor", "focus", "pair", "tuning", "testing")
#: Auto-tune's answers to these hold only for the other settings that it chose with them.
_WHEN_TO_STOP = ("max_iter", "learning")
#: What is asked for and shown, once data without labels are opened.
_ONLY_SEARCH = {"setup": None, "playing": False, "testing": False, "page": SEARCH_PAGE}
_NO_RUN = dict.fromkeys(("origin", "run", "thumbnails", "frame", "ghost", "test")) | {"error": ""}


def sample_spec(name: str = Spec.data) -> Spec:
    """The Spec that a sample opens with."""
    return Spec(name, next(iter(PRESETS.get(name, {})), Spec.method))


def open_data(source: Any, **options: Any) -> tuple[Spec, Dataset | None]:
    """The Spec and Dataset for whatever `load` takes. Never pass it a visitor's text."""
    named = isinstance(source, str | Path)
    if named and source in SAMPLES and not options and not Path(source).is_file():
        return sample_spec(str(source)), None
    dataset = source if isinstance(source, Dataset) and not options else load(source, **options)
    method = next(iter(dataset.presets), Spec.method)
    if named:
        return Spec(str(source), method, read=options), dataset
    return Spec(dataset.name, method), dataset


class Store:
    """What a visitor has `asked` for, and what there is to be `shown`.

    Views read both, and call the methods below through `act`. These change the request, and the
    Runner then works out what to show for it.
    """

    __slots__ = ("__weakref__", "_parts", "asked", "channel", "own", "shown")

    def __init__(self, spec: Spec | None = None, dataset: Dataset | None = None) -> None:
        self.asked, self.shown = Asked(spec=spec or sample_spec(), dataset=dataset), Shown()
        self.channel = Channel()
        if self.asked.unlabelled:
            self.asked.page = SEARCH_PAGE
        #: The visitor's own data, which stay on the menu while they look at a sample.
        self.own = None if dataset is None else (self.asked.spec, dataset)
        self._parts: dict[Any, Any] = {}
        self.watch(self._resume, _REQUESTS)
        # Scrolling to a card must not start a first run that was cancelled.
        self.watch(lambda: self._resume() if self.shown.run else None, ["explaining"])

    def part(self, make: Callable[["Store"], T]) -> T:
        """Further state of this visitor, such as their pins. It is made when first asked for."""
        if make not in self._parts:
            self._parts[make] = make(self)
        return self._parts[make]

    def watch(self, callback: Callable[[], object], names: Collection[str]) -> None:
        """Call `callback` whenever one of the named fields of `asked` or `shown` changes."""
        asked = [name for name in names if name in self.asked.param]
        shown = [name for name in names if name not in asked]
        for side, fields in ((self.asked, asked), (self.shown, shown)):
            if fields:
                side.param.watch(lambda *events: callback(), fields)

    def update(self, asked: Mapping[str, Any], shown: Mapping[str, Any]) -> None:
        """Change fields on both sides before any view hears of it.

        A new `frame` is also the new `reading`.
        """
        if "frame" in shown:
            shown = {**shown, "reading": shown["frame"]}
        with batch_call_watchers(self.shown), batch_call_watchers(self.asked):
            for side, fields in ((self.asked, asked), (self.shown, shown)):
                for name, value in fields.items():
                    setattr(side, name, value)

    def act(self, action: Callable[..., object], *args: Any, **kwargs: Any) -> None:
        """Call `action` where it may touch the page. Its InputError becomes a sentence there."""

        def attempt() -> None:
            try:
                action(*args, **kwargs)
            except InputError as error:
                self.shown.error = str(error)

        self.channel.submit(attempt)

    @property
    def at_end(self) -> bool:
        """Whether the run's last step is on show."""
        reading = self.shown.reading
        return reading is not None and reading.step.stop is not None

    @property
    def step_to_keep(self) -> Step:
        """The step on show; or at the end of the run, the one that the method keeps."""
        shown = self.shown
        if self.asked.unlabelled:
            raise InputError("There is no run, as the items have no labels. Use the Search tab.")
        if shown.frame is None:
            raise InputError(f"There is no model, as there is no run. {shown.error}".strip())
        return shown.run.history.kept if self.at_end else shown.reading.step

    def open(self, spec: Spec, dataset: Dataset | None = None) -> None:
        """Start afresh on a sample, or on data in memory. No path is ever opened from here."""
        if dataset is not None:
            self.own = spec, dataset
        self.go_back_to(spec, dataset)

    def go_back_to(self, spec: Spec, dataset: Dataset | None) -> None:
        """As `open`, for data that were in use before. The newest upload stays on the menu."""
        asked = {"dataset": dataset, "spec": replace(spec), "tuning": False, "before_tuning": None}
        if dataset is not None and dataset.is_unlabelled:
            self.update(asked | _ONLY_SEARCH, _NO_RUN | {"search": None})
        else:
            self.update(asked, {"search": None})

    def change(self, **fields: Any) -> None:
        """Restart with some of the Spec's fields changed. A run that had ended plays again."""
        spec = replace(self.asked.spec, **{"settings": self.lasting_settings} | fields)
        asked = {"spec": spec, "playing": self.asked.playing or self.at_end, "tuning": False}
        self.update(asked | {"before_tuning": None}, {"search": None})

    def change_settings(self, **settings: Any) -> None:
        """Restart with some of the method's settings changed."""
        # With learning turned off, no other setting would do anything.
        kept = {name: v for name, v in self.lasting_settings.items() if name != "learning"}
        self.change(settings=kept | settings)

    @property
    def lasting_settings(self) -> dict[str, Any]:
        """The method's settings, but without the early stop that Auto-tune chose for this run."""
        settings = dict(self.asked.spec.settings)
        if (before := self.asked.before_tuning) is None:
            return settings
        others = {name: v for name, v in settings.items() if name not in _WHEN_TO_STOP}
        return others | {name: before[name] for name in _WHEN_TO_STOP if name in before}

    def tune(self) -> None:
        """Pause, and start Auto-tune."""
        self.update({"tuning": True, "playing": False}, {"search": None})

    def play(self) -> None:
        """Go on, or from the last step play the run again."""
        if self.shown.run is not None:
            cursor = 0 if self.at_end else self.asked.cursor
            self.update({"playing": True, "cursor": cursor}, {"error": ""})

    def pause(self) -> None:
        """Stay on the step that is on show."""
        self.asked.playing = False

    def scrub(self, iteration: int) -> None:
        """Pause, and show a step."""
        self.asked.param.update(playing=False, cursor=max(iteration, 0))

    def step(self) -> None:
        """Pause, and show the next step."""
        self.scrub(self.asked.cursor + 1)

    def reset(self) -> None:
        """Pause, and start the run again."""
        self.asked.param.update(spec=replace(self.asked.spec), playing=False, tuning=False)

    def cancel(self) -> None:
        """Give up whatever is being waited for, by asking for just what is on show."""
        asked: dict[str, Any] = {"playing": False, "tuning": False, "testing": False}
        if (frame := self.shown.frame) is not None:
            pair = self.asked.pair if self.asked.pair == frame.pair else None
            asked |= {"cursor": frame.step.iteration, "focus": frame.focus, "pair": pair}
            if (origin := self.shown.origin).spec is not self.asked.spec:
                asked |= {"spec": origin.spec, "dataset": origin.dataset, "setup": origin}
        search = {"search": None} if self.asked.tuning or "spec" in asked else {}
        self.update(asked, {"busy": "", "error": "", "frame": frame, **search})
        self.asked.cancelled = True

    def look_at(self, item: int | None, neighbour: int | None = None) -> None:
        """Make an item the first query; or given a neighbour, break that pair's distance down."""
        known = range(len(self.shown.run.task.items) if self.shown.run else 0)
        if neighbour is None:
            self.asked.param.update(focus=item if item in known else None, pair=None)
        elif item in known and neighbour in known:
            self.asked.pair = item, neighbour

    def _resume(self) -> None:
        self.asked.cancelled = False
