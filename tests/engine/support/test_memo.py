import numpy as np

from metricscope.support.memo import Memo


class Big:
    def __init__(self):
        self.X = np.zeros(2**18)


def test_small_results_do_not_push_out_a_large_one():
    memo = Memo()
    big = memo("big", Big)
    for number in range(100):
        memo(number, tuple)
    assert memo("big", Big) is big


def test_trimming_forgets_the_oldest_with_what_was_keyed_on_it():
    memo = Memo()
    old, new = memo("old", Big), memo("new", Big)
    derived = memo((old, "derived"), list)
    memo.trim(1.5 * new.X.nbytes)
    assert memo("new", Big) is new
    assert memo("old", Big) is not old
    assert memo((old, "derived"), list) is not derived
