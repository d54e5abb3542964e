"""A Dask cluster as a joblib backend.

joblib's own Dask backend waits for ever on a job whose worker was killed, and runs the jobs in
the caller's process if the cluster has one thread.
"""

import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from copy import copy
from typing import Any

from joblib.parallel import ParallelBackendBase

from metricscope.errors import InputError

_CONNECT_SECONDS = 10


class Cluster(ParallelBackendBase):
    """A connection to a scheduler. Use it with `batch_size=1`, and close it to drop its jobs."""

    supports_retrieve_callback = True

    def __init__(self, address: str) -> None:
        super().__init__(nesting_level=0)
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError("A cluster needs Dask. Install metricscope[dask].") from error
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address!r}. Give its address as tcp://host:port."
            ) from error

    def share(self, data: Any) -> Any:
        """Send data once. As a job's argument, the result stands for them."""
        # Unlike scattered data, a task's result is made again when its worker dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(copy, data, pure=False)

    def close(self) -> None:
        """Disconnect."""
        self._client.close()

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(sum(self._client.nthreads().values()), 2)

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Any:
        ((function, arguments, _),) = func.items
        future = self._client.submit(function, *arguments, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> list[Any]:
        from distributed import KilledWorker

        try:
            return [future.result()]
        except KilledWorker as error:
            raise BrokenExecutor(str(error)) from error
