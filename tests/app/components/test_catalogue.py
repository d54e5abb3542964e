"""Every view draws every kind of data and method."""

import numpy as np
import pytest

import metricscope as ms
from metricscope.learners import catalogue
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.pages.sweep.page import SweepPage
from metricscope_app.state.pins import pins_of
from metricscope_app.state.store import sample_spec
from tests.support.dashboards import content, on_a_loop, shown, started


@pytest.mark.parametrize(
    ("sample", "method"),
    [(name, None) for name in ("faces", "rings", "noise", "emg", "clothes-subspaces")]
    + [("rods", name) for name in catalogue.methods("vectors")]
    + [
        ("textures", name)
        for name in catalogue.methods("spd")
        if name not in catalogue.methods("vectors")
    ],
)
def test_every_view_draws_every_kind_of_data_and_method(views, sample, method):
    dashboard, store = views, views.store
    store.open(ms.Spec(sample, method) if method else sample_spec(sample))
    dashboard.runner.prepare()
    store.update({}, {"frame": store.shown.run.frame(store.shown.run.reach(1), focus=0)})
    assert store.shown.frame.after.queries[0] == 0
    assert content("scores", store)["validation"]["tiles"][2]["value"] != "n/a"


@pytest.fixture(scope="module")
def views():
    dashboard = Dashboard()
    dashboard.view(*VIEWS)
    return dashboard


def test_data_with_pairs_alone_are_drawn(views):
    rods, store = ms.load("rods"), views.store
    pairs = np.random.default_rng(100).integers(len(rods), size=(900, 2))
    same = rods.y[pairs[:, 0]] == rods.y[pairs[:, 1]]
    store.open(ms.Spec("pairs"), ms.load(rods.X, pairs=pairs, same=same))
    views.runner.prepare()
    assert content("scores", store)["validation"]["count"].endswith("pairs")


def small(sample):
    """Every so many items of a sample, with their features made once."""
    data = ms.load(sample)
    keep = np.flatnonzero(np.isin(data.y, np.unique(data.y)[:3]))
    keep = keep[:: max(len(keep) // 60, 1)]
    items = [data.items[i] for i in keep] if data.descriptor else data.items[keep]
    return ms.Dataset(sample, items, data.kind, data.descriptor, data.y[keep])


@pytest.mark.parametrize(
    ("sample", "kind"),
    [("digits", "vectors"), ("vowels", "spd"), ("clothes-subspaces", "subspaces")],
)
@on_a_loop
async def test_every_method_runs_live_beside_a_pin_of_the_last(sample, kind):
    store, runner = await started(ms.Spec(sample, seed=100), small(sample))
    pins, views = pins_of(store), [view(store) for view in VIEWS.values()]
    sweep, store.asked.page = SweepPage(store), "Sweep"
    assert store.shown.study.kind == kind
    for name, method in catalogue.methods(kind).items():
        store.change(method=name, settings={"max_iter": 2} if "max_iter" in method.settings else {})
        store.play()
        await runner.worker.idle()
        await pins.worker.idle()
        assert (name, store.shown.error, store.at_end) == (name, "", True)
        assert store.shown.run.spec.method == name and len(pins.overlays) == len(pins.pinned)
        for view in [*views, sweep]:  # here, so that an error in one fails the test
            view.update()
        if shown(sweep.form)["axes"]:
            sweep.order()()
        if explanation := store.shown.frame.explanation:
            distance = store.shown.frame.live.distances.paired(
                *np.array(store.shown.frame.pair)[:, None]
            )
            assert explanation.breakdown.by_direction.sum() == pytest.approx(distance.item() ** 2)
        pins.remove("A")
        pins.add()
