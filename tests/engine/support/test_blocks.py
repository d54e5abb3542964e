import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from metricscope.support import blocks


@pytest.mark.parametrize("shape", [(3, 5, 2), (1000, 400, 70), (4000, 121, 64), (50, 600, 9)])
def test_a_quiet_product_is_the_product(shape, monkeypatch):
    rng = np.random.default_rng(0)
    A, B = rng.standard_normal(shape[:2]), rng.standard_normal(shape[1:])
    with ThreadPoolExecutor(2) as pool:
        monkeypatch.setattr(blocks, "_pool", lambda: pool)
        np.testing.assert_allclose(blocks.quiet_product(A, B), A @ B, atol=1e-10)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:This process")
def test_a_forked_child_gets_threads_of_its_own(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    blocks._pool.cache_clear()
    blocks.map_blocks(str, 100, 1)
    child = multiprocessing.get_context("fork").Process(target=blocks.map_blocks, args=(str, 9, 1))
    child.start()
    child.join(30)
    code = child.exitcode
    child.kill()
    blocks._pool.cache_clear()
    assert code == 0


def test_even_blocks_come_in_pairs_within_their_limit():
    assert blocks.even_block(7, 10) == 7
    assert len(blocks.blocks(780, blocks.even_block(780, 262))) == 4
    assert blocks.even_block(5, 0) == 1


@pytest.mark.parametrize("p", range(1, 12))
def test_a_thin_product_is_the_product(p):
    rng = np.random.default_rng(p)
    A, B, C = rng.random((600, 500)), rng.random((500, p)), rng.random((600, p))
    np.testing.assert_allclose(blocks.thin_product(A, B), A @ B)
    np.testing.assert_allclose(blocks.thin_product(A, C, transposed=True), A.T @ C)
