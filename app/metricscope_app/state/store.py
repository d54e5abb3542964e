"""One visitor's state: what they have asked for, and what there is to show."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import param

from metricscope.data.dataset import Dataset
from metricscope.data.loader import load
from metricscope.data.presets import PRESETS
from metricscope.data.samples import SAMPLES
from metricscope.errors import InputError
from metricscope.experiment.spec import Spec
from metricscope.learners.step import Step
from metricscope_app.transport.channel import Channel

#: Steps a second. The last is as quick as the method goes.
SPEEDS = (2, 5, 20, 60, 1000)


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


class Store(param.Parameterized):
    """Views read this and call its methods, through `act`. The Runner does what it asks for."""

    # What is asked for.
    spec = param.Parameter(doc="The Spec. The runner fills in the settings that it leaves out.")
    dataset = param.Parameter(doc="Data in memory that stand in for spec.data, or None.")
    awaited = param.Parameter(doc="The Spec of a link whose data must be uploaded again, or None.")
    page = param.String("Live", doc="The title of the page on show.")
    playing = param.Boolean(False)
    speed = param.Selector(objects=SPEEDS, default=20)
    cursor = param.Integer(0, bounds=(0, None), doc="The iteration to show.")
    focus = param.Integer(None, doc="The first query, as a position in the run's task.")
    pair = param.Parameter(doc="The (query, neighbour) whose distance is broken down.")
    readers = param.Parameter(frozenset(), doc="The cards on screen that need an Explanation.")
    tuning = param.Boolean(False, doc="Whether Auto-tune is running.")
    testing = param.Boolean(False, doc="Whether test scores are wanted.")
    cancelled = param.Boolean(False, doc="Whether Cancel was the last request. No work is done.")

    # What there is to show.
    pages = param.List([], doc="The titles of the pages that there are.")
    study = param.Parameter(doc="The newest Study that could be made.")
    declared = param.Dict({}, doc="The method's settings, narrowed to the study's data.")
    changed = param.Parameter((None, {}), doc="A settled Spec, and its settings that a link needs.")
    run = param.Parameter(doc="The Run, or None before the first and after an error.")
    thumbnails = param.Parameter(doc="The Thumbnails of the run's task.")
    frame = param.Parameter(doc="The Frame on show, or None where there is no run.")
    ghost = param.Parameter(doc="The last Frame of the run before, on the same items.")
    search = param.Parameter(doc="The state of Auto-tune, until the next change.")
    test = param.Parameter(doc="(iteration, its Report, the plain Report) on the test items.")
    busy = param.String("", doc="What is taking long, in words.")
    error = param.String("", doc="What went wrong and the remedy, in words.")

    def __init__(self, spec: Spec | None = None, dataset: Dataset | None = None) -> None:
        super().__init__(spec=spec or sample_spec(), dataset=dataset)
        self.channel = Channel()
        #: The visitor's own data, which stay on the menu while they look at a sample.
        self.own = None if dataset is None else (self.spec, dataset)
        #: While a run is being replaced, the values that Cancel puts back. The runner keeps it.
        self.way_back: dict[str, Any] = {}

    def act(self, action: Callable[..., object], *args: Any, **kwargs: Any) -> None:
        """Call `action` where it may touch the page. Its InputError becomes a sentence there."""

        def attempt() -> None:
            try:
                action(*args, **kwargs)
            except InputError as error:
                self.error = str(error)

        self.channel.submit(attempt)

    @property
    def at_end(self) -> bool:
        """Whether the run's last step is on show."""
        return self.frame is not None and self.frame.step.stop is not None

    @property
    def step_to_keep(self) -> Step:
        """The step on show; or at the end of the run, the one that the method keeps."""
        if self.frame is None:
            raise InputError(f"There is no model, as there is no run. {self.error}".strip())
        return self.run.history.kept if self.at_end else self.frame.step

    def open(self, spec: Spec, dataset: Dataset | None = None) -> None:
        """Start afresh on a sample, or on data in memory. No path is ever opened from here."""
        if dataset is not None:
            self.own = spec, dataset
        self.param.update(dataset=dataset, spec=replace(spec), tuning=False, search=None)

    def change(self, **fields: Any) -> None:
        """Restart with some of the Spec's fields changed. A run that had ended plays again."""
        spec = replace(self.spec, **fields)
        playing = self.playing or self.at_end
        self.param.update(spec=spec, playing=playing, tuning=False, search=None)

    def change_settings(self, **settings: Any) -> None:
        """Restart with some of the method's settings changed."""
        # Auto-tune may have turned learning off, and then no other setting would do anything.
        kept = {name: value for name, value in self.spec.settings.items() if name != "learning"}
        self.change(settings=kept | settings)

    def play(self) -> None:
        """Go on, or from the last step play the run again."""
        if self.run is not None:
            self.param.update(playing=True, cursor=0 if self.at_end else self.cursor, error="")

    def pause(self) -> None:
        """Stay on the step that is on show."""
        self.playing = False

    def scrub(self, iteration: int) -> None:
        """Pause, and show a step."""
        self.param.update(playing=False, cursor=max(iteration, 0))

    def step(self) -> None:
        """Pause, and show the next step."""
        self.scrub(self.cursor + 1)

    def reset(self) -> None:
        """Pause, and start the run again."""
        self.param.update(spec=replace(self.spec), playing=False, tuning=False)

    def cancel(self) -> None:
        """Give up whatever is being waited for, and stay on the last step that was on show."""
        state, self.way_back = self.way_back, {}
        if (frame := state.get("frame", self.frame)) is not None:
            pair = self.pair if self.pair == frame.pair else None
            state |= {"cursor": frame.step.iteration, "focus": frame.focus, "pair": pair}
        if self.tuning:
            state["search"] = None
        self.param.update(**state, playing=False, tuning=False, testing=False, busy="", error="")
        self.cancelled = True

    def look_at(self, item: int | None, neighbour: int | None = None) -> None:
        """Make an item the first query; or given a neighbour, break that pair's distance down."""
        known = range(len(self.run.task.items) if self.run else 0)
        if neighbour is None:
            self.param.update(focus=item if item in known else None, pair=None)
        elif item in known and neighbour in known:
            self.pair = item, neighbour
