"""Finding the flat colours of a colour-coded picture, through JPEG noise and smoothed edges."""

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.limits import MAX_CLASSES

# Distances and ranges are in 8-bit levels.
FLAT_RANGE = 16
SAME_COLOUR = 40
EDGE_REACH = 9
"""The side of the square within which an edge pixel looks for the colours that it lies between."""


def index_colours(picture: Bytes, name: str) -> tuple[Bytes, Bytes]:
    """For (rows, columns, 3): each pixel's index into the picture's colours, and those, (colours, 3)."""
    codes = _pack(picture, 8)
    starts = np.concatenate((codes[:, 0], codes[:, 1:][codes[:, 1:] != codes[:, :-1]]))
    distinct = np.unique(starts)
    if len(distinct) > MAX_CLASSES + 1:
        return index_noisy_colours(picture, name)
    colours = (distinct[:, None] >> (16, 8, 0)).astype(np.uint8)
    return np.searchsorted(distinct, codes).astype(np.uint8), colours


def index_noisy_colours(picture: Bytes, name: str) -> tuple[Bytes, Bytes]:
    """As `index_colours`, where only the insides of regions can be trusted.

    A blend of two colours may look like a third, so a pixel prefers colours that lie flat near it.
    """
    flat = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=-1) <= FLAT_RANGE
    colours = _commonest_colours(picture[flat], flat.size)
    best, indices = np.full(flat.shape, np.inf, np.float32), np.zeros(flat.shape, np.uint8)
    exact: Mask = np.zeros(flat.shape, bool)
    for index, colour in enumerate(colours):
        distance = np.linalg.norm(picture - colour.astype(np.float32), axis=-1)
        exact |= distance < SAME_COLOUR / 3
        sure = (flat & (distance < SAME_COLOUR / 2)).view(np.uint8)
        distance[cv2.dilate(sure, np.ones((EDGE_REACH, EDGE_REACH), np.uint8)) == 0] += 2 * SAME_COLOUR
        indices[distance < best] = index
        np.minimum(best, distance, out=best)
    if len(colours) > MAX_CLASSES + 1 or exact.mean() < 0.6:
        raise InputError(
            f"{name} is not made of a few flat colours. Choose a label image, with one number or one colour "
            f"for each of at most {MAX_CLASSES} classes."
        )
    return indices, colours


def _commonest_colours(flat: Bytes, pixels: int) -> Bytes:
    """The peaks of the histogram of flat pixels, (count, 3), that are large and far enough apart."""
    bins = _pack(flat >> 3, 5)
    counts = np.bincount(bins, minlength=1)
    means = np.stack([np.bincount(bins, channel, 1) for channel in flat.T], -1) / counts.clip(1)[:, None]
    colours: list[Array] = []
    for peak in np.argsort(-counts, kind="stable"):
        if counts[peak] < max(12, pixels // 20_000) or len(colours) > MAX_CLASSES + 1:
            break
        if all(np.linalg.norm(means[peak] - colour) > SAME_COLOUR for colour in colours):
            colours.append(means[peak])
    return np.rint(sorted(map(tuple, colours))).astype(np.uint8).reshape(-1, 3)


def _pack(colours: Bytes, bits: int) -> Array:
    red, green, blue = (colours[..., channel].astype(np.int32) for channel in range(3))
    return (red << 2 * bits) | (green << bits) | blue
