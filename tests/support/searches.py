"""The Search page, worked without a browser."""

import asyncio
import base64
import json

from metricscope_app.pages.search.finder.finder import Finder
from metricscope_app.pages.search.keeper import MarkKeeper
from metricscope_app.pages.search.results.results import Results
from metricscope_app.pages.search.results.review import Review
from metricscope_app.pages.search.toolbar import Toolbar
from metricscope_app.state.search.searching import search_of
from tests.support.dashboards import shown, started


class SearchPage:
    def __init__(self, store, runner):
        self.store, self.runner, self.search = store, runner, search_of(store)
        views = (view(store) for view in (Toolbar, Finder, Results, Review, MarkKeeper))
        self.toolbar, self.finder, self.results, self.review, self.keeper = views

    @classmethod
    async def open(cls, spec, dataset=None):
        page = cls(*await started(spec, dataset))
        page.store.asked.page = "Search"
        await page.settled()
        return page

    async def settled(self):
        calls = self.search.reading, self.finder.filtering, self.toolbar.background
        workers = [self.runner.worker, self.search.worker, *(call.worker for call in calls)]
        await asyncio.sleep(0)
        while any(worker.working for worker in workers):
            for worker in workers:
                await worker.idle()
            await asyncio.sleep(0)

    async def send(self, view, *message):
        view.receive(message)
        await self.settled()

    async def drop(self, name, data):
        await self.send(self.finder, "begin", 1, [[name, len(data)]])
        await self.send(self.finder, "piece", 1, 0, data)

    async def download(self, key, view=None):
        view = view or self.toolbar
        view.on_make(1, key)
        await view.background.worker.idle()
        assert not view.background.error
        return base64.b64decode(json.loads(view.widget.assets)[-1])

    @property
    def seen(self):
        return shown(self.results.widget)

    @property
    def error(self):
        return shown(self.finder.widget)["error"]

    def items(self, side=0):
        return [card["item"] for card in self.seen["sides"][side]]

    async def mark(self, item, alike):
        await self.send(self.results, "mark", self.seen["asked"], item, alike)

    async def teach(self, labels, queries):
        """Mark the first neighbours of some queries, as the labels say."""
        for query in queries:
            await self.send(self.finder, "pick", query)
            for item in self.items()[:8]:
                self.results.on_mark(query, item, bool(labels[item] == labels[query]))
        await self.settled()
