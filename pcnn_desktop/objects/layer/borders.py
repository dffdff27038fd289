"""Where the image hints at a border, and a relief whose valleys run along those hints and across necks."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.lattice import Lattice, forward_steps
from pcnn_desktop.objects.distance import depth
from pcnn_desktop.objects.neighbours import Spacing, step_lengths
from pcnn_desktop.objects.occupancy import in_shares, side_by_side

VALLEY_WEIGHT = 3
"""At σ = 1 a thin line bends the brightness about a third as much as a step of the same height tilts it."""
_OUTLINE_SHARE = 0.15
"""In an image with no noise, an edge of this share of the outline's strength halves the relief."""
_FAR = 1e9


class BorderMaps(NamedTuple):
    """Float32 in a lattice's flat form. The derivatives are the largest in any direction, at σ = 1."""

    brightness: Array
    slope: Array
    valley: Array
    ridge: Array
    depth: Array
    """The distance to the nearest pixel outside the component."""
    relief: Array
    """The depth, lowered towards slopes and valleys as it is towards the outline."""


def border_maps(
    lattice: Lattice, components: Array, stretches: Array, brightness: Callable[[], Array], spacing: Spacing
) -> BorderMaps:
    """The maps of one class on a coarse grid. The derivatives are known only in its components' stretches."""
    steps = forward_steps(len(spacing))
    offsets, lengths = lattice.offsets(steps), step_lengths(steps, spacing).astype(np.float32)
    maps = BorderMaps(*np.empty((6, math.prod(lattice.padded_shape)), np.float32))
    smooth, slope, valley, ridge, inwards, relief = maps

    def shade() -> None:
        _smooth(np.pad(brightness(), 1, "edge"), spacing, smooth.reshape(lattice.padded_shape))

    def deepen() -> None:
        inwards[:], relief[:] = 0, _FAR  # The edge of the image is no outline.
        lattice.crop(relief)[...] = 0
        np.add(depth(components, spacing) * np.float32(min(spacing)), components > 0, lattice.crop(inwards))

    side_by_side(components.size, shade, deepen)
    in_shares(lambda part: _differentiate(smooth, part, offsets, lengths, slope, valley, ridge), stretches)
    every = 7 * (1 + 2 * (len(inwards) // 2**19))
    some = np.flatnonzero(inwards[::every] > 0) * every
    hints, deep = np.maximum(slope[some], VALLEY_WEIGHT * valley[some]), inwards[some]
    usual = _median(hints[deep > 2]) + _OUTLINE_SHARE * _median(slope[some][deep <= 1]) + 1e-3
    _lower(inwards, slope, valley, np.float32(usual), stretches, relief)
    _limit_rise(relief, stretches, offsets, lengths)
    _smooth(lattice.crop(relief), spacing, lattice.crop(relief))
    return maps


def _median(values: Array) -> float:
    return float(np.median(values)) if len(values) else 0


def _smooth(values: Array, spacing: Spacing, into: Array) -> None:
    """A Gaussian of σ = 1 in the units of the spacing."""
    kernels = [cv2.getGaussianKernel(2 * round(2.5 / side) + 1, 1 / side, cv2.CV_32F) for side in spacing]

    def filtered(plane: Array, down: Array, across: Array, out: Array | None = None) -> Array:
        return cv2.sepFilter2D(plane, -1, across, down, out, borderType=cv2.BORDER_REPLICATE)

    if values.ndim == 2:
        filtered(values, kernels[0], kernels[1], into)
    else:
        slices = np.stack([filtered(plane, *kernels[1:]).ravel() for plane in values])
        into[...] = filtered(slices, kernels[0], np.ones(1, np.float32)).reshape(values.shape)


@compiled(fastmath=True)
def _differentiate(
    values: Array, stretches: Array, offsets: Array, lengths: Array, slope: Array, valley: Array, ridge: Array
) -> None:
    for stretch in range(len(stretches)):
        start, stop = np.uint64(stretches[stretch, 0]), np.uint64(stretches[stretch, 1])
        for at in range(start, stop):
            slope[at] = valley[at] = ridge[at] = 0
        for index in range(len(offsets)):
            offset, length = np.uint64(offsets[index]), lengths[index]
            first, second = np.float32(0.5) / length, np.float32(1) / (length * length)
            for at in range(start, stop):
                ahead, behind = values[at + offset], values[at - offset]
                bend = (ahead + behind - values[at] - values[at]) * second
                slope[at] = abs(max(slope[at], abs(ahead - behind) * first))
                valley[at], ridge[at] = abs(max(valley[at], bend)), abs(max(ridge[at], -bend))


@compiled(fastmath=True)
def _lower(
    inwards: Array, slope: Array, valley: Array, usual: np.float32, stretches: Array, relief: Array
) -> None:
    """Each pixel's depth, lowered by its own hint of a border."""
    for stretch in range(len(stretches)):
        for at in range(np.uint64(stretches[stretch, 0]), np.uint64(stretches[stretch, 1])):
            hint = max(slope[at], np.float32(VALLEY_WEIGHT) * valley[at]) / usual
            relief[at] = inwards[at] / (np.float32(1) + hint * hint)


@compiled(fastmath=True)
def _limit_rise(relief: Array, stretches: Array, offsets: Array, lengths: Array) -> None:
    """Let the relief rise by at most 1 a unit, in a sweep each way. The first offset is along the row."""
    for way in 1, -1:
        for turn in range(len(stretches)):
            stretch = turn if way > 0 else len(stretches) - 1 - turn
            start, stop = np.uint64(stretches[stretch, 0]), np.uint64(stretches[stretch, 1])
            for index in range(1, len(offsets)):
                offset, length = np.uint64(way * offsets[index]), lengths[index]
                for at in range(start, stop):
                    relief[at] = abs(min(relief[at], relief[at - offset] + length))
            pixel, step = start if way > 0 else stop - np.uint64(1), np.uint64(way)
            last, length = relief[pixel - step], lengths[0]
            for _ in range(stop - start):
                last = min(relief[pixel], last + length)
                relief[pixel], pixel = last, pixel + step
