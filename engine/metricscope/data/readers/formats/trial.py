"""Reading a file in a child process first, to see how much memory it takes.

A few hundred bytes of a workbook can stand for gigabytes, in more ways than a check of the file
could foresee, and compiled readers end the whole process when they run out of memory.
"""

import subprocess
import sys
from contextlib import suppress

import psutil

from metricscope.errors import InputError

# On Windows the process that is started may only launch Python, so Python says who it is.
_PROGRAM = """
import io, os, sys
print(os.getpid(), flush=True)
data = sys.stdin.buffer.read()
try:
    exec(sys.argv[1])
except MemoryError:
    raise
except Exception as error:
    print("!" + ascii(str(error)[:200])[1:-1])
"""
_POLL_SECONDS = 0.005


def trial_read(code: str, data: bytes, most_bytes: int, most_seconds: float, refusal: str) -> str:
    """What `code` prints when it is run on `data`. Its exception comes back as a ValueError.

    Raises InputError(refusal) if it takes more memory or processor time than allowed, or crashes.
    """
    pipe, command = subprocess.PIPE, [sys.executable, "-P", "-c", _PROGRAM, code]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child:
        assert child.stdin is not None and child.stdout is not None
        reader = psutil.Process(int(child.stdout.readline()))
        try:
            child.stdin.write(data)
            child.stdin.close()
            with suppress(psutil.Error):
                while child.poll() is None:
                    seconds = sum(reader.cpu_times()[:2])
                    if reader.memory_info().rss > most_bytes or seconds > most_seconds:
                        raise InputError(refusal)
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(_POLL_SECONDS)
        except BaseException:
            with suppress(psutil.Error):
                reader.kill()
            raise
        printed = child.stdout.read().decode("ascii")
    if child.returncode:
        raise InputError(refusal)
    if printed.startswith("!"):
        raise ValueError(printed[1:])
    return printed
