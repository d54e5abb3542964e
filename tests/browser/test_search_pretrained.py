"""From a new user's unlabelled photos or sentences to a taught model, with the real encoders."""

import csv
import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from sklearn.metrics import average_precision_score

import metricscope as ms
from harness.browser import METRICSCOPE_SERVE, serving
from harness.search import SearchTab
from metricscope_app.cli import main

pytestmark = [pytest.mark.browser, pytest.mark.pretrained]

_EACH, _MARKS_A_QUERY = 12, 4


@pytest.fixture(scope="module")
def server(browser):
    """A server of their own, as the one that other tests share has the extra switched off."""
    with serving(*METRICSCOPE_SERVE[:-1], "rods", "--port") as address:
        yield address


def some(sample, word, count):
    """(items, their classes) of a few classes that are easily confused; then one more item."""
    data, rng = ms.load(sample), np.random.default_rng(100)
    classes = [name for name in np.unique(data.y) if word in name][:count]
    rows = [rng.permutation(np.flatnonzero(data.y == name)) for name in classes]
    chosen = np.stack([own[:_EACH] for own in rows], axis=1).ravel()
    return [data.items[i] for i in chosen], data.y[chosen], data.items[rows[0][_EACH]]


def mean_precision(model, y, queries):
    found = model.neighbours_of(k=len(y) - 1)
    scores = (
        average_precision_score(y[found.positions[q]] == y[q], -found.distances[q]) for q in queries
    )
    return np.mean(list(scores))


def teach(tab, server, files, y, name_of, folder):
    """Upload, mark two queries of each class, and check the gain on the other items."""
    search, page = SearchTab(tab), tab.page
    page.emulate_media(reduced_motion="reduce")  # or each click waits for the cards to settle
    tab.open(server)
    tab.button("Use your own data").click()
    page.locator(
        ".zone input" + ("[webkitdirectory]" if files.is_dir() else "[multiple]")
    ).set_input_files(files)
    tab.button("Search these items").click()
    search.wait()
    plain = ms.load_model(search.download("Save model", folder))
    marked = 2 * len(set(y))
    for query in range(marked):
        search.pick(name_of(query), query)
        for _ in range(_MARKS_A_QUERY):
            search.mark(item := search.unmarked()[0], y[item] == y[query])
    path, others = search.download("Save model", folder), range(marked, len(y))
    before, after = (mean_precision(model, y, others) for model in (plain, ms.load_model(path)))
    assert after > before + 0.02
    return search, path


def nearest(capsys, model, query):
    capsys.readouterr()
    assert main(["query", str(model), str(query), "-k", "5", "--json"]) == 0
    return [found["id"] for found in json.loads(capsys.readouterr().out)[0]["neighbours"]]


def test_a_folder_of_photos(tab, server, tmp_path, capsys):
    photos, y, new = some("groceries", "Milk", 4)
    (folder := tmp_path / "photos").mkdir()
    for number, pixels in enumerate(photos):
        Image.fromarray(pixels).save(folder / f"{number:02}.jpg", quality=95)
    Image.fromarray(new).save(query := tmp_path / "new.jpg", quality=95)
    search, model = teach(tab, server, folder, y, "{:02}.jpg".format, tmp_path)
    search.choose(query)
    expect(search.query).to_contain_text("new.jpg")
    assert nearest(capsys, model, query) == [f"{item:02}.jpg" for item in search.items()[:5]]
    assert y[search.items()[0]] == y[0]


def test_a_table_of_sentences(tab, server, tmp_path, capsys):
    sentences, y, new = some("banking", "top up", 4)
    with (table := tmp_path / "questions.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["question"], *zip(sentences)])
    search, model = teach(tab, server, table, y, lambda n: " ".join(sentences[n].split()), tmp_path)
    search.type(new)
    expect(search.query).to_contain_text(new)
    assert nearest(capsys, model, new) == search.items()[:5]
    assert y[search.items()[0]] == y[0]
