"""What a model keeps so that its teaching can go on."""

import numpy as np

from metricscope.learners.metric import Metric
from metricscope.learners.teaching.space import LandmarkMap
from metricscope.records import Record

__all__ = ["LandmarkMap", "Teaching"]  # A taught model may hold either, so loading must know both.


class Teaching(Record):
    """The distance that marks started from, the gallery's `embeddings` under it, and the marks.

    `queries` are the embeddings of marked queries from outside the gallery. In `pairs`, their
    numbers follow those of the gallery's items.
    """

    start: Metric
    embeddings: np.ndarray
    queries: np.ndarray
    query_names: np.ndarray
    pairs: np.ndarray
    alike: np.ndarray
