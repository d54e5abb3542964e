"""Copy the notebooks to a folder, and open JupyterLab there."""

import argparse
import sys
from pathlib import Path

import metricscope_notebooks
from metricscope.errors import InputError
from metricscope.support.atomic import write_file

#: Left alone, JupyterLab asks the internet for news, updates and a list of extensions.
_OFFLINE = (
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
)


def configure(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "folder",
        nargs="?",
        default="metricscope-notebooks",
        metavar="FOLDER",
        help="Where to keep your copies. Files there are never replaced. Default: %(default)s.",
    )
    parser.add_argument("--port", type=int, help="The port. Default: 8888, or the next free one.")
    parser.add_argument("--no-browser", action="store_true", help="Do not open a browser.")


def run(args: argparse.Namespace) -> int:
    """Serve until Ctrl-C."""
    if args.port is not None and not 0 < args.port < 2**16:
        raise InputError(f"--port cannot be {args.port}. Use a number from 1 to 65535.")
    folder = Path(args.folder).expanduser().resolve()
    copied = copy_notebooks(folder)
    print(f"Your notebooks are in {folder} ({len(copied)} newly copied).", file=sys.stderr)

    from jupyterlab.labapp import LabApp

    # In this process, so that Ctrl-C reaches Jupyter alone, and it can shut its kernels down.
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={folder}",
            "--ServerApp.ip=127.0.0.1",
            "--ServerApp.allow_root=True",  # a container often has no other user
            *_OFFLINE,
            *([f"--ServerApp.port={args.port}", "--ServerApp.port_retries=0"] if args.port else []),
            *(["--no-browser"] if args.no_browser else []),
        ]
    )
    return 0


def copy_notebooks(folder: Path) -> list[Path]:
    """Copy the notebooks that `folder` lacks, and return their new paths."""
    originals = Path(metricscope_notebooks.__file__).parent
    copied = []
    for original in sorted(originals.rglob("[0-9]*.ipynb")):
        target = folder / original.relative_to(originals)
        if ".ipynb_checkpoints" in original.parts or target.exists():
            continue
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_file(target, original.read_bytes())
        except OSError as error:
            raise InputError(
                f"Cannot copy the notebooks to {folder}: {error.strerror}. Choose another folder."
            ) from error
        copied.append(target)
    return copied
