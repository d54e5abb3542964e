import json

import pytest
from playwright.sync_api import expect

from harness.lab import notebook, running_cell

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


_P = "method.n_components"
_NO_ANSWER = "run this cell again to bring the dashboard back"
_FACES = """
import metricscope as ms
dashboard = ms.explore("faces", settings={"n_components": 5})
dashboard
"""


def test_a_reloaded_output_shows_the_kernels_run_and_says_when_the_kernel_is_gone(tab, tmp_path):
    page = tab.page
    note = page.get_by_text(_NO_ANSWER)
    with notebook(tab, [_FACES, "dashboard.model.n_components * 1000"], tmp_path) as lab:
        lab.command("notebook:run-cell")
        tab.wait_for_step(0)
        expect(page.locator(".output")).not_to_have_attribute("inert", "")
        with tab.restarting():
            tab.type(_P, 13)
        tab.button("Step").click()
        tab.wait_for_step(1)
        plotted = [tab.plotted(name) for name in ("cost", "roc", "cmc")]

        lab.reload()
        tab.wait_for_step(1)
        expect(tab.field(_P).locator("input.number")).to_have_value("13")
        assert [tab.plotted(name) for name in ("cost", "roc", "cmc")] == plotted
        page.get_by_label("Speed").select_option("2")
        with tab.changing("roc"):
            tab.play()
        lab.reload()  # with frames on their way, which no page will acknowledge
        expect(page.get_by_label("Speed")).to_have_value("2")
        page.get_by_label("Speed").select_option("20")
        expect(tab.button("Replay")).to_be_visible()
        assert len(tab.plotted("cost")) == tab.step + 1
        expect(note).to_be_hidden()
        lab.command("notebook:run-cell", cell=1)
        expect(page.get_by_text("13000", exact=True)).to_be_attached()

        lab.restart_kernel()
        expect(note).to_be_visible()
        lab.reload()
        expect(note).to_be_visible()
        expect(page.locator(".output")).to_have_attribute("inert", "")

        lab.wait_for_kernel()
        lab.command("notebook:run-cell")
        tab.wait_for_step(0)
        expect(note).to_be_hidden()
        with tab.changing("roc"):
            tab.play()


# An output that counts as too large to save.
_LARGE = """
from metricscope_app.notebook import loader
loader._MOST_SAVED_BYTES = 0
ms.explore("rods").view("gallery")
"""


def test_later_cells_are_small_and_do_without_the_first(tab, tmp_path):
    page = tab.page
    first = "import metricscope as ms\nms.explore('digits').view('distances')"
    with notebook(tab, [first, "ms.explore('clothes')", _LARGE], tmp_path) as lab:
        lab.command("notebook:run-all-cells")
        sizes = [len(json.dumps(cell)) for cell in lab.save().cells]
        assert sizes[0] > 1e6 > max(sizes[1:])
        assert sizes[2] < 20_000  # its page has stayed in the kernel

        for step, command in enumerate(["notebook:run-cell", "notebook:clear-cell-output"]):
            lab.command(command)
            assert all(len(json.dumps(cell)) < 1e6 for cell in lab.save().cells)
            lab.reload()
            tab.wait_for_step(step)
            with tab.changing("cost"):
                tab.button("Step").click()
            tab.wait_for_step(step + 1)

        large = page.locator(".jp-Cell").nth(2)
        large.scroll_into_view_if_needed()
        expect(large.locator(".query .picture").first).to_be_visible()

        lab.restart_kernel()
        lab.reload()
        expect(page.get_by_text("Run this cell again to see it").first).to_be_visible()
