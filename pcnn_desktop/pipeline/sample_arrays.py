"""The arrays that a Python program passes as samples, checked and turned into marks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import Image, as_image
from pcnn_desktop.core.marked_image import MarkedImage
from pcnn_desktop.core.marks import Mark, marks_of
from pcnn_desktop.pipeline.outlines import outline_marks
from pcnn_desktop.pipeline.recipe import Recipe

_LATEST_STROKE = 2**53


def marked_images(
    images: Sequence[Any],
    samples: Sequence[Any],
    orders: Sequence[Any],
    outlines: Sequence[Any],
    recipe: Recipe,
) -> list[MarkedImage]:
    """Each image with its samples, their order and its outlines, any of which may be None."""
    marked = []
    for index, (given, its_samples, order, ids) in enumerate(
        zip(images, samples, orders, outlines, strict=True)
    ):
        # Samples of two axes confirm that an image's third is its channels, however many there are.
        confirmed = np.ndim(its_samples) == 2 and getattr(given, "shape", ())[:2] == np.shape(its_samples)
        image = as_image(
            given, f"Image {index + 1}" if len(images) > 1 else "The image", channels_last=confirmed
        )
        if its_samples is None and order is not None:
            raise InputError("There is an order, and no samples for it to be the order of. Pass both.")
        marks: tuple[Mark, ...] = ()
        if its_samples is not None:
            labels = _labels(image, its_samples)
            marks = marks_of(labels, None if order is None else _strokes(image, order, labels))
        if ids is not None:
            marks += outline_marks(MarkedImage(image, marks), _ids(image, ids), recipe)
        marked.append(MarkedImage(image, marks))
    if all(order is None for order in orders):
        return marked
    # Only the order of the strokes' numbers matters, and their ranks fit in any type.
    numbers = sorted({mark.order for each in marked for mark in each.marks})
    ranks = {number: rank for rank, number in enumerate(numbers)}
    return [
        replace(each, marks=tuple(replace(mark, order=ranks[mark.order]) for mark in each.marks))
        for each in marked
    ]


def by_plane(image: Image, given: ArrayLike, what: str) -> Array:
    """Numbers for each pixel of an image, as (planes, height, width). `what` they are is for an error."""
    values = np.asarray(np.ma.filled(given, 0))
    expected = image.shape if image.planes == 1 else (image.planes, *image.shape)
    if values.dtype.kind not in "buif":
        raise InputError(f"The {what} are not an array of numbers. Read a file with read_samples first.")
    if values.shape not in (expected, (image.planes, *image.shape)):
        raise InputError(
            f"The {what} have the shape {values.shape}, and the image needs {expected}. "
            f"Use {what} that were drawn on this image."
        )
    return values.reshape(image.planes, *image.shape)


def _labels(image: Image, samples: ArrayLike) -> Bytes:
    given = by_plane(image, samples, "samples")
    with np.errstate(invalid="ignore"):
        labels = np.ascontiguousarray(given, np.uint8)
    if given.dtype != np.uint8 and not np.array_equal(labels, given):
        raise InputError("Samples must be whole numbers: 0 where not sampled, or a class from 1 to 255.")
    return labels


def _ids(image: Image, outlines: ArrayLike) -> Array:
    ids = by_plane(image, outlines, "outlines")
    if ids.dtype.kind == "b":
        raise InputError(
            "The outlines are a mask, which does not tell objects apart. Give each its own number."
        )
    if not (ids.min() >= 0 and (ids.dtype.kind != "f" or (np.isfinite(ids) & (ids == np.rint(ids))).all())):
        raise InputError("Outlines must be whole numbers: an id above 0 for each object, and 0 elsewhere.")
    return ids


def _strokes(image: Image, order: ArrayLike, labels: Bytes) -> Array:
    strokes = np.where(labels, by_plane(image, order, "strokes in order"), 0)
    drawn = strokes[labels > 0].astype(float)
    if not ((np.abs(drawn) < _LATEST_STROKE) & (drawn == np.rint(drawn))).all():
        raise InputError("order must be whole numbers: for each sample, that of the stroke that drew it.")
    return strokes
