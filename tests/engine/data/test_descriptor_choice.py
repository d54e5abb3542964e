"""Which descriptor data get, and how a saved model and a script remember it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metricscope as ms
from metricscope.data.descriptors.pretrained import PICTURE_MODEL, REVISIONS
from metricscope.data.encoders import extra
from metricscope.experiment.model_file import model_bytes
from metricscope.experiment.script import python_script
from tests.support.encoders import stand_in, write_photos


@pytest.fixture
def network(monkeypatch, tmp_path):
    return stand_in(monkeypatch, tmp_path / "cache")


@pytest.fixture
def photos(tmp_path):
    return write_photos(tmp_path / "photos", 24)


@pytest.mark.parametrize(
    ("shape", "dtype", "name"),
    [
        ((64, 64, 3), np.uint8, "pretrained"),
        ((112, 92), np.uint8, "pretrained"),
        ((64, 64), np.uint8, "pixels"),
        ((32, 32, 3), np.uint8, "pixels"),
        ((128, 128), np.uint16, "pixels"),
        ((128, 128), float, "pixels"),
    ],
)
def test_only_ordinary_photos_get_a_pretrained_model(network, shape, dtype, name):
    pictures = np.random.default_rng(100).integers(256, size=(4, *shape)).astype(dtype)
    assert ms.load(pictures, kind="pictures").descriptor.name == name


def test_pixels_by_name_are_as_they_are_without_the_extra(network, photos, monkeypatch):
    assert ms.load("faces").descriptor.name == "pixels"
    named = ms.load(photos, descriptor="pixels")
    monkeypatch.setattr(extra, "installed", lambda: False)
    without = ms.load(photos)
    assert_array_equal(without.X, named.X)
    assert without.X.shape == (24, 64 * 64 * 3) and "pretrained" in without.notes[-1].split(":")[-1]
    with pytest.raises(ms.InputError, match=r"needs the optional extra 'pretrained'\. Install it"):
        _ = ms.load(photos, descriptor="pretrained").X


def test_a_script_gives_one_result_whatever_is_installed(network, photos, monkeypatch):
    monkeypatch.chdir(photos.parent)
    spec = ms.Spec("photos", "kissme")
    assert ms.Study(spec).dataset.descriptor.name == "pixels"
    run = ms.Run(spec, ms.Study(spec, ms.load(photos, descriptor=ms.Pretrained(size=112))))
    exec(python_script(run), names := {})
    assert vars(names["run"].study.dataset.descriptor) == vars(ms.Pretrained(size=112))


def test_a_saved_model_records_its_encoder_and_takes_raw_photos(network, photos):
    data = ms.load(photos)
    model = ms.load_model(model_bytes(ms.KISSME().fit(data.X, data.y), data))
    saved = model.input_format.descriptor
    assert (saved.model, saved.revision) == (PICTURE_MODEL, REVISIONS[PICTURE_MODEL])
    assert model.nearest(data.items[5], k=1).positions.tolist() == [[5]]


def mean_colours(pictures):
    return [picture.mean(axis=(0, 1)) for picture in pictures]


def test_a_function_describes_items_and_is_given_again_to_a_saved_model(photos):
    data = ms.load(photos, descriptor=mean_colours)
    assert_allclose(data.X, mean_colours(data.items))
    content = model_bytes(ms.KISSME().fit(data.X, data.y), data)
    assert ms.load_model(content).nearest(data.X[5], k=1).positions.tolist() == [[5]]
    with pytest.raises(ms.InputError, match=r"'mean_colours'.*descriptor=\.\.\."):
        ms.load_model(content).nearest(data.items[5])
    model = ms.load_model(content, descriptor=mean_colours)
    assert model.nearest(data.items[5], k=1).positions.tolist() == [[5]]
    with pytest.raises(ms.InputError, match="not fitted with a function"):
        ms.load_model(model_bytes(ms.Euclidean().fit(data.X), ms.load(data.X)), mean_colours)


def test_a_function_gets_many_items_in_parts():
    texts, sizes = ["a" * n for n in range(1, 151)], []

    def lengths(some):
        sizes.append(len(some))
        return [[len(text)] for text in some]

    data = ms.load(ms.Dataset("texts", texts, "texts"), descriptor=lengths)
    assert data.X.ravel().tolist() == list(range(1, 151)) and sizes == [64, 64, 22]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda items: np.ones(3), r"the shape \(3,\) for a list of 2"),
        (lambda items: [[0.0], [np.nan]], "NaN or infinity for item 1"),
        (lambda items: [[0], [1, 2]], "several shapes"),
        (lambda items: None, "does not hold numbers"),
        (ms.Pretrained, r"such as ms\.Pretrained\(\)"),
        (3, "cannot be 3"),
    ],
)
def test_a_function_that_misbehaves_is_explained(function, message):
    with pytest.raises(ms.InputError, match=message):
        _ = ms.load(ms.Dataset("texts", ["a", "b"], "texts"), descriptor=function).X
