"""Time everything that users can do, and print the tables of docs/benchmarks.md.

    python scripts/benchmark.py [PART]... [--megapixels 0.1 1 16 100]

The parts methods, files, command, memory, launch and first are measured here, on the stained-tissue example
in 16-bit grey, mirrored to size. The others run the benchmark_PART.py beside this file.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
import timing
from timing import milliseconds, print_table

import pcnn_desktop as pcnn
from pcnn_desktop.core.classes import default_class
from pcnn_desktop.core.marks import marks_of
from pcnn_desktop.export.kinds import KINDS, Exporter
from pcnn_desktop.files.labels import write_labels
from pcnn_desktop.files.writing import write_image
from pcnn_desktop.methods import catalogue
from pcnn_desktop.methods.base import Needs
from pcnn_desktop.project.examples import example_project
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.storage.project_file import open_project, save_project

COMMAND = [sys.executable, "-m", "pcnn_desktop.cli"]
BARE_WINDOW = """
from PySide6.QtWidgets import QApplication
import pyqtgraph
application = QApplication([])
window = pyqtgraph.PlotWidget()
"""
OUR_WINDOW = """
from pcnn_desktop.gui import launch
launch.what_qt_lacks()
from pcnn_desktop.gui.application import Window, start
application = start()
window = Window()
"""
FIRST_PAINT = "window.show(); application.processEvents(); window.grab(); import os; os._exit(0)"


@cache
def tissue(megapixels):
    """Pixels, with the example's own strokes of three classes."""
    project_image, side = example_project("tissue").images[0], round(math.sqrt(megapixels * 1e6))
    grey, samples = project_image.image.pixels[0].sum(axis=-1, dtype=np.uint16) * 80, project_image.samples(0)
    if (more := side - len(grey)) < 0:
        return grey[-side:, -side:].copy(), samples[-side:, -side:].copy()
    return np.pad(grey, (0, more), "symmetric"), np.pad(samples, (0, more))


def seconds(work):
    """The best of up to five tries in two seconds, or None if the job is refused as too large."""
    try:
        return timing.seconds(work, within=2)
    except pcnn.InputError as error:
        print(f"Refused: {error}", file=sys.stderr)
        return None


def print_by_size(title, sizes, timings):
    """`timings(size)` gives seconds by name. The last column compares the two largest sizes."""
    timings(sizes[0])  # Compiles and loads the kernels.
    columns = [timings(size) for size in sizes]

    def row(name):
        times = [column[name] for column in columns]
        power = 1 / math.log10(sizes[-1] / sizes[-2]) if len(sizes) > 1 and all(times[-2:]) else None
        growth = f"{(times[-1] / times[-2]) ** power:.1f}×" if power else ""
        return name, *("refused" if each is None else milliseconds(each) for each in times), growth

    headings = title, *(f"{size:g} MP" for size in sizes), "Ten times the pixels"
    print_table("By size", headings, map(row, columns[0]))


def time_methods(megapixels):
    pixels, samples = tissue(megapixels)
    given = {Needs.SAMPLES: samples, Needs.TWO_CLASSES: samples * (samples > 1), Needs.NOTHING: None}
    times = {
        f"`{name}`": seconds(partial(pcnn.segment, pixels, given[catalogue.find(name).needs], name))
        for name in catalogue.BUILT_IN
    }
    return times | {
        "`competitive`, a fitted model": seconds(partial(pcnn.fit(pixels, samples).segment, pixels))
    }


def afresh(result):
    """The result with its objects still to be found."""
    (unit,) = result.units
    edited = replace(unit.objects.edited, layer=replace(unit.objects.edited.layer))
    return replace(result, units=(replace(unit, objects=replace(unit.objects, edited=edited)),))


def time_files(folder, megapixels):
    pixels, samples = tissue(megapixels)
    times = {}
    for name in ("image.png", "image.tif"):
        write_image(folder / name, pixels[None, ..., None])
        times[f"Read a {name[-3:].upper()} file"] = seconds(
            lambda name=name: pcnn.read_image(folder / name).pixels
        )
    image = pcnn.read_image(folder / "image.tif")
    project, result = Project((ProjectImage(image, marks_of(samples[None])),)), pcnn.segment(image, samples)
    times["Save the project"] = seconds(partial(save_project, project, folder / "project.pcnn"))
    times["Open the project"] = seconds(partial(open_project, folder / "project.pcnn"))
    times["Find and measure the objects"] = seconds(lambda: afresh(result).objects.table)
    result.objects.found()
    for kind in KINDS:
        path = folder / f"image{kind.ending()}"
        times[f"Export `{kind.name}`"] = seconds(
            lambda kind=kind, path=path: Exporter(result).write(kind, path)
        )
    return times


