"""Worker processes do not outlive the program that started them."""

import subprocess
import sys

import psutil

PROGRAM = """
import time
import metricscope as ms
ms.compare("rods", ["euclidean"], splits=2, n_jobs=2, progress=False)
print("compared", flush=True)
time.sleep(600)
"""


def test_workers_end_when_their_parent_is_terminated():
    with subprocess.Popen([sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"compared"
        workers = psutil.Process(parent.pid).children(recursive=True)
        parent.terminate()
        try:
            parent.communicate(timeout=60)  # The pipe closes once no worker holds it.
        except subprocess.TimeoutExpired:
            for worker in workers:
                worker.kill()
            raise
    assert len(workers) >= 2
