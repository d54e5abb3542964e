import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_the_switch_follows_the_link_and_the_link_follows_the_switch(tab, server):
    tab.open(f"{server}?data=rods&published=true")
    switch, loss = tab.page.get_by_role("switch"), tab.field("method.loss").locator("select")
    expect(switch).to_be_checked()
    expect(loss).to_have_value("logistic")
    switch.press("Space")
    expect(loss).to_have_value("threshold")
    expect(tab.page).not_to_have_url(re.compile("published"))
