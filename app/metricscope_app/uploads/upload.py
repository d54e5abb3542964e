"""One visitor's files and their corrections to the reading, from the first byte to Train."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from typing import Any
from weakref import WeakSet

import param
from param.parameterized import Event, batch_call_watchers

from metricscope.data.dataset import Dataset
from metricscope.data.descriptors.choice import redescribed
from metricscope.data.readers.options import NONE, ROLES, ReadOptions
from metricscope.errors import InputError
from metricscope.experiment.provenance import naming
from metricscope.experiment.spec import Spec
from metricscope_app.runtime import limits
from metricscope_app.runtime.background_call import BackgroundCall
from metricscope_app.state.store import Store
from metricscope_app.uploads.delivery import Delivery, Entry
from metricscope_app.uploads.findings import Findings, examine
from metricscope_app.uploads.origins import keep_files

#: The reading options that a visitor may set. None of them is a path.
OPTIONS = {
    option.name: option.metadata
    for option in fields(ReadOptions)
    if option.metadata["form"] not in ("path", "object")
}
#: These decide which columns there are, so a change of one forgets the options that name columns.
_LAYOUT = ("sheet", "samples", "header_row", "separator", "encoding", "roles")
_USES = (*ROLES, "text")
_OF_COLUMNS = (*_USES, "features", "ignore")


class Upload(param.Parameterized):
    """The state of the Your data page. Its views read this and call its methods."""

    entries = param.List([], doc="The files and folders to read.")
    arriving = param.Parameter(doc="The Delivery that is not complete yet, or None.")
    received = param.Integer(0, doc="How many of its bytes are stored.")
    options = param.Dict({}, doc="The reading options that the visitor has set.")
    findings = param.Parameter(doc="The Findings of the last reading, or None.")
    outdated = param.Boolean(False, doc="Whether the entries or options have changed since.")

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store, self.background = store, BackgroundCall(store.channel)
        self._deliveries: WeakSet[Delivery] = WeakSet()
        #: The entries that the store's data came from.
        self._in_use: list[Entry] = []
        self.background.param.watch(self._give_up, "error")

    @property
    def adds(self) -> bool:
        """Whether more files join the present ones. After Train, they start a new data set."""
        return bool(self.entries) and self.entries != self._in_use

    @property
    def ready(self) -> bool:
        """Whether there are data to train on."""
        settled = self.findings is not None and not self.outdated and self.arriving is None
        return settled and self.findings.problem is None

    def begin(self, listing: Sequence[Sequence[Any]]) -> None:
        """Expect the bytes of these [name, size] files, or refuse them."""
        self.cancel()
        names = {str(name).partition("/")[0] for name, _ in listing}
        kept = {entry.delivery for entry in self.entries if self.adds and entry.name not in names}
        try:
            delivery = Delivery(listing, sum(other.size for other in kept))
        except InputError as error:
            self.background.cancel(str(error))
        else:
            self._deliveries.add(delivery)
            self.param.update(arriving=delivery, received=0)

    def receive(self, offset: int, piece: bytes) -> None:
        """Store the next piece of the files. After the last, read them."""
        # Any other piece was on its way when the visitor cancelled.
        if self.arriving is not None and offset == self.received and not self.background.doing:
            self.background.start("Uploading", partial(self.arriving.write, piece), self._written)

    def cancel(self) -> None:
        """Stop uploading or reading."""
        self.arriving = None
        self.background.cancel()

    def remove(self, name: str) -> None:
        """Do without one of the entries."""
        self._use([entry for entry in self.entries if entry.name != name])

    def correct(self, option: str, value: Any) -> None:
        """Read again with an option set; or given None, with it left to the reader."""
        stale = (option, *_OF_COLUMNS) if option in _LAYOUT else (option,)
        options = {name: old for name, old in self.options.items() if name not in stale}
        if option in _USES:  # a column has one use
            options = _without_column(options, value)
        self.options = options | _allowed({option: value})
        self.read()

    def give_role(self, name: str, role: str | None) -> None:
        """Read again with a file put to a use; or given None, with that left to its name."""
        roles = [e for e in self.options.get("roles", ()) if e.rpartition("=")[0] != name]
        self.options = {key: value for key, value in self.options.items() if key != "match_by"}
        self.correct("roles", [*roles, f"{name}={role}"] if role else roles or None)

    def use(self, column: str, wanted: bool, features: Sequence[str]) -> None:
        """Read again with or without a column. `features` are those of the last reading."""
        options = _without_column(self.options, column)
        if not wanted:
            options["ignore"] = [*options.get("ignore", ()), column]
        elif "features" in options or column not in self.options.get("ignore", ()):
            options["features"] = [*options.get("features", features), column]
        self.options = {name: value for name, value in options.items() if value != []}
        self.read()

    def read(self) -> None:
        """Look at the entries afresh."""
        self.param.update(arriving=None, outdated=True)
        if not self.entries:
            self.background.cancel()
        else:
            spec, awaited = self.spec, self.store.asked.awaited
            work = partial(
                examine,
                [entry.path for entry in self.entries],
                self.options,
                spec,
                cache_folder=self.entries[0].delivery.folder.parent,  # It goes with the files.
                is_linked=awaited is not None and awaited.data == spec.data,
            )
            self.background.start("Reading", work, self._found)

    @property
    def spec(self) -> Spec:
        """What Train runs: what a link asked for, or else the method on show at its defaults."""
        asked, data = self.store.asked, naming([entry.name for entry in self.entries])
        return replace(
            asked.awaited or Spec(method=asked.spec.method, published=asked.spec.published),
            data=data,
            read=self.options,
        )

    def train(self) -> None:
        """Start a run on the Live page; or without labels, describe the items and search them."""
        if not self.ready:
            return
        data = self.findings.preview.dataset
        if data.is_unlabelled:
            work = partial(_described, data, self.spec)
            self.background.start("Describing the items", work, self._open)
        else:
            self._open(data)

    def _open(self, data: Dataset) -> None:
        self._in_use = list(self.entries)
        keep_files(data, self.entries)
        run = {} if data.is_unlabelled else {"page": "Live", "playing": True}
        with batch_call_watchers(self.store.asked):
            self.store.open(self.spec, data)
            self.store.asked.param.update(awaited=None, **run)

    def close(self) -> None:
        """Delete every file."""
        self.background.worker.close()
        for delivery in list(self._deliveries):
            delivery.delete()

    def _written(self, received: int) -> None:
        self.received = received
        if received == self.arriving.size:
            new = {entry.name: entry for entry in self.arriving.entries}
            old = {entry.name: entry for entry in self.entries if self.adds}
            self._use(list((old | new).values()))

    def _give_up(self, event: Event) -> None:
        if event.new:
            self.arriving = None

    def _use(self, entries: list[Entry]) -> None:
        options = _allowed(self.store.asked.awaited.read if self.store.asked.awaited else {})
        self.param.update(entries=entries, options=options, findings=None)
        self.read()

    def _found(self, findings: Findings) -> None:
        self.param.update(findings=findings, outdated=False)


def _described(data: Dataset, spec: Spec) -> Dataset:
    """Data that no run will prepare, with their features computed."""
    data = redescribed(data, spec.descriptor, spec.descriptor_settings)
    limits.current().admit(data, 0)
    return data if data.descriptor is None else replace(data, features=data.X)


def _allowed(asked: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a page's or a link's options that are offered, and set to a possible value."""
    options = {}
    for name, value in asked.items():
        if name in OPTIONS and value is not None:
            with suppress(InputError):
                options[name] = getattr(ReadOptions.checked(**{name: value}), name)
    return options


def _without_column(options: Mapping[str, Any], column: Any) -> dict[str, Any]:
    """The options, with no other use for that column."""
    kept = {}
    for name, value in options.items():
        if OPTIONS[name]["form"] == "names":
            kept[name] = [other for other in value if other != column]
        elif name not in _USES or value != column or column == NONE:
            kept[name] = value
    return kept
