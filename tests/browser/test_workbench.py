import csv

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_pins_and_breakdowns(screen):
    page = screen.page
    plain_start = screen.plotted("roc")
    screen.button("Pin").click()
    expect(page.locator(".pin")).to_contain_text("Step 0 · Rank-1")
    expect(page.locator(".pinned").first).to_be_visible()
    with screen.changing("roc"):
        screen.button("Step").click()
    assert screen.plotted("roc A") == pytest.approx(plain_start)
    screen.type("method.beta", 2)
    expect(page.locator(".pin")).to_contain_text("DRML · β")
    screen.button("Remove pin A").click()
    expect(page.locator(".pinned")).to_have_count(0)

    distance = page.locator(".after .distance").nth(2)
    text = distance.inner_text()
    distance.click()
    expect(page.get_by_text(f"distance {text}, squared")).to_be_in_viewport()
    expect(page.get_by_role("img", name="By pixel")).to_be_visible()
    expect(page.get_by_role("img", name="1: stretch 1.00")).to_be_visible()


def test_compare_and_sweep(screen):
    page = screen.page
    screen.choose("data", "Digits")
    screen.button("Compare").click()
    expect(page.get_by_text("same splits of digits")).to_be_visible()
    screen.button("Clear").click()
    for name in ("Euclidean", "Cosine"):
        screen.button(name).click()
    screen.button("Run comparison").click()
    expect(page.get_by_role("cell", name="3 of 3")).to_have_count(2)
    with page.expect_download() as download:
        screen.button("Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert {row["method"] for row in csv.DictReader(file)} == {"Euclidean", "Cosine"}

    screen.button("Sweep").click()
    page.get_by_label("First setting's values").fill("2, 3")
    screen.button("Run sweep").click()
    expect(page.get_by_role("button", name="(best)")).to_contain_text("%")
    expect(page.locator(".card", has=page.locator(".bk-Figure")).last).to_be_visible()
    page.get_by_role("button", name="(p) = 3").click()
    expect(screen.field("method.n_components").locator("input.number")).to_have_value("3")
    screen.button("Watch it learn").click()
    expect(page.locator(".count")).to_be_visible()
    expect(page.locator(".count")).not_to_have_text("Step 0")
