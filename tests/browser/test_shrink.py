import pytest
from playwright.sync_api import expect

import metricscope as ms

pytestmark = pytest.mark.browser


def test_a_size_is_picked_on_the_chart_and_downloaded(screen):
    page = screen.page
    screen.choose("data", "Digits")
    screen.button("Shrink").click()
    expect(page.get_by_text("the vectors of digits")).to_be_visible()
    screen.button("Score every size").click()
    expect(page.get_by_text("A size loses nothing if")).to_be_visible()
    page.locator(".size", has_text="DRML, 8 dimensions, binary").click()
    expect(page.get_by_text("Save DRML, 8 dimensions, binary (1 byte)")).to_be_visible()
    with page.expect_download() as download:
        screen.button("Model").click()
    linear = ms.load_model(download.value.path()).linear_map()
    assert (linear.matrix.shape[1], linear.precision) == (8, "binary")
