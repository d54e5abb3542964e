"""Where one visitor is in the lessons, and what they have predicted."""

import param

from metricscope_app.state.store import Store


class Progress(param.Parameterized):
    """One visitor's place and answers. Set them through `store.act`, and the page follows."""

    lesson = param.String("", doc="The name of the open lesson, or nothing.")
    part = param.Integer(0, bounds=(0, None), doc="The open part of that lesson.")
    predictions = param.Dict({}, doc="The option's text, by (lesson, part). Replaced, not edited.")
    settled = param.Parameter(frozenset(), doc="The (lesson, part)s whose prediction has been run.")


def progress_of(store: Store) -> Progress:
    """The one Progress of a visitor."""
    return store.part(_new_progress)


def _new_progress(store: Store) -> Progress:
    return Progress()
