"""Keeps a server's secrets on disk, so that a restart of the server locks nobody out."""

import hashlib
import json
import logging
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from threading import Thread

from platformdirs import user_state_path

from metricscope.support.atomic import write_file
from metricscope_app.room.admission import Admission

#: A server that has been down for longer than this starts with new secrets.
RESTART_SECONDS = 600
_SECONDS_BETWEEN_TOUCHES = 30


def lasting(admission: Admission, *identity: object) -> Admission:
    """The secrets of the server with this identity if it has only just stopped, or else these."""
    folder = user_state_path("metricscope", appauthor=False) / "servers"
    file = folder / f"{hashlib.sha256(repr(identity).encode()).hexdigest()[:32]}.json"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for other in folder.glob("*.json"):
            if time.time() - other.stat().st_mtime > RESTART_SECONDS:
                other.unlink(missing_ok=True)
        file.touch(mode=0o600)
        with suppress(ValueError, TypeError):  # a new file is empty
            admission = Admission(**json.loads(file.read_bytes()))
        write_file(file, json.dumps(asdict(admission)).encode())
    except (OSError, ValueError) as error:
        logging.getLogger(__name__).warning(
            "After a restart, visitors will have to be let in again: %s", error
        )
    else:
        Thread(target=_keep_fresh, args=(file,), daemon=True).start()
    return admission


def _keep_fresh(file: Path) -> None:
    """The file's age then tells how long the server has been down, even after a crash."""
    while True:
        time.sleep(_SECONDS_BETWEEN_TOUCHES)
        with suppress(OSError):
            file.touch(mode=0o600)
