"""Set Metricscope up in ./.venv, with nothing but Python, and run it.

python start.py                  open the dashboard
python start.py --pretrained     the same, with pretrained models for photos and texts from then on
python start.py COMMAND ...      any `metricscope` command, such as `lab` or `serve --port 8000`
python start.py test ...         run the tests; further arguments go to pytest
python start.py install EXTRA    only install, with any of pyproject.toml's extras
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import time
import venv
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def install(extras):
    """Install the project, unless it is installed already from this pyproject.toml."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamps = [ENVIRONMENT / f"installed-{extra}-{digest[:12]}" for extra in ("core", *extras)]
    usable = Path(PYTHON).exists()  # it is not once the Python that made it has been removed
    if usable and all(stamp.exists() for stamp in stamps):
        return
    print(f"Installing Metricscope into {ENVIRONMENT}.", file=sys.stderr)
    print("This is done once, and takes a minute or two.", file=sys.stderr)
    if not (usable and any(ENVIRONMENT.glob("installed-*"))):
        venv.create(ENVIRONMENT, clear=not usable, symlinks=os.name != "nt", with_pip=True)
    if {"pretrained", "benchmark"} & set(",".join(extras).split(",")):
        install_cpu_torch()
    pip_install("--editable", f".[{','.join(extras)}]" if extras else ".")
    for stamp in stamps:
        stamp.touch()


def install_cpu_torch():
    """On Linux, PyTorch's default build carries gigabytes of libraries for NVIDIA's graphics cards.

    Without such a card, take a CPU build: from pip's own sources if they have one, or else through
    uv, which knows where PyTorch publishes them. If neither works, pip later takes the default.
    """
    if (
        sys.platform != "linux"
        or shutil.which("nvidia-smi")
        or not ask_pip("show", "torch").returncode
    ):
        return
    if offered := re.search(r"[\d.]+\+cpu", ask_pip("index", "versions", "torch").stdout):
        return pip_install(f"torch=={offered[0]}")
    pip_install("uv")
    uv = [PYTHON, "-m", "uv", "pip", "install", "--python", PYTHON]
    if subprocess.run([*uv, "--torch-backend", "cpu", "torch"]).returncode:
        print("No CPU build of PyTorch was found. The default takes about 5 GB.", file=sys.stderr)


def ask_pip(*words):
    """Run a command of pip's that changes nothing, and keep what it says."""
    command = [PYTHON, "-m", "pip", *words]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")


def pip_install(*targets):
    """Run pip, with a line of progress in place of its output unless it fails."""
    log = ENVIRONMENT / "install.log"
    with log.open("wb") as output:
        pip = subprocess.Popen(
            [PYTHON, "-u", "-X", "utf8", "-m", "pip", "install", *targets],
            cwd=ROOT,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    start = time.monotonic()
    while pip.returncode is None:
        with suppress(subprocess.TimeoutExpired):
            pip.wait(1 if sys.stderr.isatty() else 10)
        said = log.read_text(encoding="utf-8", errors="replace")
        ending = "failed" if pip.returncode else "done"
        activity = pip_activity(said) if pip.returncode is None else ending
        show(f"{time.monotonic() - start:4.0f} s  {activity}", last=pip.returncode is not None)
    if pip.returncode:
        sys.exit(
            f"{said}\nThe installation failed: see pip's message above. "
            "It needs a network connection."
        )


def pip_activity(said):
    """What pip is doing, from its output so far."""
    for line in reversed(said.splitlines()):
        if line.startswith("Installing collected packages"):
            return f"installing {line.count(',') + 1} packages"
        if line.startswith("Collecting "):
            return f"fetching package {said.count('Collecting ')}: {line.split()[1]}"
    return "preparing"


def show(line, last):
    """Print a line of progress. In a terminal, it replaces the one before."""
    width = shutil.get_terminal_size().columns - 1
    if sys.stderr.isatty():
        line = "\r" + line[:width].ljust(width)
    print(line, end="\n" if last or not sys.stderr.isatty() else "", file=sys.stderr, flush=True)


def run(arguments, folder=os.curdir):
    """Run the environment's Python in this one's place, so that signals reach it, once."""
    os.chdir(folder)
    if os.name != "nt":
        os.execv(PYTHON, [PYTHON, *arguments])
    # Windows cannot replace a process. Ctrl-C reaches the child too, and it is left to finish.
    child = subprocess.Popen([PYTHON, *arguments])
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:
            continue


def main(*words):
    """Install what the command needs, and return its exit status."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Metricscope needs Python 3.11 or later. Install one, and run this with it.")
    extras = ["pretrained"] * ("--pretrained" in words)
    command, *arguments = [word for word in words if word != "--pretrained"] or ["serve"]
    if command in ("-h", "--help"):
        print(__doc__, flush=True)
        if not Path(PYTHON).exists():  # the commands' own help is not worth an installation
            return None
    if command == "install":
        return install([*extras, *arguments])
    if command == "test":
        install([*extras, "test"])
        return run(
            [
                "-m",
                "pytest",
                "--numprocesses=auto",
                "--maxprocesses=4",
                "--dist=worksteal",
                *arguments,
            ],
            ROOT,
        )
    install(extras)
    return run(["-m", "metricscope_app", command, *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("\nThe installation was interrupted. Run the command again to finish it.")
