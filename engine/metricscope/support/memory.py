"""Refuse a fit that cannot fit in memory, before it starts."""

import psutil

from metricscope.errors import InputError


def require_memory(n_bytes: float, work: str, remedy: str) -> None:
    """Raise InputError if `work` needs more memory than is free."""
    if n_bytes > 2**28 and n_bytes > (free := psutil.virtual_memory().available):
        raise InputError(
            f"{work} needs about {n_bytes / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} GB "
            f"are free. {remedy}"
        )
