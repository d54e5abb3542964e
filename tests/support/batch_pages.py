"""The Compare and Sweep pages, driven without a browser."""

from dataclasses import replace

from tests.support.dashboards import shown, started


async def send(page, *message):
    """Send a message as the page's script would, and wait for all that comes of it."""
    page.receive(list(message))
    await page.store.channel.apply(lambda: None)
    await page.runner.worker.idle()


async def opened(kind, spec, dataset=None):
    store, runner = await started(replace(spec, seed=100), dataset)
    assert not store.shown.error
    page = kind(store)
    assert shown(page.form) is None  # nothing is made for a page that is not on show
    store.asked.page = page.title
    return page, runner
