"""The Search tab, without the extra `pretrained`."""

import io
from contextlib import closing

import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

import metricscope as ms
from benchmarks.workshop.server import CODE, workshop_server
from harness.browser import Screen
from harness.lab import notebook
from harness.search import SearchTab
from metricscope.data.encoders import extra
from metricscope_app.runtime.limits import ROOM
from tests.support.own_files import MARKUP

pytestmark = pytest.mark.browser

_FOCUS = """() => {
  let focus = document.activeElement
  while (focus.shadowRoot?.activeElement) focus = focus.shadowRoot.activeElement
  return [focus.closest(".neighbour")?.item, focus.ariaLabel]
}"""
_SIZE = """async (photo) => {
  const picture = Object.assign(new Image(), {src: photo.uri})
  await picture.decode()
  return [picture.naturalWidth, picture.naturalHeight]
}"""


def png(pixels, name="mine.png"):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return {"name": name, "mimeType": "image/png", "buffer": file.getvalue()}


def test_photos_are_marked_by_mouse_and_keys_and_the_marks_outlast_the_session(
    tab, server, tmp_path
):
    page, search, data = tab.page, SearchTab(tab), ms.load("groceries")
    page.goto(f"{server}?data=groceries&method=kissme&tab=search")
    search.wait()
    expect(page.locator(".before .neighbour").first).to_be_in_viewport(ratio=1)
    expect(search.cards.last.locator(".photo")).not_to_have_css("background-image", "none")
    assert search.cards.first.locator(".photo").bounding_box()["width"] >= 120

    search.pick("700", 700)
    first = search.items()
    search.mark(first[-1], True)
    assert search.items().index(first[-1]) < 11
    assert page.evaluate(_FOCUS) == [first[-1], "Alike"]
    search.cards.first.get_by_label("Alike", exact=True).focus()
    for _ in range(1 + (search.items()[1] == first[-1])):
        page.keyboard.press("ArrowRight")
    rejected = page.evaluate(_FOCUS)[0]
    page.keyboard.press("d")
    search.learned(2)
    assert page.evaluate(_FOCUS)[0] in search.items()
    page.keyboard.press("u")
    search.learned(1)
    expect(search.card(rejected)).to_have_attribute("data-mark", "null")
    page.get_by_role("region", name="Judge next").get_by_label("Different", exact=True).click()
    search.learned(2)
    taught = search.items()

    search.choose(png(np.asarray(data.items[0])))
    expect(page.get_by_role("alert").filter(has_text=extra.remedy())).to_be_visible()
    model = search.download("Save model", tmp_path)
    assert ms.load_model(model).neighbours_of(700, 12).positions[0].tolist() == taught
    assert len(search.download("Download marks", tmp_path).read_bytes().splitlines()) == 3

    page.evaluate("sessionStorage.clear()")  # so that the server starts a new session
    page.goto(f"{server}?tab=search&data=groceries&method=kissme")
    search.learned(2)
    expect(search.query.locator(".face")).not_to_have_attribute("data-item", "700")
    search.pick("700", 700)
    assert search.items() == taught
    tab.button("Clear").click()
    expect(search.tally).to_have_text("No marks yet")
    search.choose(model, "model")
    expect(tab.button("Close model")).to_be_visible()
    search.learned(2)
    expect(search.cards.last.locator(".photo")).not_to_have_css("background-image", "none")


def test_a_dropped_picture_finds_itself_and_a_finger_marks(browser, server):
    screen = Screen(browser, 390, 760, has_touch=True)
    with closing(screen.page) as page:
        search, pixels = SearchTab(screen), ms.load("clothes").images[42]
        page.goto(f"{server}?data=clothes&method=kissme&tab=search")
        search.wait()
        search.query.evaluate(
            """(target, [name, bytes]) => {
                const dataTransfer = new DataTransfer()
                dataTransfer.items.add(new File([new Uint8Array(bytes)], name))
                const how = {dataTransfer, bubbles: true, composed: true}
                target.dispatchEvent(new DragEvent("drop", how))
            }""",
            [f"{MARKUP}.png", list(png(pixels)["buffer"])],
        )
        expect(search.query).to_contain_text(MARKUP)
        assert search.items()[0] == 42
        button = search.cards.last.get_by_label("Alike", exact=True)
        assert min(button.bounding_box()[side] for side in ("width", "height")) >= 36
        button.tap()
        search.learned(1)
        expect(search.query).to_be_in_viewport(ratio=0.9)
        screen.button("Probably mislabelled").tap()
        expect(page.locator(".reason").first).to_contain_text("of the votes say")
    assert (screen.errors, screen.outside) == ([], [])


