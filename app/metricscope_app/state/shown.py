"""What there is to show. The plots, the scores, the gallery and the exports read this."""

from typing import Any

import param


class Shown(param.Parameterized):
    """`origin`, `run`, `thumbnails` and `frame` are replaced together, once a new run is ready.

    Until then they describe the old run, whatever has been asked for since. A view of results
    therefore takes its titles and labels from here, and never from the request.
    """

    origin = param.Parameter(doc="The Setup that the last run was made from.")
    run = param.Parameter(doc="The Run, or None before the first and after an error.")
    thumbnails = param.Parameter(doc="The Thumbnails of the run's task.")
    frame = param.Parameter(doc="The Frame on show, or None where there is no run.")
    reading = param.Parameter(doc="`frame`; or while the run plays, the Reading of a later step.")
    ghost = param.Parameter(doc="The last Reading of the run before, on the same items.")
    search = param.Parameter(doc="The state of Auto-tune, until the next change.")
    test = param.Parameter(doc="(iteration, its Scores) on the test items.")
    pages = param.List([], doc="The titles of the pages that there are.")
    busy = param.String("", doc="What is taking long, in words.")
    error = param.String("", doc="What went wrong and the remedy, in words.")

    @property
    def study(self) -> Any:
        """The Study of the last run, or None before the first."""
        return self.origin and self.origin.study
