import tracemalloc

import numpy as np

import metricscope as ms


def test_a_fit_on_pairs_keeps_no_copy_of_a_mapped_file(tmp_path):
    rng = np.random.default_rng(0)
    np.save(tmp_path / "X.npy", rng.standard_normal((30_000, 64), dtype=np.float32))
    X, pairs = np.load(tmp_path / "X.npy", mmap_mode="r"), np.arange(400).reshape(-1, 2)
    in_memory = ms.DRML(4, max_iter=1).fit(np.array(X), pairs=pairs)

    tracemalloc.start()
    try:
        mapped = ms.DRML(4, max_iter=1).fit(X, pairs=pairs)
        kept = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert kept < X.nbytes / 2
    assert np.isclose(mapped.threshold_, in_memory.threshold_)
