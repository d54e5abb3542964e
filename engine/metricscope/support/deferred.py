"""Libraries that are imported when they are first used.

Importing any part of SciPy takes longer than answering a query or fitting a small table, and most
commands need only a little of it. Import these names from here, and use them as modules.
"""

import sys
from importlib import import_module
from threading import RLock
from typing import TYPE_CHECKING, Any

__all__ = ["csgraph", "importing", "is_sparse", "joblib", "linalg", "optimize", "sparse", "special"]

#: SciPy's parts import each other, which can fail in two threads at once. So any other import of
#: SciPy or scikit-learn stands in `with importing:`, and none of this package's own modules does.
importing = RLock()


class _Deferred:
    """Stands for a module, and imports it when one of its names is read."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # tools that inspect a namespace must not set the import off
            raise AttributeError(name)
        with importing:
            value = vars(self)[name] = getattr(import_module(self._module), name)
        return value


if TYPE_CHECKING:
    import joblib
    from scipy import linalg, optimize, sparse, special
    from scipy.sparse import csgraph
else:
    joblib = _Deferred("joblib")
    linalg, optimize = _Deferred("scipy.linalg"), _Deferred("scipy.optimize")
    sparse, csgraph = _Deferred("scipy.sparse"), _Deferred("scipy.sparse.csgraph")
    special = _Deferred("scipy.special")


def is_sparse(value: Any) -> bool:
    """Whether a value is a sparse array or matrix, as none can be before SciPy is imported."""
    return "scipy.sparse" in sys.modules and sparse.issparse(value)
