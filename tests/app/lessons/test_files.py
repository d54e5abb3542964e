"""Our lessons tell the truth, and a teacher's are read, refused or found out."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from metricscope.errors import InputError
from metricscope_app.cli import BAD_INPUT, FAILED, main
from metricscope_app.lessons.library import BUILT_IN, FOLDER_VARIABLE, add_folder, lessons
from metricscope_app.lessons.rehearsal import false_claims, proofread
from metricscope_app.lessons.values import Check, fill
from metricscope_app.lessons.views.page import lessons_page
from metricscope_app.state.store import Store

NAMES = ["metric", "pca", "roc", "overfitting", "kernels", "geometry", "spd", "set-to-set"]
NAMES += ["marks"]
_DOCS = (Path(__file__).parents[3] / "docs/how-to/lessons.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", _DOCS, re.DOTALL)[1]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, "")  # so that it is put back afterwards
    return tmp_path


@pytest.mark.parametrize("name", NAMES)
def test_the_takeaway_is_what_happens(name):
    proofread(lessons()[name])
    assert list(false_claims(lessons()[name], other_seeds=(101, 102))) == []


def test_every_part_has_controls_and_live_values():
    assert list(lessons()) == NAMES
    for lesson in lessons().values():
        for part in lesson.parts:
            assert part.controls and "<<" in "".join(part.formula)


def test_a_false_takeaway_is_found_on_every_seed():
    lesson = lessons()["pca"]
    part = replace(lesson.parts[0], checks=[Check("pca.auc > joint.auc")], tries=[])
    found = list(false_claims(replace(lesson, parts=[part]), other_seeds=(101,)))
    assert [line.split(":")[0] for line in found] == ["part 1", "part 1, seed 101"]


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("a > b", "a < b"),
        ("b > -1.5", "b < -1e-3"),
        ("a > b + 1.9", "a > b + 2.1"),
        ("b < a - 1.9", "b < a - 2.1"),
        ("a > b * 2.9", "a > b * 3.1"),
        ("a = b +- 2.1", "b = a +- 1.9"),
        ("a > 0", "nan > 0"),
    ],
)
def test_checks_compare(true, false):
    values = {"a": 3.0, "b": 1.0, "nan": float("nan")}
    assert not Check(true).failure(values) and Check(false).failure(values)


def test_values_are_quoted_in_text_and_in_tex():
    values = {"a.b": 0.98765, "n": 2400.0, "tiny": -1e-12}
    assert fill("<<a.b>>, << a.b %>>, <<n>>, <<tiny>>", values) == "0.988, 99%, 2400, 0"
    assert fill("<<a.b %>>", values, tex=True).endswith(r"{99\%}")


def test_a_broken_file_under_panel_serve_is_a_sentence_on_the_page(folder, monkeypatch):
    (folder / "mine.toml").write_text("title =", encoding="utf-8")
    monkeypatch.setenv("METRICSCOPE_LESSONS", str(folder))
    notice, _ = lessons_page(Store())
    assert "mine.toml: It is not valid TOML" in notice.content
    assert list(lessons()) == NAMES


def test_a_teachers_lessons_follow_ours_or_replace_them(folder):
    as_notepad_saves_it = EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig")
    for name in "10-last.toml", "9 first.toml", "kernels.toml":
        (folder / name).write_bytes(as_notepad_saves_it)
    add_folder(folder)
    assert list(lessons()) == [*NAMES, "first", "last"]
    assert lessons()["kernels"].title == lessons()["first"].title


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('scene = "runs"', "scene = runs", r"mine.toml: It is not valid TOML.*line \d"),
        ("takeaway =", "takeway =", "part 1: There is no key 'takeway'"),
        ("question =", "# question =", "question is missing"),
        ("options = [", "options = [3, ", "options cannot be .* a list of texts"),
        ('answer = "', 'answer = "Not ', "answer is none of the options"),
        ('scene = "runs"', 'scene = "film"', "no scene 'film'. Use runs"),
        ('data = "digits"', 'data = "mine.csv"', "setting: data cannot be 'mine.csv'"),
        ("n_components = 10", "dimension = 10", "no setting 'dimension'"),
        ("n_components = 10", "n_components = 500", "controls: n_components"),
        ("max_iter = 20", "max_iter = 5000", "too long to watch"),
        ("n_components = [2, 30]", "n_components = 2", r"\[lowest, highest\]"),
        ("n_components = [2, 30]", "beta = [1, 3]", "beta has no value to start from"),
        ('"maps"', '"data"', "needs a sample with two features"),
        ('name = "few"', 'name = "many"', "name of its own"),
        ("<<few.auc>>", "<<few.acu>>", "no value 'few.acu'. Use .*few.auc"),
        ("many.auc > few.auc", "many.auc >> few.auc", "is not understood"),
        ("formula = [", 'formula = ["\\beta", ', "single quotes"),
    ],
)
def test_a_mistake_is_named_with_its_place(folder, old, new, message):
    assert old in EXAMPLE
    (folder / "mine.toml").write_text(EXAMPLE.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        add_folder(folder)
    assert list(lessons()) == NAMES


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("1-metric", '"AB"', '"AZ"', "letters from A to F"),
        ("1-metric", "[-2.6, -0.4]", "[-2.6]", "points cannot be"),
        ("6-geometry", "start = [1, 0, 1]", "start = [0, 0, 0]", "no direction"),
        ("7-spd", "a = [2.0, 0.5, 20]", "a = [2.0, 0, 20]", "semi-axes"),
    ],
)
def test_scenes_refuse_shapes_that_they_cannot_draw(folder, name, old, new, message):
    text = (BUILT_IN / f"{name}.toml").read_text(encoding="utf-8")
    (folder / "mine.toml").write_text(text.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        add_folder(folder)


def test_the_command_tells_true_from_false(folder, capsys):
    assert main(["lessons", str(folder)]) == BAD_INPUT
    (folder / "honest.toml").write_text(EXAMPLE, encoding="utf-8")
    lie = EXAMPLE.replace("many.auc > few.auc", "few.auc > many.auc")
    (folder / "lie.toml").write_text(lie, encoding="utf-8")
    assert main(["lessons", str(folder)]) == FAILED
    assert capsys.readouterr().out.startswith("honest: true\nlie: FALSE\n  part 1: “few.auc >")
