import pytest
from playwright.sync_api import expect

from harness.lab import running_cell

pytestmark = pytest.mark.browser

# Labels that would show a picture, and so log a failed request, if they were taken as markup.
_CELL = """
import metricscope as ms
data = ms.load("digits")
dashboard = ms.explore(data.X, [f"<img src=x>{y}" for y in data.y], images=data.images)
dashboard
"""


def test_plots_move_in_jupyterlab(tab, tmp_path):
    page = tab.page
    with running_cell(tab, _CELL, tmp_path):
        with tab.changing("roc"):
            tab.play()
        expect(tab.button("Replay")).to_be_visible()
        assert len(tab.plotted("cost")) == tab.step + 1
        with tab.restarting():  # by keys that are also JupyterLab's shortcuts
            tab.field("method.n_components").locator("input.number").press_sequentially("5\n")
        expect(page.locator(".query .label").first).to_contain_text("<img src=x>")
