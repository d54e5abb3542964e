"""Pictures of more than 8 bits, further pages, HEIC, and the names in zips."""

from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import metricscope as ms
from metricscope.data import limits
from metricscope.data.loader import AmbiguousInput
from metricscope.experiment.model_file import model_bytes
from tests.support.own_files import pictures, zipped

RAMP = np.linspace(0, 1, 32 * 32).reshape(32, 32)
#: How bright each of four pictures is.
GAINS = np.array([1, 0.5, 0.25, 0.02])


def class_folders(root, stack, write=tifffile.imwrite, suffix=".tif", **details):
    paths = [root / "ab"[number // 2] / f"{number}{suffix}" for number in range(len(stack))]
    for path, pixels in zip(paths, stack, strict=True):
        path.parent.mkdir(exist_ok=True)
        write(path, pixels, **details)
    return paths


@pytest.mark.parametrize(
    ("dtype", "black", "white", "details"),
    [
        ("u2", 0, 1023, {}),
        ("u2", 0, 1023, {"bitspersample": 10}),
        ("u2", 0, 4095, {"bitspersample": 12}),
        ("u2", 0, 4095, {"compression": "lzw"}),
        (">u2", 0, 65535, {}),
        ("i2", -1024, 3000, {}),
        ("i1", -128, 127, {}),
        ("f4", 0, 1.1, {}),
        ("f8", 0, 3e-6, {}),
    ],
)
def test_all_levels_are_kept_on_one_scale_which_queries_get(tmp_path, dtype, black, white, details):
    stack = (black + (white - black) * GAINS[:, None, None] * RAMP).astype(dtype)
    paths = class_folders(tmp_path, stack, **details)
    data = ms.load(tmp_path)
    expected = (stack.reshape(4, -1).astype(float) - black) / (white - black)
    assert_allclose(data.X, expected, atol=1e-6)
    assert_allclose(ms.load(stack, kind="pictures").X, expected, atol=1e-6)
    model = ms.load_model(model_bytes(ms.Euclidean().fit(data.X, data.y), data))
    for dark in (paths[3], ms.load(paths[3]), stack[3], data.items[3], [stack[3]]):
        assert_allclose(model.features(dark), expected[3:], atol=1e-6)


@pytest.mark.parametrize("suffix", [".tif", ".png"])
def test_twelve_bit_colour(tmp_path, suffix):
    stack = np.random.default_rng(100).integers(4096, size=(4, 8, 8, 3), dtype=np.uint16)
    class_folders(tmp_path, stack, imagecodecs.imwrite, suffix)
    data = ms.load(tmp_path)
    assert_array_equal(list(data.items), stack)
    assert data.scale.white == 4095


@pytest.mark.parametrize("orientation", range(1, 9))
def test_deep_tiffs_are_turned_as_others_are(tmp_path, orientation):
    pixels = np.arange(12).reshape(3, 4)
    stack = [pixels.astype(np.uint8), pixels.astype(np.uint16)]
    class_folders(tmp_path, stack, extratags=[(274, "H", 1, orientation, True)])
    assert_array_equal(*ms.load(tmp_path).items)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_further_pages_are_asked_about(tmp_path, dtype):
    stack = np.random.default_rng(100).integers(256, size=(4, 5, 6, 7)).astype(dtype)
    class_folders(tmp_path, stack)
    with pytest.raises(AmbiguousInput, match="has 5 pages"):
        ms.load(tmp_path)
    sets = ms.load(tmp_path, kind="picture sets")
    assert_array_equal([list(pages) for pages in sets.items], stack)
    assert_allclose(sets.X, ms.load(stack.astype("u1"), kind="picture sets").X, atol=1e-6)
    each = ms.load(tmp_path, kind="pictures")
    assert_array_equal(list(each.items), stack.reshape(20, 6, 7))
    assert (each.y.tolist(), len(set(each.groups))) == (["a"] * 10 + ["b"] * 10, 4)


def test_heic(tmp_path, monkeypatch):
    import pillow_heif

    def write(path, shade):
        pillow_heif.from_pillow(Image.new("RGB", (64, 48), (shade, 90, 20))).save(path)

    class_folders(tmp_path, [40, 100, 160, 220], write, ".HEIC")
    data = ms.load(tmp_path)
    assert data.items[0].shape == (48, 64, 3)
    assert_allclose([item[9, 9, 0] for item in data.items], [40, 100, 160, 220], atol=4)
    monkeypatch.setattr(limits, "PIXELS", replace(limits.PIXELS, most=800))
    assert data.items[0].shape == (24, 32, 3)
    monkeypatch.setattr(limits, "PIXELS", replace(limits.PIXELS, most=700))
    with pytest.raises(ms.InputError, match="the limit is 2,800"):
        ms.load(tmp_path)


@pytest.mark.parametrize(
    ("labels", "encoding", "options"),
    [
        (("ソファ", "表"), "cp932", {}),  # Both hold the byte of a backslash.
        (("猫", "狗"), "gbk", {}),
        (("Vögel", "Käfer"), "cp437", {}),
        (("кошки", "собаки"), "cp866", {"encoding": "cp866"}),
        (("猫", "café"), "utf-8", {"encoding": "cp1252"}),
    ],
)
def test_zip_names_without_the_unicode_flag(tmp_path, labels, encoding, options):
    stored = [label.encode(encoding) for label in labels]
    stand_ins = [letter * len(name) for letter, name in zip("QZ", stored, strict=True)]
    content = zipped(pictures(stand_ins, each=2))
    for stand_in, name in zip(stand_ins, stored, strict=True):
        content = content.replace(f"{stand_in}/".encode(), name + b"/")
    (tmp_path / "a.zip").write_bytes(content)
    data = ms.load(tmp_path / "a.zip", **options)
    assert (data.kind, set(data.y), len(data.X)) == ("pictures", set(labels), 4)
