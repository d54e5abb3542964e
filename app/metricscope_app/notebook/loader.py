"""Keeps saved notebooks small, with no help from the internet.

Only a kernel's first dashboard puts the libraries of Bokeh and Panel into the notebook. Each output
is saved compressed, with loader.js, which asks the kernel for whatever the notebook does not hold.
"""

import base64
import gzip
import json
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import bokeh
import panel as pn
from comm import get_comm_manager
from IPython import get_ipython
from IPython.utils.capture import capture_output
from panel.io.notebook import EXEC_MIME, load_notebook

from metricscope_app.components.widget import web_file

_COMM_TARGET = "metricscope-loader"
#: A page that is larger than this when compressed, for its many pictures, stays in the kernel.
_MOST_SAVED_BYTES = 900_000
_NOTE = "This dashboard needs a running kernel. Run this cell again to see it."
#: The pages that were too large to save, by their ids, for as long as their outputs live.
_unsaved: WeakKeyDictionary[Any, dict[str, str]] = WeakKeyDictionary()


def in_jupyter() -> bool:
    """Whether this is a kernel whose outputs share one page. In VS Code and Colab they do not."""
    return hasattr(get_ipython(), "kernel") and pn.config.comms == "default"


def load_libraries() -> None:
    """See that the browser can get the libraries."""
    pn.config.inline = True  # or else nothing is drawn without the internet
    if not _libraries.cache_info().currsize:
        pn.extension()  # which also finds out what kind of notebook this is
        if in_jupyter():
            _libraries()
            get_comm_manager().register_target(_COMM_TARGET, _supply)


def packed(
    data: dict[str, str], metadata: dict[str, Any], owner: object
) -> tuple[dict[str, str], dict[str, Any]]:
    """Panel's MIME bundle, with its page compressed inside the loader."""
    if EXEC_MIME not in metadata:
        return data, metadata
    page_id = metadata[EXEC_MIME]["id"]
    page = base64.b64encode(gzip.compress(data["text/html"].encode(), 6)).decode()
    fits = len(page) <= _MOST_SAVED_BYTES
    if not fits:
        _unsaved.setdefault(owner, {})[page_id] = page
    arguments = [_COMM_TARGET, bokeh.__version__, page_id, page if fits else None]
    script = f"{web_file('loader.js')}\nload(document.currentScript, ...{json.dumps(arguments)})"
    html = f"<div><p>{_NOTE}</p><script>(() => {{{script}}})()</script></div>"
    return data | {"text/html": html}, metadata


@cache
def _libraries() -> dict[str, list[str]]:
    """The markup and the scripts with which Panel sets a notebook's page up."""
    with capture_output(stdout=False, stderr=False) as captured:
        load_notebook(inline=True)
    kinds = {"markup": "text/html", "scripts": "application/javascript"}
    return {
        kind: [output.data[mime] for output in captured.outputs if mime in output.data]
        for kind, mime in kinds.items()
    }


def _supply(comm: Any, message: dict[str, Any]) -> None:
    """Send a loader the libraries, or the page that it names."""
    page_id = message["content"]["data"].get("page")
    pages = {key: page for owned in list(_unsaved.values()) for key, page in owned.items()}
    comm.send(_libraries() if page_id is None else {"page": pages.get(page_id)})
    comm.close()
