"""start.py's help, and how it chooses a build of PyTorch. Nothing is installed."""

from types import SimpleNamespace

import pytest

import start


@pytest.mark.parametrize(
    ("platform", "card", "versions", "expected"),
    [
        ("linux", None, "3.1, 2.9.0+cpu, 2.9.0", ["torch==2.9.0+cpu"]),
        ("linux", None, "3.1, 2.9.0", ["uv", "--torch-backend cpu torch"]),
        ("linux", "nvidia-smi", "2.9.0+cpu", []),
        ("darwin", None, "2.9.0+cpu", []),
    ],
)
def test_the_flag_installs_the_extra_with_the_smallest_fitting_pytorch(
    platform, card, versions, expected, tmp_path, monkeypatch
):
    done = []

    def run(command, **options):
        if "uv" in command:
            done.append(" ".join(command[-3:]))
        return SimpleNamespace(returncode=int("show" in command), stdout=versions)

    monkeypatch.setattr(start, "sys", SimpleNamespace(**vars(start.sys) | {"platform": platform}))
    monkeypatch.setattr(start, "shutil", SimpleNamespace(which=lambda name: card))
    monkeypatch.setattr(start, "subprocess", SimpleNamespace(run=run))
    monkeypatch.setattr(start, "venv", SimpleNamespace(create=lambda *args, **options: None))
    monkeypatch.setattr(start, "ENVIRONMENT", tmp_path)
    monkeypatch.setattr(start, "pip_install", lambda *targets: done.append(targets[-1]))
    monkeypatch.setattr(start, "run", lambda arguments: done.append(arguments[2:]))
    start.main("--pretrained")
    assert done == [*expected, ".[pretrained]", ["serve"]]


def test_help_names_the_scripts_own_words_and_installs_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(start, "PYTHON", str(tmp_path / "python"))
    monkeypatch.setattr(start, "install", pytest.fail)
    start.main("--help")
    assert "--pretrained" in capsys.readouterr().out
