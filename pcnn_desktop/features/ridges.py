"""Ridges of a signal: how far a pixel stands out along one direction, and whether it lies on the crest."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.rows import row_bands
from pcnn_desktop.core.simd.lanes import larger, load, repeated, store_first, within
from pcnn_desktop.core.threads import spread
from pcnn_desktop.features.slices import as_slices, blurred, filtered

BLUR = 0.8
"""In pixels. It quells noise, and leaves half the height of a line that is one pixel wide."""
GROUND, SEGMENT, CREST, SURROUNDINGS = 7, 5, 2, 20
"""Radii in pixels: of the widest line, a segment, the search for a peak, and the usual straightness."""
ALONG = 0.3
"""The share of a pixel's height that is taken from its best segment, which is less noisy but blurs a bend."""
FLOOR = 0.01
"""Of a signal in which lines stand about 1 high. It keeps a ground with no noise from being divided by."""
THICKEST = 3.5
"""Between slices further apart than this many pixels, a line's direction cannot be followed."""


class Ridges(NamedTuple):
    """`straightness` is about 1 in noise. `crest` is a pixel's share of the nearby `peak`."""

    straightness: Array
    crest: Array
    peak: Array


def ridges(signal: Array, thickness: float) -> Ridges:
    """Those of a float32 plane or volume.

    A pixel's height is what it has over the ground that a box can reach from below, so an edge has none. Its
    straightness is by how much the highest segment through it tops the mean of them all, beside what is usual
    around it.
    """
    height = blurred(signal, BLUR, thickness)
    height -= _boxed(cv2.dilate, _boxed(cv2.erode, height, GROUND, thickness), GROUND, thickness)
    excess = _along_segments(as_slices(height), thickness).reshape(height.shape)
    excess /= (
        _boxed(lambda image, box: cv2.blur(image, box.shape[::-1]), excess, SURROUNDINGS, thickness) + FLOOR
    )
    peak = _boxed(cv2.dilate, height, CREST, thickness)
    height /= peak + FLOOR
    return Ridges(excess, height, peak)


@lru_cache(16)
def segments(radius: int, thickness: float) -> Array:
    """(directions, 2 radius + 1, 3): the slice, row and column of each step along segments through a pixel.

    Eight lie in the slice. Nine more cross it, unless the slices are thick.
    """
    turns = np.arange(8) * np.pi / 8
    directions = np.column_stack([0 * turns, np.sin(turns), np.cos(turns)])
    if thickness <= THICKEST:
        slanted = np.column_stack([np.ones(8), np.sin(2 * turns), np.cos(2 * turns)]) / np.sqrt(2)
        directions = np.vstack([directions, slanted, (1, 0, 0)])
    steps = directions[:, None] * np.arange(-radius, radius + 1)[:, None] / (thickness, 1, 1)
    return np.round(steps).astype(np.int64)


def _along_segments(height: Array, thickness: float) -> Array:
    """The excess of the highest segment through each pixel of some slices, whose height gains ALONG of it."""
    steps = segments(SEGMENT, thickness if len(height) > 1 else np.inf)
    margins = np.abs(steps).max(axis=(0, 1))
    padded, excess = np.pad(height, margins[:, None], "reflect"), np.empty_like(height)
    apart = (steps + margins) @ (padded[0].size, padded.shape[2], 1)
    rows = row_bands((height.size // height.shape[-1], height.shape[-1]))
    spread(lambda band: _along(padded, apart, band.start, band.stop, height, excess), rows)
    return excess


def _boxed(filter_: Callable[[Array, Array], Array], array: Array, radius: int, thickness: float) -> Array:
    """Under a filter whose window is a square or, in a volume, a cube."""
    array = filtered(lambda each: filter_(each, np.ones((2 * radius + 1,) * 2, np.uint8)), array, radius)
    if array.ndim == 2 or not (deep := int(radius / thickness)):
        return array
    return filter_(array.reshape(len(array), -1), np.ones((2 * deep + 1, 1), np.uint8)).reshape(array.shape)


@compiled()
def _along(padded: Array, apart: Array, top: int, bottom: int, height: Array, excess: Array) -> None:
    """`_along_segments` for some rows, counted through all the slices. `apart` has the steps as numbers."""
    (directions, length), width, zero = apart.shape, height.shape[2], repeated(np.float32(0), 32)
    for number in range(top, bottom):
        depth, row = divmod(number, height.shape[1])
        for x in range(0, width, 32):
            corner, pixel = (depth * padded.shape[1] + row) * padded.shape[2] + x, number * width + x
            best = every = zero
            for direction in range(directions):
                total = zero
                for step in range(length):
                    total += load(within(padded, corner + apart[direction, step], 32), 0, 32)
                best, every = larger(best, total), every + total
            own = load(within(height, pixel, 32), 0, 32)
            store_first(excess, pixel, (best - every * (1 / directions)) * (1 / length), width - x)
            store_first(height, pixel, own + ALONG * (best * (1 / length) - own), width - x)
