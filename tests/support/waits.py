"""Holds up work in a thread, so that a test can act while it is under way."""

import asyncio
import threading
from contextlib import contextmanager

import pytest

from metricscope_app.runtime import worker
from tests.support.dashboards import content

#: In seconds. Only a failure takes this long.
PATIENCE = 60


class Gate:
    """Its first caller is held until the test is over."""

    def __init__(self):
        self.entered, self.opened, self.left = (threading.Event() for _ in range(3))

    def hold(self):
        if not self.entered.is_set():
            self.entered.set()
            self.opened.wait(PATIENCE)
            self.left.set()

    async def reached(self):
        assert await asyncio.to_thread(self.entered.wait, PATIENCE)


@contextmanager
def stuck(owner, name, seconds_until_busy=0):
    """The next call of `owner.name` lasts for the whole block, which must not wait for it."""
    gate, original, finished = Gate(), getattr(owner, name), threading.Event()

    def held(*args):
        gate.hold()
        try:
            return original(*args)
        finally:
            if gate.left.is_set():
                finished.set()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, held)
        patch.setattr(worker, "_SECONDS_UNTIL_BUSY", seconds_until_busy)
        try:
            yield gate
            assert gate.entered.is_set() and not gate.left.is_set()
        finally:
            gate.opened.set()
        assert finished.wait(PATIENCE)


async def busy(store, gate):
    """The page's status, once the work is stuck and the page offers Cancel."""
    told = asyncio.Event()
    store.shown.param.watch(lambda event: told.set(), "busy")
    await gate.reached()
    while not store.shown.busy:
        told.clear()
        await asyncio.wait_for(told.wait(), PATIENCE)
    return content("transport", store)["status"]
