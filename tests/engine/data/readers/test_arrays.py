"""Arrays in memory, NumPy files and MATLAB files."""

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from metricscope.data.loader import AmbiguousInput, load
from metricscope.errors import InputError

rng = np.random.default_rng(100)
X = rng.normal(size=(12, 5))
Y = np.arange(12) % 3
SIGNALS = rng.normal(size=(12, 30, 4))
COVS = SIGNALS.mT @ SIGNALS
PICTURES = rng.integers(256, size=(12, 8, 6), dtype=np.uint8)


@pytest.fixture
def npz(tmp_path):
    def npz(*unnamed, **arrays):
        np.savez(tmp_path / "data.npz", *unnamed, **arrays)
        return tmp_path / "data.npz"

    return npz


@pytest.fixture
def mat(tmp_path):
    def mat(**variables):
        savemat(tmp_path / "data.mat", variables)
        return tmp_path / "data.mat"

    return mat


def cell(items):
    cells = np.empty(len(items), dtype=object)
    cells[:] = list(items)
    return cells


def test_arrays_are_not_copied():
    features = X.astype(np.float32)
    data = load(features, y=Y, images=PICTURES)
    assert data.X.dtype == np.float32
    assert np.shares_memory(data.X, features)
    assert np.shares_memory(data.images, PICTURES)


@pytest.mark.parametrize(
    ("items", "kind", "shape"),
    [
        (X.tolist(), "vectors", (5,)),
        (sparse.csr_array(X), "vectors", (5,)),
        (COVS, "spd", (4, 4)),
        (np.moveaxis(COVS, 0, -1), "spd", (4, 4)),
        (np.linalg.qr(SIGNALS).Q, "subspaces", (30, 4)),
        (PICTURES, "pictures", (8, 6)),
        (np.stack([PICTURES] * 3, axis=1), "pictures", (8, 6, 3)),
        (np.stack([PICTURES // k for k in range(1, 6)], axis=1), "picture sets", (5, 8, 6)),
        ([signal[: 10 + k].T for k, signal in enumerate(SIGNALS)], "signals", (10, 4)),
    ],
)
def test_kinds(items, kind, shape):
    data = load(items, y=Y)
    assert (data.kind, data.items[0].shape, len(data.X)) == (kind, shape, 12)


def test_a_stack_of_unknown_matrices_is_asked_about():
    with pytest.raises(AmbiguousInput, match="kind"):
        load(SIGNALS.mT)
    np.testing.assert_array_equal(load(SIGNALS.mT, kind="signals").items, SIGNALS)


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        (np.where(X[3, 2] == X, np.nan, X), {}, r"Item 3 holds nan at position \[2\]"),
        (X, {"y": Y[:-1]}, "11 labels for 12 items"),
        (X, {"y": [None, *"abababababa"]}, "no value at position 0"),
        (X * 1j, {}, "real numbers"),
        ([], {}, "real numbers"),
        ([[1, 2], [3]], {}, "differ in length"),
        (X, {"pairs": [[0, 12]], "same": [1]}, "item 12"),
        (X, {"pairs": [[0, 1]], "same": ["maybe"]}, "maybe"),
        (sparse.csr_array((100_000, 100_000)), {}, "TruncatedSVD"),
        (np.broadcast_to(0.0, (3_000_000, 2)), {}, "limit"),
    ],
)
def test_faults_are_named(items, options, message):
    with pytest.raises(InputError, match=message):
        load(items, **options)


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": X, "y": Y},
        {"embeddings": X, "labels": np.eye(3)[Y], "mean": X[0]},
        {"arr_0": X, "arr_1": Y},
        {"fea": X.T, "gnd": Y[:, None].astype(float)},
        {"both": np.column_stack([X, Y])},
    ],
)
def test_npz_names(npz, arrays):
    data = load(npz(**arrays))
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == Y.tolist()


@pytest.mark.parametrize("names", ["x_train y_train x_test y_test", "X y Xtest ytest"])
def test_npz_with_a_split(npz, names):
    data = load(npz(**dict(zip(names.split(), [X[:8], Y[:8], X[8:], Y[8:]], strict=True))))
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == Y.tolist()
    assert data.is_test.tolist() == [False] * 8 + [True] * 4


