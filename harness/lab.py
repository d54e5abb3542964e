"""A notebook, run in a real JupyterLab."""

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
_PANEL = "window.jupyterapp?.shell.currentWidget"


class Lab:
    """Works an open notebook through JupyterLab's own commands."""

    def __init__(self, screen, path):
        self._screen, self._page, self._path = screen, screen.page, path

    def wait_for_kernel(self):
        self._page.wait_for_function(
            f"{_PANEL}?.sessionContext?.session?.kernel?.status === 'idle'"
        )

    def command(self, name, cell=0):
        """Carry a command out on a cell, and wait until it is done."""
        self._page.evaluate(f"({_PANEL}).content.activeCellIndex = {cell}")
        self._page.evaluate("name => jupyterapp.commands.execute(name).then(() => {})", name)

    def restart_kernel(self):
        self._page.evaluate(f"{_PANEL}.sessionContext.restartKernel()")

    def save(self):
        """Save the notebook, and return it as it is on disk."""
        self._page.evaluate(f"{_PANEL}.context.save()")
        return nbformat.read(self._path, as_version=4)

    def reload(self):
        """Save the notebook, and reload the browser's page."""
        self.save()
        self._page.reload()


@contextmanager
def notebook(screen, cells, folder):
    """Open a notebook of these cells, none of which has been run."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(cell.strip()) for cell in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "a.ipynb")
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | {name: str(folder / name) for name in homes}
    lab = Lab(screen, folder / "a.ipynb")
    with serving("jupyterlab", *_QUIET, f"--notebook-dir={folder}", "--port", env=env) as address:
        screen.page.goto(f"{address}/doc/tree/a.ipynb?token=test")
        lab.wait_for_kernel()
        screen.errors.clear()  # those of JupyterLab's own start are not ours
        yield lab
        screen.page.goto("about:blank")  # before the server goes, or the page logs its loss


@contextmanager
def running_cell(screen, cell, folder):
    """Run a cell that shows the dashboard, and wait for its first frame."""
    with notebook(screen, [cell], folder) as lab:
        lab.command("notebook:run-cell")
        screen.wait_for_step(0)
        yield lab
