import io
import json
import os
import pickle
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metricscope as ms
from metricscope.data.limits import Limit
from metricscope.experiment import model_file
from metricscope.experiment.model import archive
from metricscope.experiment.model_file import model_bytes
from metricscope.learners import catalogue
from metricscope.learners.losses import LOSSES
from metricscope.support.atomic import check_writable
from tests.support import model_fixtures as fixtures
from tests.support.model_fixtures import LABELS, fit_method, make_items

FILES = sorted(fixtures.ROOT.glob("*/*.msmodel"))
X = make_items("vectors")


@pytest.fixture(scope="module")
def content():
    return model_bytes(fit_method("drml", "vectors"))


def edited(content, change=None, members=None):
    with zipfile.ZipFile(io.BytesIO(content)) as source:
        entries = {name: source.read(name) for name in source.namelist()}
    document = json.loads(entries["model.json"])
    if change:
        change(document)
    entries |= {"model.json": json.dumps(document), **(members or {})}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as target:
        for name, data in entries.items():
            target.writestr(name, data)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "kind"), [(n, k) for n, m in fixtures.BUILT_IN.items() for k in m.learner.kinds]
)
def test_every_method_is_identical_after_loading(name, kind):
    model, items = fit_method(name, kind), make_items(kind, 7, seed=102)
    loaded = ms.load_model(model_bytes(model))
    assert_array_equal(loaded.pairwise_distances(items), model.learner.pairwise_distances(items))
    assert_array_equal(loaded.predict(items), model.learner.predict(items))
    assert_array_equal(loaded.nearest(items).distances, model.nearest(items).distances)
    assert (loaded.spec, loaded.settings_) == (model.spec, model.settings_)
    assert model_bytes(loaded) == model_bytes(model)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_kept_files_give_their_distances(path):
    model = ms.load_model(path)
    with np.load(path.with_suffix(".npz")) as expected:
        distances = model.pairwise_distances(expected["items"])
        assert_allclose(distances, expected["distances"], rtol=1e-4, atol=1e-6)
        if "predicted" in expected:
            assert_array_equal(model.predict(expected["items"]), expected["predicted"])


def test_kept_files_cover_every_method_and_record():
    remedy = "Run python -m tests.support.model_fixtures. A renamed Record needs a migration."
    assert set(fixtures.BUILT_IN) <= {path.stem for path in FILES}, remedy
    assert fixtures.records_in_use() <= set().union(*map(fixtures.records_in, FILES)), remedy


def test_a_learner_fitted_on_a_table_keeps_its_columns(tmp_path):
    table = pd.DataFrame(X.astype(np.float32), columns=list("abcd"))
    learner = ms.DRML(2, init=np.eye(4, 2), max_iter=3, random_state=np.random.default_rng(100))
    learner.fit(table, pd.Series(LABELS, dtype=object))
    with pytest.warns(UserWarning, match="embeddings and labels of .* training items"):
        ms.save(learner, tmp_path / "m")
    loaded = ms.load_model(tmp_path / "m")
    assert_array_equal(loaded.transform(table[list("dbca")]), learner.transform(table))
    assert_array_equal(loaded.predict(table), learner.predict(table))
    assert_array_equal(loaded.components_, learner.components_)
    assert (loaded.method, loaded.spec, loaded.gallery) == ("drml", None, None)


def test_a_loss_of_ones_own_is_not_needed_to_load_but_is_to_refit():
    learner = ms.DRML(loss=LOSSES["margin"], max_iter=3).fit(X, LABELS)
    loaded = ms.load_model(model_bytes(learner))
    assert_array_equal(loaded.transform(X), learner.transform(X))
    with pytest.raises(ms.InputError, match="not saved"):
        loaded.learner.fit(X, LABELS)


def test_a_method_of_ones_own_must_be_registered(monkeypatch):
    class Mine(ms.Euclidean):
        pass

    learner, known = Mine().fit(X), catalogue.methods()
    with pytest.raises(ms.InputError, match="register"):
        model_bytes(learner)
    monkeypatch.setattr(catalogue, "_METHODS", dict(known))
    ms.register("mine", Mine)
    content = model_bytes(learner)
    assert type(ms.load_model(content).learner) is Mine
    monkeypatch.setattr(catalogue, "_METHODS", known)
    with pytest.raises(ms.InputError, match="register"):
        ms.load_model(content)


