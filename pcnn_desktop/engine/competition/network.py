"""The competitive network: a layer of neurons for each class, under one falling threshold.

Layer k of a pixel has the activity U_k = F_k (1 + β L_k), where L_k is the weighted share of its eight
neighbours that have fired in that layer, in this step or an earlier one. The pixel fires once, in the layer
whose activity is largest and above T, and that pulse inhibits its other layers. A tie goes to the first.
In a volume it has two more neighbours, in the slices before and after. Link weights are whole numbers,
so L does not depend on the order of a sum.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from pcnn_desktop.core.arrays import Array, Bytes, Mask
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.engine.run import Energy, Timeline

DIRECTIONS = ((0, 1), (1, -1), (1, 0), (1, 1))
"""The (row, column) steps along which links are stored. Each link works both ways.

A volume stores a fifth, to the next slice.
"""
FULL_WEIGHT = 64
"""What the stored weight of a link within a slice is multiplied by."""

STRONGEST = -1
"""In place of a layer: the one that has fired, or else the most active."""

Layout: TypeAlias = tuple[int, int, int]
"""The width, the number of pixels in a slice, which is 0 in a plane, and the `slice_weight`."""


@dataclass(frozen=True, eq=False)
class CompetitiveNetwork:
    """`feeding` is float32 (layers, height, width), above 0. `thresholds` is float32, one for each step.

    `links`, (height, width, 4), holds the weight in each of DIRECTIONS, and 0 where either end is ignored
    or outside the image. In a volume, the slices come before the height, and `slice_weight` is what a link
    between two of them is multiplied by, in place of FULL_WEIGHT.
    """

    feeding: Array
    links: Bytes
    beta: float
    thresholds: Array
    valid: Mask | None = None
    slice_weight: int = 0

    @property
    def flat(self) -> tuple[Array, Bytes, Layout]:
        """The feeding and links by pixel number, and their layout, as the kernels take them."""
        layers, *depth, height, width = self.feeding.shape
        layout = width, height * width if depth else 0, self.slice_weight
        return self.feeding.reshape(layers, -1), self.links.reshape(-1, self.links.shape[-1]), layout

    @property
    def steps(self) -> tuple[int, ...]:
        """For each direction of the links, how far apart in number the two ends of one are."""
        width, area, _ = self.flat[2]
        return (*(down * width + across for down, across in DIRECTIONS), area)[: self.links.shape[-1]]


@dataclass(frozen=True, eq=False)
class Pulses:
    """For each pixel, 1 plus the layer and 1 plus the frame in which it fired, or 0 if it never did."""

    layer: Bytes
    arrival: Array
    timeline: Timeline


def inputs(
    network: CompetitiveNetwork, pulses: Pulses, pixels: Array, frame: int, layer: int
) -> tuple[Array, ...]:
    """The layer, F and L of some pixels, by number, as they stood before the pulses of a frame."""
    record = pulses.layer.ravel(), pulses.arrival.ravel()
    return _inputs(*network.flat, np.float32(network.beta), *record, pixels, frame, layer)


def energies(network: CompetitiveNetwork, pulses: Pulses) -> Energy:
    """E1 = Σ Y (T / F − 1) and E2 = −β Σ Y L, over all layers, after each frame."""
    timeline = pulses.timeline
    sums = _energy_sums(*network.flat, pulses.layer.ravel(), pulses.arrival.ravel(), len(timeline))
    inverse_feeding, linking = sums.cumsum(axis=1)
    data = timeline.threshold[:, 0] * inverse_feeding - timeline.front.cumsum()
    return Energy(data, -network.beta * linking)


@compiled(inline="always")
def _distance(direction: int, layout: Layout) -> int:
    """How far apart the numbers of two neighbours are. A link that wraps round an edge weighs nothing."""
    return 1 if direction == 0 else layout[1] if direction == 4 else layout[0] + direction - 2


@compiled()
def _neighbours(links: Bytes, layout: Layout, pixel: int, others: Array, weights: Array) -> np.float32:
    """Fill in a pixel's neighbours and their weights, and return what the weights are divided by."""
    total = 0
    for side in range(len(others)):
        other = pixel + _distance(side >> 1, layout) * (1 - 2 * (side & 1))
        inside = 0 <= other < len(links)
        others[side] = other if inside else pixel
        weights[side] = links[min(pixel, other), side >> 1] if inside else 0
        weights[side] *= FULL_WEIGHT if side < 8 else layout[2]
        total += weights[side]
    return np.float32(max(total, 1))


def neighbours(network: CompetitiveNetwork, pixel: int) -> dict[int, float]:
    """The weight with which each neighbour links to a pixel, by number. They sum to 1."""
    others, weights = np.empty((2, 2 * network.links.shape[-1]), np.int64)
    total = _neighbours(*network.flat[1:], pixel, others, weights)
    return {int(other): float(each / total) for other, each in zip(others, weights, strict=True) if each}


@compiled()
def _inputs(
    feeding: Array,
    links: Bytes,
    layout: Layout,
    beta: np.float32,
    layer: Bytes,
    arrival: Array,
    pixels: Array,
    frame: int,
    wanted: int,
) -> tuple[Array, Array, Array]:
    shown = np.empty(len(pixels), np.int64)
    fed, linked = np.empty(len(pixels), np.float32), np.empty(len(pixels), np.float32)
    others, weights = np.empty(2 * links.shape[1], np.int64), np.empty(2 * links.shape[1], np.int64)
    pulsing = np.empty(len(feeding), np.int64)
    for index, pixel in enumerate(pixels):
        total = _neighbours(links, layout, pixel, others, weights)
        pulsing[:] = 0
        for side in range(len(others)):
            if 0 < arrival[others[side]] <= frame:
                pulsing[layer[others[side]] - 1] += weights[side]
        only = layer[pixel] - 1 if wanted == STRONGEST and 0 < arrival[pixel] <= frame else wanted
        largest = np.float32(-1)
        for each in range(max(only, 0), len(feeding) if only == STRONGEST else only + 1):
            linking = np.float32(pulsing[each]) / total
            activity = feeding[each, pixel] * (np.float32(1) + beta * linking)
            if activity > largest:
                largest, shown[index] = activity, each
                fed[index], linked[index] = feeding[each, pixel], linking
    return shown, fed, linked


@compiled()
def _energy_sums(
    feeding: Array, links: Bytes, layout: Layout, layer: Bytes, arrival: Array, frames: int
) -> Array:
    """What each frame adds to Σ Y / F and to Σ Y L."""
    sums = np.zeros((2, frames))
    others, weights = np.empty(2 * links.shape[1], np.int64), np.empty(2 * links.shape[1], np.int64)
    for pixel in range(len(layer)):
        if layer[pixel]:
            sums[0, arrival[pixel] - 1] += 1.0 / feeding[layer[pixel] - 1, pixel]
            total = _neighbours(links, layout, pixel, others, weights)
            for side in range(len(others)):
                if layer[others[side]] == layer[pixel]:
                    sums[1, max(arrival[pixel], arrival[others[side]]) - 1] += weights[side] / total
    return sums
