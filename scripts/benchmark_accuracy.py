"""The accuracy of `competitive` beside its peers, as Markdown tables.

    python scripts/benchmark_accuracy.py FOLDER [--without-peers] [--tables NAME...]

FOLDER holds sets, each with images/, truth/ and samples/, whose files are matched by stem. The peers need the
`benchmark` extra, and take most of the time.
"""

import argparse
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cv2
import generated_scenes as scenes
import numpy as np
from timing import print_table

import pcnn_desktop as pcnn
from pcnn_desktop.analysis.scores import confusion
from pcnn_desktop.methods.competitive import constants

HELD_OUT = "axons", "dsb2018", "monuseg"
"""No design or constant may be chosen by the scores on these."""
DEVELOPED_ON = "bbbc039", "camvid", "grabcut", "isbi2012", "uhcs", "wbc"
THIN_AND_SMALL = "drive", "emps"
CORRECTED = "grabcut", "wbc", "bbbc039", "uhcs", "isbi2012", "monuseg"
OBJECT_PHOTOGRAPHS = "grabcut"
"""Its photographs have nothing in common, so no model carries over. It is also all that GrabCut is for."""
GENERATED = {
    "200 bands": partial(scenes.many_bands, side=145, channels=200),
    "textures": scenes.textures,
    "tissue": scenes.tissue,
    "cracks": scenes.cracks,
    "vessels": scenes.vessels,
    "rings": scenes.rings,
    "stones": scenes.stones,
    "bacteria": scenes.bacteria,
    "plants": scenes.plants,
}
SEEDS = range(100, 104)
CORRECTED_IMAGES, DABS, DAB_RADIUS, SETBACK = 6, 12, 3, 0.02


def read_sets(folder, names):
    """For each set, its (image, samples, truth) in the order of their names."""

    def read(path):
        image = pcnn.read_image(path)
        maps = (path.parents[1] / kind / f"{path.stem}.png" for kind in ("samples", "truth"))
        return image.pixels[0], *(pcnn.read_samples(each, image) for each in maps)

    return {name: [read(path) for path in sorted((folder / name / "images").iterdir())] for name in names}


def generated_sets(names=GENERATED):
    def case(make, seed):
        image, truth = make(seed)
        return image, scenes.draw_strokes(truth, seed), truth

    return {name: [case(GENERATED[name], seed) for seed in SEEDS] for name in names}


def from_strokes(label, cases):
    """The mean IoU of the sampled classes, over their unsampled pixels."""
    return np.mean(
        [
            confusion(label(image, samples), truth, (samples == 0) & np.isin(truth, samples)).mean_iou()
            for image, samples, truth in cases
        ]
    )


def transfer(label, cases):
    """Fit on the whole truth of each odd image, and take the mean class accuracy on the next."""
    scores = []
    for (image, samples, truth), (other, _, its_truth) in zip(cases[::2], cases[1::2], strict=False):
        counted = confusion(label(image, truth * np.isin(truth, samples), other), its_truth)
        classes = [number for number in np.unique(samples)[1:] if (its_truth == number).mean() >= 0.005]
        scores.append(counted.mean_class_accuracy(classes))
    return np.mean(scores)


def wholeness(label, cases):
    """The mean IoU, and of class 2 the clDice (Shit et al. 2021) and the pieces that lie on true lines."""
    from skimage.morphology import skeletonize

    def measure(image, samples, truth):
        labels = label(image, samples)
        found, true = (labels == 2) & (truth > 0), truth == 2
        precision, recall = true[skeletonize(found)].mean(), found[skeletonize(true)].mean()
        pieces = np.unique(cv2.connectedComponents(found.astype(np.uint8))[1][found & true]).size
        iou = from_strokes(lambda *_: labels, [(image, samples, truth)])
        return iou, 2 * precision * recall / (precision + recall), pieces

    return "{:.3f}, {:.3f}, {:.0f}".format(*np.mean([measure(*case) for case in cases], axis=0))


def deepest(mask):
    """How deep the deepest pixel of a mask lies within it, and where."""
    depth = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[
        1:-1, 1:-1
    ]
    return depth.max(), np.unravel_index(depth.argmax(), depth.shape)


def through_corrections(label, case):
    """The mean IoU from a dab in each class, and after each further dab, on the deepest error."""
    image, strokes, truth = case
    classes, (rows, columns) = np.unique(strokes[strokes > 0]), np.indices(truth.shape)
    samples, order, scores = np.zeros_like(truth), np.zeros(truth.shape, int), []

    def dab(number, place):
        painted = (np.hypot(rows - place[0], columns - place[1]) <= DAB_RADIUS) & (truth == number)
        samples[painted], order[painted] = number, order.max() + 1

    for number in classes:
        dab(number, deepest(truth == number)[1])
    for _ in range(DABS + 1):
        labels = label(image, samples, order=order)
        scores.append(confusion(labels, truth, (samples == 0) & np.isin(truth, classes)).mean_iou())
        errors = {number: deepest((truth == number) & (labels != number)) for number in classes}
        worst = max(errors, key=lambda number: errors[number][0])
        dab(worst, errors[worst][1])
    return scores


