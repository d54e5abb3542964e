import atexit
import os
import shutil
import tempfile

import pytest

# The tests run in a process for each core already.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# No test touches the user's cache, and only those that are marked see the extra `pretrained`.
os.environ["METRICSCOPE_CACHE"] = tempfile.mkdtemp(prefix="metricscope-test-cache-")
atexit.register(shutil.rmtree, os.environ["METRICSCOPE_CACHE"], ignore_errors=True)
os.environ.pop("METRICSCOPE_CACHE_MB", None)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """This comes before the fixtures, so that the servers that they start inherit the switch."""
    from metricscope.data.encoders import extra, sources

    os.environ.pop(sources.ALLOWED, None)  # A server in this process may have set it.
    is_marked = item.get_closest_marker("pretrained") is not None
    os.environ[extra.SWITCH] = "on" if is_marked else "off"
    if is_marked and not extra.installed():
        if item.config.getoption("markexpr") == "pretrained":
            pytest.fail("These tests were asked for, but the extra `pretrained` is not installed.")
        pytest.skip("It needs the extra `pretrained`.")
