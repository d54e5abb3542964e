"""Marks: their order, pooling, and the pairs file."""

import numpy as np
import pandas as pd
import pytest

import metricscope as ms


def test_the_last_judgement_of_a_pair_counts_and_undo_brings_back_the_one_before():
    marks = ms.Marks().add(1, 2, True).add(3, 4, True).add(2, 1, False)
    assert list(marks.standing) == [(3, 4, True), (2, 1, False)]
    assert marks.of(1) == {2: False} and marks.undo().of(1) == {2: True}
    assert list(marks.remove(1, 2)) == [(3, 4, True)]
    assert list(ms.Marks().undo()) == list(ms.Marks.from_rows([])) == []
    assert list(ms.Marks.from_rows(marks)) == list(marks)


def test_pooling_goes_by_the_majority_with_one_vote_each():
    insistent = ms.Marks.from_rows([(0, 1, False)] * 5 + [(0, 2, True), (0, 3, True)])
    people = [insistent, ms.Marks([[1, 0], [2, 0]], [True, False]), ms.Marks([[0, 1]], [True])]
    assert list(ms.Marks.merge(people)) == [(0, 1, True), (0, 3, True)]
    assert ms.Marks.disagreements(people) == [(0, 1, 2, 1), (0, 2, 1, 1)]
    assert not ms.Marks.merge([])


@pytest.mark.parametrize(
    ("pairs", "alike", "message"),
    [
        ([[0, 0]], [True], "against itself"),
        ([[0, -1]], [True], "count from 0"),
        ([[0.5, 1]], [True], "by their numbers"),
        ([[0, 1]], [True, False], "each of the 1 pairs"),
        ([[0, 1]], ["no"], "True"),
    ],
)
def test_bad_marks_are_refused(pairs, alike, message):
    with pytest.raises(ms.InputError, match=message):
        ms.Marks(pairs, alike)


def test_an_alike_item_stands_in_for_a_query_from_outside():
    rows = [(1, 3, True), (9, 1, True), (9, 2, True), (9, 3, False), (9, 4, False), (8, 5, False)]
    assert set(ms.Marks.from_rows(rows).among(6)) == {(1, 2, True), (1, 4, False), (1, 3, True)}


@pytest.mark.parametrize(
    "ids",
    [
        None,
        ["=1+1", "-a", "@b", "+c", "naïve, too", 'a "b"'],
        ["007", "7", "1e3", "1000", "x", "NA"],
        [5, 4, 3, 2, 1, 0],
        ["2", "2", "1", "3", "4", "5"],
    ],
)
def test_the_pairs_file_is_read_back_as_the_same_marks(tmp_path, ids):
    marks = ms.Marks([[1, 2], [1, 3], [4, 5], [2, 0]], [True, False, True, False])
    marks = marks.take(slice(3)) if ids is None else marks  # no 0 then tells where numbers begin
    (path := tmp_path / "marks.csv").write_bytes(marks.to_csv(ids))
    assert list(ms.Marks.from_csv(path, np.arange(6) if ids is None else ids)) == list(marks)
    assert not pd.read_csv(path, dtype=str).stack().str.match("[=+@-]").any()


def test_load_reads_the_pairs_file_beside_a_table(tmp_path):
    table = pd.DataFrame(np.random.default_rng(100).normal(size=(30, 3)), columns=list("abc"))
    table.assign(id=[f"-item {n}" for n in range(30)]).to_csv(tmp_path / "t.csv", index=False)
    teacher = ms.Teacher(tmp_path / "t.csv").mark(3, 4, True).mark(3, 9, False)
    (tmp_path / "m.csv").write_bytes(teacher.marks_csv())
    data = ms.load(tmp_path / "t.csv", pairs_file=tmp_path / "m.csv")
    assert (data.pairs.tolist(), data.same.tolist()) == ([[3, 4], [3, 9]], [True, False])
