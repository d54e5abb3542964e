"""Slow work that one visitor asked for, such as reading a file, done off the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

import param

from metricscope_app.runtime.cores import Share
from metricscope_app.runtime.failure import sentence_for
from metricscope_app.transport.channel import Channel

T = TypeVar("T")


class Chore(param.Parameterized):
    """One piece of work at a time. Starting another drops the result of the last."""

    doing = param.String("", doc="What is under way, in words.")
    error = param.String("", doc="Why the last work failed, and the remedy.")

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._channel, self._share = channel, Share(slow=True)
        self._task: asyncio.Task[None] | None = None

    def start(self, doing: str, work: Callable[[], T], then: Callable[[T], object]) -> None:
        """Call `work` in a thread, and `then` with its result where it may touch the page."""
        self.close()
        self._task = asyncio.ensure_future(self._run(work, then), loop=self._channel.loop)
        self.param.update(doing=doing, error="")

    def cancel(self, error: str = "") -> None:
        """Drop the work under way, perhaps with a reason."""
        self.close()
        self.param.update(doing="", error=error)

    def close(self) -> None:
        """Drop the work under way, without a word to the page."""
        if self._task is not None:
            self._task.cancel()
        self._task = None

    async def idle(self) -> None:
        """Wait until there is no work left."""
        while self._task is not None:
            await asyncio.wait([self._task])

    async def _run(self, work: Callable[[], T], then: Callable[[T], object]) -> None:
        task, error = asyncio.current_task(), ""
        try:
            result = await self._share.run(work)
        except Exception as failure:  # whatever it is, the page lives on
            error = sentence_for(failure, self.doing)

        def finish() -> None:
            if self._task is task:
                self._task = None
                if not error:
                    then(result)
                if self._task is None:  # or else `then` has started the next piece
                    self.param.update(doing="", error=error)

        await self._channel.apply(finish)