def test_an_unfitted_learner_is_refused():
    with pytest.raises(ms.InputError, match="Call fit"):
        model_bytes(ms.DRML())


def test_no_path_goes_into_the_file(tmp_path):
    folder = tmp_path / "secret-folder"
    folder.mkdir()
    np.save(folder / "x.npy", X)
    (folder / "y.txt").write_text("label\n" + "\n".join(LABELS), encoding="utf-8")
    read = {"labels_file": folder / "y.txt"}
    model = ms.Model.from_run(ms.Run(ms.Spec(str(folder / "x.npy"), "euclidean", read=read)))
    with zipfile.ZipFile(io.BytesIO(model_bytes(model))) as file:
        text = b"".join(map(file.read, file.namelist())).replace(b"\0", b"")
    assert b"secret" not in text
    assert (model.spec.data, model.spec.read) == ("x.npy", {"labels_file": "y.txt"})


def test_a_truncated_file_is_named_as_such(content):
    for length in (0, 2, 100, len(content) // 2, len(content) - 1):
        with pytest.raises(ms.InputError, match="truncated"):
            ms.load_model(content[:length])


def test_a_changed_byte_is_refused_or_harmless(content):
    expected, refused = ms.load_model(content).nearest(X).distances, 0
    for place in np.random.default_rng(100).integers(len(content), size=200):
        changed = bytearray(content)
        changed[place] ^= 0x55
        try:
            model = ms.load_model(bytes(changed))
        except ms.InputError:
            refused += 1
        else:
            assert_array_equal(model.nearest(X).distances, expected)
    assert refused > 100


def test_foreign_and_missing_files(tmp_path):
    np.savez(tmp_path / "other.npz", X)
    for source in (b"a,b\n1,2\n", pickle.dumps({}), tmp_path / "other.npz"):
        with pytest.raises(ms.InputError, match="not a Metricscope model"):
            ms.load_model(source)
    with pytest.raises(ms.InputError, match="Check the path"):
        ms.load_model(tmp_path / "absent")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=2), "newer"),
        (lambda d: d.update(method="this.Zen"), "not known"),
        (lambda d: d["metric"].update(record="this.Zen"), "not known"),
        (lambda d: d.update(metric=d["intake"]), "damaged"),
        (lambda d: d["metric"]["fields"].update(extra=1), "damaged"),
        (lambda d: d.pop("classes"), "damaged"),
    ],
)
def test_an_edited_document_is_refused_and_imports_nothing(content, change, message):
    with pytest.raises(ms.InputError, match=message):
        ms.load_model(edited(content, change))
    assert "this" not in sys.modules


def test_an_array_of_objects_is_not_unpickled(content):
    file = io.BytesIO()
    np.save(file, np.array([{}, {}]), allow_pickle=True)
    with pytest.raises(ms.InputError, match="damaged"):
        ms.load_model(edited(content, members={"0.npy": file.getvalue()}))


def test_a_file_that_unpacks_too_far_is_refused(content, monkeypatch):
    monkeypatch.setattr(archive, "_UNPACKED", Limit(100_000, "bytes once unpacked", ""))
    with pytest.raises(ms.InputError, match="once unpacked"):
        ms.load_model(edited(content, members={"0.npy": bytes(200_000)}))


def test_a_failed_save_leaves_the_old_file(content, tmp_path, monkeypatch):
    def fill_the_disk(file, _):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "m").write_bytes(content)
    monkeypatch.setattr(model_file, "write_archive", fill_the_disk)
    with pytest.raises(ms.InputError, match="No space"):
        ms.save(ms.load_model(content), tmp_path / "m")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]


def test_an_input_is_recognised_under_another_name(tmp_path):
    (tmp_path / "data.csv").touch()
    os.link(tmp_path / "data.csv", tmp_path / "alias.csv")
    for inputs in ([tmp_path / "data.csv"], [tmp_path]):
        with pytest.raises(ms.InputError, match="overwrite the input"):
            check_writable(tmp_path / "alias.csv", inputs)
    check_writable(tmp_path / "new", [tmp_path, "faces"])
    assert len(list(tmp_path.iterdir())) == 2


def test_a_record_cannot_take_the_name_of_a_built_in_one():
    with pytest.raises(TypeError, match="Rename yours"):
        type("VectorMetric", (fixtures.Record,), {})
