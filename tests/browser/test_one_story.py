"""The Live tab never says two things at once."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def counts(page):
    """The gallery's counts, by the names of its filters."""
    chips = page.locator(".tools .row .chip").all_inner_texts()
    return {name: int(n.replace(",", "")) for name, n in (chip.rsplit(" ", 1) for chip in chips)}


def assert_gallery_gives_the_tile(page):
    tile, found = page.locator(".validation .tile").first.inner_text(), counts(page)
    now, before = map(float, re.findall(r"([\d.]+)%", tile)[:2])
    gain = 100 * (found["Fixed"] - found["Broken"]) / found["All"]
    assert now - before == pytest.approx(gain, abs=0.101)
    return found


def test_tiles_and_gallery_count_the_same_searches(tab, server):
    page = tab.page
    tab.open(f"{server}?data=emg&max_iter=4&tolerance=0")
    scores = page.locator(".validation")
    expect(scores).to_contain_text(re.compile(r"\d+ of 300 queries"))
    expect(scores.locator(".tile").first).to_contain_text(re.compile(r"PCA \d.*plain \d"))
    expect(page.get_by_text("Before: PCA to")).to_be_visible()
    tab.button("Step").click()
    tab.wait_for_step(1)
    live = assert_gallery_gives_the_tile(page)

    page.locator(".after .picture").first.click()  # a training item, and so none of the queries
    expect(page.locator(".focus")).to_be_visible()
    assert counts(page) == live

    tab.button("Play").click()
    expect(scores).to_contain_text("all 300 queries")
    expect(tab.button("All 300")).to_be_visible()
    assert_gallery_gives_the_tile(page)

    tab.choose("data", "Faces")
    expect(scores).to_contain_text("single-shot")
    tab.wait_for_step(0)
    tab.button("Step").click()
    tab.wait_for_step(1)
    assert assert_gallery_gives_the_tile(page)["Fixed"] > 0

    page.reload()  # the pictures, which were sent once, are sent again
    expect(page.locator(".after .picture").last).to_have_css("background-image", re.compile("jpeg"))
    expect(page.locator(".after .label").last).not_to_be_empty()


def test_a_box_holds_the_value_in_use_or_says_that_it_does_not(tab, server):
    page = tab.page
    tab.open(f"{server}?data=rods&loss=threshold&beta=2")
    for name, typed, value in [
        ("n_pairs", "3,000", "3000"),
        ("n_pairs", "1 500", "1500"),
        ("beta", "0,5", "0.5"),
        ("beta", "1.250", "1.25"),
        ("regularization", "1,234.5", "1234.5"),
    ]:
        tab.type(f"method.{name}", typed)
        expect(page).to_have_url(re.compile(rf"{name}={value}(&|$)"))
        expect(tab.field(f"method.{name}").locator("input.number")).to_have_value(value)

    beta = tab.field("method.beta")
    box, message = beta.locator("input.number"), beta.get_by_role("alert")
    for typed, words in [
        ("2,000", "could mean 2000 or 2"),
        ("1e40", "Sharpness cannot be “1e40”. Use a number from"),
        ("", "cannot be empty"),
        ("abc", "Sharpness cannot be “abc”"),
    ]:
        tab.type("method.beta", typed)
        expect(message).to_contain_text(words)
    tab.play()
    expect(box).to_have_attribute("aria-invalid", "true")
    expect(message).to_contain_text("It is still 1.25.")
    box.press("Escape")
    expect(box).to_have_value("1.25")
    expect(message).to_be_hidden()

    tab.type("method.n_pairs", "2.5")
    expect(tab.field("method.n_pairs").get_by_role("alert")).to_contain_text("a whole number")


def test_nothing_is_left_over_from_an_earlier_run(tab, server):
    page = tab.page
    tab.open(f"{server}?data=digits&max_iter=77")
    page.get_by_label("Speed").select_option(label="Full speed")
    tab.button("Auto-tune").click()
    tab.button("Reset").click()
    expect(tab.button("Auto-tune")).to_be_visible()
    expect(page.get_by_text("Candidate", exact=True)).to_be_hidden()

    tab.button("Auto-tune").click()
    expect(tab.button("Replay")).to_be_visible()
    expect(page).not_to_have_url(re.compile("max_iter=77"))
    tab.type("method.n_components", 4)
    expect(page).to_have_url(re.compile("max_iter=77"))
    expect(page.locator("summary", has_text="Advanced")).to_contain_text("steps 77")

    with tab.changing("roc"):
        tab.choose("method", "KISSME")
    expect(
        page.get_by_role("status").filter(has_text=re.compile("closed form", re.I))
    ).to_be_visible()
    closed_form = tab.plotted("roc")
    with tab.changing("roc ghost"):
        tab.choose("method", "NCA")
    assert tab.plotted("roc ghost") == closed_form

    page.get_by_text("Features and split").click()
    height, menu = tab.field("descriptor.height").locator("input.number"), tab.field("descriptor")
    menu.locator("select").select_option(index=2)
    expect(height).not_to_have_value("8")
    menu.locator("select").select_option(index=0)
    expect(height).to_have_value("8")
    expect(menu).to_contain_text("64 features")