def time_command(folder, megapixels):
    pixels, samples = tissue(megapixels)
    write_image(folder / "image.tif", pixels[None, ..., None])
    write_labels(folder / "samples.png", samples, [*map(default_class, range(1, samples.max() + 1))], None)
    segment = [*COMMAND, "segment", "image.tif", "-o", "labels.tif", "--overwrite"]
    sampled = [*segment, "--samples", "samples.png"]
    commands = {
        "competitive": sampled,
        "augmented": [*sampled, "--method", "augmented"],
        "grey-correlation": segment,
    }
    return {f"`{name}`": seconds(partial(run, command, cwd=folder)) for name, command in commands.items()}


def run(command, **options):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)


def peak_bytes(name, megapixels):
    """The most that a fresh process grows by for each pixel while it segments, with the image counted in."""
    pcnn.segment(*tissue(1), name)
    (pixels, samples), process, done = tissue(megapixels), psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not done.wait(0.002):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    pcnn.segment(pixels, samples, name)
    done.set()
    return (max(sizes) - sizes[0] + pixels.nbytes + samples.nbytes) / pixels.size


def print_memory(megapixels):
    def row(name):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            return f"`{name}`", f"{fresh.submit(peak_bytes, name, megapixels).result():.1f}"

    names = "threshold", "safe", "augmented", "intensity-coded", "competitive", "grey-correlation"
    title = f"Peak memory at {megapixels:g} MP, with the image and samples"
    print_table(title, ("Method", "Bytes a pixel"), map(row, names))


def print_launch():
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ}
    commands = {
        "A bare PySide6 and pyqtgraph window": [sys.executable, "-c", BARE_WINDOW + FIRST_PAINT],
        "The start screen": [sys.executable, "-c", OUR_WINDOW + FIRST_PAINT],
        "`pcnn --help`": [*COMMAND, "--help"],
    }
    times = {name: seconds(partial(run, command, env=environment)) for name, command in commands.items()}
    print_table(
        "From launch", ("Until", "Time"), ((name, milliseconds(each)) for name, each in times.items())
    )


def print_first_result():
    """Each case has a cache of kernels of its own, which starts empty."""

    def check(cache):
        environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "NUMBA_CACHE_DIR": cache}
        command = [sys.executable, "-m", "pcnn_desktop.gui", "--check"]
        return milliseconds(timing.seconds(partial(run, command, env=environment), 1))

    with tempfile.TemporaryDirectory() as bare, tempfile.TemporaryDirectory() as compiled:
        script = [sys.executable, Path(__file__).with_name("compile_kernels.py")]
        took = timing.seconds(partial(run, script, env={**os.environ, "NUMBA_CACHE_DIR": compiled}), 1)
        rows = [
            ("The first, with nothing compiled", check(bare)),
            (f"The first after `start.py`, which compiles for {took:.0f} s", check(compiled)),
            ("A later one", check(compiled)),
        ]
    print_table("From launch to an example's result in the window", ("Start", "Time"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--megapixels", nargs="+", type=float, default=[0.1, 1, 16, 100])
    options = parser.parse_args()
    sizes = options.megapixels
    with tempfile.TemporaryDirectory() as scratch:
        parts = {
            "methods": partial(print_by_size, "`pcnn.segment`", sizes, time_methods),
            "files": partial(print_by_size, "Files", sizes, partial(time_files, Path(scratch))),
            "command": partial(print_by_size, "`pcnn segment`", sizes, partial(time_command, Path(scratch))),
            "memory": partial(print_memory, sizes[-1]),
            "launch": print_launch,
            "first": print_first_result,
        }
        for name in (
            "engine",
            "models",
            "competitive",
            "window",
            "batch",
            "reading",
            "objects",
            "slides",
            "volumes",
        ):
            script = Path(__file__).with_name(f"benchmark_{name}.py")
            parts[name] = partial(subprocess.run, [sys.executable, script], check=True)
        if unknown := set(options.parts) - set(parts):
            parser.error(f"there is no part {unknown.pop()}. Choose from {', '.join(parts)}")
        for name in options.parts or parts:
            print(f"\n## {name}\n", flush=True)
            parts[name]()


if __name__ == "__main__":
    main()
