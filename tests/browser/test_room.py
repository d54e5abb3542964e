"""Links, `panel serve app`, and a teacher with a student in a workshop."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from benchmarks.workshop.server import CODE, workshop_server
from harness.browser import PANEL_SERVE, Screen, serving
from metricscope_app.lessons.library import lessons

pytestmark = pytest.mark.browser


def test_a_reload_gives_the_same_run_and_a_bad_value_a_message(tab, server):
    page = tab.page
    tab.open(f"{server}?data=rods&beta=<b>high")
    expect(page.get_by_role("alert").filter(has_text="cannot be '<b>high'")).to_be_visible()
    page.get_by_role("button", name="Dismiss").click()
    with tab.restarting():
        tab.type("method.beta", 7.5)
    expect(page).to_have_url(f"{server}?data=rods&beta=7.5")
    cost = tab.plotted("cost")
    page.reload()
    tab.wait_for_step(0)
    assert tab.plotted("cost") == cost


def test_it_plays_under_panel_serve(tab):
    with serving(*PANEL_SERVE) as address:
        tab.open(f"{address}/app?data=rods")
        with tab.changing("cost"):
            tab.play()
        tab.page.close()


def test_a_teacher_sends_the_room_to_a_lesson_and_sees_its_predictions(tab, browser):
    lesson, teacher = next(iter(lessons().values())), Screen(browser)
    option = lesson.parts[0].options[1]
    with workshop_server("rods") as workshop, closing(teacher.page):
        teacher.open(workshop.teacher_url.replace("127.0.0.1", "localhost"))
        expect(teacher.page.get_by_alt_text("QR code")).to_be_visible()
        tab.page.goto(f"{workshop.url.replace('127.0.0.1', 'localhost')}join?code={CODE}")
        tab.page.get_by_label("Your name").fill("<i>Zoë")
        tab.button("Join").click()
        tab.wait_for_step(0)
        teacher.button("1 here").click()
        expect(teacher.page.locator(".roll")).to_contain_text("<i>Zoë")

        teacher.button("Send everyone").click()
        tab.page.get_by_text(option, exact=True).click()
        assert f"lesson={lesson.name}" in tab.page.url
        teacher.button("Predictions: 1").click()
        expect(teacher.page.get_by_role("progressbar", name=option)).to_have_attribute("value", "1")

        small = teacher.button("Projector").bounding_box()["height"]
        teacher.button("Projector").click()
        assert teacher.button("Projector").bounding_box()["height"] > 1.2 * small
        assert (teacher.errors, teacher.outside) == ([], [])
        tab.page.close()
    assert workshop.complaints == []


def join(screen, url, name):
    screen.page.goto(f"{url}join?code={CODE}")
    screen.page.get_by_label("Your name").fill(name)
    screen.button("Join").click()


def test_the_room_stays_together_through_absences_reloads_and_second_tabs(tab, browser):
    part, teacher, namesake = lessons()["roc"].parts[1], Screen(browser), Screen(browser)
    page, (chosen, other, _) = tab.page, part.options
    with workshop_server("rods") as workshop, closing(teacher.page), closing(namesake.page):
        url = workshop.url.replace("127.0.0.1", "localhost")
        teacher.open(workshop.teacher_url.replace("127.0.0.1", "localhost"))
        join(tab, url, "Ana")
        expect(teacher.button("1 here")).to_be_visible()
        page.evaluate("sessionStorage.clear()")
        page.goto("about:blank")
        teacher.button("0 here").click()
        teacher.button("Lessons").click()
        teacher.page.get_by_role("button", name=lessons()["roc"].title).click()
        teacher.button(part.title).click()
        expect(teacher.page).to_have_url(re.compile("lesson=roc&part=2"))
        teacher.button("Send everyone").click()

        join(namesake, url, "ana")  # late
        expect(namesake.page.get_by_text(part.predict)).to_be_visible()
        expect(namesake.page.get_by_text("the teacher sees you as ana (2)")).to_be_visible()
        expect(teacher.page.locator(".roll bdi")).to_have_text(["Ana", "ana (2)"])

        page.goto(f"{url}?data=stripes")  # back, by an old link, in a new session
        second = namesake.page  # from here on it is another tab of the first Ana
        second.context.add_cookies(page.context.cookies())
        second.goto(f"{url}?lesson=roc&part=2&data=rings")
        expect(second.get_by_text(part.predict)).to_be_visible()
        page.get_by_text(chosen, exact=True).click()
        expect(second.locator(".option", has_text=chosen)).to_have_attribute("aria-pressed", "true")
        tab.button("Run").click()
        expect(second.locator(".option", has_text=other)).to_be_disabled()
        page.goto(f"{url}?lesson=roc&part=2&data=noise")
        expect(page.get_by_text("Your prediction stands.")).to_be_visible()
        expect(page.locator(".option", has_text=other)).to_be_disabled()
        expect(teacher.button("Predictions: 1")).to_be_visible()
        assert teacher.errors + namesake.errors == []
        page.close()
    assert workshop.complaints == []
