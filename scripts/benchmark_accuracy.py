"""The accuracy of `competitive` beside its peers, as Markdown tables.

    python scripts/benchmark_accuracy.py FOLDER [--without-peers]

FOLDER holds sets, each with images/, truth/ and samples/, whose files are matched by stem. Three generated
sets are scored apart from those. The peers need the `benchmark` extra, and take most of the time.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from benchmark_models import print_table
from generated_scenes import draw_strokes, many_bands, textures, tissue

import pcnn_desktop as pcnn
from pcnn_desktop.analysis.scores import confusion

SEEDS = range(100, 104)
OBJECT_PHOTOGRAPHS = "grabcut"
"""Its photographs have nothing in common, so no model carries over. It is also all that GrabCut is for."""


def read_sets(folder):
    """For each set, its (image, samples, truth) in the order of their names."""

    def read(path):
        image = pcnn.read_image(path)
        maps = (path.parents[1] / kind / f"{path.stem}.png" for kind in ("samples", "truth"))
        return image.pixels[0], *(pcnn.read_samples(each, image) for each in maps)

    names = sorted(each.parent.name for each in folder.glob("*/samples"))
    return {name: [read(path) for path in sorted((folder / name / "images").iterdir())] for name in names}


def generated_sets():
    def case(make, seed):
        image, truth = make(seed)
        return image, draw_strokes(truth, seed), truth

    makers = {"24 bands": many_bands, "textures": textures, "tissue": tissue}
    return {name: [case(make, seed) for seed in SEEDS] for name, make in makers.items()}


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


def ours(image, samples, other=None, **settings):
    if other is None:
        return pcnn.segment(image, samples, **settings).labels
    return pcnn.fit(image, samples, **settings).segment(other).labels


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


def score_table(title, score, labellers, real, generated):
    """A row for each labeller: its score on each real set, its error over those, and the generated sets."""

    def row(name, label):
        if name == "GrabCut":
            only = f"{score(label, real[OBJECT_PHOTOGRAPHS]):.3f}"
            return name, *(only if each == OBJECT_PHOTOGRAPHS else "" for each in (*real, "", *generated))
        found, others = ([score(label, cases) for cases in sets.values()] for sets in (real, generated))
        return name, *(f"{each:.3f}" for each in (*found, 1 - np.mean(found), *others))

    print_table(title, ("", *real, "Error", *generated), (row(*each) for each in labellers.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--without-peers", action="store_true")
    arguments = parser.parse_args()
    real, generated = read_sets(arguments.folder), generated_sets()
    stroke_peers, transfer_peers = {}, {}
    if not arguments.without_peers:
        import peers

        transfer_peers = {"Forest": peers.forest}
        stroke_peers = {**transfer_peers, "Random walker": peers.random_walker}
        if OBJECT_PHOTOGRAPHS in real:
            stroke_peers["GrabCut"] = peers.grabcut

    parts = {
        "Evidence alone": partial(ours, smoothness=0, reach=0),
        "With reach": partial(ours, smoothness=0),
        "With reach and pooling": strongest_feeding,
        "With linking too: `competitive`": ours,
    }
    score_table("From strokes: mean IoU", from_strokes, stroke_peers | parts, real, generated)
    real.pop(OBJECT_PHOTOGRAPHS, None)
    models = {"`competitive`": ours} | {name: partial(drifted, drift) for name, drift in DRIFTS.items()}
    score_table("Transfer: mean class accuracy", transfer, transfer_peers | models, real, generated)


if __name__ == "__main__":
    main()
