"""Every lesson, walked as a student would. The tab fails on any outside request or error."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from metricscope_app.lessons.library import lessons

pytestmark = pytest.mark.browser


@contextmanager
def changing(locator):
    before = locator.text_content()
    yield
    expect(locator).not_to_have_text(before)


def formula(tab):
    return tab.page.locator(".formula .pieces")


def drag(tab, name, right, down=0):
    handle, mouse = tab.button(name), tab.page.mouse
    handle.hover()
    box = handle.bounding_box()
    with changing(formula(tab)):
        mouse.down()
        mouse.move(box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down)
        mouse.up()


def drag_and_mark(tab):
    ellipse = tab.page.locator(".stage path.filled").first
    before = ellipse.get_attribute("d")
    drag(tab, "Point A", 20, -70)
    expect(ellipse).not_to_have_attribute("d", before)
    tab.button("Point C").click()
    expect(tab.page.locator(".stage .caption")).to_contain_text("mark it and C as same")
    with changing(formula(tab)):
        tab.button("Point F").press("Enter")
    with changing(formula(tab)):
        tab.button("Point B").press("ArrowUp")


def drag_the_threshold(tab):
    with changing(tab.page.get_by_text("False rejects")):
        drag(tab, "Threshold", -50)
    expect(tab.page.locator(".stage .tiles").first.locator(".picture")).to_have_count(8)


def freeze_w(tab):
    with changing(formula(tab)):
        tab.choose("freeze_w", "on")


HANDS_ON = {
    ("metric", 0): drag_and_mark,
    ("roc", 0): drag_the_threshold,
    ("roc", 1): lambda tab: drag(tab, "Length of the list", -60),
    ("geometry", 0): lambda tab: drag(tab, "Step length", 40),
    ("spd", 0): lambda tab: drag(tab, "Axis 1 of A", -15, -15),
    ("spd", 1): lambda tab: drag(tab, "Axis 2 of B", 20),
    ("set-to-set", 0): freeze_w,
}


def test_a_student_walks_every_lesson_and_finds_live_as_it_was(screen):
    page = screen.page
    screen.button("Step").click()
    screen.wait_for_step(1)
    screen.button("Lessons").click()
    takeaway = page.locator(".takeaway .text")
    for name, lesson in lessons().items():
        for number, part in enumerate(lesson.parts):
            if takeaway.is_visible():
                page.locator(".takeaway .next").click()
                page.emulate_media(reduced_motion="reduce")  # only the first plays at leisure
            expect(page.get_by_text(part.predict)).to_be_visible()
            expect(page.locator(".formula .katex math")).to_have_count(len(part.formula))
            expect(page.locator(".field:visible")).to_have_count(0)
            expect(screen.button("Run")).to_be_disabled()
            expect(takeaway).to_be_hidden()

            page.locator(".option").get_by_text(part.answer, exact=True).click()
            with changing(formula(screen)):
                screen.button("Run").click()
            expect(takeaway).to_be_visible()
            expect(takeaway).to_contain_text(part.takeaway.partition("<<")[0])
            expect(page.get_by_text("As you predicted.")).to_be_visible()
            expect(page.locator(".field:visible")).to_have_count(len(part.controls))
            expect(page.locator(".katex-error, .stage .error:visible")).to_have_count(0)
            if (name, number) in HANDS_ON:
                HANDS_ON[name, number](screen)
    screen.button("Live").click()
    screen.wait_for_step(1)
    expect(screen.field("data")).to_be_visible()


def test_a_link_opens_a_part_whose_controls_and_verdict_agree_with_its_picture(server, tab):
    page, part = tab.page, lessons()["spd"].parts[1]
    page.goto(f"{server}?lesson=spd&part=2")
    expect(page.get_by_text(part.predict)).to_be_visible()
    expect(page.locator(".formula .katex math").first).to_be_visible()
    expect(page.get_by_text("Preparing…")).to_be_hidden()
    expect(page.locator(".field:visible")).to_have_count(0)
    expect(tab.button("Axis 1 of A")).to_be_disabled()

    page.get_by_text(part.answer, exact=True).click()
    tab.button("Run").dblclick(delay=150)  # the second click falls on Stop
    expect(page.get_by_text("As you predicted.")).to_be_visible()
    expect(tab.field("beta").locator("input.number")).to_have_value("0.1")
    expect(formula(tab)).to_contain_text("=0.1")
    tab.type("beta", 1)  # α = β, for which the answer is wrong
    expect(page.get_by_text("The question was about another setting.")).to_be_visible()
    expect(page.locator(".option.right")).to_have_count(0)
    tab.button("Reset").click()
    expect(page.locator(".option.right")).to_have_text(part.answer)
