"""Default DRML on pretrained embeddings, beside a head trained with pytorch-metric-learning.

Every other test item is a query, and the training items are the gallery. Scores are in percent,
and are means over SEEDS. Times are of whole fits.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from pytorch_metric_learning.losses import SupConLoss
from scipy.linalg import eigh

import metricscope as ms
from benchmarks.datasets import Folder, embeddings
from benchmarks.held_out import Embed, Search
from benchmarks.measure import Row, against, timed

SEEDS = 0, 1, 2
SETS, P = ("banking77", "grocery"), 32
#: For banking77, the least MAP@R of each prefix of one nested embedding.
NESTED = {8: 59.0, 16: 68.0, 32: None, 64: 74.0}


def peer(X: np.ndarray, y: np.ndarray, seed: int, hidden: int = 0) -> Embed:
    """SupConLoss at temperature 0.1 on a head, with Adam at 0.003: 60 epochs, batches of 512."""
    torch.manual_seed(seed)
    mean = X.mean(axis=0)
    scale = np.linalg.norm(X - mean, axis=1).mean()
    inputs, labels = torch.from_numpy((X - mean) / scale), torch.from_numpy(y)
    first = [torch.nn.Linear(X.shape[1], hidden), torch.nn.ReLU()] if hidden else []
    head = torch.nn.Sequential(*first, torch.nn.Linear(hidden or X.shape[1], P))
    loss, optimizer = SupConLoss(temperature=0.1), torch.optim.Adam(head.parameters(), lr=0.003)
    for _ in range(60):
        for rows in torch.randperm(len(X)).split(512):
            optimizer.zero_grad()
            loss(head(inputs[rows]), labels[rows]).backward()
            optimizer.step()
    return lambda items: head(torch.from_numpy((items - mean) / scale)).detach().numpy()


def closed_form(X: np.ndarray, y: np.ndarray) -> Embed:
    """PCA after whitening by the within-class covariance, shrunk halfway to a multiple of I."""
    means = {label: X[y == label].mean(axis=0) for label in np.unique(y)}
    within = np.cov((X - np.array([means[label] for label in y])).T)
    axes = eigh(np.cov(X.T), within + within.diagonal().mean() * np.eye(len(within)))[1]
    return lambda items: (items - X.mean(axis=0)) @ axes[:, -P:]


def _drml(search: Search, seed: int, p: int = P, protocol: str = "auto", **settings) -> ms.DRML:
    model = ms.DRML(p, random_state=seed, **settings)
    return model.fit(search.gallery, search.gallery_labels, protocol=protocol)


def _text(scores: np.ndarray) -> str:
    return f"{scores[0]:.1f} / {scores[1]:.1f}"


def _lead(work: str, ours: list, theirs: list, at_least: float | None, rank1: bool = False) -> Row:
    """The row for our lead in MAP@R. With `rank1`, it is unsound if our rank-1 is lower."""
    ours, theirs = np.mean(ours, axis=0), np.mean(theirs, axis=0)
    detail = f"rank-1 / MAP@R {_text(ours)} against {_text(theirs)}"
    sound = not rank1 or ours[0] >= theirs[0]
    return Row(work, ours[1] - theirs[1], "points", at_least, detail=detail, sound=sound)


def known_classes(name: str, search: Search) -> Iterator[Row]:
    """Quality and time against a linear head, and kDRML against a head with a hidden layer."""
    X, y = search.gallery, search.gallery_labels
    peer_times, heads = zip(*(timed(partial(peer, X, y, seed), 1) for seed in SEEDS), strict=True)
    times, models = zip(*(timed(partial(_drml, search, seed), 1) for seed in SEEDS), strict=True)
    theirs = [search.scores(head) for head in heads]
    ours = [search.scores(model.transform, cosine=False) for model in models]
    yield _lead(f"DRML({P}) over a linear head, on {name}", ours, theirs, 1, rank1=True)
    work = f"DRML({P}) with its search, against one fit of a linear head, on {name}"
    yield against(work, min(times), min(peer_times), 1)

    given, goal = ms.DRML(**models[0].settings_), np.mean(theirs, axis=0)[1]
    for step in given.steps(X, y):
        if reached := search.scores(step.metric.encode, cosine=False)[1] >= goal:
            break
    seconds = timed(partial(given.set_params(max_iter=step.iteration).fit, X, y))[0]
    work = f"DRML({P}) with settings given, to the linear head's MAP@R, on {name}"
    yield against(work, seconds, min(peer_times), 3, f"{step.iteration} steps", sound=reached)

    theirs = [search.scores(peer(X, y, seed, hidden=512)) for seed in SEEDS]
    ours = [search.scores(_drml(search, s, kernel="auto").transform, cosine=False) for s in SEEDS]
    yield _lead(f"kDRML({P}) over a head with 512 hidden units, on {name}", ours, theirs, 0)


def new_classes(name: str, search: Search) -> Iterator[Row]:
    """Fit on half of the classes, and search among the others."""
    classes, n, results = np.unique(search.gallery_labels), search.gallery.shape[1], []
    for seed in SEEDS:
        halves = np.array_split(np.random.default_rng(seed).permutation(classes), 2)
        known, new = map(search.of_classes, halves)
        default = _drml(known, seed)
        fits = (
            default,
            ms.Euclidean(P).fit(known.gallery),
            _drml(known, seed, protocol="identities"),
            _drml(known, seed, n, protocol="identities"),
        )
        results.append(
            [new.scores(model.transform, cosine=False) for model in fits]
            + [new.scores(closed_form(known.gallery, known.gallery_labels)), new.scores(np.copy)]
        )
    default, pca, short, whole, closed, cosine = zip(*results, strict=True)
    where, told = f"on new classes of {name}", "protocol='identities'"
    yield _lead(f"DRML({P}) with {told} over the closed form, {where}", short, closed, 0)
    yield _lead(f"DRML({n}) with {told} over cosine, {where}", whole, cosine, 2)
    yield _lead(f"DRML({P}) fitted for known classes over PCA, {where}", default, pca, -3)


def nested(name: str, search: Search) -> Iterator[Row]:
    """The prefixes of one embedding, each compared by cosine."""
    models = [_drml(search, seed, max(NESTED), nested=True) for seed in SEEDS]
    for k, target in NESTED.items():
        each = [search.scores(lambda X, m=m, k=k: m.transform(X)[:, :k]) for m in models]
        rank1, map_at_r = np.mean(each, axis=0)
        work = f"The first {k} dimensions of DRML({max(NESTED)}, nested=True), on {name}"
        least = target if name == "banking77" else None
        yield Row(work, map_at_r, "MAP@R", least, detail=f"rank-1 {rank1:.1f}")


def rows(folder: Folder) -> Iterator[Row]:
    """Measure."""
    for name in SETS:
        X, y, is_test = embeddings(folder, name)
        search = Search(X[is_test][::2], y[is_test][::2], X[~is_test], y[~is_test])
        for measure in known_classes, new_classes, nested:
            yield from measure(name, search)