def ours(image, samples, other=None, **settings):
    if other is None:
        return pcnn.segment(image, samples, **settings).labels
    return pcnn.fit(image, samples, split_touching=False, **settings).segment(other).labels


def without_line_neurons(label, image, samples):
    with patch.object(constants, "LINES_AREA", 0):
        return label(image, samples)


def strongest_feeding(image, samples):
    """The labels that the layers would give with pooled evidence, but no linking."""
    (run,) = pcnn.segment(image, samples).runs
    return np.take(run.layers, run.network.feeding.argmax(axis=0))


def stored_like(values, image):
    """Values rounded and clipped to the range of an image's type, as a camera would store them."""
    return np.clip(np.round(values), 0, np.iinfo(image.dtype).max).astype(image.dtype)


def with_scale_bar(image):
    height, width, _ = image.shape
    marked = image.copy()
    marked[-height // 12 : -height // 20, width // 20 : width // 3] = max(image.max(), 255)
    return marked


DRIFTS = {
    "Gain 0.7": lambda image: stored_like(0.7 * image, image),
    "Gain 1.4": lambda image: 1.4 * image,
    "Gain 1.4, clipped to the stored range": lambda image: stored_like(1.4 * image, image),
    "Offset of an eighth of the range, clipped": lambda image: stored_like(image + np.ptp(image) / 8, image),
    "Scale bar, its pixels scored too": with_scale_bar,
}


def drifted(drift, image, samples, other):
    return ours(image, samples, drift(other))


def score_table(title, score, labellers, sets):
    """A row for each labeller: its score on each set, and its error over them."""

    def row(name, label):
        if name == "GrabCut":
            only = f"{score(label, sets[OBJECT_PHOTOGRAPHS]):.3f}"
            return name, *(only if each == OBJECT_PHOTOGRAPHS else "" for each in (*sets, ""))
        found = [score(label, cases) for cases in sets.values()]
        return name, *(f"{each:.3f}" for each in (*found, 1 - np.mean(found)))

    print_table(title, ("", *sets, "Error"), (row(*each) for each in labellers.items()))


def corrections_table(labellers, sets):
    def row(name, label):
        scores = np.array(
            [
                [through_corrections(label, case) for case in cases[:CORRECTED_IMAGES]]
                for cases in sets.values()
            ]
        )
        means, losses = scores[..., 1:].mean(axis=(1, 2)), -np.diff(scores)
        figures = (*means, means.mean(), scores[..., -1].mean())
        return (
            name,
            *(f"{each:.3f}" for each in figures),
            f"{(losses > SETBACK).mean():.1%}",
            f"{losses.max():.2f}",
        )

    columns = "", *sets, "Mean", "After the last", "Setbacks", "Worst"
    print_table("Through 12 corrections: mean IoU", columns, (row(*each) for each in labellers.items()))


def main():
    tables = "held-out", "strokes", "generated", "lines", "transfer", "corrections"
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--without-peers", action="store_true")
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    arguments = parser.parse_args()
    read, wanted = partial(read_sets, arguments.folder), arguments.tables
    forest, others, small_forest = {}, {}, {}
    if not arguments.without_peers:
        import peers

        forest = {"Forest": peers.forest}
        others = {"Random walker": peers.random_walker, "GrabCut": peers.grabcut}
        small_forest = {"Forest": lambda image, samples, order: peers.forest(image, samples, count=30)}

    whole = {"`competitive`": ours}
    if "held-out" in wanted:
        score_table("Held out, from strokes: mean IoU", from_strokes, forest | whole, read(HELD_OUT))
    if "strokes" in wanted:
        parts = {
            "Evidence alone": partial(ours, smoothness=0, reach=0),
            "With reach": partial(ours, smoothness=0),
            "With reach and pooling": partial(without_line_neurons, strongest_feeding),
            "With linking and line neurons too: `competitive`": ours,
        }
        score_table("From strokes: mean IoU", from_strokes, forest | others | parts, read(DEVELOPED_ON))
        score_table("The same on vessels and particles", from_strokes, forest | whole, read(THIN_AND_SMALL))
    if "generated" in wanted:
        score_table("Generated, from strokes: mean IoU", from_strokes, forest | whole, generated_sets())
    if "lines" in wanted:
        sets = read(("drive", "isbi2012")) | generated_sets(("cracks", "vessels"))
        labellers = forest | {"Without line neurons": partial(without_line_neurons, ours)} | whole
        rows = (
            (name, *(wholeness(label, each) for each in sets.values())) for name, label in labellers.items()
        )
        print_table("Lines: mean IoU, clDice and pieces", ("", *sets), rows)
    if "transfer" in wanted:
        models = whole | {name: partial(drifted, drift) for name, drift in DRIFTS.items()}
        sets = read([name for name in DEVELOPED_ON if name != OBJECT_PHOTOGRAPHS])
        score_table("Transfer: mean class accuracy", transfer, forest | models, sets)
    if "corrections" in wanted:
        corrections_table(small_forest | whole, read(CORRECTED))


if __name__ == "__main__":
    main()
