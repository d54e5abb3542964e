"""A failure of background work, as a message for the page."""

import logging

from metricscope.errors import InputError


def error_message(error: Exception, what: str, remedy: str = "") -> str:
    """The text of an InputError. Any other error is a bug, so it is named and also logged."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger(__name__).error("%s failed.", what, exc_info=error)
    parts = f"{what} failed with {type(error).__name__}.", remedy, "The log has the details."
    return " ".join(filter(None, parts))
