import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_play_pause_step_scrub_and_click(screen):
    page = screen.page
    for title in ("Cost", "ROC", "CMC"):
        expect(page.get_by_role("heading", name=title)).to_be_in_viewport()
    expect(page.locator(".after").nth(1)).to_be_in_viewport(ratio=1)
    expect(screen.field("method.kernel")).to_be_in_viewport(ratio=1)

    start = screen.plotted("roc")
    with screen.changing("roc"):
        screen.button("Step").click()
    screen.wait_for_step(1)
    page.get_by_label("Speed").select_option("2")
    screen.play()
    screen.button("Pause").click()
    expect(page.get_by_text("Paused")).to_be_visible()
    costs = screen.plotted("cost")
    assert len(costs) > 2 and costs[-1] < costs[0]

    page.get_by_label("Timeline").press("Home")
    screen.wait_for_step(0)
    assert screen.plotted("roc") == start

    neighbour = page.locator(".after .picture").first
    item = neighbour.get_attribute("data-item")
    neighbour.click()
    expect(page.locator(".focus .query .picture")).to_have_attribute("data-item", item)
    page.get_by_role("img", name="Map").click()
    expect(page.locator(".focus .query .picture")).not_to_have_attribute("data-item", item)

    screen.button("Score on test").click()
    expect(page.locator(".test")).to_contain_text("Test, step 0")


def test_the_keyboard_alone_and_a_cancelled_auto_tune(screen):
    page, keys = screen.page, screen.page.keyboard

    def tab_to(control, key="Tab"):
        for _ in range(60):
            keys.press(key)
            if control.evaluate("element => element.matches(':focus')"):
                return
        pytest.fail("The keyboard does not reach it.")

    tab_to(screen.button("Play"))
    keys.press("Space")
    expect(page.locator(".count")).not_to_have_text("Step 0")
    keys.press("Space")
    expect(page.get_by_text("Paused")).to_be_visible()

    p = screen.field("method.n_components")
    before = int(p.locator("input.number").input_value())
    tab_to(p.get_by_role("slider"), "Shift+Tab")
    with screen.restarting():
        for _ in range(5):  # without waiting for the server, whose answers must not undo any
            keys.press("ArrowRight")
    expect(page).to_have_url(re.compile(rf"n_components={before + 5}\b"))
    expect(p.get_by_role("slider")).to_be_focused()

    screen.button("Auto-tune").click()
    screen.button("Cancel auto-tune").click()
    expect(page.get_by_text("Cancelled")).to_be_visible()
    expect(p.locator("input.number")).to_have_value(str(before + 5))
    screen.button("Step").click()
    screen.wait_for_step(1)


def test_each_setting_restarts_a_playing_run(screen):
    page = screen.page
    screen.choose("data", "Digits")
    expect(screen.field("data")).to_contain_text("handwritten")
    screen.wait_for_step(0)
    page.get_by_label("Speed").select_option("2")
    screen.play()
    with screen.restarting():
        screen.field("method.n_components").get_by_role("slider").press("ArrowRight")
    assert len(screen.plotted("cost ghost")) > 1
    for name, value in (("n_pairs", 700), ("beta", 1.5)):
        with screen.restarting():
            screen.type(f"method.{name}", value)
    with screen.changing("cost ghost"):  # the Burg term is 0 at step 0, whatever its weight
        expect(page.locator(".count")).not_to_have_text("Step 0")
        screen.type("method.regularization", 3)
    with screen.restarting():
        screen.choose("method.kernel", "rbf")
    expect(screen.button("Pause")).to_be_visible()

    with screen.restarting():
        screen.choose("method.kernel", "None")
    screen.type("method.n_components", 9999)
    expect(page.get_by_role("alert")).to_contain_text("Use a whole number from 1 to 64")
    with screen.restarting():
        screen.field("method.n_components").get_by_role("button", name="None").click()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_set_to_set_and_subspaces(screen):
    page = screen.page
    page.set_viewport_size({"width": 1366, "height": 1300})
    screen.choose("data", "Sets of clothes as subspaces")
    expect(screen.field("data")).to_contain_text("subspaces.")
    screen.choose("method", "kDRML")
    expect(screen.field("method.kernel").locator("select")).to_have_value("projection")
    screen.wait_for_step(0)
    with screen.changing("roc"):
        screen.button("Step").click()
    page.locator(".query .picture").first.click()
    expect(page.locator(".root:has(> small:text('Inside the query')) .picture")).to_have_count(12)

    screen.choose("data", "Japanese vowels")
    expect(screen.field("data")).to_contain_text("utterances")
    screen.choose("method", "Set-to-set")
    expect(page.get_by_text("Manifold 1")).to_be_visible()
    for name, value in (("n_manifolds", 1), ("n_components", 5), ("n_manifolds", 2), ("beta", 0.3)):
        screen.type(f"method.{name}", value)
    screen.type("method.regularization", 0.7)
    expect(screen.field("method.n_manifolds").get_by_role("slider")).to_have_attribute("max", "2")
    expect(page.get_by_text("Manifold 3")).to_be_hidden()
    page.get_by_label("Speed").select_option("5")
    with screen.changing("alpha beta"):
        screen.play()
    assert len(screen.plotted("alpha beta")) == 2
    screen.button("Reset").click()  # or else the neighbours move from under the click
    screen.wait_for_step(0)
    page.locator(".after .distance").nth(1).click()
    expect(page.locator(".after .distance").nth(1)).to_contain_class("chosen")


def test_the_bar_switches_the_theme_and_folds_the_side(screen):
    page, text = screen.page, screen.page.locator(".count")
    screen.button("Light or dark").click()
    expect(text).to_have_css("color", "rgb(232, 236, 241)")
    page.reload()  # the link keeps the theme
    screen.wait_for_step(0)
    expect(text).to_have_css("color", "rgb(232, 236, 241)")
    screen.button("Light or dark").click()
    expect(text).to_have_css("color", "rgb(28, 39, 51)")
    screen.button("Show or hide the settings").click()
    expect(screen.field("data")).to_be_hidden()
    assert screen.button("Play").bounding_box()["x"] < 50
    page.mouse.move(600, 500)
    page.mouse.wheel(0, 600)
    expect(screen.button("Play")).not_to_be_in_viewport()


def test_reset_in_mid_run_always_reaches_the_page(screen):
    screen.choose("data", "Digits")
    expect(screen.field("data")).to_contain_text("handwritten")
    for _ in range(15):  # its two messages must get past the server's replies to the browser
        screen.wait_for_step(0)
        screen.play()
        screen.button("Reset").click()
    screen.wait_for_step(0)
