"""Every learner, descriptor, reader, export and command, small and large. Few have targets."""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.io import savemat

import metricscope as ms
from benchmarks.measure import Row, timed
from benchmarks.synthetic import labelled_vectors
from metricscope.data.descriptors.catalogue import DESCRIPTORS, make_descriptor
from metricscope_app.exports.files import DOWNLOADS, Moment


def _both(work: str, sizes: str, small: Callable[[], object], large: Callable[[], object]) -> Row:
    """The large input's seconds, with the small one's beside them. Imports are not timed."""
    seconds = timed(small, 2)[0]
    return Row(f"{work}, {sizes}", timed(large, 1)[0], "s", detail=f"small: {seconds:.2g} s")


def _learners() -> Iterator[Row]:
    vectors = [labelled_vectors(n_items, 100, 10) for n_items in (200, 2000)]
    emg = ms.load("emg")
    matrices = [(emg.X[::stride], emg.y[::stride]) for stride in (30, 3)]
    for entry in ms.methods().values():
        takes_vectors = "vectors" in entry.learner.kinds
        sizes = "2,000 × 100 (small: 200)" if takes_vectors else "400 of 8×8 (small: 40)"
        fits = (
            partial(entry.build().fit, *data) for data in (vectors if takes_vectors else matrices)
        )
        yield _both(f"Default fit of {entry.title}", sizes, *fits)


def _descriptors() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    items = {
        "pictures": rng.integers(256, size=(500, 64, 48, 3), dtype=np.uint8),
        "signals": rng.standard_normal((500, 200, 22)),
        "skeletons": rng.standard_normal((500, 40, 20, 3)),
    }
    for name, descriptor in DESCRIPTORS.items():
        if name == "pretrained":  # It has a topic of its own.
            continue
        kind = next(kind for kind in items if kind in descriptor.takes)
        describe = make_descriptor(name, {})
        calls = (partial(describe, items[kind][:count]) for count in (50, 500))
        yield _both(f"Descriptor {name}", f"500 {kind} (small: 50)", *calls)


def _write_files(folder: Path, n_items: int) -> dict[str, Path]:
    X, y = labelled_vectors(n_items, 20, 10)
    paths = {kind: folder / f"{n_items}.{kind}" for kind in ("csv", "xlsx", "npz", "mat", "zip")}
    table = pd.DataFrame(X).add_prefix("f").assign(label=y)
    table.to_csv(paths["csv"], index=False)
    table.to_excel(paths["xlsx"], index=False)
    np.savez(paths["npz"], X=X, y=y)
    savemat(paths["mat"], {"X": X, "Y": y})
    with zipfile.ZipFile(paths["zip"], "w") as archive:
        for item, row in enumerate(X):
            with archive.open(f"class{y[item]}/{item}.png", "w") as file:
                Image.fromarray(np.resize(128 + 9 * row, (28, 28)).astype(np.uint8)).save(
                    file, "PNG"
                )
    return paths


def _command(*words: object) -> None:
    command = [sys.executable, "-m", "metricscope_app", *map(str, words)]
    subprocess.run(command, check=True, capture_output=True)


def _files_and_commands(folder: Path) -> Iterator[Row]:
    both, sizes = (
        [_write_files(folder, count) for count in (500, 10_000)],
        "10,000 items (small: 500)",
    )
    for kind in both[0]:
        yield _both(f"Reading .{kind}", sizes, *(lambda f=f[kind]: ms.load(f).X for f in both))
    yield Row("`metricscope --help`", timed(partial(_command, "--help"))[0], "s", at_most=0.3)
    tables = [files["csv"] for files in both]
    fits = (partial(_command, "fit", t, "--out", t.with_suffix(".model")) for t in tables)
    yield _both("`metricscope fit`", sizes, *fits)
    queries = (partial(_command, "query", t.with_suffix(".model"), t) for t in tables)
    yield _both("`metricscope query`", sizes, *queries)


def _exports() -> Iterator[Row]:
    moments = []
    for sample in "rods", "clothes":
        study = ms.Study(ms.Spec(sample))
        run = ms.Run(ms.Spec(sample, settings=study.opening_settings("drml")), study)
        moments.append(Moment(run, run.reach(5), test=False))
    for name, download in DOWNLOADS.items():
        makes = (partial(download.make, moment) for moment in moments)
        yield _both(f"Export: {name}", "clothes (small: rods)", *makes)


def rows() -> Iterator[Row]:
    """Measure."""
    yield from _learners()
    yield from _descriptors()
    with tempfile.TemporaryDirectory() as folder:
        yield from _files_and_commands(Path(folder))
    yield from _exports()
