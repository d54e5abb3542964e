"""A progress bar for `Learner.fit`, which appears only once a fit has proved long."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from metricscope.errors import InputError
from metricscope.learners.fitting import Fit

#: With verbose="auto", the bar appears after so many seconds.
PATIENCE_SECONDS = 2.0
#: The search's fraction of the bar.
_SEARCH_FRACTION = 0.8


def run_with_progress(fit: Fit, verbose: Any) -> None:
    """Finish a fit. "auto" shows a bar for a long one, in a terminal or a notebook."""
    if isinstance(verbose, str) and verbose != "auto":
        raise InputError(f"verbose cannot be {verbose!r}. Use 'auto', True or False.")
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    shows = is_watched if verbose == "auto" else bool(verbose)
    due, bar = time.monotonic() + PATIENCE_SECONDS * (verbose == "auto"), None
    with ExitStack() as stack:
        for done, stage in _stages(fit):
            if bar is None and shows and time.monotonic() >= due:
                from tqdm import tqdm

                layout = "{desc}: {percentage:3.0f}% |{bar:20}|{postfix}"
                name = type(fit.learner).__name__
                bar = stack.enter_context(tqdm(desc=name, total=1.0, bar_format=layout, miniters=0))
            if bar is not None:
                bar.n = done
                bar.set_postfix_str(stage, refresh=False)
                bar.update(0)


def _stages(fit: Fit) -> Iterator[tuple[float, str]]:
    """Do the work, and after each step yield the fraction that is done and what is under way."""
    searching = _SEARCH_FRACTION * fit.needs_search
    if searching:
        for state in fit.search_states():
            yield searching * min(state.progress, 1.0), "choosing settings"
    for step in fit.steps():
        limit = max(fit.learner.settings_.get("max_iter", 1), 1)
        done = 1.0 if step.stop else min(step.iteration / limit, 1.0)
        yield min(searching + (1 - searching) * done, 1.0), f"step {step.iteration}"
