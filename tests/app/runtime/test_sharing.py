"""Runs and Studies that visitors share, and the room's limits on them."""

import gc
import io
import weakref
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import metricscope as ms
from metricscope.experiment.live.run import Run
from metricscope.learners.drml import estimator as drml
from metricscope_app.runtime import limits
from metricscope_app.runtime.preparation import Studies, begin
from metricscope_app.state.store import sample_spec


def start(spec, dataset=None):
    return begin(Studies().set_up(spec, dataset)).run


def rods(**settings):
    return replace(sample_spec("rods").with_settings(max_iter=6, **settings), seed=100)


@pytest.fixture
def steps_taken(monkeypatch):
    taken, make = [], drml._step

    def counting(iterate, *rest):
        taken.append(iterate.iteration)
        if iterate.iteration == 7:
            raise ms.InputError("No seventh step.")
        return make(iterate, *rest)

    monkeypatch.setattr(drml, "_step", counting)
    return taken


@pytest.fixture
def in_a_room(monkeypatch):
    monkeypatch.setattr(limits, "_current", limits.current())  # so that all is put back
    for name in limits.ROOM.reading:
        monkeypatch.setattr(limits.readers, name, getattr(limits.readers, name))
    limits.impose(limits.ROOM)


def test_identical_runs_are_computed_once_and_give_nothing_away(steps_taken):
    first, second = start(rods()), start(rods())
    ahead = first.frame(first.reach(99))
    assert len(second.frame(second.reach(2)).costs) == 3 and not second.finished
    assert second.frame(second.reach(99)).report is ahead.report and second.finished
    assert steps_taken == list(range(7))

    alone = Run(first.spec)
    np.testing.assert_array_equal(alone.frame(alone.reach(99)).costs, ahead.costs)
    assert start(rods(beta=7.0)).history is not first.history


def test_everyone_hears_of_a_failure_and_a_newcomer_starts_afresh(steps_taken):
    spec = rods().with_settings(max_iter=9)
    runs = start(spec), start(spec)
    for run in runs:
        with pytest.raises(ms.InputError, match="No seventh"):
            run.reach(9)
    assert start(spec).history.last.iteration == 0


def test_uploads_of_one_name_are_not_confused():
    rng, y = np.random.default_rng(100), np.arange(90) % 3
    first, second = (ms.load(rng.normal(size=(90, 3)), y=y) for _ in range(2))
    runs = [start(ms.Spec("data.csv"), dataset) for dataset in (first, second)]
    assert [run.study.dataset for run in runs] == [first, second]
    assert runs[0].history.costs != runs[1].history.costs


def test_what_nobody_watches_is_freed():
    run = start(replace(rods(), seed=101))
    history, study = weakref.ref(run.history), weakref.ref(run.study)
    del run
    for seed in (102, 103, 104):
        start(replace(rods(), seed=seed))
    gc.collect()
    assert history() is None and study() is None


def test_a_room_refuses_heavy_settings_and_features(in_a_room):
    with pytest.raises(ms.InputError, match=r"shares one computer.*to 50,000"):
        start(rods(n_pairs=10**7))
    large = {"descriptor": "pixels", "descriptor_settings": {"height": 200, "width": 200}}
    with pytest.raises(ms.InputError, match="room's limit is 32 MB"):
        start(ms.Spec("digits", **large))


def test_a_room_refuses_a_small_file_that_unpacks_large(in_a_room, tmp_path):
    np.savez_compressed(tmp_path / "zeros.npz", X=np.zeros((9000, 1000)), y=np.arange(9000) % 2)
    with pytest.raises(ms.InputError, match="once unpacked, and the limit is 64,000,000"):
        ms.load(tmp_path / "zeros.npz")


def test_a_room_holds_only_so_many_large_data_sets(in_a_room):
    held = []
    with pytest.raises(ms.InputError, match="as many large data sets"):
        held.extend(Studies().get(ms.Spec(seed=seed), None) for seed in range(100, 130))
    assert 5 < len(held) < 12
    assert start(rods()).history.costs
    held.clear()
    gc.collect()
    assert Studies().get(ms.Spec(seed=130), None).seed == 130


def zip_of_blank_pictures(path, size):
    Image.new("RGB", size).save(png := io.BytesIO(), "PNG")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("a/1.png", "a/2.png", "b/3.png", "b/4.png"):
            archive.writestr(name, png.getvalue())
    return path


def test_a_room_refuses_a_tiny_zip_of_huge_pictures(in_a_room, tmp_path):
    assert len(ms.load(zip_of_blank_pictures(tmp_path / "large.zip", (2048, 1536)))) == 4
    with pytest.raises(ms.InputError, match=r"24,000,000 pixels.*Scale the picture down"):
        ms.load(zip_of_blank_pictures(tmp_path / "huge.zip", (6000, 4000)))
