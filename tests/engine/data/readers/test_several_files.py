"""One item a file, and files of ids and labels beside the items."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.io import savemat

import metricscope as ms
from metricscope.data.loader import AmbiguousInput
from metricscope.errors import InputError
from metricscope.experiment.model.fitted import Model

rng = np.random.default_rng(100)
X = rng.normal(size=(12, 5))
Y = np.array([*"aaaabbbbcccc"])
NAMES = np.array([f"my photo, {number:02}.png" for number in range(12)])
ORDER = rng.permutation(12)
SIGNALS = rng.normal(size=(12, 30, 3))
COVS = SIGNALS.mT @ SIGNALS
WRITERS = {
    "npy": np.save,
    "mat": lambda path, item: savemat(path, {"trial": item, "rate": 250}),
    "txt": np.savetxt,
    "csv": lambda path, item: pd.DataFrame(item, columns=[*"xyz"]).to_csv(path, index_label="time"),
}


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def a_file_each(root, items, form="npy"):
    paths = [root / Y[n] / f"trial{n}.{form}" for n in range(12)]
    for path, item in zip(paths, items, strict=True):
        path.parent.mkdir(exist_ok=True)
        WRITERS[form](path, item)
    return paths


def model_of(data):
    return Model.of(ms.SPDDistance().fit(data.X, data.y), data)


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize(("items", "kind"), [(SIGNALS, "signals"), (COVS, "spd")])
def test_a_matrix_or_signal_a_file(tmp_path, form, items, kind):
    paths = a_file_each(tmp_path, items, form)
    data = ms.load(tmp_path)
    assert (data.kind, data.y.tolist(), data.ids[5]) == (kind, Y.tolist(), f"b/trial5.{form}")
    assert_allclose(data.items, items)
    model = model_of(data)
    assert_allclose(model.features(paths[5]), data.X[5:6])
    assert_allclose(model.features(paths[4:6]), data.X[4:6])


def test_signals_of_unequal_length_and_vectors_a_file(tmp_path):
    a_file_each(tmp_path, [signal[: 10 + n].T for n, signal in enumerate(SIGNALS)])
    assert_array_equal(ms.load(tmp_path).items[2], SIGNALS[2, :12])
    a_file_each(tmp_path, X)
    assert_array_equal(ms.load(tmp_path).X, X)
    a_file_each(tmp_path, SIGNALS)
    rows = ms.load(tmp_path, kind="vectors")
    assert (rows.X.shape, rows.y.tolist()) == ((360, 3), Y.repeat(30).tolist())


@pytest.mark.parametrize("clock", ["Time (s)", "t", "sample"])
def test_a_clock_is_no_channel(tmp_path, clock):
    for path, signal in zip(a_file_each(tmp_path, SIGNALS, "csv"), SIGNALS, strict=True):
        table = pd.DataFrame(signal, np.arange(30) / 50, [*"xyz"])
        table.to_csv(path, index_label=clock)
    assert_allclose(ms.load(tmp_path).items, SIGNALS)


def test_files_with_labels_of_their_own_are_not_signals(tmp_path):
    for name in ("ann/1.csv", "ann/2.csv", "bo/1.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pd.DataFrame(X).add_prefix("f").assign(label=Y).to_csv(name, index=False)
    data = ms.load(tmp_path)
    assert (data.kind, data.y.tolist()) == ("vectors", Y.tolist() * 3)


def test_a_labels_file_names_the_files(tmp_path):
    for n, signal in enumerate(SIGNALS):
        np.save(f"t{n}.npy", signal)
    pd.DataFrame({"file": [f"t{n}" for n in ORDER], "label": Y[ORDER]}).to_csv("labels.csv")
    data = ms.load(tmp_path)
    assert_array_equal(data.items, SIGNALS)
    assert data.y.tolist() == Y.tolist()


def test_queries_may_have_their_channels_first():
    data = ms.load(SIGNALS.mT, y=Y, kind="signals")
    model = model_of(data)
    for queries in (SIGNALS.mT, SIGNALS, list(SIGNALS.mT), np.moveaxis(data.X, 0, -1)):
        assert_allclose(model.features(queries), data.X)
    assert_allclose(model.features(SIGNALS[3].T), data.X[3:4])
    tensors = rng.random((12, 3, 8, 6))
    data = ms.load(tensors, y=Y, kind="pictures")
    model = Model.of(ms.Euclidean().fit(data.X, Y), data)
    for queries in (tensors, list(tensors)):
        assert_allclose(model.features(queries), data.X)
    assert_allclose(model.features(tensors[3]), data.X[3:4])


@pytest.fixture
def bare():
    np.save("embeddings.npy", X)
    pd.DataFrame({"file": NAMES, "label": Y}).iloc[ORDER].to_csv("labels.csv", index=False)
    return ["embeddings.npy", "labels.csv"]


def test_a_bare_array_beside_labels_with_ids_is_asked_about(bare):
    with pytest.raises(AmbiguousInput, match=r"filenames\.txt"):
        ms.load(bare)
    assert ms.load(bare, match_by="order").y.tolist() == Y[ORDER].tolist()
    assert ms.load(bare, match_by="name").y.tolist() == Y.tolist()
    assert ms.load(X, ids=NAMES, labels_file="labels.csv").y.tolist() == Y.tolist()


@pytest.mark.parametrize("name", ["filenames.txt", "ids.npy", "image_paths.csv"])
def test_a_file_of_ids_settles_it(bare, tmp_path, name):
    (tmp_path / "filenames.txt").write_text("\n".join(NAMES))
    np.save("ids.npy", NAMES)
    pd.Series(NAMES, name="path").to_csv("image_paths.csv", index=False)
    for data in (ms.load([*bare, name]), ms.load(bare, ids_file=name)):
        assert (data.y.tolist(), data.ids.tolist()) == (Y.tolist(), NAMES.tolist())


def test_any_file_can_be_given_its_role(bare, tmp_path):
    (tmp_path / "embeddings.npy").rename("y.npy")
    (tmp_path / "labels.csv").rename("export 3.csv")
    np.save("a.npy", NAMES)
    np.save("old.npy", X + 1)
    roles = {"y.npy": "items", "export 3.csv": "labels", "a.npy": "ids", "old.npy": "unused"}
    found = ms.preview(tmp_path, roles=roles)
    assert (found.dataset.y.tolist(), found.resolved["roles"]) == (Y.tolist(), roles)
    with pytest.raises(InputError, match="the files are"):
        ms.load(tmp_path, roles=["../other.csv=labels"])


def test_a_missing_label_or_photo_blocks_nothing(bare, tmp_path):
    np.save("ids.npy", NAMES)
    table = pd.DataFrame({"file": NAMES, "label": [*Y[:-1], ""]})
    table.drop(index=0).to_csv("labels.csv", index=False)
    for number in {*range(12)} - {2}:
        Image.new("L", (4, 4), number).save(NAMES[number])
    data = ms.load(tmp_path)
    assert_array_equal(data.X, X[1:-1])
    assert (data.y.tolist(), data.ids.tolist()) == (Y[1:-1].tolist(), NAMES[1:-1].tolist())
    assert [int(data.images[n][0, 0]) for n in (0, 2)] == [1, 3]
    for number in (0, 2, 11):
        assert any(NAMES[number] in note for note in data.notes)
