"""The accuracy, speed and memory of `competitive` on volumes, beside a 3-D forest, as Markdown tables.

    python scripts/benchmark_volumes.py [FOLDER] [--only accuracy|speed] [--without-peers] [--side 512]

FOLDER holds sets with images/, truth/ and samples/. Those whose images have a z step are used. The forest
needs the `benchmark` extra, and takes most of the time. With no FOLDER, only generated volumes are timed.
"""

import argparse
import threading
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import generated_volumes
import numpy as np
import psutil
from timing import beside, milliseconds, print_table, seconds

import pcnn_desktop as pcnn
from pcnn_desktop.analysis.scores import confusion
from pcnn_desktop.core.marks import marks_of
from pcnn_desktop.core.view import View
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.units import Part
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import result_of

SEED = 100
THICKNESSES = {"nuclei": (1, 3), "cells": (1, 8), "vessels": (1, 3), "organs": (1, 4)}
TIMED = "vnc"


def read_sets(folder):
    """For each set of volumes, its (image, samples, truth) in the order of their names."""

    def read(path):
        image = pcnn.read_image(path).held()
        maps = (path.parents[1] / kind / path.name for kind in ("samples", "truth"))
        return image, *(pcnn.read_samples(each, image) for each in maps)

    sets = {
        each.parent.name: sorted(each.parent.glob("images/*")) for each in sorted(folder.glob("*/samples"))
    }
    return {name: [*map(read, paths)] for name, paths in sets.items() if pcnn.read_image(paths[0]).is_volume}


def generated_sets():
    def case(name, thickness):
        image, truth = getattr(generated_volumes, name)(SEED, thickness)
        return image, generated_volumes.strokes_on_three_slices(truth, SEED), truth

    return {name: [case(name, each) for each in thicknesses] for name, thicknesses in THICKNESSES.items()}


def ours(image, samples, **settings):
    return pcnn.segment(image, samples, **settings).labels


def forest(image, samples):
    import peers

    return peers.forest(image.pixels, samples)


def print_accuracy(real, labellers):
    generated = generated_sets()

    def scores(label, cases):
        counted = (
            confusion(label(*case), truth, (case[1] == 0) & np.isin(truth, case[1])) for *case, truth in cases
        )
        return [each.mean_iou() for each in counted]

    def row(name, label):
        found = [scores(label, cases) for cases in real.values()]
        means = [np.mean(each) for each in found]
        held_out = np.mean([np.mean(each[1::2] or each) for each in found])
        others = [np.mean(scores(label, cases)) for cases in generated.values()]
        return name, *(f"{each:.3f}" for each in (*means, 1 - np.mean(means), 1 - held_out, *others))

    columns = "", *real, "Error", "Held out", *generated
    print_table("From strokes on three slices: mean IoU", columns, (row(*each) for each in labellers.items()))


def print_beside_forest(image, samples):
    ours(image, samples)
    cells = beside(seconds(partial(ours, image, samples), 3), seconds(partial(forest, image, samples), 1))
    print_table(
        "From strokes to labels", ("Volume", "`competitive`", "3-D forest", "Ratio"), [(TIMED, *cells)]
    )


def time_and_peak(side):
    """In a fresh process: the seconds, and the most bytes for each voxel, with the image and the samples."""
    ours(*generated_volumes.balls(64))
    (image, samples), process, done = generated_volumes.balls(side), psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not done.wait(0.002):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    duration = seconds(partial(ours, image, samples), 3, within=3)
    done.set()
    return duration, (max(sizes) - sizes[0] + image.source.nbytes + samples.nbytes) / samples.size


def print_by_size(largest):
    def row(side):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            duration, peak = fresh.submit(time_and_peak, side).result()
        return (
            f"{side}³",
            f"{side**3 / 1e6:.1f}",
            f"{duration:.2f} s",
            f"{duration / side**3 * 1e9:.0f}",
            f"{peak:.0f}",
        )

    sides = [round(largest / 10 ** (power / 3)) for power in (2, 1, 0)]
    columns = "Voxels", "Millions", "Time", "ns a voxel", "Peak bytes a voxel"
    print_table("Three classes, each size ten times the last", columns, map(row, sides))


def print_following(side):
    """From a stroke to the slab of the slice that it is on, and then to those of the other two panes."""
    (image, samples), cache, middle = generated_volumes.balls(side), Cache(), side // 2
    shown = ProjectImage(image, marks_of(samples))
    slabs = [
        (range(middle, middle + 1), View(0, 0, side, side)),
        (range(side), View(middle, 0, middle + 1, side)),
        (range(side), View(0, middle, side, middle + 1)),
    ]

    def follow(name, where, order):
        nonlocal shown
        stroke = np.zeros_like(samples)
        stroke[where] = 2
        shown = replace(
            shown, marks=(*shown.marks, *(replace(mark, order=order) for mark in marks_of(stroke)))
        )
        segment = partial(result_of, Project((shown,)), shown, cache=cache)
        times = np.cumsum([seconds(partial(segment, part=Part(*slab)), 1) for slab in slabs])
        return name, milliseconds(times[0]), milliseconds(times[-1])

    strokes = {
        "The first, which measures the features": np.s_[middle, 18:22, 10:30],
        "In XY": np.s_[middle, 40:44, 10:60],
        "In XZ, across half the slices": np.s_[: side // 2, middle, 18:22],
    }
    rows = (follow(name, where, order) for order, (name, where) in enumerate(strokes.items(), 1))
    print_table(f"Following a stroke at {side}³", ("Stroke", "One slice", "All three"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--only", choices=("accuracy", "speed"))
    parser.add_argument("--without-peers", action="store_true")
    parser.add_argument("--side", type=int, default=512)
    arguments = parser.parse_args()
    real = read_sets(arguments.folder) if arguments.folder else {}
    if real and arguments.only != "speed":
        labellers = {"`competitive`, slice by slice": partial(ours, volume=False), "`competitive`": ours}
        print_accuracy(real, labellers if arguments.without_peers else {"3-D forest": forest} | labellers)
    if arguments.only != "accuracy":
        if TIMED in real and not arguments.without_peers:
            print_beside_forest(*real[TIMED][0][:2])
        print_by_size(arguments.side)
        print_following(arguments.side)


if __name__ == "__main__":
    main()
