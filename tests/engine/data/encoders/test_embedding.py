"""Embedding and its cache, with a stand-in for the network."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import metricscope as ms
from metricscope.data.encoders import cache, contents, progress, sources
from metricscope.data.readers.files import File
from metricscope.data.readers.formats.pictures import Picture
from tests.support.encoders import stand_in, write_photos

TEXTS = ["a", "bee", "a", "an eel", "", "half \ud83d"]


@pytest.fixture
def network(monkeypatch, tmp_path):
    return stand_in(monkeypatch, tmp_path / "cache")


def test_texts_are_embedded_once_each(network):
    X = ms.Pretrained()(TEXTS)
    assert X.dtype == np.float32 and X.flags.writeable
    assert X[:4].tolist() == [[1, 1, 0], [3, 0, 2], [1, 1, 0], [6, 1, 2]]
    assert sorted(network.seen) == ["", "a", "an eel", "bee", "half ?"]
    assert_array_equal(ms.Pretrained()(np.array(TEXTS[::-1], object)), X[::-1])
    assert len(network.seen) == 5


def test_a_stopped_run_resumes_where_it_was(network):
    network.stops_after = 3
    with pytest.raises(KeyboardInterrupt):
        ms.Pretrained()(TEXTS)
    network.stops_after, lines = None, []
    with progress.listening(lines.append):
        ms.Pretrained()(TEXTS)
    assert len(network.seen) == 5
    assert lines == [f"Embedding texts: {done} of 2" for done in range(3)]


@pytest.mark.parametrize(
    "other", [{"size": 112}, {"revision": "0" * 40}, {"model": "a/b", "revision": "0" * 40}]
)
def test_each_model_revision_and_size_has_its_own_entries(network, other):
    for settings in {}, other, {}, other:
        ms.Pretrained(**settings)([np.zeros((9, 9, 3), np.uint8)])
    assert len(network.seen) == 2


def test_a_second_run_neither_decodes_nor_reads_files(network, tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "_SETTLED_NANOSECONDS", 0)
    X = ms.load(write_photos(tmp_path / "photos")).X
    monkeypatch.setattr(Picture, "pixels", None)
    copy = shutil.make_archive(tmp_path / "copy", "zip", tmp_path / "photos")
    assert_array_equal(ms.load(copy).X, X)
    monkeypatch.setattr(File, "read", None)
    assert_array_equal(ms.load(tmp_path / "photos").X, X)


@pytest.mark.parametrize("settled", [0, 10**18])
def test_a_changed_file_is_embedded_again(network, tmp_path, monkeypatch, settled):
    monkeypatch.setattr(contents, "_SETTLED_NANOSECONDS", settled)
    before = ms.load(write_photos(tmp_path / "photos")).X
    Image.new("RGB", (80, 80), (1, 2, 3)).save(tmp_path / "photos/green/1.png")
    after = ms.load(tmp_path / "photos").X
    assert after[0].tolist() == [1, 2, 3] and len(network.seen) == 13
    assert_array_equal(after[1:], before[1:])


def test_how_a_picture_is_stored_does_not_matter(network):
    grey = np.random.default_rng(100).integers(256, size=(9, 7), dtype=np.uint8)
    forms = [grey, grey / 255, grey.astype(np.uint16) * 257, np.dstack([grey] * 3)]
    assert_allclose(ms.Pretrained()([*forms, Image.fromarray(grey)]), grey.mean(), rtol=1e-6)


def test_a_picture_set_gives_the_mean_of_its_pictures(network):
    sets = np.random.default_rng(100).integers(256, size=(2, 3, 8, 8, 3), dtype=np.uint8)
    assert_allclose(ms.Pretrained()(sets), sets.mean(axis=(1, 2, 3)), rtol=1e-6)
    uneven = ms.Pretrained()([list(sets[0]), [sets[1, 0]]])
    assert_allclose(uneven[1], sets[1, 0].mean(axis=(0, 1)), rtol=1e-6)
    assert ms.Pretrained()(sets[..., 0]).shape == (2, 3)
    with pytest.raises(ms.InputError, match="Set 1 has no pictures"):
        ms.Pretrained()([list(sets[0]), []])


@pytest.mark.parametrize(
    ("items", "message"),
    [([], "no items"), ("one", "Pass a list"), (["a", None], "Item 1 is not"), ([3], "not a pic")],
)
def test_bad_items_are_refused(network, items, message):
    with pytest.raises(ms.InputError, match=message):
        ms.Pretrained()(items)


def test_the_oldest_entries_go_at_the_cap(network, monkeypatch, tmp_path):
    monkeypatch.setenv(cache.CAP, "0.5")
    store, keys = cache.Cache(), [b"%d" % i for i in range(1000)]
    for start in range(0, 1000, 100):
        store.put(dict.fromkeys(keys[start : start + 100], bytes(1536)))
    assert 300_000 < (tmp_path / "cache" / cache.FILE_NAME).stat().st_size <= 500_000
    assert set(keys[-100:]) <= store.get(keys).keys() <= set(keys[500:])


def test_a_cap_of_zero_keeps_nothing_and_a_word_is_refused(network, monkeypatch, tmp_path):
    monkeypatch.setenv(cache.CAP, "0")
    assert len(ms.Pretrained()(TEXTS)) == 6 and not (tmp_path / "cache").exists()
    monkeypatch.setenv(cache.CAP, "lots")
    with pytest.raises(ms.InputError, match="number of megabytes"):
        ms.Pretrained()(TEXTS)


def test_a_damaged_cache_costs_only_time(network, tmp_path):
    X = ms.Pretrained()(TEXTS)
    (tmp_path / "cache" / cache.FILE_NAME).write_bytes(b"no database" * 99)
    with pytest.warns(UserWarning, match="Delete that file"):
        assert_array_equal(ms.Pretrained()(TEXTS), X)


def test_processes_can_write_at_once(network):
    code = (
        "import sys; from metricscope.data.encoders.cache import Cache\n"
        "for i in range(30): Cache().put({f'{sys.argv[1]} {i}'.encode(): bytes([i])})"
    )
    writers = [subprocess.Popen([sys.executable, "-W", "error", "-c", code, n]) for n in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    expected = {f"{name} {i}".encode(): bytes([i]) for name in "ab" for i in range(30)}
    assert cache.Cache().get(list(expected)) == expected


def test_a_private_folder_holds_the_only_copy_and_is_never_made_again(network, tmp_path):
    (private := tmp_path / "private").mkdir()
    data = ms.Dataset("texts", TEXTS, "texts", ms.Pretrained(), cache_folder=str(private))
    assert_array_equal(data.X, replace(data).X)
    assert len(network.seen) == 5 and os.listdir(tmp_path) == ["private"]  # noqa: PTH208
    shutil.rmtree(private)
    assert_array_equal(replace(data).X, data.X)
    assert len(network.seen) == 10 and not list(tmp_path.iterdir())


def test_a_restricted_server_runs_no_other_model_and_caches_no_query(
    network, monkeypatch, tmp_path
):
    monkeypatch.setenv(sources.ALLOWED, "")  # so that it is put back
    allowed = ms.Pretrained().pinned("texts")
    sources.restrict([(allowed.model, allowed.revision)])
    assert len(ms.Pretrained()(TEXTS)) == 6 and not (tmp_path / "cache").exists()
    for settings in {"model": "a/b"}, {"model": tmp_path}, {"revision": "0" * 40}:
        with pytest.raises(ms.InputError, match="only the pretrained models that it was started"):
            ms.Pretrained(**settings)(TEXTS)
