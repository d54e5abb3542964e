"""A notebook of one cell, run in a real JupyterLab."""

import os
from contextlib import contextmanager

import nbformat

from harness.browser import serving

_QUIET = (
    "--no-browser",
    "--allow-root",
    "--IdentityProvider.token=test",
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.expose_app_in_browser=True",
)


@contextmanager
def running_cell(screen, cell, folder):
    """Run a cell that shows the dashboard, and wait for its first frame."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(cell.strip())]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "a.ipynb")
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | {name: str(folder / name) for name in homes}
    page = screen.page
    with serving("jupyterlab", *_QUIET, f"--notebook-dir={folder}", "--port", env=env) as address:
        page.goto(f"{address}/doc/tree/a.ipynb?token=test")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " === 'idle'"
        )
        screen.errors.clear()  # those of JupyterLab's own start are not ours
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        screen.wait_for_step(0)
        yield
        page.goto("about:blank")  # before the server goes, or the page logs its loss
