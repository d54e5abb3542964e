"""The Search page's layout."""

import panel as pn

from metricscope_app.components.widget import box
from metricscope_app.pages.search.finder.finder import Finder
from metricscope_app.pages.search.keeper import MarkKeeper
from metricscope_app.pages.search.results.results import Results
from metricscope_app.pages.search.results.review import Review
from metricscope_app.pages.search.toolbar import Toolbar
from metricscope_app.state.store import Store


def search_page(store: Store) -> pn.Column:
    """The tools and the way to ask, and below them the neighbours or a list of doubtful items."""
    views = Toolbar, Finder, Results, Review, MarkKeeper
    return box("stack", *(view(store).panel for view in views))
