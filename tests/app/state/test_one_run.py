"""After any sequence of actions, the controls, URL, scores and gallery describe one run."""

import asyncio
from dataclasses import replace
from urllib.parse import parse_qsl

import numpy as np
import pytest

import metricscope as ms
from metricscope.data.samples import load_sample
from metricscope.experiment.live.frame import FILTERS
from metricscope_app.components.catalogue import VIEWS
from metricscope_app.components.scores.scores import score_text
from metricscope_app.pages.address import Address
from metricscope_app.state.pins import pins_of
from metricscope_app.state.query import from_query
from tests.support.dashboards import on_a_loop, short, shown, started

#: Small samples, with a subset of queries (digits) and single-shot scores (identities) among them.
_DATA = ("digits", "rods", "stripes", "vowels")
_METHODS = ("drml", "nca", "kissme", "euclidean")
_VALUES = {
    "method.n_components": (1, 2, None),
    "method.beta": (0.5, 8.0),
    "method.regularization": (0.01, 2.0),
    "method.max_iter": (0, 2, 6),
    "seed": (100, 101),
    "protocol": ("identities", "stratified"),
    "descriptor": ("pixels", "gridded-lbp", "covariance", "gaussian"),
}


class Visitor:
    """Works the views by their messages, and reads back what they send to the browser."""

    def __init__(self, store, seed):
        self.store, self.rng = store, np.random.default_rng(seed)
        self.address = Address(store, {})
        names = ("data", "method", "transport", "scores", "candidates", "gallery")
        self.views = {name: VIEWS[name](store) for name in names}

    def sees(self, name):
        view = self.views[name]
        return shown(view._gallery if name == "gallery" else view.widget)

    def fields(self):
        forms = filter(None, map(self.sees, ("data", "method")))
        return {entry["key"]: entry for form in forms for entry in form["fields"] + form["folded"]}

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def choose(self):
        """A view and a message for it."""
        fields = self.fields()
        key = self.pick([key for key in _VALUES if key in fields])
        offered = [value for value, _ in fields[key]["options"]]
        values = [
            v for v in _VALUES[key] if v in offered or (v is not None and "span" in fields[key])
        ]
        setting = (
            key.partition(".")[0] if "." in key else "data",
            "set",
            key,
            self.pick(values or offered),
        )
        rows = self.sees("gallery")["rows"] or [[0, [[[0]]]]]
        query, sides = self.pick(rows)
        return self.pick(
            [
                *[setting] * 4,
                *[
                    ("transport", name)
                    for name in ("play", "play", "pause", "step", "reset", "cancel")
                ],
                ("transport", "scrub", self.pick(range(8))),
                ("data", "set", "data", self.pick(_DATA)),
                ("method", "set", "method", self.pick(_METHODS)),
                ("method", "action") if self.sees("method")["action"] else ("transport", "step"),
                ("gallery", "look", sides[-1][0][0]),
                ("gallery", "look", query, sides[-1][0][0]),
                ("gallery", "filter", self.pick(FILTERS)),
                ("scores", "test"),
                ("transport", "pin")
                if len(pins_of(self.store).pinned) < 2
                else ("transport", "step"),
            ]
        )


def run_of_link(query):
    spec, problems = from_query(dict(parse_qsl(query)), ms.Spec())
    assert not problems
    study = ms.Study(spec, load_sample(spec.data))
    return ms.Run(study.opening_spec(spec), study)


def check(visitor):
    store, fields = visitor.store, visitor.fields()
    status, table = visitor.sees("transport"), visitor.sees("candidates")
    assert not status["busy"] and (table is None or table["progress"] is None)
    if store.shown.run is None:  # settings that cannot run: a reason, and no scores
        assert store.shown.error or store.asked.cancelled
        assert visitor.sees("scores")["validation"] is None
        return False
    # The run that the URL gives, made anew, is what everything else must describe.
    run = run_of_link(shown(visitor.address.widget)["query"])
    frame = run.frame(run.reach(status["step"]))
    assert frame.step.iteration == status["step"]

    expected = {"data": run.spec.data, "method": run.spec.method, "seed": run.spec.seed}
    expected |= {f"method.{name}": value for name, value in run.spec.learner().get_params().items()}
    expected["protocol"] = run.study.protocol
    if descriptor := run.study.dataset.descriptor:
        expected["descriptor"] = descriptor.name
        expected |= {f"descriptor.{name}": value for name, value in vars(descriptor).items()}
    known = [key for key in fields if key in expected]
    assert {key: fields[key]["value"] for key in known} == {key: expected[key] for key in known}

    scores, gallery = visitor.sees("scores"), visitor.sees("gallery")
    tile, counts = scores["validation"]["tiles"][0], gallery["filters"]
    now, before = frame.report.scores["rank1"], frame.plain.scores["rank1"]
    assert tile["value"] == score_text("rank1", now)
    assert [entry["plain"] for entry in tile["against"]] == [
        score_text("rank1", plain.scores["rank1"]) for plain in frame.scores.references.values()
    ]
    assert (counts["fixed"] - counts["broken"]) / counts["all"] == pytest.approx(now - before)
    assert 1 - (counts["still wrong"] + counts["broken"]) / counts["all"] == pytest.approx(now)
    for query, sides in gallery["rows"]:
        items, printed, _ = zip(*sides[-1], strict=True)
        distances = frame.live.distances.matrix(np.array([query]), np.array(items))[0]
        assert list(map(float, printed)) == pytest.approx(distances, rel=0.06, abs=1e-6)
    if scores["test"]:
        test = run.score_on_test(run.reach(store.shown.test[0]))[0]
        assert scores["test"]["tiles"][0]["value"] == score_text("rank1", test.scores["rank1"])
    return True


@pytest.mark.parametrize("seed", range(100, 103))
@on_a_loop
async def test_random_actions_always_leave_one_run_on_the_screen(seed):
    store, runner = await started(replace(short("digits"), seed=100))
    visitor, done, n_checked = Visitor(store, seed), [], 0
    for _ in range(25):
        # Some actions come while the work for the one before is still under way.
        for _ in range(visitor.pick((1, 1, 2, 3))):
            view, *message = visitor.choose()
            done.append((view, *message))
            visitor.views[view].receive(message)
            for _ in range(visitor.pick((1, 5))):
                await asyncio.sleep(0)
        await runner.worker.idle()
        await pins_of(store).worker.idle()
        try:
            n_checked += check(visitor)
        except AssertionError as error:
            error.add_note(f"After {done}")
            raise
    assert n_checked > 12
