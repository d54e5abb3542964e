"""The dashboard, for `panel serve app --address localhost`."""

from importlib.util import find_spec

import panel as pn

# Panel puts this folder on the path, so it is the engine that tells whether all is installed.
if find_spec("metricscope") is None:
    pn.pane.Str(
        "Metricscope is not installed. In the project's folder, run:\n\n    pip install -e ."
    ).servable(title="Metricscope")
else:
    from metricscope_app.pages.page import make_page
    from metricscope_app.transport.internals import tune_server_process

    tune_server_process()
    make_page().servable(title="Metricscope")
