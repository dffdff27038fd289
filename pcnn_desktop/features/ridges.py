"""Ridges of a signal: how far a pixel stands out along one direction, and whether it lies on the crest."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.rows import row_bands
from pcnn_desktop.core.threads import spread
from pcnn_desktop.features.slices import as_slices, blurred, in_each_slice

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
    rows = row_bands((height.size // height.shape[-1], height.shape[-1]))
    spread(lambda band: _along(padded, steps + margins, band.start, band.stop, height, excess), rows)
    return excess


def _boxed(filter_: Callable[[Array, Array], Array], array: Array, radius: int, thickness: float) -> Array:
    """Under a filter whose window is a square or, in a volume, a cube."""
    array = in_each_slice(lambda each: filter_(each, np.ones((2 * radius + 1,) * 2, np.uint8)), array)
    if array.ndim == 2 or not (deep := int(radius / thickness)):
        return array
    return filter_(array.reshape(len(array), -1), np.ones((2 * deep + 1, 1), np.uint8)).reshape(array.shape)


@compiled(fastmath=True)
def _along(padded: Array, steps: Array, top: int, bottom: int, height: Array, excess: Array) -> None:
    """`_along_segments` for some rows, which are counted through all the slices."""
    (directions, length, _), width = steps.shape, height.shape[2]
    total, best, every = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    for number in range(top, bottom):
        depth, row = divmod(number, height.shape[1])
        best[:], every[:] = 0, 0
        for segment in steps:
            total[:] = 0
            for step in segment:
                line = padded[depth + step[0], row + step[1], step[2] :]
                for x in range(width):
                    total[x] += line[x]
            for x in range(width):
                best[x], every[x] = max(best[x], total[x]), every[x] + total[x]
        own, more, share = height[depth, row], excess[depth, row], np.float32(1 / length)
        for x in range(width):
            more[x] = (best[x] - every[x] / np.float32(directions)) * share
            own[x] += np.float32(ALONG) * (best[x] * share - own[x])
