"""A URL gives back the run that it was made on, and nothing that it says can do harm."""

import asyncio
import json
from dataclasses import replace
from urllib.parse import parse_qs

import numpy as np
import pytest

import metricscope as ms
from metricscope_app.lessons.library import lessons
from metricscope_app.lessons.progress import progress_of
from metricscope_app.pages.address import Address
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.runtime import limits
from metricscope_app.state.store import sample_spec

OPENING = sample_spec("rods")


def opened(query, spec=OPENING, dataset=None):
    """The store of a page that has opened a link, its own link, and its complaints."""

    async def visit():
        dashboard = Dashboard(spec, dataset)
        arguments = {name: [values[-1].encode()] for name, values in parse_qs(query).items()}
        address = Address(dashboard.store, arguments)
        for _ in range(2):
            dashboard.runner.worker.wake()
            await dashboard.runner.worker.idle()
            await asyncio.sleep(0)
        return dashboard.store, json.loads(address.widget.content)

    store, shown = asyncio.run(visit())
    return store, shown["query"], " ".join(shown["problems"])


@pytest.mark.parametrize(
    "spec",
    [
        OPENING.with_settings(beta=1 / 3, optimizer="conjugate gradient", n_pairs=None),
        replace(sample_spec("rings"), seed=100, test_share=0.4).with_settings(normalize=False),
        ms.Spec("stripes", settings={"kernel": "rbf", "scaling": "none", "regularization": 1e-20}),
        ms.Spec("digits", "kissme", {}, 100, "pixels", {"height": 4, "width": 4}),
        ms.Spec("emg", "log-euclidean", recentre=True, protocol="stratified"),
    ],
    ids=lambda spec: spec.data,
)
def test_a_link_reproduces_its_run(spec):
    first, link, _ = opened("", spec)
    second, again, problems = opened(link, sample_spec("noise"))
    assert (second.asked.spec, again, problems) == (first.asked.spec, link, "")
    assert second.shown.frame.step.cost == first.shown.frame.step.cost


def test_a_link_names_only_what_was_changed():
    assert opened("theme=dark")[1:] == ("data=rods", "")
    assert opened("beta=2.5&data=stripes&n_components=1")[1] == "data=stripes&beta=2.5"


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ("beta=-1", "beta (β) cannot be -1"),
        ("beta=nan", "cannot be nan"),
        ("n_components=2.5", "whole number"),
        ("seed=many", "seed cannot be 'many'"),
        ("method=magic", "no method 'magic'"),
        ("colour=red", "no setting 'colour'"),
        ("descriptor.height=3", "no setting"),
        ("lesson=none", "no lesson 'none'"),
        ("beta=" + "9" * 600, "too long"),
        ('read={"labels":"labels.csv"}', "for an upload"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_value_is_named_and_the_rest_is_kept(bad, words):
    store, link, problems = opened(f"data=stripes&{bad}&regularization=0.5")
    assert words in problems and store.shown.frame is not None
    assert link == "data=stripes&regularization=0.5"


@pytest.mark.parametrize("bad", ["descriptor=pixels", "recentre=true", "protocol=pairs"])
def test_a_value_that_these_data_cannot_take_leaves_a_working_page(bad):
    store, link, problems = opened(f"data=stripes&{bad}")
    assert problems and "failed" not in problems
    assert store.shown.frame is not None and link == "data=stripes"


def test_the_rooms_limits_hold_for_links(monkeypatch):
    monkeypatch.setattr(limits, "_current", limits.ROOM)
    store, link, problems = opened("n_pairs=9000000")
    assert "to 50,000" in problems and link == "data=rods" and store.shown.frame is not None


@pytest.mark.parametrize("name", ["data", "file"])
def test_no_link_opens_a_path(tmp_path, name):
    path = tmp_path / "private.csv"
    rows = "".join(f"{i},{i % 7},{'ab'[i % 2]}\n" for i in range(60))
    path.write_text(f"x,y,label\n{rows}", encoding="utf-8")
    store, _, problems = opened(f"{name}={path}")
    assert store.shown.study.dataset.name == "rods"
    assert (
        "no sample called" in problems if name == "data" else store.asked.awaited.data == str(path)
    )


def test_a_link_to_an_upload_keeps_the_settings_and_asks_for_the_file():
    dataset = ms.load(np.random.default_rng(100).normal(size=(90, 3)), y=np.arange(90) % 3)
    spec = ms.Spec("my plants.csv", settings={"beta": 2.0}, seed=100, read={"label": "kind"})
    dashboard = Dashboard(OPENING)
    address = Address(dashboard.store, {})
    dashboard.store.open(spec, dataset)
    dashboard.runner.prepare()
    store, link, problems = opened(json.loads(address.widget.content)["query"])
    assert (store.asked.awaited, store.asked.page, link, problems) == (spec, "Your data", None, "")


def test_the_servers_own_file_is_linked_without_its_path():
    dataset = ms.load(np.random.default_rng(100).normal(size=(90, 3)), y=np.arange(90) % 3)
    spec = ms.Spec("home/teacher/plants.csv", read={"labels": "home/teacher/labels.csv"})
    first, link, _ = opened("beta=2", spec, dataset)
    second = opened(link, spec, dataset)[0]
    assert (
        "teacher" not in link
        and second.asked.spec == first.asked.spec
        and second.asked.dataset is dataset
    )


def test_a_link_opens_its_lesson():
    name = list(lessons())[-1]
    store, link, _ = opened(f"lesson={name}")
    assert (progress_of(store).lesson, store.asked.page) == (name, "Lessons")
    assert link.startswith(f"lesson={name}")


def test_a_link_keeps_the_part_of_a_lesson():
    store, link, _ = opened("lesson=overfitting&part=3")
    assert progress_of(store).part == 2 and link.startswith("lesson=overfitting&part=3&")
    store, _, problems = opened("lesson=overfitting&part=9")
    assert progress_of(store).part == 0 and "Choose from 1, 2, 3" in str(problems)


def test_a_link_to_data_without_labels_names_their_file():
    store = Dashboard().store
    address = Address(store, {})
    store.open(ms.Spec("mine.csv"), ms.load([[0.0, 1.0], [2.0, 3.0]]))
    assert address.content()["query"] == "file=mine.csv&method=drml&tab=search"
