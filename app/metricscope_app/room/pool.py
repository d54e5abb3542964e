"""One distance that a whole room teaches. Use it on the server's event loop alone."""

import asyncio
from collections.abc import Mapping
from functools import partial

from metricscope.errors import InputError
from metricscope.experiment.spec import Spec
from metricscope.experiment.teaching.marks import Marks
from metricscope_app.room.admission import Visitor
from metricscope_app.runtime.cores import Allowance
from metricscope_app.runtime.failure import error_message
from metricscope_app.state.asked import SEARCH_PAGE
from metricscope_app.state.search.answers import Advice, Pooled
from metricscope_app.state.search.corpus import Corpus
from metricscope_app.state.search.searching import search_of
from metricscope_app.state.store import Store

#: Every page reorders its results after each round, so rounds are at least this far apart.
_SECONDS_BETWEEN = 0.4


class Pool:
    """Merges everyone's marks on one sample, learns from them once, and shows that on all pages.

    Only marks between two items of the sample are taken: never one on an upload, a dropped file or
    a typed sentence. Each person has one vote on a pair.
    """

    def __init__(self, pages: Mapping[Store, Visitor]) -> None:
        self._pages, self._allowance = pages, Allowance()
        #: While marks are pooled: the sample's run, its key, and whether its labels are used.
        self._sample: tuple[Spec, str, bool] | None = None
        self._marks: dict[Visitor, Marks] = {}
        self._changed = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._pooled: Pooled | None = None

    def enter(self, store: Store, visitor: Visitor, by_link: bool) -> None:
        """Add a page. It goes to the pooled sample, unless it came `by_link` to somewhere else."""
        search = search_of(store)
        search.param.update(pooled=self._pooled, pool=self if visitor.teacher else None)
        search.param.watch(lambda event: self._collect(store, visitor), "notes")
        if not by_link:
            self._bring(store)

    def start(self, store: Store) -> None:
        """Pool the marks on the sample that this page searches, and send everyone to it."""
        search = search_of(store)
        if not (search.ready and search.source.sample):
            raise InputError("Marks can be pooled on a sample, once its search is ready.")
        self.stop()
        self._sample = store.shown.origin.spec, search.source.key, search.use_labels
        for page, visitor in self._pages.items():
            self._collect(page, visitor)
            page.act(self._bring, page)
        self._task = asyncio.create_task(self._learn(store, search.source.key, search.corpus))

    def stop(self) -> None:
        """Give everyone their own distance back. Their marks stay theirs."""
        if self._task is not None:
            self._task.cancel()
        self._sample, self._task, self._marks = None, None, {}
        self._publish(None)

    def _bring(self, store: Store) -> None:
        if self._sample is not None:
            spec, _, use_labels = self._sample
            if store.asked.dataset is not None or store.asked.spec.data != spec.data:
                store.open(spec)
            search_of(store).param.update(opened=None, section="search", use_labels=use_labels)
            store.asked.page = SEARCH_PAGE

    def _collect(self, store: Store, visitor: Visitor) -> None:
        if self._sample is not None and (notes := search_of(store).kept.get(self._sample[1])):
            self._marks[visitor] = notes.marks
            self._changed.set()

    async def _learn(self, starter: Store, key: str, corpus: Corpus) -> None:
        try:
            while True:
                self._changed.clear()
                self._publish(
                    await self._allowance.run(_taught, key, corpus, [*self._marks.values()])
                )
                await asyncio.sleep(_SECONDS_BETWEEN)
                await self._changed.wait()
        except Exception as error:
            message = error_message(error, "Pooling", "Start it again.")
            starter.act(partial(search_of(starter).param.update, error=message))
            self.stop()

    def _publish(self, pooled: Pooled | None) -> None:
        self._pooled = pooled
        for store in self._pages:
            store.act(self._show, store)

    def _show(self, store: Store) -> None:
        search_of(store).pooled = self._pooled


def _taught(key: str, corpus: Corpus, people: list[Marks]) -> Pooled:
    among_items = (marks.take((marks.pairs < len(corpus)).all(axis=1)) for marks in people)
    people = [marks for marks in among_items if marks]
    advice = Advice.of(corpus.teacher.with_marks(Marks.merge(people)))
    return Pooled(key, corpus, advice, len(people), len(Marks.disagreements(people)))
