"""Runs each notebook in a kernel, then asserts there what its prose says of the results."""

import os
import re

import nbformat
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

from metricscope_app.cli.lab import copy_notebooks

CLAIMS = {
    "1-quick-tour": """
longest = ellipse[np.linalg.norm(ellipse, axis=1).argmax()]
assert np.linalg.norm(longest) > 2 and abs(longest[1] / longest[0] - np.tan(np.pi / 6)) < 0.05
assert learned.score(X_test, y_test) > plain.score(X_test, y_test) + 0.02
assert tuned.score(digits.X[held_out], digits.y[held_out]) > 0.8
assert auc["DRML"] > auc["PCA"] + 0.03
assert table.index[-1] == "euclidean" and (table["splits"] == 5).all()
""",
    "2-drml-step-by-step": """
rod, W, M = np.array([2, 2, 1]) / 3, steps[-1].parameters["W"], steps[-1].parameters["M"]
assert np.linalg.norm(rod @ W0) > 0.99 and np.linalg.norm(rod @ W) < 0.05
assert np.allclose(M, np.eye(2), atol=0.2)
assert np.isclose(slow[0], fast[0]) and np.isclose(slow[-1], fast[-1], rtol=1e-4)
assert reference.eq9_cost(W1, M1, *given) < slow[0] and np.allclose(W1.T @ W1, np.eye(2))
assert np.isclose(reference.eq9_cost(*turned, *given), reference.eq9_cost(W1, M1, *given))
assert all(np.allclose(part, 0) for part in left_over)
assert pca_first < 0.6 and joint > 0.9
assert noise.shape == (140, 100) and costs[-1] < costs[0] / 2
assert seen[-1] > 0.7 and unseen[-1] < 0.35
from sklearn.metrics import silhouette_score
assert silhouette_score(views["DRML"], ring_held) < 0.1
assert silhouette_score(views["kDRML"], ring_held) > 0.6
""",
    "3-spd-and-set-to-set": """
assert np.linalg.det(straight(A, B, 0.5)) > 3 and np.isclose(np.linalg.det(geodesic(A, B, 0.5)), 1)
for metric, invariant in ("log-euclidean", False), ("stein", True), ("aim", True):
    ruler = ms.SPDDistance(metric=metric).fit(before)
    assert np.allclose(*(ruler.pairwise_distances(C)[0, 1] for C in (before, after))) == invariant
by_entry, *by_ratio = accuracy.values()
assert min(by_ratio) - by_entry > 3 * np.ptp(by_ratio)
gain = {name: curve[-1] - curve[0] for name, curve in curves.items()}
assert gain["W alone"] > max(gain["A alone"], gain["M alone"], gain["W, A and M"] / 2)
assert len(y_held) == 100 and abs(curves["W, A and M"][-1] - plain) < 0.1
assert np.isclose(d @ M @ d, library)
assert all(np.isclose(*both, rtol=1e-4) for both in slopes.values())
assert np.allclose(slow, fast, rtol=1e-3) and slow[-1] < 0.95 * slow[0]
""",
    "4-your-own-data": """
assert all(learned > plain + 0.2 for plain, learned in (leaf_scores, picture_scores))
length, width, *others = model.components_[0]
assert length * width < 0 and np.abs(others).max() < abs(width) / 10
assert set(similar.labels[0]) == {"hazel"}
assert set(found["learned"].labels[0]) == {"ring"} != set(found["plain"].labels[0])
assert not folder.exists()
""",
    "5-your-own-method": """
assert weights[:3].min() > 10 * weights[3:].max()
assert table.index[-1] == "euclidean" and (table["splits"] == 5).all()
assert ms.explore(X, y, method="weights").spec.method == "weights"
""",
    "6-exercises": """
assert missing == ["factor", "rank1", "auc", "gradient"]
assert scipy.linalg.eigvalsh(2 * np.eye(2), np.eye(2))[0] == 2  # as the last hint has it
""",
    "7-teaching-by-example": """
assert wrong not in after[: list(before).index(wrong) + 1]
near, suggested = curves.values()
assert min(near[-1], suggested[-1]) > near[0] + 0.05 and suggested[10] > near[10]
assert by_neighbours[-1].marks.alike.mean() > 0.8
n_before, n_after = ((photos.y[items][r] == photos.y[photo]).sum() for r in (before, after_many))
assert n_after > n_before
assert [verdict.outcome for verdict in verdicts.values()] == ["too few", "helped", "unclear"]
assert len(resumed.marks) == 160 and len(suspects) and len(repeats)
""",
    "6-solutions": "assert M[1, 1] > M[0, 0] > 0 > M[0, 1]  # it stretches across the stripes",
}
VERDICTS = {"6-exercises": ["not yet"] * 7, "6-solutions": ["correct"] * 7}


@pytest.fixture
def copies(tmp_path):
    return {path.stem: path for path in copy_notebooks(tmp_path)}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One for all, since imports take as long as a notebook. Its names are cleared for each."""
    home, manager = tmp_path_factory.mktemp("kernel"), KernelManager()
    manager.client_class = "jupyter_client.asynchronous.AsyncKernelClient"  # what nbclient drives
    manager.start_kernel(cwd=home, env=os.environ | {"IPYTHONDIR": str(home)})
    yield manager
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("name", CLAIMS)
def test_it_runs_and_its_prose_is_true(name, copies, kernel):
    notebook = nbformat.read(copies[name], as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[name]))
    notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
    client = NotebookClient(notebook, km=kernel, timeout=300)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert re.findall(r": (correct|not yet|not right)\.", printed) == VERDICTS.get(name, [])


def test_all_are_tested_and_free_of_outputs_and_their_links_lead_somewhere(copies):
    assert list(copies) == list(CLAIMS)
    for path in copies.values():
        for cell in nbformat.read(path, as_version=4).cells:
            assert not cell.get("outputs") and not cell.get("execution_count"), path.name
            for link in re.findall(r"\]\((\S+\.ipynb)\)", cell.source):
                assert (path.parent / link).is_file()
