"""Outlines as samples: the class that each is of, and what surrounds it."""

from dataclasses import replace

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.image import Plane
from pcnn_desktop.core.marked_image import MarkedImage
from pcnn_desktop.core.marks import Mark, marks_of, rasterise
from pcnn_desktop.methods.base import Sampled
from pcnn_desktop.pipeline.background import Background
from pcnn_desktop.pipeline.recipe import Recipe
from pcnn_desktop.pipeline.units import Unit, units_of

FEW_OUTLINES, FIRST_SHARE = 20, 0.3
"""So few, given with the strokes, would outweigh them, widen their class and add false objects. They add only
this share to each class's samples, and the rest of their pixels follow as a correction."""


def example_of(unit: Unit, plane: Plane, *, ordered: bool) -> Sampled:
    """A unit's samples, with the surroundings of its outlines."""
    strokes = {mark.order for mark in unit.marks if not mark.object_id}
    given = {mark.object_id for mark in unit.marks if mark.object_id and mark.order in strokes}
    deferred = 0 < len(given) <= FEW_OUTLINES
    example = unit.sampled(plane, ordered=ordered or deferred)
    for each in unit.sampled_slices():
        if any(mark.object_id for mark in each.marks):
            from pcnn_desktop.objects.surroundings import add_surroundings

            at = (each.planes.start - unit.planes.start,) if unit.volume else ()
            valid, order = (None if array is None else array[at] for array in (plane.valid, example.order))
            samples = example.samples[at]
            outlines = rasterise(each.marks, unit.view, ids=True) * (samples > 0)
            stroked = (samples > 0) & (outlines == 0)
            add_surroundings(plane.pixels[at], valid, outlines, samples, order)
            if deferred and order is not None:
                _defer(samples, stroked, order)
            example = Sampled(plane, example.samples, example.order)  # Its spans have changed.
    return example


def _defer(samples: Bytes, stroked: Mask, order: Array) -> None:
    """Put most of the samples that outlines added to a class's strokes one place later."""
    added, room = np.flatnonzero((samples > 0) & ~stroked), np.bincount(samples[stroked], minlength=256)
    classes = samples.flat[added]
    shares = np.where(room, FIRST_SHARE * room / np.maximum(np.bincount(classes, minlength=256), 1), 1)
    order.flat[added[np.random.default_rng(0).random(len(added)) > shares[classes]]] += 1


def outline_marks(marked: MarkedImage, ids: Array, recipe: Recipe) -> tuple[Mark, ...]:
    """A mark for each id on each plane of (planes, height, width) whole numbers, in the order of its samples.

    An outline is of the class of most of the samples in it. One with none is of the class that it looks most
    like, among those of the other outlines or else all but the background. If the background alone is
    sampled, the outlines are a new class.
    """
    planes = np.flatnonzero(ids.any(axis=(1, 2))).tolist()
    if not planes:
        return ()
    inside = ids[planes] > 0
    numbers = np.zeros(inside.shape, np.int64)
    numbers[inside] = np.unique(ids[planes][inside], return_inverse=True)[1] + 1
    # In a volume an id names one object through its slices. In other stacks ids start again on each plane.
    depth = marked.image.slices if recipe.takes_volume(marked.image) else 1
    numbers += inside * (np.array(planes) // depth * numbers.max())[:, None, None]
    members = np.unique(numbers[inside], return_inverse=True)[1]
    numbers[inside] = members + 1
    samples = np.stack([marked.samples(plane) for plane in planes])[inside]
    votes = np.zeros((members.max() + 1, int(samples.max()) + 1), np.int64)
    np.add.at(votes, (members, samples), samples > 0)
    labels = votes.argmax(axis=1)
    if not labels.all():
        pixels = np.stack([marked.image.plane(plane).pixels for plane in planes])[inside]
        means = (
            np.array([np.bincount(members, channel) for channel in pixels.T]).T
            / np.bincount(members)[:, None]
        )
        labels = np.where(labels, labels, _likeliest(marked, means, set(labels.tolist()) - {0}, recipe))
    order = max((mark.order for mark in marked.marks), default=0)
    return tuple(
        replace(
            mark,
            label=int(labels[mark.order - 1]),
            plane=planes[mark.plane],
            order=order,
            object_id=mark.order,
        )
        for mark in marks_of(inside.view(np.uint8), numbers)
    )


def _likeliest(marked: MarkedImage, means: Array, classes: set[int], recipe: Recipe) -> Array | int:
    """The class of each outline, from its mean in each channel."""
    sampled, channels = {mark.label for mark in marked.marks}, tuple(range(marked.image.channels))
    if not classes and len(sampled) < 2:
        return 1 if sampled == {2} else 2
    if not classes:
        units = [(unit, channels) for unit in units_of(marked, None) if unit.marks]
        classes = sampled - {Background(recipe.cleanup["background_class"], units).number}
    if len(classes) == 1:
        return classes.pop()
    planes = sorted({mark.plane for mark in marked.marks})
    samples = np.stack([marked.samples(plane) for plane in planes])
    pixels = np.stack([marked.image.plane(plane).pixels for plane in planes])[samples > 0].astype(float)
    numbers = np.intersect1d(samples[samples > 0], [*classes])
    centres = np.array([np.nanmean(pixels[samples[samples > 0] == number], axis=0) for number in numbers])
    gaps = (means[:, None] - centres) / (np.nanstd(pixels, axis=0) + 1e-12)
    return numbers[(gaps**2).sum(axis=-1).argmin(axis=1)]
