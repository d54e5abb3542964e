"""How relevant any item is to any other, where only some pairs are listed.

Similar pairs, triplets, graded judgements and items with several labels all come down to this. It
is all that the softmax loss, the drawing of dissimilar pairs and the scores need to know of them.
"""

import numpy as np

from metricscope.evaluation.copies import linked
from metricscope.evaluation.supervision import Supervision
from metricscope.support.deferred import sparse

#: The grade of a pair that is neither right nor wrong, such as an item with itself.
IGNORED = -1.0
#: A chain of similar pairs that joins more than this share of the items is taken for no class.
_LONGEST_CHAIN = 2 / 3
_DRAWS = 6


class Relevance:
    """Call it with two arrays of item numbers that broadcast, for the grade of each pair.

    A grade is above 0 for a right answer, 0 for a wrong one, or IGNORED. The (m, 2) `pairs` have
    the listed `grades`, and a pair that is listed twice has the higher one. Other pairs are wrong,
    but are ignored if their items share a code in `classes`. With `label_sets`, the grade of any
    pair is the number of labels that its items share.

    With `documents`, pairs are (query, document). Without them, each counts both ways.
    """

    def __init__(
        self,
        n_items: int,
        pairs: np.ndarray,
        grades: np.ndarray,
        *,
        documents: np.ndarray | None = None,
        classes: np.ndarray | None = None,
        label_sets: np.ndarray | None = None,
    ) -> None:
        self.symmetric, self._classes = documents is None, classes
        #: The items that can be an answer.
        self.answers = np.arange(n_items) if documents is None else documents
        self._labels = None if label_sets is None else _indicators(label_sets)
        if self.symmetric:
            pairs, grades = np.concatenate([pairs, pairs[:, ::-1]]), np.tile(grades, 2)
        order = np.argsort(-grades, kind="stable")
        rows = order[np.unique(pairs[order] @ np.array([n_items, 1]), return_index=True)[1]]
        # A sparse matrix keeps 0 for the pairs that are not listed, so wrong ones are held as −1.
        values = np.where(grades[rows] > 0, grades[rows], -1).astype(np.float32)
        self._listed = sparse.csr_array((values, pairs[rows].T), shape=(n_items, n_items))

    @classmethod
    def of(cls, supervision: Supervision, items: np.ndarray | None = None) -> "Relevance":
        """What a Supervision with pairs implies; or that among some `items`, renumbered from 0."""
        assert supervision.pairs is not None
        classes = None
        if supervision.documents is None and supervision.label_sets is None:
            classes = chains(supervision.pairs[supervision.same], supervision.n_items)
        if items is not None:  # a chain still holds where it runs through other items
            supervision, classes = (
                supervision.take(items),
                None if classes is None else classes[items],
            )
        pairs, same, grades = supervision.pairs, supervision.same, supervision.relevance
        assert pairs is not None and same is not None
        return cls(
            supervision.n_items,
            pairs,
            same.astype(float) if grades is None else grades,
            documents=supervision.documents,
            classes=classes,
            label_sets=supervision.label_sets,
        )

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        listed = self._look_up(first, second)
        grades = listed.clip(min=0)
        if self._classes is not None:
            grades[(listed == 0) & (self._classes[first] == self._classes[second])] = IGNORED
        grades[first == second] = IGNORED
        return grades

    def _look_up(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        labels = self._labels
        if second.ndim == 1 and first.shape[1:] == (1,):  # a whole block, which is much quicker
            rows = first[:, 0]
            if labels is None:
                return self._listed[rows][:, second].toarray()
            return (labels[rows] @ labels[second].T).toarray()
        shape = np.broadcast_shapes(first.shape, second.shape)
        first, second = (np.broadcast_to(ends, shape).ravel() for ends in (first, second))
        if not len(first):
            return np.zeros(shape, np.float32)
        if labels is None:
            return np.asarray(self._listed[first, second]).reshape(shape)
        return labels[first].multiply(labels[second]).sum(axis=1).reshape(shape)

    def wrong_pairs(self, anchors: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Up to `count` distinct pairs of one of the `anchors` and a random wrong answer to it."""
        found = np.empty((0, 2), np.intp)
        for _ in range(_DRAWS):
            if len(found) >= count or not len(anchors):
                break
            drawn = np.column_stack([rng.choice(v, 2 * count) for v in (anchors, self.answers)])
            found = np.concatenate([found, drawn[self(*drawn.T) == 0]])
            keys = found @ np.array([self._listed.shape[0], 1])
            found = found[np.sort(np.unique(keys, return_index=True)[1])]
        return found[:count]


def chains(similar: np.ndarray, n_items: int) -> np.ndarray | None:
    """A code for the items that similar pairs join, which may well be of one class.

    It is None if one chain runs through most items, as then hardly any pair would be dissimilar.
    """
    codes = linked(similar, n_items)
    return None if np.bincount(codes).max(initial=0) > _LONGEST_CHAIN * n_items else codes


def _indicators(label_sets: np.ndarray) -> "sparse.csr_array":
    items, places = np.nonzero(label_sets >= 0)
    entries = np.ones(len(items), np.float32), (items, label_sets[items, places])
    return sparse.csr_array(entries, shape=(len(label_sets), label_sets.max(initial=0) + 1))
