"""One visitor's search: what they have asked for, and the work that answers it."""

from collections.abc import Callable
from copy import copy
from functools import partial

import numpy as np
import param

from metricscope.data.dataset import Dataset
from metricscope.errors import InputError
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.teaching.teacher import Teacher
from metricscope_app.runtime.background_call import BackgroundCall
from metricscope_app.runtime.cores import Allowance
from metricscope_app.runtime.worker import Job, Worker
from metricscope_app.state.asked import SEARCH_PAGE
from metricscope_app.state.search import sources
from metricscope_app.state.search.answers import Advice, Answer, Pooled
from metricscope_app.state.search.corpus import CHECKS, Corpus
from metricscope_app.state.search.new_items import NewItem
from metricscope_app.state.search.notes import Notes
from metricscope_app.state.search.sources import Source
from metricscope_app.state.store import Store

_REQUESTS = ("source", "notes", "query", "section", "pooled", "alone", "error")
#: A verdict takes several fits, which are wasted if the next mark is about to come.
_SECONDS_UNTIL_ADVICE = 0.3


def search_of(store: Store) -> "Searching":
    """The visitor's search."""
    return store.part(Searching)


class Searching(param.Parameterized):
    """It searches the store's data, or a saved model that was opened here.

    It only ever reads the store, so marks cannot reach the run or its held-out scores.
    """

    source = param.Parameter(doc="The Source of what is searched, or None while there is none.")
    opened = param.Parameter(doc="The Source of a saved model, which stands in for the data.")
    use_labels = param.Boolean(True, doc="Whether marks add to what the labels teach.")
    notes = param.Parameter(Notes(), doc="The visitor's marks on the source's items.")
    query = param.Parameter(doc="An item's number or a NewItem. None until there is a corpus.")
    section = param.Selector(objects=["search", *CHECKS], doc="What the page shows.")
    alone = param.Boolean(False, doc="Whether it is shown outside its tab, as in a notebook.")
    pooled = param.Parameter(doc="In a room, the Pooled marks of everyone, or None.")
    pool = param.Parameter(doc="On the teacher's page of a room, the Pool to start and stop.")

    corpus = param.Parameter(doc="The newest Corpus of these items, or None.")
    answer = param.Parameter(doc="The newest Answer on these items, or None.")
    advice = param.Parameter(doc="The newest Advice on these items, or None.")
    findings = param.Parameter(doc="(section, its Findings), or None.")
    doing = param.String("", doc="What is taking long, in words.")
    error = param.String("", doc="What went wrong and the remedy, in words.")

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        # Answers have their own allowance, so that they never wait behind slower work.
        self._answers, self._background = Allowance(), Allowance()
        #: Reads new queries and models.
        self.reading = BackgroundCall(store.channel)
        self.worker = Worker(
            store.channel, self._next_job, self._fail, lambda doing: self.param.update(doing=doing)
        )
        #: The Notes of this visit, by their sources' keys.
        self.kept: dict[str, Notes] = {}
        self._prepared: Source | None = None
        self._failed: Job | None = None
        self._data: Dataset | None = None
        self._rng = np.random.default_rng()
        self.param.watch(self.worker.wake, list(_REQUESTS))
        self.param.watch(lambda *events: self._follow(), ["opened", "use_labels", "alone"])
        store.watch(self._follow, ["dataset", "run", "page"])
        self._follow()

    @property
    def active(self) -> bool:
        """Whether the page is on show. Otherwise, no work is done."""
        return self.alone or self.store.asked.page == SEARCH_PAGE

    @property
    def ready(self) -> bool:
        """Whether `corpus` is that of `source`."""
        return self.source is not None and self._prepared is self.source

    @property
    def room_marks(self) -> Pooled | None:
        """The room's pooled marks, if they are on the items that are searched here."""
        return self.source and self._pooled_on(self.source)

    @property
    def has_marks(self) -> bool:
        """Whether the store's data have been marked by the visitor, by their room or in a file."""
        if self.store.shown.run is not None and self.store.shown.study.marks:
            return True
        source = self.source_of_data() if self.kept or self.pooled else None
        return source is not None and bool(self._marks_on(source))

    def source_of_data(self) -> Source | None:
        """The Source of the store's data, whether or not a saved model is open."""
        store, shown = self.store, self.store.shown
        if store.asked.unlabelled:
            return sources.of_data(store.asked.dataset)
        if shown.run is None:
            return None
        if not self.use_labels:
            study = shown.study
            return sources.of_data(study.dataset, shown.origin.dataset is None, study.marks)
        ended = store.at_end and partial(Model.from_run, copy(shown.run), store.step_to_keep)
        return sources.of_run(shown.origin, ended or None)

    def taught(self, source: Source | None = None) -> Callable[[], Teacher]:
        """A function, for any thread, that gives the teacher with the marks as they are now."""
        if (source := source or self.opened or self.source_of_data()) is None:
            raise InputError(f"There is nothing to search yet. {self.store.shown.error}".strip())
        if (pooled := self._pooled_on(source)) is not None:
            return lambda: pooled.advice.teacher
        notes = self.kept.get(source.key, Notes())
        return lambda: notes.teach(source.corpus())

    def _pooled_on(self, source: Source) -> Pooled | None:
        pooled = self.pooled
        return pooled if pooled and source.key == pooled.key else None

    def _marks_on(self, source: Source) -> int:
        if (pooled := self._pooled_on(source)) is not None:
            return len(pooled.advice.teacher.marks)
        return len(self.kept.get(source.key, Notes()).marks)

    def pick(self, item: int | None = None) -> None:
        """Make an item the query; by default, a random one."""
        if self.corpus is not None and (item is None or item in range(len(self.corpus))):
            if item is None:
                others = self.corpus.unseen[self.corpus.unseen != self.query]
                item = self._rng.choice(others if len(others) else len(self.corpus))
            self.reading.cancel()
            self.param.update(query=int(item), section="search", error="")

    def ask(self, doing: str, read: Callable[[Corpus], NewItem]) -> None:
        """Make a new item the query, once it has been read and described."""
        if not self.ready:
            raise InputError("The items are still being prepared. Try again in a moment.")
        self.error = ""
        self.reading.start(
            doing,
            partial(read, self.corpus),
            lambda item: self.param.update(query=item, section="search"),
        )

    def mark(self, query: int | NewItem, item: int, alike: bool | None) -> None:
        """Judge a pair; or given None, take its mark away."""
        known = range(len(self.corpus or ()))
        if item in known and item != query and (isinstance(query, NewItem) or query in known):
            self.keep(self.notes.mark(query, item, alike, len(known)))

    def keep(self, notes: Notes) -> None:
        """Make these the visitor's marks on the items that are searched."""
        if self.source is not None:
            self.kept[self.source.key] = notes
            self.param.update(notes=notes, error="")

    def open_model(self, name: str, read: Callable[[], Model]) -> None:
        """Search a saved model's items, in place of the data."""

        def work(shown: Dataset | None) -> Source:
            source = sources.of_model(read(), name, shown)
            source.corpus()
            return source

        self.error = ""
        self.reading.start(
            "Opening the model",
            partial(work, self._data),
            lambda source: self.param.update(opened=source, section="search"),
        )

    def _follow(self) -> None:
        """Take up the store's data and run. Other data close a saved model."""
        asked, study = self.store.asked, self.store.shown.study
        data = asked.dataset if asked.unlabelled else study and study.dataset
        if data is not self._data:
            self._data, self.opened = data, None
        if not self.active:
            return
        source = self.opened or self.source_of_data()
        if source is self.source:
            self.worker.wake()
        elif source and self.source and source.key == self.source.key:
            self.param.update(source=source, error="")
        else:
            self.reading.cancel()
            notes = self.kept.get(source.key, Notes()) if source else Notes()
            results = dict.fromkeys(["query", "corpus", "answer", "advice", "findings"])
            self.param.update(source=source, notes=notes, error="", **results)

    def _next_job(self) -> Job | None:
        job = self._lacking() if self.active and self.source is not None else None
        # A job that has failed is tried again once its message is gone.
        return None if job is None or (self.error and job.same_as(self._failed)) else job

    def _lacking(self) -> Job | None:
        if not self.ready or self.corpus is None:
            return Job("The search", self._prepare, self.source)
        if self.section != "search":
            done = self.findings and self.findings[1] is self.corpus.findings.get(self.section)
            return None if done else Job("The check", self._check, self.corpus, self.section)
        pooled, answer = self.room_marks, self.answer
        corpus, taught_by = (pooled.corpus, pooled) if pooled else (self.corpus, self.notes)
        asked = corpus, taught_by, self.query
        if answer is None or (answer.corpus, answer.taught_by, answer.query) != asked:
            # While the room marks, a newer Pooled must not drop the answer that is under way.
            return Job("The search", self._answer, corpus, self.query, not pooled and self.notes)
        if self.advice is None or self.advice.teacher is not answer.teacher:
            return Job("The verdict", self._advise, answer.teacher)
        return None

    async def _prepare(self, source: Source) -> None:
        doing, corpus = "Preparing the search", None
        while corpus is None:
            corpus = await self.worker.wait(self._background.run(source.turn, uses=source), doing)
            if corpus is None and not self.doing:
                await self.worker.publish(lambda: self.param.update(doing=doing))

        def show() -> None:
            self._prepared, query = source, self.query
            stale = isinstance(query, NewItem) and query.described_by != corpus.described_by
            if query is None or stale:
                query = int(np.random.default_rng(0).choice(corpus.unseen))
            self.param.update(corpus=corpus, query=query)

        await self.worker.publish(show)

    async def _answer(self, corpus: Corpus, query: int | NewItem, notes: Notes | bool) -> None:
        pooled = self.room_marks
        work = self._answers.run(Answer.of, corpus, pooled or notes, query, self.answer)
        answer = await self.worker.wait(work)
        advice = {"advice": pooled.advice} if pooled else {}
        await self.worker.publish(lambda: self.param.update(answer=answer, **advice))

    async def _advise(self, teacher: Teacher) -> None:
        if self.advice is not None:
            await self.worker.rest(_SECONDS_UNTIL_ADVICE)
        if self.worker.wanted:
            advice = await self.worker.wait(self._background.run(Advice.of, teacher))
            await self.worker.publish(lambda: self.param.update(advice=advice))

    async def _check(self, corpus: Corpus, section: str) -> None:
        work = self._background.run(corpus.check, section, uses=id(corpus.findings))
        findings = await self.worker.wait(work, "Checking the items")
        await self.worker.publish(lambda: self.param.update(findings=(section, findings)))

    def _fail(self, job: Job, message: str) -> None:
        self._failed, self.error = job, message
