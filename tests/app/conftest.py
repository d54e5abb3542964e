"""Fixtures for the tests of the app."""

import tempfile

import pytest


@pytest.fixture
def disk(tmp_path, monkeypatch):
    """The folder that uploads go to."""
    folder = tmp_path / "uploads"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder
