import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import metricscope as ms
from metricscope.data.descriptors import pretrained
from metricscope.data.encoders import sources
from metricscope.experiment.model_file import model_bytes
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.pages.save.page import Save
from tests.support.dashboards import on_a_loop, short, shown, table
from tests.support.own_files import plants
from tests.support.searches import SearchPage

LABELS = np.arange(120) % 3


def unlabelled(seed=100):
    """The class is in one feature, and is drowned by the others."""
    X = np.random.default_rng(seed).normal(size=(120, 9))
    X[:, 4] = 0.1 * X[:, 4] + 0.7 * LABELS
    return ms.Spec("things"), replace(ms.load(X, ids=[f"t{i}" for i in range(120)]), name="things")


def precision(model):
    return (LABELS[model.neighbours_of(k=10).positions] == LABELS[:, None])[60:].mean()


@on_a_loop
async def test_a_first_visit_shows_the_finished_run_and_leaves_the_live_page_alone():
    page = await SearchPage.open(short())
    run, query = ms.Run(page.store.asked.spec), page.search.query
    run.reach(100)
    expected = ms.Model.from_run(run).neighbours_of(query, k=12).positions[0].tolist()
    assert page.items() == expected != page.items(1)
    assert query in run.study.validation.held_out and page.store.shown.frame.step.iteration == 0
    before = page.items(1)
    for rank, card in enumerate(page.seen["sides"][1], 1):
        assert (card["other"] <= 12) == (card["item"] in expected)
        assert card["other"] > 12 or page.seen["sides"][0][card["other"] - 1]["other"] == rank
    await page.send(page.toolbar, "labels", False)
    assert page.items() == before and page.seen["titles"][0] == ""


@on_a_loop
async def test_marks_reach_the_saved_model_from_either_page_but_no_score():
    page = await SearchPage.open(short())
    save, query = Save(page.store), page.search.query
    scores = await page.download("scores", save)
    await page.teach(ms.load("rods").y, [1, 2, query])
    page.store.asked.page = "Save"
    assert "with its marks" in shown(save.widget)["note"]
    for data in await page.download("model", save), await page.download("search"):
        assert ms.load_model(data).neighbours_of(query, k=12).positions[0].tolist() == page.items()
    assert await page.download("scores", save) == scores


@on_a_loop
async def test_a_file_of_marks_beside_the_labels_is_searched_with_and_saved(tmp_path):
    _, data = unlabelled()
    frame = pd.DataFrame(data.X).add_prefix("f").assign(id=data.ids, label=LABELS)
    frame.to_csv(tmp_path / "t.csv", index=False)
    marks = ms.Marks().add(0, 3, True).add(0, 1, False)
    (tmp_path / "t-pairs.csv").write_bytes(marks.to_csv(data.ids))
    data = ms.load([tmp_path / "t.csv", tmp_path / "t-pairs.csv"])
    page = await SearchPage.open(ms.Spec("t", "kissme"), data)
    assert page.seen["titles"] == ["by KISSME and 2 marks", "the plain distance"]
    saved = ms.load_model(await page.download("model", Save(page.store)))
    assert list(ms.Teacher(saved).marks) == list(marks)
    await page.send(page.toolbar, "labels", False)
    assert page.seen["titles"] == ["from 2 marks", "the plain distance"]
    assert page.items() != page.items(1)


@on_a_loop
async def test_marks_alone_improve_the_search_and_make_a_pairs_file(tmp_path):
    spec, data = unlabelled()
    page = await SearchPage.open(spec, data)
    plain = ms.load_model(await page.download("search"))
    await page.teach(LABELS, range(15))
    assert precision(ms.load_model(await page.download("search"))) > precision(plain) + 0.03
    assert page.seen["teaching"]["verdict"][1] == page.search.taught()().verdict().sentence
    (tmp_path / "things-pairs.csv").write_bytes(await page.download("pairs", Save(page.store)))
    pd.DataFrame(data.X).add_prefix("f").assign(id=data.ids).to_csv(tmp_path / "t.csv", index=False)
    again = ms.load([tmp_path / "t.csv", tmp_path / "things-pairs.csv"])
    assert len(again.pairs) == len(page.search.notes.marks)
    assert (again.same == np.equal(*LABELS[again.pairs].T)).all()


@on_a_loop
async def test_undo_takes_back_a_mark_a_change_of_mind_and_a_clearing():
    page = await SearchPage.open(*unlabelled())
    item, states = page.items()[5], []
    for step in [(item, True), (item, False), (item, None), (item, True), None]:
        states.append(page.seen["sides"])
        await (page.mark(*step) if step else page.send(page.results, "clear"))
    assert page.seen["sides"] == states[0] != states[1]
    for state in reversed(states):
        await page.send(page.results, "undo")
        assert page.seen["sides"] == state


@on_a_loop
async def test_a_suggested_pair_stays_until_it_is_judged_or_skipped():
    page = await SearchPage.open(*unlabelled())

    def pair():
        return tuple(card["item"] for card in page.seen["teaching"]["pair"])

    first = pair()
    await page.mark(page.items()[-1], False)
    assert pair() == first
    await page.send(page.results, "skip", *first)
    second = pair()
    await page.send(page.results, "mark", *second, True)
    assert len({first, second, pair()}) == 3 and (*second, True) in list(page.search.notes.marks)


@on_a_loop
async def test_a_new_session_takes_up_the_marks_that_the_browser_kept_for_the_same_items():
    page = await SearchPage.open(*unlabelled())
    await page.teach(LABELS, [0])
    await page.send(page.finder, "type", "1, 2, 3, 4, 5, 6, 7, 8, 9")
    await page.mark(page.items()[3], True)
    await page.send(page.finder, "pick", 0)
    kept, (key, new_items) = shown(page.keeper.widget), json.loads(page.keeper.widget.assets)

    later = await SearchPage.open(*unlabelled())
    await later.send(later.keeper, "restore", key, [[0, 999, True]], [])
    assert "damaged" in later.error
    await later.send(later.keeper, "restore", key, kept["marks"], new_items)
    await later.send(later.finder, "pick", 0)
    assert later.seen["sides"] == page.seen["sides"] and later.error == ""
    other = await SearchPage.open(*unlabelled(101))
    await other.send(other.keeper, "restore", key, kept["marks"], new_items)
    assert not other.search.notes.marks


@on_a_loop
async def test_a_row_is_typed_or_dropped_and_a_bad_one_is_explained(tmp_path):
    (tmp_path / "plants.csv").write_bytes(plants())
    data = ms.load(tmp_path / "plants.csv")
    page = await SearchPage.open(ms.Spec("plants", "kissme"), data)
    await page.send(page.finder, "type", "\t".join(map(str, data.X[7])))
    assert page.items()[0] == 7
    in_words = "petal {:g} · stem {:g} · mass {:g}".format(*data.X[7])
    assert page.seen["query"]["text"] == page.seen["sides"][0][0]["text"] == in_words
    await page.drop("one.csv", b"mass,petal,stem\n%f,%f,%f\n" % (*data.X[9, [2, 0, 1]],))
    assert (page.items()[0], page.seen["query"]["name"]) == (9, "one.csv")
    for text, cause in [("1, 2", "has 2 values"), ("1, two, 3", "stem is 'two'")]:
        await page.send(page.finder, "type", text)
        assert cause in page.error and page.items()[0] == 9
    await page.send(page.finder, "browse", "VIOLA p1")
    cards = shown(page.finder.widget)["list"]["cards"]
    assert [card["name"] for card in cards] == ["p11", "p14", "p17"]


@on_a_loop
async def test_a_row_may_have_categories_and_blanks(tmp_path):
    rows = [f"{i * i % 31}.5,{i % 7},{['red', 'blue'][i % 2]}" for i in range(30)]
    rows[4] = "40.5,,red"
    (tmp_path / "t.csv").write_text("\n".join(["mass,age,colour", *rows]), encoding="utf-8")
    data = ms.load(tmp_path / "t.csv", label="none", id="none")
    page = await SearchPage.open(ms.Spec("t"), data)
    await page.send(page.finder, "type", "40.5, , red")
    assert (page.error, page.seen["sides"][0][0]["text"]) == ("", "mass 40.5 · colour=red")
    await page.mark(page.items()[3], True)
    assert page.error == "" and page.search.answer.teacher.marks


@pytest.mark.parametrize(("sample", "raw"), [("vowels", "items"), ("vowels", "X")])
@on_a_loop
async def test_a_dropped_signal_or_matrix_finds_itself(sample, raw):
    page, file = await SearchPage.open(ms.Spec(sample, "aim")), io.BytesIO()
    np.save(file, getattr(ms.load(sample), raw)[5])
    await page.drop("one.npy", file.getvalue())
    assert (page.error, page.items()[0]) == ("", 5)
    await page.mark(page.items()[4], True)
    assert (page.error, page.seen["teaching"]["counts"]) == ("", [1, 0])


def judged():
    """Twenty queries, each with one relevant document of the hundred that follow."""
    pairs = np.column_stack([np.arange(20), np.arange(20, 40)])
    return table(pairs=pairs, relevance=np.ones(20), is_query=np.arange(120) < 20)


@pytest.mark.parametrize(
    ("method", "make"),
    [
        ("kdrml", table),
        ("drml", judged),
        ("drml", lambda: table(y=np.linspace(0, 1, 120))),
        ("drml", lambda: table(y=[(f"a{i % 3}", f"b{i % 2}") for i in range(120)])),
        ("set-to-set", lambda: ms.load(ms.load("vowels").X[::5], y=ms.load("vowels").y[::5])),
    ],
)
@on_a_loop
async def test_any_kind_of_run_can_be_taught_further_and_checked(method, make):
    page = await SearchPage.open(ms.Spec("mine", method, {"max_iter": 2}), make())
    await page.mark(page.items()[-1], True)
    await page.mark(page.items()[0], False)
    model = ms.load_model(await page.download("search"))
    found = model.neighbours_of(model.gallery.ids[page.search.query], k=12)
    assert found.positions[0].tolist() == page.items()
    for section, _ in shown(page.toolbar.widget)["sections"][1:]:
        await page.send(page.toolbar, "section", section)
        assert page.error == "" and shown(page.review.widget)["summary"]


@on_a_loop
async def test_a_saved_model_is_searched_until_it_is_closed(monkeypatch):
    page, data = await SearchPage.open(*unlabelled()), table()
    model = ms.Model.of(ms.KISSME().fit(data.X, data.y), data)
    await page.drop("my.msmodel", model_bytes(model))
    assert page.items() == model.neighbours_of(page.search.query, k=12).positions[0].tolist()
    await page.send(page.toolbar, "close")
    assert page.seen["query"]["name"].startswith("t")
    await page.drop("my.msmodel", model_bytes(model, distance_only=True))
    assert "no items to search" in page.error

    encoder = ms.Pretrained(model="someone/else", revision="0" * 40)
    taken = replace(model.input_format, kind="texts", descriptor=encoder)
    monkeypatch.setenv(sources.ALLOWED, "[]")  # as in a room
    monkeypatch.setattr(pretrained, "available", lambda: True)
    await page.drop("my.msmodel", model_bytes(replace(model, input_format=taken)))
    await page.send(page.finder, "type", "A sentence")
    assert "only the pretrained models that it was started with" in page.error


@on_a_loop
async def test_wrong_labels_and_copies_are_listed_and_download():
    data = table()
    X, y = data.X.copy(), data.y.copy()
    X[90], y[10] = X[30], 2
    page = await SearchPage.open(ms.Spec("array", "kissme"), ms.load(X, y=y))
    for section, item in ("mislabelled", 10), ("duplicates", 90):
        await page.send(page.toolbar, "section", section)
        assert [cards[0]["item"] for cards, _ in shown(page.review.widget)["rows"]] == [item]
        assert pd.read_csv(io.BytesIO(await page.download(section)))["item"].tolist() == [item]


@on_a_loop
async def test_the_view_alone_works_and_python_gets_what_it_has_been_taught():
    dashboard = Dashboard(short())
    dashboard.runner.prepare()
    dashboard.view("search")
    page = SearchPage(dashboard.store, dashboard.runner)
    await page.settled()
    await page.mark(item := page.items()[3], False)
    assert list(dashboard.teacher.marks) == [(page.search.query, item, False)]