def test_npz_with_sequences_class_names_and_sessions(npz):
    frames, offsets = SIGNALS.reshape(-1, 4), np.arange(13) * 30
    path = npz(frames=frames, offsets=offsets, labels=Y, class_names=[*"abc"], session=Y // 2)
    data = load(path)
    np.testing.assert_array_equal(data.items, SIGNALS)
    assert (data.y.tolist(), data.groups.tolist()) == ([*"abc"] * 4, (Y // 2).tolist())


def test_npz_with_pairs_and_thumbnails(npz):
    pairs = [[0, 3], [1, 2], [4, 11]]
    data = load(npz(X=X, images=PICTURES / 255, pairs=pairs, same=[1, 0, 0], fold=[1, 1, 2]))
    assert (data.pairs.tolist(), data.same.tolist()) == (pairs, [True, False, False])
    assert (data.folds.tolist(), data.y) == ([0, 0, 1], None)
    np.testing.assert_array_equal(data.images, PICTURES)


def test_npz_questions_and_refusals(npz, tmp_path):
    with pytest.raises(AmbiguousInput) as raised:
        load(npz(first=X, second=X + 1))
    assert (raised.value.option, raised.value.choices) == ("variable", ("first", "second"))
    with pytest.raises(AmbiguousInput, match="label"):
        load(npz(X=X, colour=Y, size=Y // 2))
    with pytest.raises(InputError, match="astype"):
        load(npz(X=X, y=Y.astype(object)))
    sparse.save_npz(tmp_path / "sparse.npz", sparse.csr_array(X))
    np.testing.assert_array_equal(load(tmp_path / "sparse.npz").X, X)


def test_mat_struct_with_a_stack_and_test_positions(mat):
    struct = {"data": COVS.T, "labels": cell([*"abc"] * 4), "idxTest": [11, 12], "user": "A"}
    data = load(mat(study=struct))
    np.testing.assert_allclose(data.X, COVS)
    assert (data.y.tolist(), np.flatnonzero(data.is_test).tolist()) == ([*"abc"] * 4, [10, 11])


def test_mat_orientation_needs_labels_or_an_answer(mat):
    np.testing.assert_array_equal(load(mat(X=sparse.csc_array(X.T), Y=Y)).X, X)
    with pytest.raises(AmbiguousInput, match="samples"):
        load(mat(ux=X.T))
    np.testing.assert_array_equal(load(mat(ux=X.T), samples="columns").X, X)
    with pytest.raises(AmbiguousInput, match="samples"):
        load(mat(X=X[:5], Y=Y[:5]))


def test_mat_cells_and_struct_arrays(mat):
    sets = [signal[: 10 + k].T for k, signal in enumerate(SIGNALS)]
    cells = np.empty(12, dtype=object)
    records = np.empty(12, dtype=[("feature", object), ("label", object)])
    for k in range(12):
        cells[k], records[k] = sets[k], (X[k], Y[k])
    np.testing.assert_array_equal(load(mat(sets=cells, labels=Y)).items[2], sets[2].T)
    data = load(mat(records=records))
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == Y.tolist()


def v73(path, fill):
    with h5py.File(path, "w", userblock_size=512) as file:
        fill(file)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return path


def test_mat_v73_cell_array(tmp_path):
    def fill(file):
        links = [file.create_dataset(f"#refs#/{k}", data=C.T).ref for k, C in enumerate(COVS)]
        cells = file.create_dataset("covs", data=[links], dtype=h5py.ref_dtype)
        cells.attrs["MATLAB_class"] = np.bytes_("cell")
        file["labels"] = Y[None].astype(float)

    data = load(v73(tmp_path / "data.mat", fill))
    np.testing.assert_array_equal(data.X, COVS)
    assert data.y.tolist() == Y.tolist()


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_mat_v73_cannot_reach_another_file(tmp_path, way):
    other = str(tmp_path / "other.h5")
    with h5py.File(other, "w") as file:
        file["X"] = X

    def fill(file):
        if way == "link":
            file["X"] = h5py.ExternalLink(other, "X")
        elif way == "storage":
            file.create_dataset("X", (4, 4), "u1", external=[(other, 0, 16)])
        else:
            layout = h5py.VirtualLayout(X.shape, float)
            layout[:] = h5py.VirtualSource(other, "X", X.shape)
            file.create_virtual_dataset("X", layout)

    with pytest.raises(InputError, match="links to other files"):
        load(v73(tmp_path / "data.mat", fill), samples="rows")


def test_mat_v73_char_arrays_give_a_label_a_row(tmp_path):
    for labels in ([*"abé"] * 4, ["cat", "ox ", "dog"] * 4):

        def fill(file, labels=labels):
            file["X"] = X.T
            file["labels"] = np.array([[*map(ord, label)] for label in labels], np.uint16).T
            file["labels"].attrs["MATLAB_class"] = np.bytes_("char")

        data = load(v73(tmp_path / "data.mat", fill))
        assert data.y.tolist() == [label.strip() for label in labels]


@pytest.mark.parametrize("labels", [Y, Y.reshape(4, 3).T, cell([*"012"] * 4).reshape(4, 3).T])
def test_mat_grid_of_cells_is_read_column_by_column(mat, labels):
    data = load(mat(covs=cell(COVS).reshape(4, 3).T, labels=labels))
    np.testing.assert_array_equal(data.X, COVS)
    assert data.y.astype(int).tolist() == Y.tolist()


def test_mat_cell_arrays_laid_out_as_tables(mat):
    names = cell([*"abc"] * 4)
    records = np.column_stack([cell(X), names])
    table = np.column_stack([X.astype(object), names])
    headed = np.vstack([cell([*"pqrst", "species"]), table])
    for grid in (records, records.T, table, headed):
        data = load(mat(data=grid))
        np.testing.assert_array_equal(data.X, X)
        assert data.y.tolist() == names.tolist()
    np.testing.assert_array_equal(load(mat(X=X.astype(object), y=Y)).X, X)
