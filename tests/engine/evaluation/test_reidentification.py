"""The Market-1501 rule, from each form that such data come in."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import metricscope as ms
from metricscope.evaluation.task import make_task

FOLDERS = {"train": "bounding_box_train", "gallery": "bounding_box_test", "query": "query"}


@pytest.fixture(scope="module")
def people():
    """Forty people, with junk and distractors. Items look like their camera, as real ones do."""
    rng = np.random.default_rng(100)
    pid = np.r_[np.repeat(np.arange(1, 41), 8), np.tile([-1, 0], 30)]
    camid = rng.integers(1, 4, len(pid))
    split = np.where(np.arange(len(pid)) % 8 < 2, "query", "gallery")
    split = np.where(pid <= 0, "gallery", np.where(pid <= 20, "train", split))
    X = rng.normal(size=(42, 6))[pid] + 0.6 * rng.normal(size=(4, 6))[camid]
    X += rng.normal(size=X.shape) * np.where(pid > 0, 0.4, 1.5)[:, None]
    table = pd.DataFrame({"pid": pid, "camid": camid, "split": split})
    names = [
        f"{p:04d}_c{c}s1_{i:06d}_01.png" for i, (p, c) in enumerate(zip(pid, camid, strict=True))
    ]
    table["file"] = [
        f"{FOLDERS[s]}/{n.replace('-001', '-1')}" for s, n in zip(split, names, strict=True)
    ]
    return table, X


def market_rule(table, X):
    """(rank-1, rank-5, mAP), one query at a time."""
    first, precisions, rows = [], [], list(table.itertuples())
    for query in (row for row in rows if row.split == "query"):
        gallery = [row for row in rows if row.split == "gallery" and row.pid != -1]
        gallery = [row for row in gallery if (row.pid, row.camid) != (query.pid, query.camid)]
        gallery.sort(key=lambda row: np.linalg.norm(X[row.Index] - X[query.Index]))
        if hits := [rank for rank, row in enumerate(gallery, 1) if row.pid == query.pid]:
            first.append(hits[0])
            precisions.append(np.mean([n / rank for n, rank in enumerate(hits, 1)]))
    return np.mean(np.array(first) <= 1), np.mean(np.array(first) <= 5), np.mean(precisions)


def with_features(table, X, *columns):
    return table[list(columns)].join(pd.DataFrame(X).add_prefix("f"))


def as_files(table, X, folder):
    for part, rows in with_features(table, X, "pid", "camid").groupby(table.split):
        rows.to_csv(folder / f"{part}.csv", index=False)
    return ms.load(folder)


def as_variables(table, X, folder):
    arrays = {"f": X, "label": table.pid.to_numpy(), "cam": table.camid.to_numpy()}
    parts = {f"{p}_{name}": v[table.split == p] for p in FOLDERS for name, v in arrays.items()}
    np.savez(folder / "result.npz", **parts)
    return ms.load(folder / "result.npz")


FORMS = {
    "table": lambda table, X, _: ms.load(with_features(table, X, "pid", "camid", "split")),
    "flags": lambda table, X, _: ms.load(
        with_features(table, X, "pid", "camid").assign(
            is_query=table.split == "query", is_test=table.split != "train"
        )
    ),
    "arrays": lambda t, X, _: ms.load(X, y=t.pid, cameras=t.camid, is_test=t.split),
    "file names": lambda table, X, _: ms.load(with_features(table, X, "file")),
    "files": as_files,
    "variables": as_variables,
}


@pytest.mark.parametrize("form", FORMS)
def test_scores_equal_the_plain_rule(form, people, tmp_path):
    spec = ms.Spec(method="euclidean", seed=100)
    run = ms.Run(spec, ms.Study(spec, FORMS[form](*people, tmp_path)))
    report, expected = run.score_on_test()[1], market_rule(*people)
    assert [report.scores[name] for name in ("rank1", "rank5", "map")] == pytest.approx(expected)
    assert len(report.task.queries) == 40 and 0.1 < expected[0] < 0.9


@pytest.mark.parametrize("split", ["split", "none"])
def test_junk_is_ignored_and_distractors_only_stand_in_the_gallery(split, people):
    table, X = people
    data = ms.load(with_features(table, X, "pid", "camid", "split"), split=split)
    study = ms.Study(ms.Spec(seed=100), data)
    assert (data.y[study.test.train] > 0).all()
    assert "30 items with the id −1 are junk" in " ".join(data.notes)
    for limit in None, 500:
        task = make_task(study.supervision, study.test, 0, limit)
        asked, offered = (data.y[task.items[side]] for side in (task.queries, task.gallery))
        assert (asked > 0).all() and len(asked) * len(offered) <= (limit or np.inf)
        assert limit or ((offered == 0).sum(), offered.min()) == (30, 0)


def test_a_person_may_be_number_zero(people):
    table, X = people
    real = table.pid > 0
    data = ms.load(X[real], y=table.pid[real] - 1, cameras=table.camid[real])
    assert len(ms.Study(ms.Spec(), data).supervision.identified) == real.sum()


def test_the_folders_of_market_1501_are_read(people, tmp_path):
    table, rng = people[0], np.random.default_rng(0)
    for name in [*table.file, "gt_bbox/0001_c1s1_001051_00.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(rng.integers(256, size=(8, 4), dtype=np.uint8)).save(tmp_path / name)
    (tmp_path / "gt_query").mkdir()
    (tmp_path / "gt_query/0001_c1s1_001051_00_good.mat").write_bytes(b"not read")
    data = ms.load(tmp_path)
    rows = table.set_index("file").loc[data.ids]
    assert len(data) == len(table)
    assert (data.y == rows.pid).all() and (data.cameras == rows.camid).all()
    assert (data.is_test == (rows.split != "train")).all()
    assert (data.is_query == (rows.split == "query")).all()


def test_cameras_are_named_when_they_leave_no_match(people):
    table, X = people
    study = ms.Study(ms.Spec(), ms.load(X, y=table.pid, cameras=table.pid % 2))
    with pytest.raises(ms.InputError, match="another camera"):
        make_task(study.supervision, study.test, 0)


def test_validation_holds_out_classes_where_the_given_test_does(people):
    table, X = people
    real = table[table.pid > 0]
    study = ms.Study(ms.Spec(), ms.load(X[real.index], y=real.pid, is_test=real.pid > 20))
    assert study.test.protocol == "given"
    assert study.validation.protocol == study.development.protocol == "identities"
