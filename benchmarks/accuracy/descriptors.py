"""How far ETH-80's figures depend on how its pictures are described."""

from benchmarks.accuracy.markdown import cell, section, table
from benchmarks.accuracy.results import Entry, Results
from benchmarks.datasets import PRETRAINED

_ROWS = {
    "eth80": "Grey levels, as in the paper",
    "eth80_equalised": "Histogram equalisation",
    "eth80_edges": "Edges, equalised",
    PRETRAINED: "**Pretrained** DINOv2 features, with their mean",
}
#: The default's `predict` does not depend on the distance, so none is learned or searched for.
PREDICT_ONLY = Entry.of(
    "set-to-set",
    tune=False,
    learning=False,
    n_components=None,
    n_manifolds=None,
    max_iter=0,
    power=1.0,
    whitening=0.0,
    denoising=0.0,
    sampling="random",
)


def descriptors(results: Results) -> str:
    """The plain distance and the default's `predict`, for each descriptor."""
    rows = [
        [label, *(cell(results.of(name, PREDICT_ONLY), score) for score in ("rank1", "accuracy"))]
        for name, label in _ROWS.items()
        if name in results.sets
    ]
    if not rows:
        return ""
    return section(
        "ETH-80 by descriptor",
        "Each row describes the 41 views of an object in another way. The pretrained network has "
        "learned from millions of other pictures, so its row does not compare with the paper's.",
        table(["Each view", "Log-Euclidean", "Set-to-set's `predict`"], rows),
    )
