"""What a visitor has asked for. The controls and the page's address show this."""

from typing import Any

import param

from metricscope.settings import Setting

#: Steps a second. The last is as quick as the method goes.
SPEEDS = (2, 5, 20, 60, 1000)
#: The page that data without labels open on.
SEARCH_PAGE = "Search"


class Asked(param.Parameterized):
    """The request changes at once. What there is to show follows when the work is done."""

    spec = param.Parameter(doc="The Spec. The runner fills in the settings that it leaves out.")
    dataset = param.Parameter(doc="Data in memory that stand in for spec.data, or None.")
    setup = param.Parameter(doc="The Setup of the newest Spec whose data could be prepared.")
    awaited = param.Parameter(doc="The Spec of a link whose data must be uploaded again, or None.")
    page = param.String("Live", doc="The title of the open page.")
    playing = param.Boolean(False)
    speed = param.Selector(objects=SPEEDS, default=20)
    cursor = param.Integer(0, bounds=(0, None), doc="The iteration to show.")
    focus = param.Integer(None, doc="The first query, as a position in the run's task.")
    pair = param.Parameter(doc="The (query, neighbour) whose distance is broken down.")
    explaining = param.Parameter(frozenset(), doc="The cards on screen that need an Explanation.")
    tuning = param.Boolean(False, doc="Whether Auto-tune is running.")
    before_tuning = param.Parameter(doc="Where Auto-tune chose `spec`, the settings before that.")
    testing = param.Boolean(False, doc="Whether test scores are wanted.")
    cancelled = param.Boolean(False, doc="Whether Cancel was the last request. No work is done.")

    @property
    def resolved(self) -> bool:
        """Whether `setup` is that of `spec`, and not of an earlier one."""
        return self.setup is not None and self.setup.spec is self.spec

    @property
    def unlabelled(self) -> bool:
        """Whether `dataset` has nothing to learn from. There is then no setup, and no run."""
        return self.dataset is not None and self.dataset.is_unlabelled

    @property
    def study(self) -> Any:
        """The Study that the controls describe, or None before the first."""
        return self.setup and self.setup.study

    @property
    def declared(self) -> dict[str, Setting]:
        """The method's settings, with the ranges that those data allow."""
        return self.setup.declared if self.setup else {}
