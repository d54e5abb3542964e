"""What a few marks gain, in the tables of docs/accuracy.md. The marks are answered from labels."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

import metricscope as ms
from benchmarks.accuracy.markdown import table
from benchmarks.datasets import embeddings
from metricscope.experiment.teaching.simulation import search_map, simulated
from metricscope.learners.metric import Metric, VectorMetric
from metricscope.learners.teaching.space import Map, Space

_CLASSES, _MARKS = 12, 160
_EMBEDDINGS = {"banking77": "Banking77", "grocery": "Grocery"}
_SAMPLES = {"digits": "Digits", "clothes": "Clothes", "vowels": "Vowels (SPD)", "emg": "EMG (SPD)"}
_PLAIN = "No marks"
Split = tuple[np.ndarray, np.ndarray, np.ndarray]


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    add = parser.add_argument
    add("--data", type=Path, metavar="DIR", help="Has banking77 and grocery. Without it, samples.")
    add("--seeds", nargs="+", type=int, default=list(range(10)), metavar="N")


def run(args: argparse.Namespace) -> int:
    """Print the gains by both ways of searching, and the verdicts."""
    scores: dict[str, dict[str, list[list[float]]]] = {}
    verdicts: dict[str, Counter[str]] = defaultdict(Counter)
    for title, splits in _data_sets(args.data, args.seeds):
        scores[title] = defaultdict(list)
        for seed, (X, y, is_test) in zip(args.seeds, splits, strict=True):
            items, held = np.flatnonzero(~is_test), np.flatnonzero(is_test)
            queries = held[:: max(len(held) // 150, 1)]
            for name, metric, outcome in _taught(X[items], y[items], seed):
                both = [100 * search_map(metric, X, y, queries, among) for among in (items, held)]
                scores[title][name].append(both)
                if outcome:
                    gain = both[0] - scores[title][_PLAIN][-1][0]
                    verdicts[name].update(
                        [outcome] + ["wrongly"] * (outcome == "helped" and gain < 0)
                    )
    for side, heading in enumerate(["the marked collection", "each other"]):
        print(f"Held-out items search {heading}:\n\n{_gains(scores, side)}\n")
    outcomes = ["too few", "unclear", "helped", "hurt", "wrongly"]
    rows = [[name, *(str(counts[o]) for o in outcomes)] for name, counts in verdicts.items()]
    print(table(["Verdict on", *outcomes[:-1], "helped, though mAP fell"], rows))
    return 0


def _data_sets(folder: Path | None, seeds: list[int]) -> Iterator[tuple[str, Iterator[Split]]]:
    from sklearn.datasets import load_breast_cancer

    for name, title in _EMBEDDINGS.items() if folder else ():
        assert folder is not None
        arrays = embeddings(folder, name)
        yield title, (_some_classes(*arrays, seed) for seed in seeds)
        yield f"{title}, small", (_halved(_some_classes(*arrays, seed), seed) for seed in seeds)
    others = {title: (data.X, data.y) for n, title in _SAMPLES.items() for data in [ms.load(n)]}
    for title, (X, y) in (others | {"Breast cancer": load_breast_cancer(return_X_y=True)}).items():
        yield title, (_some_items(X, y, seed) for seed in seeds)


def _some_classes(X: np.ndarray, y: np.ndarray, is_test: np.ndarray, seed: int) -> Split:
    rows = np.isin(y, np.random.default_rng(seed).choice(y.max() + 1, _CLASSES, replace=False))
    return X[rows], y[rows], is_test[rows]


def _halved(split: Split, seed: int) -> Split:
    """The held-out part alone, as a small collection with a random half held out."""
    X, y, is_test = split
    return X[is_test], y[is_test], np.random.default_rng(seed).permutation(is_test.sum()) % 2 == 0


def _some_items(X: np.ndarray, y: np.ndarray, seed: int) -> Split:
    rows = np.random.default_rng(seed).permutation(len(X))[:1000]
    return X[rows], y[rows], np.arange(len(rows)) % 4 == 0


def _taught(X: np.ndarray, y: np.ndarray, seed: int) -> Iterator[tuple[str, Metric, str]]:
    """Each row's name, its distance, and any verdict."""
    teacher = ms.Teacher(ms.Dataset("items", X, "vectors" if X.ndim == 2 else "spd"))
    yield _PLAIN, teacher.start, ""
    runs = {
        choice: list(islice(simulated(teacher, y, choice, seed), _MARKS // 8))
        for choice in ("neighbours", "suggested", "coin")
    }
    yield (
        "Whitening alone, 160 marks",
        _whitened(teacher.start, X, runs["neighbours"][-1].marks),
        "",
    )
    for name, taught, is_judged in (
        ("8 marks on neighbours", runs["neighbours"][0], False),
        ("160 marks on neighbours", runs["neighbours"][-1], True),
        ("80 suggested pairs", runs["suggested"][9], False),
        ("160 suggested pairs", runs["suggested"][-1], True),
        ("160 coin tosses", runs["coin"][-1], True),
    ):
        yield name, taught.metric, taught.verdict().outcome if is_judged else ""


def _whitened(start: Metric, X: np.ndarray, marks: ms.Marks) -> VectorMetric:
    """A baseline that leaves the clusters and the different marks aside.

    It whitens by the alike pairs' differences with shrinkage 0.7, and then weights the principal
    axes by the fourth root of their variance.
    """
    space = Space.of(start, start.encode(X))
    deltas = np.subtract(*space.X[marks.pairs[marks.alike].T]).astype(float)
    scatter, d = deltas.T @ deltas, deltas.shape[1]
    shrunk = 0.3 * d * scatter / np.trace(scatter) + 0.7 * np.eye(d)
    whitener = np.linalg.inv(np.linalg.cholesky(shrunk)).T
    variances, axes = np.linalg.eigh(np.cov(space.X @ whitener, rowvar=False))
    return space.metric(Map(whitener @ axes * variances.clip(min=0) ** 0.25, 0.0))


def _gains(scores: dict[str, dict[str, list[list[float]]]], side: int) -> str:
    def cell(of_set: dict[str, list[list[float]]], name: str) -> str:
        plain, own = (np.array(of_set[key])[:, side] for key in (_PLAIN, name))
        gains = own - plain
        return (
            f"{own.mean():.1f}" if name == _PLAIN else f"{gains.mean():+.1f} ({gains.min():+.1f})"
        )

    names = next(iter(scores.values()))
    return table(["", *scores], [[n, *(cell(s, n) for s in scores.values())] for n in names])
