import shlex
from types import SimpleNamespace

import pytest

from pcnn_desktop.cli import main
from tests.lab_files import save, save_scenes, scene, strokes


@pytest.fixture
def pcnn_command(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds cells.tif, samples.png and three scenes in images/."""
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "cells.tif", scene())
    save(tmp_path / "samples.png", strokes())
    save_scenes(tmp_path / "images", 3)

    def run(line):
        status = main(shlex.split(line))
        printed = capsys.readouterr()
        return SimpleNamespace(status=status, out=printed.out, errors=printed.err.splitlines())

    return run