def test_a_class_watches_one_distance_learn_from_its_sentences(tab, browser):
    teacher = Screen(browser)
    front, desk = SearchTab(teacher), SearchTab(tab)
    with workshop_server("banking", "--method", "cosine") as workshop, closing(teacher.page):
        teacher.open(workshop.teacher_url.replace("127.0.0.1", "localhost"))
        tab.page.goto(f"{workshop.url.replace('127.0.0.1', 'localhost')}join?code={CODE}")
        tab.page.get_by_label("Your name").fill("Ana")
        tab.button("Join").click()
        tab.wait_for_step(0)
        teacher.button("Search").click()
        front.wait()
        teacher.button("Pool the room's marks").click()
        expect(tab.page.get_by_text("The room is teaching one distance")).to_be_visible()
        expect(tab.button("Pool the room's marks")).to_be_hidden()
        before = front.items()
        desk.mark(before[-1], True)
        front.learned(1)
        assert front.items() == desk.items() != before
        desk.type("Where is my card?")
        expect(tab.page.get_by_role("alert").filter(has_text=extra.remedy())).to_be_visible()
        assert teacher.errors == []
        tab.page.close()


def test_a_room_takes_a_phones_photos_and_a_saved_model_shows_them_from_their_folder(tab, tmp_path):
    search, page, rng = SearchTab(tab), tab.page, np.random.default_rng(0)
    (folder := tmp_path / "phone").mkdir()
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    for number in range(13):
        noise = rng.integers(0, 60, (600, 800, 3)) + rng.integers(0, 190, 3)
        photo = Image.fromarray(noise.astype(np.uint8))
        photo.save(folder / f"bild ö{number}.jpg", quality=100, subsampling=0, exif=turned)
    # A room's server refuses a progressive JPEG of this size.
    photo.resize((4400, 3300)).save(query := tmp_path / "new.jpg", progressive=True, exif=turned)
    assert sum(file.stat().st_size for file in folder.iterdir()) > ROOM.upload_bytes
    with workshop_server("rods") as workshop:
        tab.open(workshop.teacher_url.replace("127.0.0.1", "localhost"))
        tab.button("Use your own data").click()
        page.locator(".zone input[webkitdirectory]").set_input_files(folder)
        tab.button("Search these items").click()
        search.wait()
        search.choose(query)
        expect(search.query).to_contain_text("new.jpg")
        assert search.query.locator(".photo").evaluate(_SIZE) == [240, 320]
        expect(search.cards.first).to_contain_text("bild ö12.jpg")

        model = search.download("Save model", tmp_path)
        page.goto(f"{workshop.url.replace('127.0.0.1', 'localhost')}?data=rods&tab=search")
        expect(search.cards.first).not_to_contain_text("bild")
        search.choose(model, "model")
        expect(tab.button("Show photos from a folder")).to_be_visible()
        expect(search.cards.first.locator(".photo")).to_be_hidden()
        search.choose(folder, "photos")
        expect(search.cards.first.locator(".photo")).to_be_visible()
        assert search.cards.first.locator(".photo").evaluate(_SIZE) == [600, 800]
        expect(tab.button("Show photos from a folder")).to_be_hidden()
        page.close()


_CELL = """
import metricscope as ms
dashboard = ms.explore(ms.load("rods").X)
dashboard.view("search")
"""


def test_a_notebook_marks_unlabelled_rows_and_python_gets_the_model(tab, tmp_path):
    search, model = SearchTab(tab), "dashboard.teacher.model()"
    ask = f"print('found', *{model}.neighbours_of(5, k=12).positions[0])"
    with notebook(tab, [_CELL, ask], tmp_path) as lab:
        lab.command("notebook:run-cell")
        search.wait()
        expect(tab.page.locator(".output")).not_to_have_attribute("inert", "")
        search.pick("5", 5)
        search.mark(search.items()[-1], True)
        search.card(search.unmarked()[0]).get_by_label("Alike", exact=True).press("d")
        search.learned(2)
        expect(search.cards.first.locator(".photo")).not_to_have_css("background-image", "none")
        found = " ".join(map(str, search.items()))
        lab.command("notebook:run-cell", 1)
        expect(tab.page.get_by_text(f"found {found}")).to_be_visible()
