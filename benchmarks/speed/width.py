"""Every learner, descriptor, reader, export and command, small and large. Few have targets.

The large input is at least ten times the small one, so work that grows too fast stands out.
"""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.io import savemat

import metricscope as ms
from benchmarks.measure import Row, T, timed
from benchmarks.synthetic import labelled_vectors
from metricscope.data.descriptors.catalogue import DESCRIPTORS, make_descriptor
from metricscope_app.exports.files import DOWNLOADS, Moment


def _both(work: str, sizes: str, small: Callable[[], object], large: Callable[[], object]) -> Row:
    """The large input's seconds, with the small one's beside them. Imports are not timed."""
    seconds = timed(small, 2)[0]
    return Row(f"{work}, {sizes}", timed(large, 1)[0], "s", detail=f"small: {seconds:.2g} s")


def _each(work: str, sizes: str, call: Callable[[T], object], inputs: Sequence[T]) -> Row:
    """`_both` for one call on the small input and on the large one."""
    return _both(work, sizes, *(partial(call, given) for given in inputs))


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
    """The same items in each format; and as many sentences, as a table and as lines."""
    X, y = labelled_vectors(n_items, 20, 10)
    endings = ".csv", ".xlsx", ".parquet", ".jsonl", ".npz", ".mat", ".zip"
    paths = {ending: folder / f"{n_items}{ending}" for ending in endings}
    table = pd.DataFrame(X).add_prefix("f").assign(label=y)
    table.to_csv(paths[".csv"], index=False)
    table.to_excel(paths[".xlsx"], index=False)
    table.to_parquet(paths[".parquet"])
    table.to_json(paths[".jsonl"], orient="records", lines=True)
    np.savez(paths[".npz"], X=X, y=y)
    savemat(paths[".mat"], {"X": X, "Y": y})
    with zipfile.ZipFile(paths[".zip"], "w") as archive:
        for item, row in enumerate(X):
            with archive.open(f"class{y[item]}/{item}.png", "w") as file:
                Image.fromarray(np.resize(128 + 9 * row, (28, 28)).astype(np.uint8)).save(
                    file, "PNG"
                )
    questions = ms.load("banking").items
    texts = [f"{questions[item % len(questions)]} Case {item}." for item in range(n_items)]
    as_table = paths["a table of texts"] = folder / f"{n_items}-texts.csv"
    as_lines = paths["lines of text"] = folder / f"{n_items}-texts.txt"
    pd.DataFrame({"text": texts, "label": y}).to_csv(as_table, index=False)
    as_lines.write_text("\n".join(texts), encoding="utf-8")
    return paths


def _read(path: Path) -> object:
    """A file's features; or its texts, whose embedding has a topic of its own."""
    data = ms.load(path)
    return data.items if data.kind == "texts" else data.X


def _command(line: str, folder: Path | None = None) -> None:
    command = [sys.executable, "-m", "metricscope_app", *line.split()]
    subprocess.run(command, check=True, capture_output=True, cwd=folder)


def _files_and_commands(folder: Path) -> Iterator[Row]:
    counts, sizes = (500, 10_000), "10,000 items (small: 500)"
    both = [_write_files(folder, count) for count in counts]
    for kind in both[0]:
        yield _each(f"Reading {kind}", sizes, _read, [files[kind] for files in both])
    yield Row("`metricscope --help`", timed(partial(_command, "--help"))[0], "s", at_most=0.3)
    for name, line in ("fit", "{0}.csv --out {0}.model"), ("query", "{0}.model {0}.csv"):
        calls = (partial(_command, f"{name} {line.format(count)}", folder) for count in counts)
        yield _both(f"`metricscope {name}`", sizes, *calls)


