import io
import os
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import metricscope as ms
from harness.browser import PANEL_SERVE, PATIENCE, Screen, serving
from metricscope.data.limits import UPLOAD_BYTES
from metricscope_app.pages.dashboard import PAGES
from metricscope_app.state.asked import SPEEDS
from tests.support.own_files import MARKUP, pictures, plants, zipped
from tests.support.search_tasks import write_beir

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def shared(browser, server):
    screen = Screen(browser)
    with closing(screen.page):
        screen.open(server)
        yield screen


@pytest.fixture
def screen(shared):
    """One dashboard for these tests, as opening it costs more than most of them."""
    shared.button("Use your own data").click()
    yield shared
    assert (shared.errors, shared.outside) == ([], [])


def drag(screen, name, data):
    """Let go of a file of text over the drop zone."""
    screen.page.locator(".zone").evaluate(
        """(zone, [name, text]) => {
            const dataTransfer = new DataTransfer()
            dataTransfer.items.add(new File([text], name))
            zone.dispatchEvent(new DragEvent("drop", {dataTransfer}))
        }""",
        [name, data.decode()],
    )


def choose(screen, files):
    """Choose files: a path, or their contents by name."""
    if isinstance(files, dict):
        files = [{"name": n, "mimeType": "", "buffer": data} for n, data in files.items()]
    screen.page.locator("input[type=file][multiple]").set_input_files(files)


def expect_summary(screen, text):
    expect(screen.page.get_by_role("heading", name=text)).to_be_visible()


def train(screen, name):
    screen.button("Train on these data").click()
    expect(screen.field("data").locator("option:checked")).to_have_text(name)
    screen.page.get_by_label("Speed").select_option(str(SPEEDS[-1]))
    expect(screen.button("Replay")).to_be_visible()


def download(screen, title):
    with screen.page.expect_download() as waiting:
        screen.button(title).click()
    return waiting.value


def tooltips_on_the_map(page):
    """The texts that show as the pointer crosses the map."""
    canvas = page.get_by_role("img", name="Map of the validation items")
    canvas.scroll_into_view_if_needed()
    box, texts = canvas.bounding_box(), ""
    for across, down in np.random.default_rng(100).uniform(0.05, 0.95, (40, 2)):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
        texts += canvas.get_attribute("title") or ""
    return texts


