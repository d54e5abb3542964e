"""Wrong answers, as students write them, get the hint that fits."""

import numpy as np
import pytest
from scipy.linalg import eigvalsh, logm, sqrtm
from scipy.special import expit

from metricscope.errors import InputError
from metricscope_notebooks.checks import check, unsolved

ANSWERS = [
    ("squared_distance", lambda x, y, M: np.sqrt((x - y) @ M @ (x - y)), "square root"),
    ("squared_distance", lambda x, y, M: np.sum((M @ (x - y)) ** 2), "applied twice"),
    ("squared_distance", lambda x, y, M: (x - y) * M * (x - y), "should give one number"),
    ("squared_distance", lambda x, y, M: x[9], "raised IndexError"),
    ("squared_distance", lambda x, y, M: 1.0, "not right. Hint"),
    ("squared_distance", lambda x, y, M: np.nan, "NaN"),
    ("squared_distance", lambda x, y, M: "four", "one number or one array"),
    ("factor", lambda M: np.linalg.cholesky(M), ": correct."),
    ("factor", lambda M: sqrtm(M), ": correct."),
    ("factor", lambda M: np.linalg.cholesky(M).T, "Transpose"),
    ("factor", lambda M: np.sqrt(M, out=M), "entry by entry"),
    ("rank1", lambda d, q, g: np.mean(g[d.argmax(axis=1)] == q), "farthest"),
    ("rank1", lambda d, q, g: np.sum(g[d.argmin(axis=1)] == q), "a count"),
    ("auc", lambda s, d: np.mean(s[:, None] < d), "tie as a loss"),
    ("auc", lambda s, d: np.mean(s[:, None] <= d), "tie as a win"),
    ("gradient", lambda M, d, s: np.outer(d, d) * expit(s * (d @ M @ d - 1)), "factor s"),
    ("gradient", lambda M, d, s: s * np.outer(d, d), "z alone"),
    ("tangent", lambda W, G: G - W @ W.T @ G, "symmetric part"),
    ("tangent", lambda W, G: G - W @ (W.T @ G + G.T @ W), "the half"),
    ("affine_invariant", lambda A, B: np.sum(np.log(eigvalsh(A, B)) ** 2), "its root"),
    ("affine_invariant", lambda A, B: np.linalg.norm(logm(A) - logm(B)), "log-Euclidean"),
]


@pytest.mark.parametrize(("name", "answer", "words"), ANSWERS)
def test_the_verdict_names_the_mistake(name, answer, words, capsys):
    answer.__name__ = name
    check(answer)
    assert words in capsys.readouterr().out
    assert unsolved(answer) == ([] if words == ": correct." else [name])


def test_a_result_in_place_of_the_function_gets_a_message():
    with pytest.raises(InputError, match="function itself"):
        check(0.5)
