"""Where a Corpus comes from: data as they are, a run that learns from labels, or a saved model."""

import hashlib
from collections import deque
from collections.abc import Callable, Generator, Hashable
from dataclasses import replace
from threading import Lock
from time import monotonic
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.errors import InputError
from metricscope.experiment.live.run import Run
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.study import Study
from metricscope.experiment.teaching.marks import Marks
from metricscope.experiment.teaching.teacher import Teacher
from metricscope_app.runtime.preparation import Setup
from metricscope_app.runtime.sharing import run_key
from metricscope_app.state.search.corpus import Corpus

_SECONDS_A_TURN = 0.15
_MOST_HASHED = 200

#: Yields None after each step of the work, and the Corpus at the end.
Work = Generator[Corpus | None, None, None]


class Source:
    """A Corpus that is made when it is wanted, a little at a time.

    `key` is equal for the same items, from one session to the next. Marks are kept under it.
    """

    def __init__(self, name: str, key: str, work: Work, sample: bool = False) -> None:
        self.name, self.key, self.sample = name, key, sample
        self._work, self._lock = work, Lock()
        self._corpus: Corpus | None = None
        #: A generator raises only once, but all who share it must hear of it.
        self._failure: Exception | None = None

    def turn(self) -> Corpus | None:
        """Work for a moment. Returns the Corpus once there is one."""
        with self._lock:
            end = monotonic() + _SECONDS_A_TURN
            while self._corpus is None and self._failure is None and monotonic() < end:
                try:
                    self._corpus = next(self._work)
                except Exception as error:
                    self._failure = error
            if self._failure is not None:
                raise self._failure
            if self._corpus is not None:
                self._work.close()  # which lets go of a run and its steps
            return self._corpus

    def corpus(self) -> Corpus:
        """Do all the work that is left."""
        while (corpus := self.turn()) is None:
            pass
        return corpus


#: Every Source in use. The newest few of the samples are also kept for the next visitor.
_open: WeakValueDictionary[Hashable, Source] = WeakValueDictionary()
_newest: deque[Source] = deque(maxlen=4)


def _shared(key: Hashable, make: Callable[[], Source]) -> Source:
    if (source := _open.get(key)) is None or source._failure is not None:
        source = _open[key] = make()
        if source.sample:
            _newest.append(source)
    return source


def of_data(data: Dataset, sample: bool = False, marks: Marks | None = None) -> Source:
    """The items under the plain distance, with any marks that were loaded beside their labels."""

    def work() -> Work:
        yield Corpus.of(data, data, marks)

    # An upload that equals a sample has another key, so that its marks are never pooled.
    prefix = "sample-" if sample else ""
    return _shared(
        (data, sample), lambda: Source(data.name, prefix + _fingerprint(data), work(), sample)
    )


def of_run(setup: Setup, finished: Callable[[], Model] | None = None) -> Source:
    """The items under the distance that a run ends with. `finished` gives that, if it is known.

    The run is made here, so that the one on the Live page stays at its step.
    """
    plain = of_data(setup.study.dataset, setup.dataset is None, setup.study.marks)

    def work() -> Work:
        corpus = plain.corpus()
        if finished is None:
            run = Run(setup.spec, setup.study, effort=0.1, history_bytes=2**20)
            while not run.finished:
                run.advance()
                yield None
        model = Model.from_run(run) if finished is None else finished()
        teacher = Teacher(model, marks=setup.study.marks)
        yield replace(corpus, teacher=teacher, model=model, unseen=_unseen(setup.study, corpus))

    key = run_key(setup.spec, setup.study)
    return _shared(key, lambda: Source(plain.name, plain.key, work(), plain.sample))


def of_model(model: Model, name: str, shown: Dataset | None) -> Source:
    """A saved model's gallery. It has no pictures, so they come from `shown` if that has them."""
    if model.gallery is None:
        raise InputError(
            f"{name!r} holds the distance alone, so there are no items to search. Open a model "
            "that was saved with its items."
        )

    def work() -> Work:
        yield Corpus.of(model, shown)

    return Source(name, _digest(model.gallery.ids, model.gallery.embeddings), work())


def _unseen(study: Study, corpus: Corpus) -> np.ndarray:
    held_out = np.flatnonzero(np.isin(corpus.rows, study.validation.held_out))
    return held_out if len(held_out) else corpus.unseen


def _fingerprint(data: Dataset) -> str:
    """It leaves out the labels and the descriptor, as marks hold whatever those are."""
    files = getattr(data.items, "files", None)  # pictures that are read on demand
    if files is not None:
        return _digest(data.ids, [file and file.size for file in files])
    return _digest(data.ids, data.items if data.images is None or data.ids is None else data.ids)


def _digest(ids: np.ndarray | None, items: Any) -> str:
    """Of the ids, and of some items from all over the data."""
    digest = hashlib.sha256(f"{len(items)}".encode())
    if ids is not None:
        digest.update(repr(ids[:: len(ids) // 20_000 + 1].tolist()).encode())
    for place in range(0, len(items), len(items) // _MOST_HASHED + 1):
        item = items[place]
        if hasattr(item, "files"):  # a set of such pictures
            item = [file and file.size for file in item.files]
        is_numeric = isinstance(item, np.ndarray) and item.dtype.kind != "O"
        digest.update(item.tobytes() if is_numeric else ascii(item).encode())
    return digest.hexdigest()[:24]