def wait_until(screen, condition):
    for _ in range(PATIENCE // 100):
        if condition():
            return
        screen.page.wait_for_timeout(100)
    pytest.fail("The condition never came true.")


def test_a_collection_shows_its_scores_and_its_texts(screen, tmp_path):
    page = screen.page
    choose(
        screen, {path.name: path.read_bytes() for path in sorted(write_beir(tmp_path).rglob("*.*"))}
    )
    expect_summary(screen, "180 documents, 60 queries")
    train(screen, "corpus and 5 more")
    expect(page.get_by_text("nDCG@10", exact=True).first).to_be_visible()
    expect(page.locator(".worded .query .label").first).to_contain_text("On <b>q")
    page.locator(".side.after .picture").first.click()
    expect(page.locator(".line.focus .query .label")).to_contain_text("On <b>d")
    expect(page.locator(".line.focus .after .unjudged")).to_have_count(3)


def test_a_table_full_of_markup_from_upload_to_python(screen, tab, tmp_path):
    page, labels = screen.page, (f"a{MARKUP}", f"b{MARKUP}", f"={MARKUP}")
    table = plants(labels, columns=("petal", MARKUP, "mass"))
    drag(screen, f"{MARKUP}.csv", table + b"\np60,1,lost,1,gap,c")
    expect(page.locator(".question")).to_contain_text(MARKUP)
    expect(screen.button("Train on these data")).to_be_disabled()
    screen.button("drop rows").click()
    expect_summary(screen, "60 vectors, 3 features, 3 classes")
    page.get_by_label("Use petal as a feature").uncheck()
    expect_summary(screen, "60 vectors, 2 features")
    for part in (".file", ".classes", ".rows thead", ".rows tbody"):
        expect(page.locator(part)).to_contain_text(MARKUP)

    train(screen, MARKUP)
    expect(page.locator(".query .label", has_text=MARKUP).first).to_be_visible()
    confusions = page.locator(".card", has=page.get_by_role("heading", name="Confusions"))
    confusions.scroll_into_view_if_needed()
    expect(confusions).to_contain_text(labels[0])

    assert MARKUP in tooltips_on_the_map(page)
    for title in PAGES:
        screen.button(title).click()
        expect(screen.button(title)).to_have_attribute("aria-pressed", "true")

    screen.button("Save").click()
    expect_summary(screen, f"DRML on {MARKUP}")
    model = ms.load_model(download(screen, "Model").path())
    (tmp_path / "plants.csv").write_bytes(table)
    assert set(model.classes_) == set(labels)
    assert (model.predict(tmp_path / "plants.csv") == np.tile(labels, 20)).mean() > 0.6
    assert download(screen, "Scores").suggested_filename.endswith("-drml-scores.csv")

    page.evaluate("Object.defineProperty(navigator, 'clipboard', {value: undefined})")  # as on http
    screen.button("Copy as Python").click()
    script = page.get_by_label("Python script").filter(visible=True).text_content()
    assert f"{MARKUP}.csv" in script and "'drop rows'" in script
    expect(page.locator("img[src=x]")).to_have_count(0)

    page = tab.page
    page.set_content(download(screen, "Report").path().read_text("utf-8") + "<textarea></textarea>")
    expect(page.locator("h1")).to_contain_text(MARKUP)
    expect(page.locator("img[src=x]")).to_have_count(0)
    page.locator("textarea").press("ControlOrMeta+v")
    expect(page.locator("textarea")).to_have_value(script)


def test_categories_and_blanks_train(screen):
    rng = np.random.default_rng(100)
    rows = (
        f"{k % 3 + 1},{'' if k % 9 == 0 else f'{rng.normal(k % 3):.2f}'},{rng.normal():.2f},"
        f"{rng.choice(['red', 'white'])}\n"
        for k in range(90)
    )
    drag(screen, "wines.csv", ("Cultivar,acid,ash,colour\n" + "".join(rows)).encode())
    screen.button("Cultivar").click()
    expect_summary(screen, "90 vectors, 4 features, 3 classes")
    expect(screen.page.get_by_text("take the mean of the training items")).to_be_visible()
    train(screen, "wines")


def test_200_megabytes_arrive_and_too_many_are_refused(screen, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(UPLOAD_BYTES.most + 10**8)
    choose(screen, tmp_path / "huge.csv")
    expect(screen.page.get_by_text("has 1.1 GB, and the limit is 1 GB")).to_be_visible()

    X = np.random.default_rng(100).random((50_000, 1000), dtype=np.float32)
    np.savez(tmp_path / "large.npz", X=X, y=np.arange(len(X)) % 4)  # its checksum is verified
    choose(screen, tmp_path / "large.npz")
    expect_summary(screen, "50,000 vectors, 1,000 features, 4 classes")
    screen.button("Remove large.npz").click()
    expect(screen.button("Train on these data")).to_be_hidden()
    for path in tmp_path.iterdir():
        path.unlink()


def test_pictures_train_stay_private_and_are_deleted(browser, tab, tmp_path):
    def stored():
        return [path.read_bytes() for path in tmp_path.glob("metricscope-*/upload/*")]

    labels = ("upright", MARKUP)
    first, second = zipped(pictures(("secret-a", "secret-b"))), zipped(pictures(labels))
    command = (*PANEL_SERVE[:-1], "--check-unused-sessions=200", "--port")
    with serving(*command, env=os.environ | {"TMPDIR": str(tmp_path)}) as address:
        other = Screen(browser)
        with closing(other.page):
            other.open(f"{address}/app")
            other.button("Your data").click()
            choose(other, {"stripes.zip": first})
            train(other, "stripes")
            tab.page.goto(other.page.url)  # the other visitor's link, which names their file
            expect(tab.page.get_by_text("This link was made with 'stripes.zip'")).to_be_visible()
            expect(tab.page.get_by_text("secret-")).to_have_count(0)
            choose(tab, {"stripes.zip": second})
            expect_summary(tab, "24 pictures, 2 classes")
            assert sorted(stored()) == sorted([first, second])

        expect(tab.page.locator(".pictures")).to_contain_text(MARKUP)
        train(tab, "stripes")
        tab.button("Save").click()
        model = ms.load_model(download(tab, "Model").path())
        assert set(model.classes_) == set(labels)
        unseen = Image.open(io.BytesIO(pictures(labels, each=13)["upright/12.png"]))
        assert model.predict([np.asarray(unseen)]) == ["upright"]
        wait_until(tab, lambda: stored() == [second])
        assert tab.errors == []
    assert stored() == [] or os.name == "nt"  # where a test can only kill the server
    tab.page.goto("about:blank")
    tab.errors.clear()  # the page has logged the loss of its server


def test_any_file_is_given_its_role_and_the_distance_is_saved_alone(tab, server):
    X, names = np.random.default_rng(100).normal(size=(40, 4)), [f"p{n}.png" for n in range(40)]
    vectors = io.BytesIO()
    np.save(vectors, X + 3 * np.eye(4)[np.arange(40) % 2])
    table = "file,sort\n" + "\n".join(f"p{n}.png,{'ab'[n % 2]}" for n in range(39, 0, -1))
    tab.open(server)
    tab.button("Use your own data").click()
    files = {"export 3.csv": table.encode(), "order.txt": "\n".join(names).encode()}
    choose(tab, {"out.npy": vectors.getvalue(), **files})
    tab.page.get_by_label("export 3.csv", exact=True).select_option("labels")
    tab.page.get_by_label("order.txt", exact=True).select_option("ids")
    expect_summary(tab, "39 vectors, 4 features, 2 classes")
    train(tab, "out and 2 more")
    tab.button("Save").click()
    model = ms.load_model(download(tab, "Distance alone").path())
    assert (model.gallery, model.reference_, len(model.transform(X))) == (None, None, 40)
