"""The first thing that a worker process does. No learner may be imported before this."""

import gc
import multiprocessing
import os
import signal
from importlib import import_module
from threading import Thread

import psutil
from threadpoolctl import threadpool_limits

from metricscope.support import standalone
from metricscope_app.runtime import limits
from metricscope_app.runtime.processes.trays import Trays

_NICENESS = 5


def start(allowed: limits.Limits, is_standalone: bool, trays: Trays) -> None:
    """Set the process up as the server is. It ends with the server, however that ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process of a terminal
    Thread(target=_end_with_the_server, daemon=True).start()
    if is_standalone:
        standalone.declare()
    limits.impose(allowed)
    from metricscope_app.runtime.processes import inside

    inside.use(trays)
    import_module("scipy.linalg")  # its own BLAS can be limited only once it is loaded
    threadpool_limits(1)
    _give_way()
    gc.freeze()
    gc.set_threshold(20_000)


def _give_way() -> None:
    """Lower the priority, so that the server answers controls first when every core is busy."""
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", process.nice() + _NICENESS))


def _end_with_the_server() -> None:
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    os._exit(0)
