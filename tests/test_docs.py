"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from pcnn_desktop import cli
from pcnn_desktop.experiments import scenes
from pcnn_desktop.files.writing import write_image
from pcnn_desktop.methods import plugins

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """(language, code) of each block that is Python or the pcnn command."""
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [(language, code) for language, code in blocks if language == "python" or code.startswith("pcnn ")]


@pytest.fixture
def lab_folder(tmp_path, monkeypatch):
    """The files that the examples speak of."""
    for seed, name in enumerate(("cells.tif", "images/a.tif", "images/b.tif")):
        write_image(tmp_path / name, (4000 * scenes.three_classes(seed=seed).pixels[None]).astype(np.uint16))
    write_image(tmp_path / "cells-samples.png", scenes.three_classes().samples[None, ..., None])
    monkeypatch.chdir(tmp_path)
    yield
    for each in plugins.loaded():
        plugins.unload(each.path)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, lab_folder):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                assert cli.main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
