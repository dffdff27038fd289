"""What the layer knows of each class's objects. It is settled once, from labels and any outlines."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pcnn_desktop.objects.layer.coarse import LabelledPixels
from pcnn_desktop.objects.layer.model import ObjectKind, ObjectModel, Typical
from pcnn_desktop.objects.layer.regions import Division, Regions, quantile, typical_of
from pcnn_desktop.objects.layer.scorers import Scorers, probability
from pcnn_desktop.objects.layer.teaching import Outlined, correction, fit_of_components, outline_sizes, radii

LEAST_SIZES = (12.0, 6.0, 5.0)
"""The scale is the coarsest that leaves so much of the typical radius, the typical depth and a small radius.
The objects' texture has by then averaged out, and their borders have not."""
PLAINLY_BETTER = 0.1
"""Outlines overrule the image where that raises their mean IoU with the objects by so much."""
LESSONS = (2.0, PLAINLY_BETTER), (0.1, 0.25)
"""A gentle correction and then a firm one: its ridge penalty, in examples, and the IoU that it must gain."""
_WINDOW = 2**18
"""How many pixels of a coarse grid a class is settled on, if the image is far larger."""


def learn(examples: Sequence[LabelledPixels], scorers: Scorers, classes: Iterable[int]) -> ObjectModel:
    """Settle each class on the examples with outlines of it, or else on the one that has most of it."""
    model = {}
    for number in classes:
        present = [each for each in examples if number in each.components.classes]
        outlined = [
            each
            for each in present
            if each.outlines is not None and each.outlines[each.labels == number].any()
        ]
        if surveyed := present and survey(
            outlined or [max(present, key=partial(_size_of, number))], number, scorers
        ):
            kind, choices, taught = surveyed
            countable = np.mean([scorers.countable(each.summary()) for each in choices]) > 0
            if taught:
                gain = _agreement(taught, choices) - np.concatenate([*map(fit_of_components, taught)]).mean()
                countable = gain > 0 if abs(gain) > PLAINLY_BETTER else countable
            model[number] = kind if countable else None
    return model


def survey(
    examples: Sequence[LabelledPixels], number: int, scorers: Scorers
) -> tuple[ObjectKind, list[Division], list[Outlined]] | None:
    """A class's kind, its division into objects, and any outlines of it. None if it hardly occurs."""
    sizes = np.concatenate([outline_sizes(each, number) for each in examples])
    coarsest = _scale_for(*np.median(sizes, axis=0), sizes[:, 0].min()) if len(sizes) else 2**20
    scale, found = coarsest if len(sizes) else _first_scale(examples[0], number), {}
    for _ in range(4):
        windows = [_window(each, number, scale) for each in examples]
        trees = [
            (each, tree) for each in windows if (tree := Regions.of(each, number, scale, scorers.contact))
        ]
        if trees:
            taught = [Outlined.of(each, tree) for each, tree in trees] if len(sizes) else []
            taught = taught if any(len(each.best) for each in taught) else []
            found[scale] = *_kind_of([tree for _, tree in trees], taught, scorers), taught
        better = min(_better_scale(*found[scale][:2]), coarsest) if trees else 1
        if better in found or better == scale:
            return found.get(better)
        scale = better
    return [*found.values()][-1] if found else None


def _kind_of(
    trees: list[Regions], taught: list[Outlined], scorers: Scorers
) -> tuple[ObjectKind, list[Division]]:
    """Take what is typical from the best objects, and choose again in the light of it.

    A few outlines say less than a whole image does. So they say what is typical, and correct the choice, only
    if the objects plainly differ from them.
    """

    def divided(typical: Typical, corrected: tuple[float, ...]) -> tuple[ObjectKind, list[Division]]:
        kind = ObjectKind(trees[0].grid.scale, typical, corrected)
        return kind, [tree.divide(kind, scorers) for tree in trees]

    choices = [tree.choose(probability(scorers.region(tree.alone()))) for tree in trees]
    for _ in range(2):
        measures = np.concatenate([each.regions.measures[each.chosen] for each in choices])
        typical = typical_of(measures, np.concatenate([each.weights() for each in choices]))
        kind, choices = divided(typical, (0.0,) * len(scorers.region_of_kind.linear) if taught else ())
    for stiffness, gain in LESSONS if taught else ():
        if (needed := _agreement(taught, choices) + gain) < 1:
            measures = np.concatenate([each.measures for each in taught])
            typical = typical_of(measures, np.ones(len(measures)))
            tried = divided(typical, correction(taught, typical, scorers.region_of_kind, stiffness))
            kind, choices = tried if _agreement(taught, tried[1]) > needed else (kind, choices)
    return kind, choices


def _agreement(taught: list[Outlined], choices: list[Division]) -> float:
    return np.concatenate([each.fit_of(choice) for each, choice in zip(taught, choices, strict=True)]).mean()


def _size_of(number: int, labelled: LabelledPixels) -> int:
    return int(labelled.components.sizes[labelled.components.classes == number].sum())


def _first_scale(labelled: LabelledPixels, number: int) -> int:
    """2, where small objects still show in a quarter of the time, unless even the clumps are small."""
    sizes = labelled.components.sizes[labelled.components.classes == number]
    return min(_scale_for(float(radii(quantile(sizes, sizes, 0.5), labelled.spacing)), np.inf, np.inf), 2)


def _better_scale(kind: ObjectKind, choices: list[Division]) -> int:
    logs = np.concatenate([each.regions.measures[each.chosen, 0] for each in choices])
    sure = np.concatenate([each.probabilities[each.chosen] for each in choices]) ** 4 + 1e-9
    sizes = kind.scale * np.exp((kind.typical.radius, kind.typical.depth, quantile(logs, sure, 0.15)))
    return kind.scale if kind.scale <= (better := _scale_for(*sizes)) < 1.5 * kind.scale else better


def _scale_for(*sizes: float) -> int:
    return max(int(np.divide(sizes, LEAST_SIZES).min()), 1)


def _window(labelled: LabelledPixels, number: int, scale: int) -> LabelledPixels:
    """All of an image or, if it is large, the tile with most of the class or of its outlines."""
    labels, outlines = labelled.labels, labelled.outlines
    (height, width), most = (
        labels.shape[-2:],
        max(_WINDOW // int(np.prod(labels.shape[:-2])), 256**2) * scale**2,
    )
    if height * width <= 4 * most:  # The regions of the whole are then used again to find its objects.
        return labelled
    tall = min(height, max(int(most**0.5), most // width))
    tiles = [
        np.s_[..., y : y + tall, x : x + most // tall]
        for y in range(0, height, tall)
        for x in range(0, width, most // tall)
    ]

    def fullness(tile: tuple[Any, ...]) -> tuple[int, int]:
        sparse = np.s_[..., :: 4 * scale, :: 4 * scale]
        members = labels[tile][sparse] == number
        drawn = 0 if outlines is None else int(np.count_nonzero(outlines[tile][sparse] * members))
        return drawn, int(members.sum())

    tile = max(tiles, key=fullness)
    components = replace(labelled.components, ids=labelled.components.ids[tile])
    cut = None if outlines is None else outlines[tile]
    return LabelledPixels(
        np.ascontiguousarray(labels[tile]), components, labelled.pixels[*tile, :], labelled.spacing, cut
    )
