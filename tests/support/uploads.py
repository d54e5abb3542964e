"""A visitor to the Your data page, without a browser."""

from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.pages.your_data.page import Corrections, Drop, ReadingPreview
from metricscope_app.state.asked import SPEEDS
from metricscope_app.uploads.upload import Upload


def stored(disk):
    return sorted(path.name for path in disk.rglob("*") if path.is_file())


class Visitor:
    """Does what the page's scripts do."""

    def __init__(self):
        self.dashboard = Dashboard()
        self.store = self.dashboard.store
        self.upload = Upload(self.store)
        self.zone, self.preview = Drop(self.upload), ReadingPreview(self.upload)
        self.menus = Corrections(self.upload)

    async def drop(self, files, piece=1000):
        stream = b"".join(files.values())
        self.zone.on_begin(1, [[name, len(data)] for name, data in files.items()])
        for offset in range(0, len(stream) or 1, piece):
            self.zone.on_piece(1, offset, stream[offset : offset + piece])
            await self.upload.background.worker.idle()
        return self.preview.content()

    async def do(self, action, *arguments):
        getattr(self.preview, f"on_{action}")(*arguments)
        await self.upload.background.worker.idle()
        return self.preview.content()

    async def train(self):
        self.store.asked.speed = SPEEDS[-1]
        self.preview.on_train()
        await self.dashboard.runner.worker.idle()
        assert self.store.at_end, self.store.shown.error

    @property
    def features(self):
        return self.upload.findings.preview.dataset.feature_names
