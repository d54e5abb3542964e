"""A relay on loopback between a browser and a server, whose connections a test can cut."""

import asyncio
from contextlib import contextmanager, suppress
from threading import Thread


class Relay:
    """Listens on `port`, and passes everything on to the port `target`."""

    def __init__(self):
        self.target = None
        self._loop = asyncio.new_event_loop()
        self._flowing, self._refusing = asyncio.Event(), False
        self._flowing.set()
        self._writers, self._dead = set(), set()

    def __enter__(self):
        self._thread = Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        listening = asyncio.start_server(self._serve, "127.0.0.1", 0)
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"http://localhost:{self.port}"
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @contextmanager
    def cut(self, how):
        """No bytes pass within the block.

        "closed": both ends see their connections close, and new ones are refused.
        "stalled": neither end is told, and afterwards the connections carry on.
        "dead": neither end is told, and only new connections work afterwards.
        """
        self._loop.call_soon_threadsafe(self._cut, how)
        yield
        self._loop.call_soon_threadsafe(self._restore)

    def _cut(self, how):
        self._refusing = how == "closed"
        self._flowing.clear()
        if how == "dead":
            self._dead |= self._writers
        for writer in self._writers if how == "closed" else ():
            writer.transport.abort()

    def _restore(self):
        self._refusing = False
        self._flowing.set()

    async def _stop(self):
        self._server.close()
        self._cut("closed")
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _serve(self, reader, writer):
        with suppress(OSError, asyncio.CancelledError):
            if not self._refusing:
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.target)
                self._writers |= {writer, far_writer}
                await asyncio.gather(self._pass(reader, far_writer), self._pass(far_reader, writer))
        if writer not in self._dead:
            writer.close()

    async def _pass(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                await self._flowing.wait()
                if writer not in self._dead:
                    writer.write(data)
                    await writer.drain()
        await self._flowing.wait()
        if writer not in self._dead:
            writer.close()
