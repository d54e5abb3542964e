"""One slow call that a visitor has asked for, such as reading a file, made in a thread."""

from collections.abc import Callable
from typing import TypeVar

import param

from metricscope_app.runtime.cores import Allowance
from metricscope_app.runtime.worker import Job, Worker
from metricscope_app.transport.channel import Channel

T = TypeVar("T")


class BackgroundCall(param.Parameterized):
    """One call at a time. Starting another drops the result of the last."""

    doing = param.String("", doc="What is under way, in words.")
    error = param.String("", doc="Why the last call failed, and the remedy.")

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._job: Job | None = None
        self._allowance = Allowance(slow=True)
        self.worker = Worker(
            channel, lambda: self._job, lambda job, error: self.cancel(error), self._show_news
        )

    def start(self, doing: str, work: Callable[[], T], then: Callable[[T], object]) -> None:
        """Call `work` in a thread, and `then` with its result where it may touch the page."""
        # The token tells this call from an earlier one with the same arguments.
        self._job = Job(doing, self._call, work, then, object())
        self.param.update(doing=doing, error="")
        self.worker.wake()

    def cancel(self, error: str = "") -> None:
        """Drop the call under way, perhaps with a reason."""
        self._job = None
        self.param.update(doing="", error=error)
        self.worker.wake()

    def _show_news(self, line: str) -> None:
        if line:
            self.doing = line

    async def _call(self, work: Callable[[], T], then: Callable[[T], object], _: object) -> None:
        result = await self.worker.wait(self._allowance.run(work))

        def finish() -> None:
            self._job = None
            then(result)
            if self._job is None:  # or else `then` has started the next call
                self.doing = ""

        await self.worker.publish(finish)
