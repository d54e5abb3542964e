import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image

import metricscope as ms
from metricscope_app.exports.learned import TABLES, tables_of
from metricscope_app.exports.plots import frame_image, plot_image
from metricscope_app.exports.report import html_report
from tests.support.model_fixtures import make_items

MARKUP = '"><script>alert(1)</script>'


def finished(data, method="euclidean", **settings):
    spec = ms.Spec(data.name, method, settings, seed=100)
    run = ms.Run(spec, ms.Study(spec, data))
    while not run.finished:
        run.advance()
    return run


@pytest.fixture(scope="module")
def run():
    labels, ids = (
        np.array([MARKUP, r"$\nonsense$", "é"] * 20),
        np.char.add(MARKUP, list(map(str, range(60)))),
    )
    known = {"y": labels, "ids": ids, "images": make_items("pictures", 60), "notes": (MARKUP,)}
    data = ms.Dataset("<img src=x>", make_items("vectors", 60), "vectors", **known)
    return finished(data, "drml", max_iter=3)


def test_plots_are_images(run):
    assert ElementTree.fromstring(plot_image(run, "map")).tag.endswith("svg")
    pixels = np.asarray(Image.open(io.BytesIO(plot_image(run, "roc", format="png"))).convert("RGB"))
    assert (pixels == (0x2B, 0x8C, 0xD6)).all(axis=2).sum() > 1000  # the learned curve
    with pytest.raises(ms.InputError, match="Use cost, roc"):
        plot_image(run, "pie")


def test_what_was_learned_comes_as_tables_and_pictures(run):
    spd = finished(ms.load("vowels"), "set-to-set", max_iter=1)
    found = {}
    for one in run, spd:
        frame = one.frame()
        for name in tables_of(frame):
            found[name] = pd.read_csv(io.BytesIO(TABLES[name](one, frame).to_csv()), index_col=0)
            assert ElementTree.fromstring(frame_image(one, frame, name)).tag.endswith("svg")
    assert found.keys() == TABLES.keys()
    np.testing.assert_allclose(found["matrix"], frame.step.parameters["M"])
    np.testing.assert_allclose(found["divergences"], frame.step.parameters["A"])
    counts = found["confusions"].to_numpy()
    assert counts.trace() / counts.sum() == pytest.approx(frame.report.scores["accuracy"])
    assert found["directions"].shape[1] == 1 + run.study.X.shape[1]


def test_the_report_stands_alone_and_shows_markup_as_text(run):
    page = BeautifulSoup(html_report(run, test=True), "html.parser")
    assert not page.find_all("script")
    addresses = [tag.get("src") or tag["href"] for tag in page.select("[src], [href]")]
    assert len(addresses) >= 6
    assert all(address.startswith("data:") for address in addresses)
    assert page.style.text.count("url(") == page.style.text.count('url("data:') == 1
    assert page.h1.text == "DRML on <img src=x>"
    assert MARKUP in page.select_one(".tiles").parent.parent.parent.text
    assert page.select_one(".big").text == f"{run.score_on_test()[0].scores['auc']:.3f}"


def test_a_report_needs_no_vectors_pictures_or_labels():
    pairs = np.random.default_rng(100).integers(60, size=(400, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    same = pairs[:, 0] % 3 == pairs[:, 1] % 3
    data = ms.Dataset("pairs", make_items("spd", 60), "spd", pairs=pairs, same=same)
    page = BeautifulSoup(html_report(finished(data, "aim")), "html.parser")
    assert len(page.select(".plot")) == 5
    assert "Validation split" in page.text
    assert "Test split" not in page.text
