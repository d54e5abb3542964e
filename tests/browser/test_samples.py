"""The page that opens first, and the sample of texts."""

import pytest
from playwright.sync_api import expect

import metricscope as ms

pytestmark = pytest.mark.browser


def test_the_dashboard_opens_on_the_groceries_and_shows_questions_as_text(tab, server):
    page = tab.page
    tab.open(server)
    expect(tab.field("data").locator("option:checked")).to_have_text("Groceries")
    assert page.locator(".query .label").first.inner_text() in ms.load("groceries").y
    tab.choose("data", "Banking questions")
    text = page.locator(".worded .query .text").first
    expect(text).to_be_visible()
    question = text.text_content().removesuffix("…")
    assert any(item.startswith(question) for item in ms.load("banking").items)
    tab.button("Enlarge").click()
    expect(page.locator("dialog canvas")).not_to_have_attribute("data-pictures", "0")


def test_a_saved_link_that_leaves_the_data_out_is_of_the_clothes(tab, server):
    tab.open(f"{server}?n_components=3")
    expect(tab.field("data").locator("option:checked")).to_have_text("Clothes")
