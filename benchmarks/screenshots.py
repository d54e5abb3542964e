"""Record the README's animation, and the manual's picture of the dashboard, in Chromium."""

import argparse
import io
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw
from playwright.sync_api import Locator, expect

import metricscope as ms
from harness.browser import METRICSCOPE_SERVE, Screen, chromium, serving
from harness.search import SearchTab

IMAGES = Path(__file__).parents[1] / "docs" / "images"
#: The steps on show before the last. Most of the learning happens in the first few.
_STEPS = (1, 2, 3, 5, 8, 14, 30)
#: A carton of orange juice, which the plain distance confuses with other cartons.
_QUERY = 174
_QUALITY = 72

#: A picture, and for how many milliseconds it is shown.
Frame = tuple[Image.Image, int]


def configure(parser: argparse.ArgumentParser) -> None:
    """There are no flags."""


def run(args: argparse.Namespace) -> None:
    """Write docs/images/dashboard.webp and docs/images/dashboard.png."""
    with serving(*METRICSCOPE_SERVE) as address, chromium() as browser:
        screen = Screen(browser, reduced_motion="reduce")
        screen.open(address)
        frames = list(_learning(screen))
        frames[-1][0].save(IMAGES / "dashboard.png", optimize=True)
        frames += _marking(screen)
    first, *rest = (picture for picture, _ in frames)
    first.save(
        IMAGES / "dashboard.webp",
        append_images=rest,
        duration=[duration for _, duration in frames],
        quality=_QUALITY,
        minimize_size=True,
    )


def _learning(screen: Screen) -> Iterator[Frame]:
    yield _pointing(_shot(screen), screen.button("Play")), 1200
    for step in _STEPS:
        while (now := screen.step) < step:
            screen.button("Step").click()
            screen.wait_for_step(now + 1)
        yield _shot(screen), 350
    screen.page.get_by_label("Speed").select_option(label="Full speed")
    screen.button("Play").click()
    expect(screen.button("Replay")).to_be_visible()
    yield _shot(screen), 2000


def _marking(screen: Screen) -> Iterator[Frame]:
    """The sample's labels stand in for a person, who marks a wrong and a right result in turn."""
    search, labels = SearchTab(screen), ms.load("groceries").y
    screen.button("Search").click()
    search.wait()
    screen.page.get_by_label("Use the labels").uncheck()
    expect(screen.page.get_by_role("region", name="Before learning")).to_be_hidden()
    search.pick(str(_QUERY), _QUERY)
    yield (picture := _shot(screen)), 1200
    for alike in (False, True, False):
        fitting = [item for item in search.unmarked() if (labels[item] == labels[_QUERY]) == alike]
        item = fitting[-1 if alike else 0]
        button = search.card(item).get_by_label("Alike" if alike else "Different", exact=True)
        yield _pointing(picture, button), 900
        search.mark(item, alike)
        yield (picture := _shot(screen)), 900
    yield picture, 2000


def _shot(screen: Screen) -> Image.Image:
    """The screen, once two pictures of it in a row are equal."""
    screen.page.mouse.move(0, 0)
    before, now = b"", screen.page.screenshot()
    while now != before:
        screen.page.wait_for_timeout(800)
        before, now = now, screen.page.screenshot()
    return Image.open(io.BytesIO(now)).convert("RGB")


def _pointing(picture: Image.Image, button: Locator) -> Image.Image:
    """A copy with a ring round the button that is about to be pressed."""
    box, ringed = button.bounding_box(), picture.copy()
    assert box is not None
    x, y = box["x"], box["y"]
    corners = x - 7, y - 7, x + box["width"] + 7, y + box["height"] + 7
    ImageDraw.Draw(ringed).rounded_rectangle(corners, 12, outline="#e69f00", width=5)
    return ringed
