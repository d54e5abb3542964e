"""The one cancellable task, which does all background work without holding up the event loop.

Work is never queued or cancelled by hand. The owner of a Worker keeps what the visitor has asked
for, and gives a function that looks at this and names the job to be done now. When that function
stops naming the job under way, the job is dropped, and nothing of it reaches the page. So to
cancel or to replace work, change the request and call `wake`.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from operator import is_
from typing import Any, TypeVar

from metricscope_app.runtime.cores import Stopped
from metricscope_app.runtime.failure import error_message
from metricscope_app.runtime.news import News
from metricscope_app.transport.channel import Channel

T = TypeVar("T")

_SECONDS_UNTIL_BUSY = 0.3


class Job:
    """A call of a coroutine function. Two jobs are the same if their arguments are identical.

    `name` is the subject of the message about an unexpected error, such as "The run".
    """

    def __init__(self, name: str, do: Callable[..., Awaitable[None]], *args: Any) -> None:
        self.name, self.do, self.args = name, do, args

    def same_as(self, other: "Job | None") -> bool:
        """Whether `other` is the same work on the same objects."""
        return other is not None and self.do == other.do and all(map(is_, self.args, other.args))


class _Dropped(Exception):
    """The job under way is no longer wanted."""


class Worker:
    """Does one job after another, for as long as there is one and the visitor is connected.

    A job awaits only `wait`, `rest` and `publish`, and must leave the owner's state such that
    `next_job` moves on. Work that stopped with a lost connection resumes when the page is back.

    Parameters
    ----------
    channel
        The way to the visitor's page.
    next_job
        Returns the job to be done now, or None. It is called often, so it must be quick.
    on_error
        Receives a job that raised, and a message for the visitor. It may touch the page.
    on_busy
        Receives the words for a wait that takes long, and "" once the wait is over.
    remedy
        What the visitor can do about an unexpected error.
    """

    def __init__(
        self,
        channel: Channel,
        next_job: Callable[[], Job | None],
        on_error: Callable[[Job, str], object],
        on_busy: Callable[[str], object] = lambda doing: None,
        remedy: str = "",
    ) -> None:
        self._channel, self._next_job = channel, next_job
        self._on_error, self._on_busy, self._remedy = on_error, on_busy, remedy
        self._task: asyncio.Task[None] | None = None
        self._job: Job | None = None
        self._woken = asyncio.Event()
        self._closed = False
        channel.on_mount.append(self.wake)

    @property
    def working(self) -> bool:
        """Whether there is a job under way, or one about to start."""
        return self._task is not None and not self._task.done()

    @property
    def wanted(self) -> bool:
        """Whether the job under way is still the one to be done."""
        return not self._closed and self._job is not None and self._job.same_as(self._next_job())

    def wake(self, *_: object) -> None:
        """Take note that the request may have changed. Call it on the event loop."""
        self._woken.set()
        if self._channel.loop is not None and not (self.working or self._closed):
            self._task = self._channel.loop.create_task(self._work())

    def close(self) -> None:
        """Stop for good, without a change to the page."""
        self._closed = True
        if self._task is not None:
            self._task.cancel()

    async def idle(self) -> None:
        """Wait until there is no work left."""
        while self._task is not None and self.working:
            await self._task

    async def wait(self, future: "asyncio.Future[T]", doing: str = "", patient: bool = True) -> T:
        """The result of work in a thread, unless the job is dropped first.

        With `doing`, the page is told what is going on if the work takes long. If `patient`, such
        work is not dropped before then, so that dragging a slider starts no thread for each notch.
        News from the work itself, such as the size of a download, is always passed on.
        """
        future.add_done_callback(lambda _: self._woken.set())
        news = News.of(future)
        news.on_line = self._woken.set
        loop = future.get_loop()
        due = loop.time() + _SECONDS_UNTIL_BUSY
        try:
            while not future.done():
                if doing and loop.time() < due:
                    if not (patient or self.wanted):
                        raise _Dropped
                    await self.rest(due - loop.time())
                    continue
                if not self.wanted:
                    raise _Dropped
                self._woken.clear()
                line, doing = doing or news.take(), ""
                if line:
                    await self._apply(partial(self._on_busy, line))
                else:
                    await self._woken.wait()
            return future.result()
        finally:
            future.cancel()

    async def rest(self, seconds: float) -> None:
        """Sleep for some seconds, or until `wake` is called."""
        self._woken.clear()
        alarm = asyncio.get_running_loop().call_later(seconds, self._woken.set)
        try:
            await self._woken.wait()
        finally:
            alarm.cancel()

    async def publish(self, change: Callable[[], object], frequent: bool = False) -> None:
        """Make a change where it may touch the page. If the job is not wanted, it ends here.

        `frequent` is as in `Channel.apply`.
        """

        def finish() -> None:
            self._on_busy("")
            change()

        await self._apply(finish, frequent)

    async def _apply(self, change: Callable[[], object], frequent: bool = False) -> None:
        wanted = False

        def if_wanted() -> None:
            nonlocal wanted
            if wanted := self.wanted:
                change()

        await self._channel.apply(if_wanted, frequent)
        if not wanted:
            raise _Dropped

    async def _work(self) -> None:
        while self._channel.connected and (job := self._next_job()):
            self._job = job
            try:
                await self._attempt(job)
            except _Dropped:
                await self._channel.apply(lambda: self._on_busy(""))
            finally:
                self._job = None

    async def _attempt(self, job: Job) -> None:
        try:
            await job.do(*job.args)
        except (_Dropped, Stopped):
            raise _Dropped from None
        except Exception as error:  # whatever it is, the page lives on
            message = error_message(error, job.name, self._remedy)
            await self.publish(lambda: self._on_error(job, message))
