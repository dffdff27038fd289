"""Splitting touching objects: a watershed of the distance to the outline."""

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.core.lattice import Lattice, all_steps
from pcnn_desktop.core.limits import check_memory
from pcnn_desktop.core.union_find import root
from pcnn_desktop.objects.distance import depth
from pcnn_desktop.objects.neighbours import Spacing, neighbour_pairs, step_lengths
from pcnn_desktop.objects.occupancy import LONGEST_STRETCH, in_shares, stretches_of

LEAST_PROMINENCE = 1.0
"""In pixels. The steps of a slanted outline make dips up to this deep, which part nothing."""


def watershed(ids: Array, ratio: float, spacing: Spacing | None = None) -> Array:
    """Int32 parts of the objects in `ids`, with arbitrary numbers above 0.

    Each pixel climbs to a peak of the distance. Two peaks stay apart if the saddle between them is lower
    than `ratio` times the lesser.
    """
    check_memory("Splitting the objects", 22 * ids.size)
    spacing, lattice = spacing or (1.0,) * ids.ndim, Lattice(ids.shape)
    distance = depth(ids, spacing)
    padded = lattice.pad(ids)
    flat, peaks = find_basins(lattice, padded, stretches_of(lattice, padded), lattice.pad(distance), spacing)
    basins = lattice.crop(flat)
    ends, heights = [], []
    for one, other in neighbour_pairs(ids.ndim, corners=True):
        between = np.nonzero((basins[one] != basins[other]) & (ids[one] == ids[other]))
        ends.append(np.stack((basins[one][between], basins[other][between]), axis=-1))
        heights.append(np.minimum(distance[one][between], distance[other][between]))
    saddles = np.concatenate(heights)
    order = np.argsort(-saddles, kind="stable")
    merged = np.arange(len(peaks), dtype=np.int32)
    _merge(np.concatenate(ends)[order], saddles[order], peaks, ratio, merged)
    return merged[basins]


def find_basins(
    lattice: Lattice, ids: Array, stretches: Array, heights: Array, spacing: Spacing
) -> tuple[Array, Array]:
    """The number, from 1, of the peak that each pixel climbs to within its id, and the heights by number.

    All but the last are in the lattice's flat form.
    """
    steps, basins = all_steps(len(spacing)), np.zeros(len(ids), np.int32)
    slopes = (min(spacing) / step_lengths(steps, spacing)).round(1).clip(0.01).astype(np.float32)
    offsets = lattice.offsets(steps)
    count = sum(in_shares(lambda part: _climb(ids, heights, part, offsets, slopes, basins), stretches))
    peaks = np.zeros(count + 1, np.float32)
    _number_basins(basins, heights, stretches, peaks)
    return basins, peaks


@compiled()
def _climb(ids: Array, heights: Array, stretches: Array, offsets: Array, slopes: Array, uphill: Array) -> int:
    """Point each pixel of an object at its steepest neighbour, as −1 − its index. Count the peaks.

    The first of equal slopes wins, and a plateau drains to its start. A key is the bits of a slope, with
    the neighbour's rank in the last five.
    """
    keys, peaks, count = np.empty(LONGEST_STRETCH, np.int32), 0, len(offsets)
    for stretch in range(len(stretches)):
        start, stop = np.uint64(stretches[stretch, 0]), np.uint64(stretches[stretch, 1])
        for at in range(stop - start):
            keys[at] = 0
        for index in range(count):
            beside, steepness, rank = (
                start + np.uint64(offsets[index]),
                slopes[index],
                np.int32(count - index),
            )
            for at in range(stop - start):
                slope = np.float32((heights[beside + at] - heights[start + at]) * steepness)
                key = np.int32(slope.view(np.int32) & -32 | rank) * (ids[beside + at] == ids[start + at])
                keys[at] = abs(np.int32(max(keys[at], np.int32(key))))
        for at in range(stop - start):
            if ids[start + at] > 0:
                offset = offsets[count - (keys[at] & 31)] if 2 * keys[at] > count else 0
                uphill[start + at], peaks = -1 - np.int64(start + at) - offset, peaks + (not offset)
    return peaks


@compiled()
def _number_basins(basins: Array, heights: Array, stretches: Array, peaks: Array) -> None:
    """Replace each pointer by the number of the peak that it leads to, and note that peak's height."""
    count = 0
    for stretch in range(len(stretches)):
        for start in range(np.uint64(stretches[stretch, 0]), np.uint64(stretches[stretch, 1])):
            pointer = basins[start]
            if pointer >= 0:
                continue
            number = basins[np.uint32(-1 - pointer)]
            while number < 0 and number != pointer:
                pointer, number = number, basins[np.uint32(-1 - number)]
            if number < 0:
                count += 1
                number, peaks[count] = count, heights[np.uint32(-1 - pointer)]
            pointer, basins[start] = basins[start], number
            while pointer < 0:
                at = np.uint32(-1 - pointer)
                pointer, basins[at] = basins[at], number


@compiled()
def _merge(ends: Array, saddles: Array, peaks: Array, ratio: float, parents: Array) -> None:
    """Take the saddles from the highest down. The higher peak stands for a merged pair."""
    for index in range(len(saddles)):
        one, other = root(parents, ends[index, 0]), root(parents, ends[index, 1])
        if peaks[one] < peaks[other]:
            one, other = other, one
        if (
            saddles[index] + 1 >= ratio * (peaks[other] + 1)
            or peaks[other] - saddles[index] <= LEAST_PROMINENCE
        ):
            parents[other] = one
    for basin in range(len(parents)):
        parents[basin] = root(parents, parents[basin])
