"""Check that an installed copy does its main jobs. Run it with that copy's Python.

It segments a folder with `pcnn`, applies the saved model, and has `pcnn-desktop` segment an example.
"""

import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import pcnn_desktop


def run(program, *arguments, folder):
    print(program, *arguments, flush=True)
    subprocess.run([Path(sysconfig.get_path("scripts"), program), *arguments], cwd=folder, check=True)


def write_scene(folder):
    """Two noisy pictures of a square, and samples for the first. Returns their truth."""
    truth = np.ones((96, 128), np.uint8)
    truth[24:72, 40:88] = 2
    (folder / "images").mkdir()
    for seed in range(2):
        pixels = np.random.default_rng(seed).normal(80 * truth, 15).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / "images" / f"square-{seed}.tif")
    samples = np.zeros_like(truth)
    samples[4:12, 4:60], samples[40:56, 50:78] = 1, 2
    Image.fromarray(samples).save(folder / "samples.png")
    return truth


def check(folder):
    truth = write_scene(folder)
    fitting = ["--samples", "samples.png", "--save-model", "square.pcnn-model", "--export", "all"]
    run("pcnn", "segment", "images", "-o", "results", *fitting, folder=folder)
    applying = ["--model", "square.pcnn-model"]
    run("pcnn", "segment", "images/square-1.tif", "-o", "labels.png", *applying, folder=folder)
    with Image.open(folder / "labels.png") as labels:
        accuracy = np.mean(np.asarray(labels) == truth)
    if accuracy < 0.97:
        sys.exit(f"Only {accuracy:.1%} of the labels are right.")
    run("pcnn-desktop", "--check", folder=folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))
    print(f"The copy in {Path(pcnn_desktop.__file__).parent} works.")
