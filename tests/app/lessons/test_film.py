"""The shots that visitors have in common."""

import pytest

from metricscope_app.lessons.film import Film


def test_a_film_that_failed_halfway_goes_on_from_there():
    failures = [MemoryError()]

    def shots():
        yield from "ab"
        if failures:
            raise failures.pop()
        yield "c"

    film = Film(shots)
    assert [film.shot(0), film.shot(1)] == ["a", "b"]
    with pytest.raises(MemoryError):
        film.shot(2)
    assert [film.shot(2), film.shot(3), film.shots] == ["c", None, [*"abc"]]
