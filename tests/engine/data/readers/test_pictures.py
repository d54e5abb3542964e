"""Folders and zips of pictures."""

import io
import pickle
import stat
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from metricscope.data import limits
from metricscope.data.loader import load
from metricscope.errors import InputError


def picture(shade, mode="L", size=(6, 4), form="PNG", **details):
    stream = io.BytesIO()
    Image.new(mode, size, shade).save(stream, form, **details)
    return stream.getvalue()


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def folder(path, members):
    for name, content in members.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


@pytest.fixture(params=["zip", "folder"])
def pack(request, tmp_path):
    if request.param == "zip":
        return lambda members: zipped(tmp_path / "pets.zip", members)
    return lambda members: folder(tmp_path / "pets", members)


def shades(pictures):
    return [int(item.flat[0]) for item in pictures]


def test_class_folders_from_macos(pack):
    turned = Image.Exif()
    turned[0x0112] = 6
    members = {
        "pets/cafe\u0301/10.PNG": picture((20, 0, 0), "RGB", (9, 9)),
        "pets/cafe\u0301/2.pgm": picture(10, form="PPM"),
        "pets/猫/a.jpg": picture(30, form="JPEG", exif=turned),
        "pets/猫/b.png": picture((0, 0, 0, 0), "RGBA"),
        "pets/猫/c.png": picture(50 * 256, "I;16"),
        "pets/猫/Thumbs.db": b"x",
        "pets/.DS_Store": b"x",
        "pets/README.txt": b"Pets",
        "pets/overview.png": picture(0),
        "__MACOSX/pets/猫/._a.jpg": b"x",
    }
    data = load(pack(members))
    assert data.y.tolist() == ["café"] * 2 + ["猫"] * 3
    assert shades(data.items) == [10, 20, 30, 255, 50 * 256]
    np.testing.assert_allclose(data.X[4], 50 / 255, atol=1e-3)
    assert data.items[2].shape == (6, 4)
    assert len(data.X) == 5
    assert any("overview.png" in note for note in data.notes)
    assert shades(pickle.loads(pickle.dumps(data.items))[np.array([4, 0])]) == [50 * 256, 10]


def test_sets(pack):
    path = pack({f"{c}/{s}/{k}.png": picture(k) for c in "ab" for s in "st" for k in range(3)})
    data = load(path)
    assert (data.kind, data.y.tolist()) == ("picture sets", [*"aabb"])
    assert shades(data.items[3]) == [0, 1, 2]
    assert len(set(load(path, kind="pictures").groups)) == 4


def test_a_split_and_its_duplicates(pack):
    shade = {"train/a": 1, "train/b": 2, "test/a": 1, "test/b": 3}
    data = load(pack({f"{place}/1.png": picture(value) for place, value in shade.items()}))
    assert (data.y.tolist(), data.is_test.tolist()) == ([*"abab"], [True, True, False, False])
    assert any("Duplicates" in note and "test/a/1.png" in note for note in data.notes)


def test_a_labels_file_is_joined_by_name(pack):
    members = {f"images/{k}.png": picture(k) for k in (1, 2, 3)}
    members["labels.csv"] = b"file,breed\n3.png,pug\n1.png,tabby\n2.png,pug\n"
    assert load(pack(members)).y.tolist() == ["tabby", "pug", "pug"]
    members["labels.csv"] = b"pug\ntabby\npug\n"
    with pytest.raises(InputError, match="column of file names"):
        load(pack(members))


def test_embeddings_find_their_photos_lazily(tmp_path):
    photos = folder(
        tmp_path / "photos", {"cat/1.png": picture(1), "dog/1.png": picture(2), "dog/2.png": b"?"}
    )
    table = tmp_path / "embeddings.csv"
    table.write_bytes(b"path,a\nC:\\x\\dog\\1.PNG,0.5\ncat/1.png,1.5\n2,2.5\n")
    data = load(table, photos=photos)
    assert (shades(data.images[:2]), data.y.tolist()) == ([2, 1], ["dog", "cat", "dog"])
    with pytest.raises(InputError, match="not a picture"):
        data.images[2]
    table.write_bytes(b"path,a\n1.png,0.5\n2.png,1.5\n")
    with pytest.raises(InputError, match="no single photo"):
        load([table, photos])


def test_a_path_in_a_cell_is_never_opened(tmp_path):
    outside = folder(tmp_path, {"secret.png": picture(9)}) / "secret.png"
    members = {"1.png": picture(1), "features.csv": f"file,a\n1.png,.5\n{outside},1.5\n".encode()}
    data = load(zipped(tmp_path / "upload.zip", members))
    assert data.images.files[1] is None
    assert any("no photo for" in note for note in data.notes)


def test_a_zip_writes_nothing_and_follows_no_link(tmp_path):
    outside = folder(tmp_path, {"secret.png": picture(9)}) / "secret.png"
    link = zipfile.ZipInfo("a/link.png")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    members = {"a/1.png": picture(1), "/b/2.png": picture(2), "../c/3.png": picture(3)}
    data = load(zipped(tmp_path / "upload.zip", members | {link: str(outside)}))
    assert shades(data.items) == [1, 2]
    assert {path.name for path in tmp_path.rglob("*")} == {"secret.png", "upload.zip"}


@pytest.mark.parametrize("limit", ["PIXELS", "UNPACKED_BYTES", "FILE_BYTES", "ITEMS"])
def test_limits(tmp_path, monkeypatch, limit):
    path = zipped(tmp_path / "pets.zip", {"a/1.png": picture(1), "b/1.png": picture(2)})
    monkeypatch.setattr(limits, limit, replace(getattr(limits, limit), most=1))
    with pytest.raises(InputError, match="the limit is 1"):
        load(path)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a/1.png": picture(1), "b/1.png": b"<html>"}, "'b/1.png' is not a picture"),
        ({"a/1.png": picture(1), "a/2.png": picture(1), "b/c/1.png": picture(1)}, "depths"),
        ({"a/report.pdf": b"x"}, "no pictures"),
    ],
)
def test_faults_are_named(pack, members, message):
    with pytest.raises(InputError, match=message):
        load(pack(members))


def test_under_a_lower_limit_a_photo_is_scaled_down_as_it_is_decoded(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PIXELS", replace(limits.PIXELS, most=3_200))
    photo, exif = Image.linear_gradient("L").convert("RGB"), Image.Exif()
    exif[274] = 6

    def read(name, size, **options):
        photo.resize(size).save(tmp_path / name, exif=exif, **options)
        return load(tmp_path / name).items[0]

    assert read("phone.jpg", (128, 96)).shape == (64, 48, 3)
    assert read("passes.jpg", (128, 96), progressive=True).shape == (64, 48, 3)
    large = read("large.jpg", (1280, 960))
    assert large.size <= 3 * 3_200 and large[:, 0].mean() > 240 > 15 > large[:, -1].mean()
    for name, options in ("passes.jpg", {"progressive": True}), ("drawing.png", {}):
        with pytest.raises(InputError, match="pixels"):
            read(name, (256, 192), **options)


@pytest.mark.parametrize(
    "names", [["a.png", "b.png", "trip/c.png"], ["2023/May/1/a.png", "2024/June/2/b.png"]]
)
def test_albums_at_any_depth_are_read_without_labels(tmp_path, names):
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(picture(9))
    with pytest.raises(InputError, match="Set label to 'none'"):
        load(tmp_path)
    data = load(tmp_path, label="none")
    assert (data.kind, data.ids.tolist(), data.y) == ("pictures", names, None)
