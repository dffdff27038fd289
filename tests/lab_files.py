"""Small image files and plug-ins for the tests of batches and of the command."""

import csv
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import PIL.Image
import tifffile

import pcnn_desktop as pcnn

SHAPE = (48, 64)
COMMAND = [sys.executable, "-m", "pcnn_desktop.cli"]

GATED = '''
"""Otsu's method, which holds any image 65 pixels wide for as long as the file "shut" is beside this one."""
import os, pathlib, time
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Method, Needs

GATE, OTSU = pathlib.Path({gate!r}), catalogue.find("otsu")

class Gated(Method):
    name, title, summary, needs = "gated", "Gated", "Waits at a gate.", Needs.NOTHING

    def apply(self, plane, fitted, settings, progress):
        while plane.shape[1] == 65 and (GATE / "shut").exists():
            (GATE / f"held-{{os.getpid()}}").touch()
            progress(0, "Waiting")
            time.sleep(0.02)
        return OTSU.apply(plane, fitted, OTSU.settings({{}}), progress)

METHOD = Gated()
'''


def scene(seed=0, shape=SHAPE, noise=14):
    """A noisy bright square whose size follows from the seed."""
    truth = np.ones(shape, np.uint8)
    truth[12 : 30 + seed % 12, 20:44] = 2
    return np.random.default_rng(seed).normal(70 * truth, noise).clip(1, 255).astype(np.uint8)


def strokes(shape=SHAPE):
    """Samples that are right for every scene."""
    samples = np.zeros(shape, np.uint8)
    samples[2:9, 4:60], samples[15:28, 23:41] = 1, 2
    return samples


def save(path, pixels, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".tif":
        tifffile.imwrite(path, pixels, **options)
    else:
        PIL.Image.fromarray(pixels).save(path)
    return path


def save_scenes(folder, count):
    return [save(folder / f"well-{seed}.tif", scene(seed)) for seed in range(count)]


def stored(path):
    """The numbers in a label image, read by the libraries alone."""
    if Path(path).suffix == ".tif":
        return tifffile.imread(path)
    with PIL.Image.open(path) as picture:
        return np.asarray(picture)


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    """What is visible in a folder, with the bytes of each file."""
    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    return {path.name: path.is_file() and path.read_bytes() for path in visible}


def quick_model(**settings):
    return pcnn.fit(scene(), strokes(), method="threshold", **settings)


def shut_gate(folder):
    """The path of a plug-in that adds the method "gated"."""
    folder.mkdir()
    (folder / "shut").touch()
    (folder / "gated.py").write_text(GATED.format(gate=str(folder)), encoding="utf-8")
    return folder / "gated.py"


def start_command(*arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found
