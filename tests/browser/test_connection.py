"""Pages whose connection is cut by a relay on loopback, or whose server is restarted."""

import re
import socket
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.workshop.server import CODE, workshop_server
from harness.browser import METRICSCOPE_SERVE, PANEL_SERVE, Screen, serving
from metricscope_app.lessons.library import lessons
from metricscope_app.state.asked import SPEEDS
from tests.support.own_files import pictures, zipped
from tests.support.relay import Relay

pytestmark = pytest.mark.browser

TOKEN = "a-token-of-our-own"
#: What a browser logs by itself while a server is out of reach.
_OUT_OF_REACH = re.compile("net::ERR_|WebSocket|Could not open websocket|not connected so cannot")


@pytest.fixture(autouse=True)
def own_state_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))


@pytest.fixture
def relay():
    with Relay() as running:
        yield running


@pytest.fixture
def tab(browser):
    with visitor(browser) as screen:
        yield screen


@contextmanager
def visitor(browser):
    screen = Screen(browser)
    with closing(screen.page):
        yield screen
    assert [error for error in screen.errors if not _OUT_OF_REACH.search(error)] == []


@contextmanager
def served(relay, *flags, command=METRICSCOPE_SERVE):
    origin = ("--origin", relay.url)
    if command is PANEL_SERVE:
        origin = ("--allow-websocket-origin", urlsplit(relay.url).netloc)
    with serving(*command[:-1], *origin, *flags, "--port") as address:
        relay.target = urlsplit(address).port
        yield


@contextmanager
def workshop(relay, *other_relays):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--port", str(port)]
    for each in (relay, *other_relays):
        each.target = port
        flags += ["--origin", each.url]
    with workshop_server("rods", *flags) as server:
        yield server
    assert "Traceback" not in "".join(server.complaints)


def join(screen, relay):
    screen.page.goto(f"{relay.url}/join?code={CODE}")
    screen.page.get_by_label("Your name").fill("Zoë")
    screen.button("Join").click()
    screen.wait_for_step(0)


def expect_lost(screen):
    expect(screen.page.get_by_text("Connection lost.")).to_be_visible()
    expect(screen.page.locator("[data-root-id]").first).to_have_attribute("inert", "")
    expect(screen.page.locator('[role="status"]:visible')).to_have_count(0)


def expect_back(screen):
    expect(screen.page.get_by_text("Connection lost.")).to_have_count(0)
    expect(screen.button("Live")).to_be_enabled()


def beta(screen):
    return screen.field("method.beta").locator("input.number")


def test_a_lone_visitor_keeps_everything_through_every_kind_of_cut(tab, relay):
    page = tab.page
    with served(relay):
        tab.open(f"{relay.url}/?data=rods")
        tab.button("Your data").click()
        file = {"name": "stripes.zip", "mimeType": "", "buffer": zipped(pictures(("a", "b")))}
        page.locator("input[type=file][multiple]").set_input_files([file])
        tab.button("Train on these data").click()
        expect(tab.field("data").locator("option:checked")).to_have_text("stripes")
        expect(page.locator(".count")).not_to_have_text("Step 0")
        tab.button("Reset").click()
        tab.wait_for_step(0)
        with tab.restarting():
            tab.type("method.beta", 7.5)
        tab.button("Pin").click()
        expect(page.locator(".pin")).to_have_count(1)
        link = page.url

        for step, how in enumerate(("stalled", "closed", "dead", "reloaded"), 1):
            tab.button("Step").click()
            tab.wait_for_step(step)
            cost = tab.plotted("cost")
            if how == "reloaded":
                page.reload()
            else:
                with relay.cut(how):
                    expect_lost(tab)
            expect_back(tab)
            tab.wait_for_step(step)
            assert tab.plotted("cost") == cost
            expect(beta(tab)).to_have_value("7.5")
            expect(page.locator(".pin")).to_have_count(1)
            expect(page).to_have_url(link)

        tab.button("Your data").click()
        expect(page.get_by_role("heading", name="24 pictures, 2 classes")).to_be_visible()


def test_a_duplicated_tab_has_the_same_run_in_a_session_of_its_own(tab, server):
    tab.open(f"{server}?data=rods&method=nca")
    tab.button("Step").click()
    tab.wait_for_step(1)
    with tab.page.expect_popup() as opened:  # like a duplicate, it inherits the session storage
        tab.page.evaluate("void window.open(location.href)")
    with closing(opened.value) as copy:
        expect(copy.locator(".count")).to_contain_text("Step 0")
        assert copy.url == tab.page.url and "session" not in copy.url
        tab.button("Step").click()
        tab.wait_for_step(2)
        expect(copy.locator(".count")).to_contain_text("Step 0")


def test_a_run_plays_on_after_a_cut_under_panel_serve(tab, relay):
    with served(relay, command=PANEL_SERVE):
        tab.open(f"{relay.url}/app?data=rods&tolerance=0&max_iter=1000")
        tab.page.get_by_label("Speed").select_option(str(SPEEDS[0]))
        tab.play()
        with relay.cut("closed"):
            expect_lost(tab)
            reached = tab.step
        expect_back(tab)
        expect(tab.button("Pause")).to_be_visible()
        assert tab.step >= reached
        expect(tab.page.locator(".count")).not_to_have_text(f"Step {tab.step}")


def test_after_a_restart_a_visitor_with_a_token_has_the_run_of_the_link(tab, relay):
    with served(relay, "--token", TOKEN):
        tab.page.goto(f"{relay.url}/?data=rods&beta=7.5")
        tab.page.get_by_label("Token").fill(TOKEN)
        tab.button("Open").click()
        tab.wait_for_step(0)
        cost = tab.plotted("cost")
        tab.button("Step").click()
        tab.wait_for_step(1)
    expect_lost(tab)
    with served(relay, "--token", TOKEN):
        expect(tab.page.get_by_text("no longer had your session")).to_be_visible()
        tab.wait_for_step(0)
        assert tab.plotted("cost") == cost
        expect(tab.page).to_have_url(f"{relay.url}/?data=rods&beta=7.5")
        tab.play()


def test_a_student_and_the_teacher_come_back_after_cuts_and_a_restart(tab, browser, relay):
    lesson = next(lesson for lesson in lessons().values() if len(lesson.parts) > 1)
    option = lesson.parts[1].options[1]
    vote = tab.page.get_by_text(option, exact=True)
    with Relay() as desk, visitor(browser) as teacher:
        with workshop(desk, relay) as server:
            teacher.open(server.teacher_url)
            join(tab, relay)
            with relay.cut("closed"):  # the student misses being sent to a lesson
                expect(teacher.button("0 here")).to_be_visible()
                teacher.page.get_by_label("Lesson", exact=True).select_option(lesson.name)
                teacher.button("Send everyone").click()
                teacher.button(lesson.parts[1].title).click()
            tab.button(lesson.parts[1].title).click()
            expect(teacher.button("1 here")).to_be_visible()

            with desk.cut("closed"):  # the teacher misses a vote
                expect_lost(teacher)
                vote.click()
                expect(vote).to_have_attribute("aria-pressed", "true")
            expect(teacher.button("Predictions: 1")).to_be_enabled()

            with relay.cut("dead"):  # a phone locks, and on waking loads the page again
                expect_lost(tab)
                expect(teacher.button("0 here")).to_be_visible()
            tab.page.reload()
            expect(vote).to_have_attribute("aria-pressed", "true")
            expect(teacher.button("1 here")).to_be_visible()
            expect(teacher.button("Predictions: 1")).to_be_visible()

        expect_lost(tab)
        expect_lost(teacher)
        with workshop(desk, relay) as again:
            assert again.teacher_url == server.teacher_url
            expect(teacher.button("1 here")).to_be_enabled()
            expect_back(tab)
            assert f"lesson={lesson.name}" in tab.page.url
            expect(tab.button(lesson.parts[1].title)).to_be_visible()


def test_a_page_that_gets_no_websocket_says_so(tab, server):
    tab.page.route_web_socket(re.compile("/ws"), lambda websocket: websocket.close())
    tab.page.goto(f"{server}?data=rods")
    expect(tab.page.get_by_text("No connection to the server.")).to_be_visible()
    tab.page.close()
    tab.errors.clear()
