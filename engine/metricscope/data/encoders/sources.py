"""Where a model's files come from: a local folder, or the Hugging Face Hub through its cache."""

import hashlib
import io
import json
import math
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from metricscope.data.encoders import progress, safety
from metricscope.data.encoders.cache import shared_folder
from metricscope.errors import InputError
from metricscope.support.atomic import replacing

_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
#: How the revision of a local folder begins. The rest is a digest of its files.
_DIGEST = "sha256:"
#: A revision that always means the same files: a commit, or such a digest.
EXACT = re.compile(r"[0-9a-f]{40}|sha256:[0-9a-f]{64}")
_SECONDS_TO_ANSWER = 15
#: The variable through which `restrict` reaches worker processes.
ALLOWED = "METRICSCOPE_ALLOWED_MODELS"


@dataclass(frozen=True)
class Source:
    """A model's checked files on this machine."""

    #: Its name on the Hub, or the full path of a local folder.
    model: str
    revision: str
    folder: Path


def restrict(allowed: Iterable[tuple[str | None, str | None]]) -> None:
    """From now on, let this process and its children use only these (model, revision) pairs.

    This is for a server that others visit. Their embeddings then stay out of the shared cache.
    """
    os.environ[ALLOWED] = json.dumps(list(allowed))


def is_restricted() -> bool:
    """Whether `restrict` is in force."""
    return ALLOWED in os.environ


def check_allowed(model: str, revision: str | None) -> None:
    """Raise InputError for a model that `restrict` has ruled out, before anything is opened."""
    if is_restricted() and [model, revision] not in json.loads(os.environ[ALLOWED]):
        raise InputError(
            "This server runs only the pretrained models that it was started with, and this is "
            "another. Use it with Metricscope on your own computer."
        )


def locate(model: str, revision: str | None, takes: str) -> Source:
    """Find the files that embed "pictures" or "texts", and download them if they are not here.

    A model that was fetched once is used as it is, and the network is not asked again.
    """
    check_allowed(model, revision)
    path = Path(os.path.expanduser(model))  # noqa: PTH111 (Path.expanduser can raise)
    is_folder = revision.startswith(_DIGEST) if revision else os.path.isdir(path)  # noqa: PTH112
    if is_folder or not _NAME.fullmatch(model):
        return _local(path, revision, takes)
    return _fetched_before(model, revision, takes) or _fetch(model, revision, takes)


def _local(folder: Path, revision: str | None, takes: str) -> Source:
    if not os.path.isdir(folder):  # noqa: PTH112 (it never raises)
        raise InputError(
            f"There is no folder {str(folder)!r}. Put the model there, or give a name on Hugging "
            "Face, such as 'facebook/dinov2-small'."
        )
    folder = folder.resolve()
    files = safety.needed(safety.files_in(folder), str(folder), takes)
    safety.check(folder, files, str(folder))
    states = ((name, (folder / name).stat()) for name in files)
    found = _digest(folder, tuple((n, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for n, s in states))
    if revision not in (None, found):
        raise InputError(
            f"The model in {str(folder)!r} is not the revision {revision!r}, so its embeddings "
            "would not be comparable. Put the earlier files back, or fit again without a revision."
        )
    return Source(str(folder), found, folder)


@lru_cache(maxsize=8)
def _digest(folder: Path, states: tuple[tuple[str, int, int, int], ...]) -> str:
    whole = hashlib.sha256()
    for name, *_ in states:
        with (folder / name).open("rb") as file:
            whole.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return _DIGEST + whole.hexdigest()


def _receipt(model: str, revision: str | None, takes: str) -> Path:
    """The note of a finished download. The Hub's cache does not tell a whole model from a part."""
    name = hashlib.sha256(repr((model, revision, takes)).encode()).hexdigest()[:32]
    return shared_folder() / "downloads" / f"{name}.json"


def _fetched_before(model: str, revision: str | None, takes: str) -> Source | None:
    try:
        receipt = json.loads(_receipt(model, revision, takes).read_bytes())
    except (OSError, ValueError):
        return None
    folder = Path(receipt["folder"])
    if not all((folder / name).is_file() for name in receipt["files"]):
        return None
    return _checked(model, folder, takes)


def _checked(model: str, folder: Path, takes: str) -> Source:
    safety.check(folder, safety.needed(safety.files_in(folder), model, takes), model)
    return Source(model, folder.name, folder)


def _fetch(model: str, revision: str | None, takes: str) -> Source:
    from huggingface_hub import errors

    try:
        folder, files = _download(model, revision, takes)
    except (InputError, progress.Stopped):
        raise
    except Exception as error:  # The client's errors for a failed connection have no common base.
        if source := _left_by_another_program(model, revision, takes):
            return source
        status = getattr(getattr(error, "response", None), "status_code", None)
        if isinstance(error, errors.RevisionNotFoundError):
            message = f"{model!r} has no revision {revision!r}. Check it, or leave it out."
        elif status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
            message = (
                f"There is no folder {model!r}, and Hugging Face has no such model that you may "
                "download. Check the name. For a private or gated model, run: hf auth login"
            )
        else:
            cause = getattr(error, "strerror", None) or type(error).__name__
            message = (
                f"{model!r} is not on this machine yet, and it could not be downloaded ({cause}). "
                "Run this once with a connection to Hugging Face, or give the model's folder."
            )
        raise InputError(message) from error
    receipt = json.dumps({"folder": str(folder), "files": files}).encode()
    for asked in {revision, folder.name}:
        with suppress(OSError, InputError):  # Without a receipt, the Hub is asked again.
            (path := _receipt(model, asked, takes)).parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(receipt)
    return _checked(model, folder, takes)


def _download(model: str, revision: str | None, takes: str) -> tuple[Path, list[str]]:
    from huggingface_hub import hf_hub_download, model_info
    from tqdm import tqdm

    listing = model_info(model, revision=revision, timeout=_SECONDS_TO_ANSWER)
    commit = listing.sha
    files = safety.needed([entry.rfilename for entry in listing.siblings or ()], model, takes)
    plans = {name: hf_hub_download(model, name, revision=commit, dry_run=True) for name in files}
    sizes = {name: plan.file_size or 0 for name, plan in plans.items() if plan.will_download}
    folder, done = Path(plans["config.json"].local_path).parent, 0
    if not sizes:
        return folder, files
    megabytes = math.ceil(sum(sizes.values()) / 1e6)
    progress.announce(f"Downloading {model} ({megabytes:,} MB) from Hugging Face, once only.")
    with progress.counting("Downloading the model", megabytes, " MB") as reach:

        class Bar(tqdm):
            """Passes the client's progress with one file on, and draws nothing."""

            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

            def update(self, n: float | None = 1) -> None:
                super().update(n)
                reach(min(int((done + self.n) / 1e6), megabytes))

        for name in sorted(sizes, key=lambda name: name.endswith(".safetensors")):
            if name.endswith(".safetensors"):  # A model is refused before its weights are fetched.
                safety.check(folder, files, model)
            hf_hub_download(model, name, revision=commit, tqdm_class=Bar)
            done += sizes[name]
    return folder, files


def _left_by_another_program(model: str, revision: str | None, takes: str) -> Source | None:
    """The model from the Hub's cache, if its own library has put all of it there."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(OSError, ValueError):
        # Without modules.json, a text model's own pooling would be replaced unnoticed.
        sign = "modules.json" if takes == "texts" else "config.json"
        if isinstance(path := try_to_load_from_cache(model, sign, revision=revision), str):
            return _checked(model, Path(path).parent, takes)
    return None
