"""Default DRML on Cranfield, from the relevant documents of 150 queries.

The other 75 queries search all 1,400 documents. Scores are nDCG@10 in percent with every grade
counted as 1, and are means over SEEDS, each of which draws its own queries.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from sklearn.metrics import ndcg_score
from sklearn.preprocessing import normalize

import metricscope as ms
from benchmarks.datasets import Folder, cranfield
from benchmarks.measure import Row

SEEDS = range(10)
N_TEST = 75
#: For each dimension, the least gain over the cosine in all 384.
GAINS = {64: 0.0, 384: 2.0}


def scores(folder: Folder, seed: int) -> dict[str | int, float]:
    """The nDCG@10 of the "cosine", and of DRML at each dimension, on one split."""
    queries, documents, pairs = cranfield(folder)
    relevant = np.zeros((len(queries), len(documents)), bool)
    relevant[tuple(pairs.T)] = True
    test, train = np.split(np.random.default_rng(seed).permutation(len(queries)), [N_TEST])
    data = ms.load(documents, queries=queries[train], judgements=np.argwhere(relevant[train]))
    similarities = {"cosine": normalize(queries[test]) @ normalize(documents).T}
    for p in GAINS:
        model = ms.DRML(p, random_state=seed).fit(data.X, **data.supervision)
        similarities[p] = -model.pairwise_distances(queries[test], documents)
    return {name: 100 * ndcg_score(relevant[test], S, k=10) for name, S in similarities.items()}


def rows(folder: Folder, seeds: Iterable[int] = SEEDS) -> Iterator[Row]:
    """For each dimension, the gain over the cosine."""
    splits = [scores(folder, seed) for seed in seeds]
    cosine = np.array([split["cosine"] for split in splits])
    for p, least in GAINS.items():
        learned = np.array([split[p] for split in splits])
        gains = learned - cosine
        yield Row(
            f"Cranfield, `DRML({p})`: nDCG@10 above the cosine in 384 dimensions",
            float(gains.mean()),
            "points",
            at_least=least,
            detail=f"{learned.mean():.1f} against {cosine.mean():.1f}; ahead on "
            f"{np.count_nonzero(gains > 0)} of {len(gains)} splits",
        )
