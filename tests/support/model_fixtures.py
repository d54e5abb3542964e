"""Model files that every later release must still read, and the script that makes them.

python -m tests.support.model_fixtures            # add files for new methods and Records
python -m tests.support.model_fixtures --replace  # only while the version is unreleased
"""

import json
import shutil
import sys
import zipfile
from dataclasses import fields, replace
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

import metricscope as ms
from metricscope.data.descriptors.catalogue import DESCRIPTORS
from metricscope.data.descriptors.own import OwnFunction
from metricscope.data.descriptors.pretrained import Pretrained
from metricscope.experiment.model_file import SUFFIX, VERSION, model_bytes
from metricscope.learners import catalogue
from metricscope.learners.metric import Classifier
from metricscope.records import Record
from metricscope.settings import settings_of

ROOT = Path(__file__).parent / "model_files"
LABELS = np.array(["α", "b", "c"] * 8)
BUILT_IN = {
    name: method for name, method in catalogue.methods().items() if isinstance(method.source, str)
}


def make_items(kind, count=None, seed=100):
    """Small items of any kind, in the classes of LABELS."""
    count, rng = count or len(LABELS), np.random.default_rng(seed)
    shift = np.arange(count) % 3
    if kind == "vectors":
        return rng.random((count, 4)) + 0.4 * np.eye(4)[shift]
    if kind in ("pictures", "picture sets"):
        shape = (count, 6, 24, 20) if kind == "picture sets" else (count, 24, 20, 3)
        return rng.integers(256, size=shape, dtype=np.uint8)
    if kind == "skeletons":
        return rng.normal(size=(count, 12, 3, 3))
    signals = rng.normal(size=(count, 12, 4)) * (1 + np.eye(4)[shift, None])
    if kind == "subspaces":
        return np.linalg.svd(signals)[2][:, :2].mT.copy()
    return signals.mT @ signals / 12 if kind == "spd" else signals


def fit_method(name, kind, **settings):
    """A catalogue method's Model, after a few steps on small data."""
    if "max_iter" in catalogue.method(name).settings:
        settings = {"max_iter": 3, **settings}
    spec = ms.Spec("made up", name, settings, seed=100)
    data = ms.Dataset("made up", make_items(kind), kind, y=LABELS)
    return ms.Model.of(spec.learner().fit(data.X, data.y), data, spec)


def records_in(file):
    """(class name, field names) of every Record in a model file, from its text alone."""
    found = set()

    def note(entry):
        if "record" in entry:
            found.add((entry["record"], frozenset(entry["fields"])))
        return entry

    with zipfile.ZipFile(file) as archive:
        json.loads(archive.read("model.json"), object_hook=note)
    return found


def records_in_use():
    """The same for the package's Record classes, leaving out bases."""
    for method in BUILT_IN.values():
        assert method.learner  # imports the method's Records
    own = [c for c in Record.known.values() if c.__module__.startswith("metricscope.")]
    return {
        (c.stored(c.__name__), frozenset(c.stored(f.name) for f in fields(c) if f.init))
        for c in own
        if c is not Classifier and not any(c in other.__bases__ for other in own)
    }


def candidates():
    """(file name, Model, kind of item, whether it is wanted even if it adds no Record)."""
    for name, method in BUILT_IN.items():
        yield name, fit_method(name, method.learner.kinds[0]), method.learner.kinds[0], True
    for name, descriptor in DESCRIPTORS.items():
        if name == "pretrained":
            continue
        kind = descriptor.takes[0]
        small = {"height": 24, "width": 20} if kind == "pictures" else {"height": 3, "width": 3}
        described = descriptor(**{k: v for k, v in small.items() if k in settings_of(descriptor)})
        data = ms.Dataset("made up", make_items(kind, 4), kind, described)
        model = ms.Model.of(ms.Euclidean().fit(data.X), data)
        yield f"descriptor-{name}", replace(model, gallery=None), kind, True
    # These are given features, so that reading them needs neither the extra nor a function.
    model = ms.Model.of(ms.Euclidean().fit(make_items("vectors", 4)))
    for own in Pretrained().pinned("texts"), OwnFunction("lengths"):
        described = replace(model.input_format, kind="texts", descriptor=own)
        yield f"descriptor-{own.name}", replace(model, input_format=described), "vectors", True
    data = ms.load(make_items("pictures", 4).astype(np.uint16) * 16, kind="pictures")
    model = ms.Model.of(ms.Euclidean().fit(data.X), data)
    yield "twelve-bit-pictures", replace(model, gallery=None), "pictures", True
    table = pd.DataFrame(make_items("vectors")[:, :2], columns=["a", "b"])
    table = table.mask(table > 1).assign(colour=["red", "blue"] * 12)
    yield "categories-and-blanks", ms.Model.of(ms.Euclidean().fit(table, LABELS)), "vectors", True
    yield "int8", fit_method("kissme", "vectors").cut(2, "int8"), "vectors", True
    teacher, query = ms.Teacher(fit_method("stein", "spd")).with_query(make_items("spd", 1, 102))
    yield "taught", teacher.mark(query, 0, True).mark(1, 2, False).model(), "spd", True
    square = make_items("vectors") @ make_items("vectors").T
    precomputed = ms.DRML(kernel="precomputed", max_iter=3).fit(square, LABELS)
    yield "drml-precomputed", ms.Model.of(precomputed), square, False
    for name, method in BUILT_IN.items():
        choices = [(k, v) for k, s in method.settings.items() for v in (*s.choices, *s.trials)]
        for kind in method.learner.kinds:
            for key, value in choices:
                try:
                    model = fit_method(name, kind, **{key: value})
                except ms.InputError:  # such as a kernel for another kind of data
                    continue
                yield f"{name}-{kind}-{key}-{value}".replace(" ", "-").lower(), model, kind, False


def main():
    folder = ROOT / f"v{VERSION}"
    if "--replace" in sys.argv:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    covered = set().union(*map(records_in, folder.glob(f"*{SUFFIX}")))
    for name, model, kind, wanted in candidates():
        content, path = model_bytes(model), folder / f"{name}{SUFFIX}"
        records = records_in(BytesIO(content))
        if not wanted and records_in_use() <= covered:
            break
        if records <= covered and (path.exists() or not wanted):
            continue
        while path.exists():  # a Record has gained a field
            path = path.with_stem(f"{path.stem}-later")
        items = make_items(kind, 3, seed=101) if isinstance(kind, str) else kind[:3]
        expected = {"items": items, "distances": model.pairwise_distances(items)}
        if model.classes_ is not None:
            expected["predicted"] = model.predict(items)
        path.write_bytes(content)
        np.savez(path.with_suffix(".npz"), **expected)
        covered |= records
        print("wrote", path.name)
    for name, _ in records_in_use() - covered:
        print("no file holds a", name)


if __name__ == "__main__":
    main()
