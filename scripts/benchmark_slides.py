"""A generated slide in tiles: its time and memory beside a part of it in memory, and how well they agree.

python scripts/benchmark_slides.py [--gigapixels 0.15] [--folder FOLDER] [--seams DATA] [--previews DATA]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
import tifffile
from generated_slide import NUCLEI, PERIOD, pattern, write_slide
from timing import milliseconds, print_table, seconds

import pcnn_desktop as pcnn
from pcnn_desktop.core.image import as_image
from pcnn_desktop.core.marks import Mark, marks_of
from pcnn_desktop.core.view import View
from pcnn_desktop.export.kinds import Exporter, find_kind
from pcnn_desktop.pipeline import survey, tiles, units
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.units import Part
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import model_of, result_of

SETS = "nuclei", "emps", "wbc", "uhcs", "isbi2012", "drive", "camvid"
METHODS = "competitive", "augmented", "grey-correlation", "otsu"


def painted(path):
    """A project of the slide, with a few lines of true samples near its corner."""
    samples = np.zeros((1, 600, 600), np.uint8)
    samples[0, 100::150] = 1 + (pattern()[1][100:600:150, :600] > 0)
    return Project((ProjectImage(pcnn.read_image(path), marks_of(samples)),))


def time_strokes(project):
    """From a stroke in a new place to the labels of a screenful around it."""
    cache, slide, times = Cache(), project.images[0], []
    for order in range(1, 8):
        top = 1500 * order
        columns = np.flatnonzero(pattern()[1][top % PERIOD, :800] == 0).astype(np.int32)
        spans = np.column_stack((np.full_like(columns, top), columns, columns + 1))
        slide = replace(slide, marks=(*slide.marks, Mark(1, 0, spans, order=order)))
        view, began = View(top - 384, 0, top + 384, 1344), time.perf_counter()
        result_of(project.with_image(slide), slide, part=Part(range(1), view), cache=cache)
        times.append(time.perf_counter() - began)
    return float(np.median(times[1:]))


def run_command(*words):
    """The seconds that `pcnn segment` takes, and the most memory that it holds."""
    began, most = time.perf_counter(), 0
    process = subprocess.Popen([sys.executable, "-m", "pcnn_desktop.cli", "segment", *map(str, words)])
    while process.poll() is None:
        with suppress(psutil.Error):
            most = max(most, psutil.Process(process.pid).memory_info().rss)
        time.sleep(0.02)
    assert process.returncode == 0
    return time.perf_counter() - began, most


def mirrored(data, name, side):
    """A set's first image, mirrored to a square, with its samples in the corner."""
    path = min((data / name / "images").iterdir())
    image = pcnn.read_image(path)
    samples = pcnn.read_samples(next((data / name / "samples").glob(f"{path.stem}.*")), image)
    more = [(0, side - each) for each in image.shape]
    large = as_image(np.pad(image.pixels[0], [*more, (0, 0)], "symmetric"))
    return image, samples, ProjectImage(large, marks_of(np.pad(samples, more)[None]))


@contextmanager
def as_a_slide():
    """Lower the limits, so that a plane of a few megapixels is surveyed and takes tiles of 512 pixels."""
    with (
        patch.object(units, "LARGE_PLANE", 2**20),
        patch.object(survey, "SURVEYED_WHOLE", 2**20),
        patch.object(tiles, "TILE_BYTES", 2**20),
    ):
        yield


def print_seams(data, sets, methods):
    """How well 16 tiles agree with a run in one piece, and in brackets with one that takes no survey."""
    rows = []
    for name in sets:
        image, samples, large = mirrored(data, name, 2048)
        row = [name]
        for method in methods:
            model = pcnn.fit(image, samples, method, split_touching=False)
            plain = model.segment(large.image).labels
            with as_a_slide():
                tiled = model.segment(large.image)
                row.append(f"{(tiled.labels == tiled.in_memory().labels).mean():.2%}")
            row[-1] += f" ({(tiled.labels == plain).mean():.2%})"
        rows.append(row)
    print_table("Labels in tiles", ("Set", *(f"`{each}`" for each in methods)), rows)


def print_previews(data, sets):
    """How well a zoomed-out view agrees with the final labels of its pixels."""
    rows, strides = [], (2, 4, 8)
    for name in sets:
        large, row = mirrored(data, name, 2048)[2], [name]
        for limits in (nullcontext, as_a_slide):
            with limits():
                segment = partial(result_of, Project((large,)), large, cache=Cache())
                final = segment(plane=0).labels
                for view in (View(0, 0, 2048, 2048, stride) for stride in strides):
                    row.append(
                        f"{(segment(part=Part(range(1), view)).labels == final[view.slices]).mean():.1%}"
                    )
        rows.append(row)
    columns = (f"{kind}, 1:{stride}" for kind in ("In memory", "Slide") for stride in strides)
    print_table("Zoomed out", ("Set", *columns), rows)


def main(folder, gigapixels):
    side = write_slide(slide := folder / "slide.tif", gigapixels)
    project = painted(slide)
    model = model_of(project, project.images[0])
    model.save(folder / "model.pcnn-model")
    corner = View(0, 0, PERIOD, PERIOD)

    def in_memory(*exports):
        result = model.segment(pcnn.read_image(slide).part(view=corner))
        for kind, name in exports:
            Exporter(result).write(find_kind(kind), folder / name)
        return result

    labels, objects = ("labels", "part.tif"), ("objects", "part.csv")

    rows, given = (
        [],
        (slide, "--model", folder / "model.pcnn-model", "--overwrite", "-o", folder / "labels.tif"),
    )
    for title, work, exports in (
        ("Labels", partial(in_memory, labels), ()),
        ("Labels and the table of objects", partial(in_memory, labels, objects), ("--export", "objects")),
    ):
        whole, (tiled, most) = seconds(work, 2) / PERIOD**2, run_command(*given, *exports)
        speeds = f"{1e-6 / whole:.1f}", f"{side**2 / tiled / 1e6:.1f}", f"{whole * side**2 / tiled:.0%}"
        rows.append((title, *speeds, f"{most / 2**30:.2f} GiB"))
    print_table(
        f"A slide of {side**2 / 1e9:.2f} gigapixels, in megapixels a second",
        ("Work", "In memory", "In tiles", "Share", "Most memory"),
        rows,
    )

    labels = tifffile.imread(folder / "labels.tif", selection=corner.slices)
    with (folder / "labels-objects.csv").open("rb") as table:
        count = sum(1 for _ in table) - 1
    print(f"Labels that agree with a run in memory: {(labels == in_memory().labels).mean():.3%}")
    print(f"Objects: {count:,} of {NUCLEI * (side // PERIOD) ** 2:,}")
    print(f"From a stroke to the screen's labels: {milliseconds(time_strokes(project))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--gigapixels", type=float, default=0.15)
    parser.add_argument("--folder", type=Path, help="where to keep the files; default: a temporary folder")
    parser.add_argument("--seams", type=Path, metavar="DATA", help="only compare tiles on these real sets")
    parser.add_argument("--previews", type=Path, metavar="DATA", help="only compare previews on them")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--methods", nargs="+", default=METHODS, help="for --seams")
    options = parser.parse_args()
    if options.seams:
        sys.exit(print_seams(options.seams, options.sets, options.methods))
    if options.previews:
        sys.exit(print_previews(options.previews, options.sets))
    with tempfile.TemporaryDirectory() as temporary:
        main(options.folder or Path(temporary), options.gigapixels)
