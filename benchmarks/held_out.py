"""Real data divided into training and held-out items, and an embedding's scores on the latter."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import normalize

import metricscope as ms
from metricscope.evaluation.ranking import rank_matches

Embed = Callable[[np.ndarray], np.ndarray]


class Search(NamedTuple):
    """Labelled queries, and a gallery to search."""

    queries: np.ndarray
    query_labels: np.ndarray
    gallery: np.ndarray
    gallery_labels: np.ndarray

    def scores(self, embed: Embed, cosine: bool = True) -> np.ndarray:
        """(rank-1, MAP@R)."""
        queries, gallery = embed(self.queries), embed(self.gallery)
        if cosine:
            queries, gallery = normalize(queries), normalize(gallery)
        match = self.query_labels[:, None] == self.gallery_labels
        ranking = rank_matches(ms.VectorMetric().between(queries, gallery), match)
        return 100 * np.array([np.mean(ranking.first_rank == 1), ranking.means()["map_at_r"]])

    def of_classes(self, classes: np.ndarray) -> "Search":
        """The same for these classes alone."""
        asks, stays = np.isin(self.query_labels, classes), np.isin(self.gallery_labels, classes)
        parts = zip(self, (asks, asks, stays, stays), strict=True)
        return Search(*(values[chosen] for values, chosen in parts))

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, seed: int = 0) -> "Search":
        """30% of each class as the queries, and the rest, which is trained on, as the gallery."""
        codes = np.unique(y, return_inverse=True)[1]
        gallery, queries, gallery_labels, query_labels = train_test_split(
            np.asarray(X, float), codes, test_size=0.3, stratify=codes, random_state=seed
        )
        return cls(queries, query_labels, gallery, gallery_labels)

    def mapped(self, embed: Embed) -> "Search":
        """The same with other features."""
        return self._replace(queries=embed(self.queries), gallery=embed(self.gallery))


def as_accurate(ours: float, peer: float, n_items: int) -> bool:
    """Whether our accuracy, from 0 to 1, is at most one standard error below the peer's."""
    return bool(ours >= peer - np.sqrt(peer * (1 - peer) / n_items))
