"""The page is laid out for its width."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from metricscope_app.pages.dashboard import PAGES

pytestmark = pytest.mark.browser

_TABS = [*PAGES][::-1]  # which ends on Live
_FAULTS = """(controls, width) => controls.flatMap((control) => {
  const box = control.getBoundingClientRect()
  let scrolls = false
  for (let e = control; e; e = e.parentElement) scrolls ||= getComputedStyle(e).overflowX === "auto"
  const fine = Math.min(box.width, box.height) >= 23.5 && (scrolls || box.right <= width)
  return fine ? [] : [`${control.ariaLabel ?? control.textContent}: ${JSON.stringify(box)}`]
})"""


def assert_names_apart(page):
    boxes = page.locator(".sheet .name").evaluate_all(
        "names => names.map((name) => name.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) == 10
    for a, b in combinations(boxes, 2):
        across = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert across or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_every_tab_fits_a_phone_and_the_map_opens_large(screen):
    page = screen.page
    expect(page.locator('meta[name="viewport"]')).to_have_attribute(
        "content", "width=device-width, initial-scale=1"
    )
    for width in 640, 390:
        page.set_viewport_size({"width": width, "height": 800})
        expect(screen.field("data")).to_be_hidden()
        for title in _TABS:
            tab = page.locator(".tabs").get_by_role("button", name=title)
            tab.click()
            expect(tab).to_have_attribute("aria-pressed", "true")
            controls = page.locator(".output :is(button, select, input):visible")
            expect(controls.nth(len(_TABS))).to_be_visible()
            assert controls.evaluate_all(_FAULTS, width) == [], (width, title)

    screen.button("Show or hide the settings").click()
    expect(screen.field("data")).to_be_in_viewport(ratio=1)
    page.mouse.click(380, 400)
    expect(screen.field("data")).to_be_hidden()

    screen.button("Enlarge").scroll_into_view_if_needed()
    expect(page.locator(".sheet .name").last).to_be_visible()
    assert_names_apart(page)
    screen.button("Enlarge").click()
    canvas = page.get_by_role("dialog").get_by_role("img")
    expect(canvas).not_to_have_attribute("data-pictures", "0")
    assert canvas.bounding_box()["height"] > 600
    assert_names_apart(page)
    canvas.click()
    page.keyboard.press("Escape")
    page.locator(".titles").scroll_into_view_if_needed()
    expect(page.locator(".focus")).to_be_visible()
