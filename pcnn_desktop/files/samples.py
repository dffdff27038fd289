"""Samples in files: label images, ImageJ ROIs and GeoJSON."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from roifile import ImagejRoi

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.classes import PixelClass, default_class
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image
from pcnn_desktop.core.limits import MAX_CLASSES, check_memory
from pcnn_desktop.core.marked_image import MarkedImage
from pcnn_desktop.core.marks import Mark, marks_of, taught
from pcnn_desktop.core.spans import box_of, fill, shifted, union
from pcnn_desktop.core.view import View
from pcnn_desktop.files.annotations import Annotation, read_annotations
from pcnn_desktop.files.labels import LabelImage, fit_to, read_labels, write_labels
from pcnn_desktop.files.rois import OBJECT_KEY, STROKE_KEY, outline_roi, write_rois
from pcnn_desktop.files.suffixes import ROI_SUFFIXES

_LARGEST_PAINTED = 2**26


def read_samples(path: Path | str, image: Image, into: PixelClass | None = None) -> LabelImage:
    """Read an image's samples. ROIs with no name or group go `into` a class, or raise UnnamedRois."""
    path = Path(path)
    if (annotations := read_annotations(path, image, into)) is not None:
        return _painted(annotations, image)
    found = fit_to(image, read_labels(path, image=image), path.name)
    if found.labels.dtype != np.uint8 or len(found.classes) > MAX_CLASSES:
        raise InputError(
            f"{path.name} does not look like samples, which are at most {MAX_CLASSES} class numbers from 1 "
            "to 255. Choose a label image with hard edges, and 0 where nothing is sampled."
        )
    return found


def read_marks(
    path: Path | str, image: Image, into: PixelClass | None = None
) -> tuple[tuple[Mark, ...], tuple[PixelClass, ...]]:
    """As `read_samples`, with their classes. Shapes on a large image take memory by their own size."""
    if (
        image.planes * math.prod(image.shape) <= _LARGEST_PAINTED
        or (shapes := read_annotations(Path(path), image, into)) is None
    ):
        samples = read_samples(path, image, into)
        return marks_of(samples.labels, samples.order, samples.ids), samples.classes
    last = max((each.stroke + 1 for each in shapes if each.stroke is not None), default=0)
    marks = tuple(
        Mark(
            each.its_class.number,
            each.plane,
            union(each.spans),
            None,
            last if each.stroke is None else each.stroke,
            each.object_id or 0,
        )
        for each in shapes
        if len(each.spans)
    )
    return marks, tuple(sorted({each.its_class for each in shapes}, key=lambda each: each.number))


def write_samples(path: Path | str, samples: LabelImage, image: Image) -> None:
    """Write ROIs if the name ends in .zip, and else a label image. Only ROIs keep order and outlines."""
    marked = MarkedImage(image, marks_of(samples.labels, samples.order, samples.ids))
    write_marks(Path(path), marked, samples.classes)


def write_marks(path: Path, marked: MarkedImage, classes: Sequence[PixelClass]) -> None:
    """As `write_samples`. ROIs take memory by the size of the marks, and not of the image."""
    image = marked.image
    if path.suffix.lower() in ROI_SUFFIXES:
        write_rois(path, _as_rois(marked, {each.number: each for each in classes}))
    else:
        check_memory("A label image of the samples", 2 * image.planes * math.prod(image.shape))
        unnamed = {mark.label for mark in marked.marks} - {each.number for each in classes}
        classes = (*classes, *map(default_class, sorted(unnamed)))  # An export with no classes is one of ids.
        write_labels(path, np.stack([*map(marked.samples, range(image.planes))]), classes, image)


def _as_rois(marked: MarkedImage, classes: Mapping[int, PixelClass]) -> Iterator[ImagejRoi]:
    """One for each outline, and for each piece of any other mark, as far as they show."""
    from pcnn_desktop.objects.components import find_components
    from pcnn_desktop.objects.outlines import trace_outlines

    numbers, ordered = itertools.count(1), len({mark.order for mark in marked.marks}) > 1
    for plane in sorted({mark.plane for mark in marked.marks}):
        covered = taught(marks := marked.marks_on(plane))
        for index, mark in enumerate(marks):
            its_class = classes.get(mark.label) or default_class(mark.label)
            for box, inside in _blocks(covered.spans[covered.owners == index]):
                ids = inside if mark.object_id else find_components(inside).ids
                for _, polygons in trace_outlines(ids):
                    moved = [
                        [ring + np.array((box.left, box.top), np.int32) for ring in each] for each in polygons
                    ]
                    roi = outline_roi(moved, next(numbers), plane, its_class, marked.image)
                    roi.props += f"{STROKE_KEY}: {mark.order}\n" * ordered
                    roi.props += f"{OBJECT_KEY}: {mark.object_id}\n" * bool(mark.object_id)
                    yield roi


def _blocks(spans: Array) -> Iterator[tuple[View, Bytes]]:
    """The pixels of some spans, in boxes that are small enough to hold."""
    if not len(spans):
        return
    box, side = box_of(spans), math.isqrt(_LARGEST_PAINTED)
    for top, left in itertools.product(range(box.top, box.bottom, side), range(box.left, box.right, side)):
        if len(own := shifted(spans, -top, -left, (side, side))):
            tight = box_of(own)
            inside = np.zeros(tight.shape, np.uint8)
            fill(inside, shifted(own, -tight.top, -tight.left, tight.shape), 1)
            yield tight.within(View(top, left, top + side, left + side)), inside


def _painted(annotations: list[Annotation], image: Image) -> LabelImage:
    """A later shape covers an earlier one. Other programs' count as one stroke, after any of ours."""
    strokes = [each.stroke for each in annotations if each.stroke is not None]
    shape, last = image.source.shape[:3], max(strokes, default=0) + 1
    check_memory("Reading the samples", np.prod(shape, dtype=float))
    labels, order = np.zeros(shape, np.uint8), np.zeros(shape, np.int32) if strokes else None
    ids = np.zeros(shape, np.int32) if any(each.object_id for each in annotations) else None
    for each in annotations:
        if ids is not None:
            fill(ids[each.plane], each.spans, each.object_id or 0)
        fill(labels[each.plane], each.spans, each.its_class.number)
        if order is not None:
            fill(order[each.plane], each.spans, last if each.stroke is None else each.stroke)
    classes = sorted({each.its_class for each in annotations}, key=lambda each: each.number)
    return LabelImage(labels, tuple(classes), order, ids)