@dataclass(frozen=True)
class _Embeddings:
    """Labelled vectors of a pretrained model's width, with their files in a folder."""

    X: np.ndarray
    y: np.ndarray
    folder: Path
    #: It has 160 marks, on the nearest neighbours of 20 queries.
    teacher: ms.Teacher

    @classmethod
    def write(cls, folder: Path, n_items: int) -> "_Embeddings":
        X, y = labelled_vectors(n_items, 384, 25, np.float32)
        teacher = ms.Teacher(X)
        near = [(q, i) for q in range(20) for i in teacher.neighbours(q).before.positions]
        teacher = teacher.with_marks(ms.Marks.from_rows([(q, i, y[q] == y[i]) for q, i in near]))
        folder.mkdir()
        np.save(folder / "items.npy", X)
        np.save(folder / "queries.npy", X[:100])
        pd.DataFrame({"embedding": list(X), "label": y}).to_parquet(folder / "items.parquet")
        (folder / "marks.csv").write_bytes(teacher.marks_csv())
        return cls(X, y, folder, teacher)

    def marked_afresh(self) -> ms.Teacher:
        """The teacher as it is just after a mark, when it has yet to learn."""
        return self.teacher.with_marks(self.teacher.marks)

    def fit_to_clicks(self) -> ms.DRML:
        """Fit on a quarter as many queries, each of which is a noisy copy of its document."""
        clicked = np.arange(len(self.X) // 4)
        noise = np.random.default_rng(0).standard_normal(self.X[clicked].shape, np.float32)
        judgements = np.column_stack([clicked, clicked])
        data = ms.load(self.X, queries=self.X[clicked] + 4 * noise, judgements=judgements)
        return ms.DRML(64, verbose=False).fit(data.X, **data.supervision)


_CALLS: dict[str, Callable[[_Embeddings], object]] = {
    "Reading a Parquet column of vectors": lambda e: _read(e.folder / "items.parquet"),
    "Indexing without labels": lambda e: ms.Model.index(e.X),
    "Marks: set-up and a first mark": lambda e: ms.Teacher(e.X).mark(0, 1, True).neighbours(0),
    "Marks: relearning from 160, and a search": lambda e: e.marked_afresh().neighbours(0),
    "Marks: 8 suggestions": lambda e: e.teacher.suggest(8),
    "Marks: the verdict": lambda e: e.marked_afresh().verdict(),
    "Marks: saving the model": lambda e: ms.save(e.teacher.model(), e.folder / "taught.msmodel"),
    "`mislabelled`": lambda e: ms.mislabelled(e.X, e.y),
    "`near_duplicates`": lambda e: ms.near_duplicates(e.X),
    "`shrink`": lambda e: ms.shrink(e.X, y=e.y, progress=False),
    "Default fit of DRML(64) to clicks": _Embeddings.fit_to_clicks,
}
#: In this order, as a command may read what an earlier one wrote.
_COMMANDS = {
    "`metricscope fit` without labels": "fit items.npy --out index.msmodel",
    "`metricscope fit` on 160 marks": "fit items.npy --pairs marks.csv --out marks.msmodel",
    "`metricscope query` with 100 queries": "query marks.msmodel queries.npy",
    "`metricscope suspects`": "suspects items.parquet",
    "`metricscope shrink`": "shrink items.parquet --chart sizes.png --out small.msmodel",
    "`metricscope export`": "export small.msmodel --matrix map.npz --onnx map.onnx --dense dense",
}


def _embeddings(folder: Path) -> Iterator[Row]:
    both = [_Embeddings.write(folder / str(n_items), n_items) for n_items in (500, 5000)]
    sizes = "5,000 × 384 (small: 500)"
    for work, call in _CALLS.items():
        yield _each(work, sizes, call, both)
    for work, line in _COMMANDS.items():
        yield _each(work, sizes, partial(_command, line), [each.folder for each in both])


def _exports() -> Iterator[Row]:
    moments = []
    for sample in "rods", "clothes":
        study = ms.Study(ms.Spec(sample))
        run = ms.Run(ms.Spec(sample, settings=study.opening_settings("drml")), study)
        moments.append(Moment(run, run.reach(5), test=False))
    for name, download in DOWNLOADS.items():
        if all(download.suits(moment.run.frame(moment.step)) for moment in moments):
            yield _each(f"Export: {name}", "clothes (small: rods)", download.make, moments)


def rows() -> Iterator[Row]:
    """Measure."""
    yield from _learners()
    yield from _descriptors()
    with tempfile.TemporaryDirectory() as folder:
        yield from _files_and_commands(Path(folder))
        yield from _embeddings(Path(folder))
    yield from _exports()
