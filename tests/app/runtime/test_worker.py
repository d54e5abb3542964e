"""The task that does all background work: what it publishes, drops and resumes."""

import asyncio

from metricscope.errors import InputError
from metricscope_app.runtime.cores import Allowance
from metricscope_app.runtime.worker import Job, Worker
from metricscope_app.transport.channel import Channel
from tests.support.dashboards import on_a_loop
from tests.support.waits import Gate


class Queue:
    """Calls the first of its functions in a thread, and keeps the result or the message."""

    def __init__(self, *calls):
        self.calls, self.results, self.channel = list(calls), [], Channel()
        self.worker = Worker(
            self.channel, self.next_job, lambda job, message: self.keep(message), remedy="Retry."
        )
        self.worker.wake()

    def next_job(self):
        return Job("The call", self.call, self.calls[0]) if self.calls else None

    async def call(self, function):
        result = await self.worker.wait(Allowance().run(function))
        await self.worker.publish(lambda: self.keep(result))

    def keep(self, result):
        self.calls.pop(0)
        self.results.append(result)


def refuse():
    raise InputError("Too large.")


@on_a_loop
async def test_a_failure_is_a_message_and_the_next_job_runs(caplog):
    queue = Queue(refuse, lambda: 1 / 0, int)
    await queue.worker.idle()
    unexpected = "The call failed with ZeroDivisionError. Retry. The log has the details."
    assert queue.results == ["Too large.", unexpected, 0] and len(caplog.records) == 1


@on_a_loop
async def test_a_job_that_ends_after_it_was_replaced_publishes_nothing():
    gate = Gate()
    queue = Queue(gate.hold)
    await gate.reached()
    queue.calls[0] = int  # without `wake`, so the worker notices only when the result is there
    gate.opened.set()
    await queue.worker.idle()
    assert queue.results == [0]


@on_a_loop
async def test_work_stops_with_the_connection_and_resumes_when_the_page_is_back(monkeypatch):
    queue = Queue(int, str)
    with monkeypatch.context() as patch:
        patch.setattr(Channel, "connected", property(lambda channel: not queue.results))
        await queue.worker.idle()
    assert queue.results == [0]
    for wake in queue.channel.on_mount * 2:
        wake()
    await queue.worker.idle()
    assert queue.results == [0, ""]


@on_a_loop
async def test_a_closed_worker_stays_closed():
    queue = Queue(int)
    queue.worker.close()
    await asyncio.sleep(0)
    queue.worker.wake()
    assert not queue.worker.working and not queue.results
