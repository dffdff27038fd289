"""Finding the flat colours of a colour-coded picture, through JPEG noise and smoothed edges."""

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.limits import MAX_CLASSES

# Distances and ranges are in 8-bit levels.
FLAT_RANGE = 16
SAME_COLOUR = 40
STRAY_PENALTY = 140
EDGE_REACH = 13
"""The side of the square within which an edge pixel looks for the colours that it lies between."""


def index_colours(picture: Bytes, name: str) -> tuple[Bytes, Bytes]:
    """For (rows, columns, 3): each pixel's index into the picture's colours, and those, (colours, 3)."""
    codes = _pack(picture, 8)
    starts = np.concatenate((codes[:, 0], codes[:, 1:][codes[:, 1:] != codes[:, :-1]]))
    seen = np.zeros(2**24, bool)
    seen[starts] = True
    distinct = np.flatnonzero(seen).astype(np.int32)
    if len(distinct) > MAX_CLASSES + 1:
        return index_noisy_colours(picture, name)
    colours = (distinct[:, None] >> (16, 8, 0)).astype(np.uint8)
    return np.searchsorted(distinct, codes).astype(np.uint8), colours


def index_noisy_colours(picture: Bytes, name: str) -> tuple[Bytes, Bytes]:
    """As `index_colours`, where only the insides of regions can be trusted.

    A blend of two colours may look like a third, so a pixel prefers colours that lie flat near it.
    """
    ranges = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    flat = cv2.inRange(ranges, np.zeros(3), np.full(3, FLAT_RANGE, float)) > 0
    colours = _commonest_colours(picture[flat], flat.size)
    probe = picture.reshape(-1, 3)[:: flat.size // 20_000 | 1]
    near = np.any([_distance(probe, colour) < SAME_COLOUR / 3 for colour in colours], axis=0)
    if len(colours) > MAX_CLASSES + 1 or near.mean() < 0.6:
        raise InputError(
            f"{name} is not made of a few flat colours. Choose a label image, with one number or one colour "
            f"for each of at most {MAX_CLASSES} classes."
        )
    best, indices = np.full(flat.shape, np.inf, np.float32), np.zeros(flat.shape, np.uint8)
    for index, colour in enumerate(colours):
        distance = _distance(picture, colour)
        sure = (flat & (distance < SAME_COLOUR / 2)).view(np.uint8)
        stray = cv2.dilate(sure, np.ones((EDGE_REACH, EDGE_REACH), np.uint8)) == 0
        distance[stray & (distance > 2)] += STRAY_PENALTY
        indices[distance < best] = index
        np.minimum(best, distance, out=best)
    return indices, colours


def _distance(pixels: Bytes, colour: Bytes) -> Array:
    return np.sqrt(sum(np.square(pixels[..., each] - np.float32(colour[each])) for each in range(3)))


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


def _pack(colours: Array, bits: int) -> Array:
    red, green, blue = (colours[..., channel].astype(np.int32) for channel in range(3))
    return (red << 2 * bits) | (green << bits) | blue
