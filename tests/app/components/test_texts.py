"""Texts are shown as text, wherever pictures would be."""

from collections import Counter
from dataclasses import replace

import numpy as np
from bs4 import BeautifulSoup

import metricscope as ms
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.exports.report import html_report
from metricscope_app.graphics.thumbnails import excerpts
from tests.support.dashboards import on_a_loop, short, shown, started, table

TEXTS = np.array([f"<b>Question {number}</b>" for number in range(120)], dtype=object)


def questions():
    data = table()
    described = {"descriptor": ms.Pretrained(), "features": data.X, "feature_names": None}
    return replace(data, items=TEXTS, kind="texts", **described)


def test_an_excerpt_is_one_line_of_bounded_length():
    data = ms.Dataset("notes", ["\n two\n\nlines ", "word " * 1000], "texts")
    first, second = excerpts(data, [0, 1])
    assert first == "two lines" and len(second) == 300 and second.endswith("…")
    assert excerpts(table(), [0]) is None


@on_a_loop
async def test_the_gallery_is_sent_each_item_s_text_and_label_but_no_picture():
    store, _ = await started(short(), data := questions())
    gallery = VIEWS["gallery"](store)
    gallery.on_missing()
    content, items = shown(gallery._gallery), store.shown.run.task.items
    assert content["worded"] and content["pictures"]["new"]
    for position, *entry in content["pictures"]["new"]:
        assert entry == [str(data.y[items[position]]), None, TEXTS[items[position]]]
    assert store.shown.thumbnails.caption(0) == TEXTS[items[0]]


def test_the_report_shows_texts_and_their_markup_stays_text():
    spec = ms.Spec("questions", "kissme")
    report = html_report(ms.Run(spec, ms.Study(spec, questions())))
    tiles = BeautifulSoup(report, "html.parser").select(".tile")
    assert tiles and not any(tile.select(".picture") for tile in tiles)
    assert all(tile.div.string == TEXTS[int(tile["title"][1:].split(":")[0])] for tile in tiles)


@on_a_loop
async def test_with_many_classes_the_commonest_confusions_are_listed():
    store, _ = await started(short("banking"))
    card, report = VIEWS["confusion"](store), store.shown.frame.report
    true = store.shown.study.dataset.y[report.task.items[report.task.queries]]
    taken = store.shown.study.classes[report.predicted]
    mistakes = Counter(f"{a} → {b}" for a, b in zip(true, taken, strict=True) if a != b)
    _, rows, _ = shown(card._table)
    assert rows and all(mistakes[name] == count for name, count in rows)
    assert [count for _, count in rows] == [count for _, count in mistakes.most_common(8)]
