"""Merging fragments two at a time, the likeliest pair first, into a tree of regions that may be objects."""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from pcnn_desktop.core.arrays import Array
from pcnn_desktop.core.jit import compiled
from pcnn_desktop.objects.layer.borders import VALLEY_WEIGHT
from pcnn_desktop.objects.layer.fragments import (
    BRIGHTNESS,
    CONTACT,
    CONTACT_SLOPE,
    CONTACT_VALLEY,
    DEPTH,
    EDGE,
    MOMENTS,
    OUTLINE,
    OUTLINE_SLOPE,
    RELIEF,
    RIDGE,
    SEAM_HINT,
    SEAMS,
    SIZE,
    SLOPE,
    VALLEY,
    Fragments,
)  # fmt: skip
from pcnn_desktop.objects.layer.scorers import Scorer

RADIUS, MISFIT, ELONGATION, ROUGHNESS = range(4)
"""The columns of a shape, all logarithms: the radius of a ball of its size, the share of its ellipse that it
leaves empty, the ratio of its axes, and its boundary over that of its ellipse."""
CONTACT_MEASURES = 25
SURE = 6.0
"""Log-odds beyond this say no more."""
_LEAST_ODDS = -8.0
"""Merging goes on well past even odds, since a poor merge may lead to a good region, or to an outline."""
_MOST_CONTACTS = 256
"""A region with more is left as it is, so that time grows in step with the number of fragments."""


@dataclass(frozen=True, eq=False)
class RegionTree:
    """Region 0 is none, the fragments come next, and then each union. A root is its own parent.

    A union has the `measures` of the contact that `joined` it, with those log-odds, and the lowest that any
    large part of it was joined with. `rival` is the best log-odds of a region's own contacts.
    """

    fragments: Fragments
    sums: Array
    shapes: Array
    parents: Array
    measures: Array
    joined: Array
    weakest: Array
    rival: Array


def merge(fragments: Fragments, scorer: Scorer) -> RegionTree:
    """The tree of a class's fragments."""
    leaves = len(fragments.sums)
    room = leaves + min(leaves, len(fragments.ends))
    sums, shapes, parents = (
        np.zeros((room + 1, fragments.sums.shape[1])),
        np.zeros((room + 1, 4)),
        np.arange(room),
    )
    measures, odds = np.zeros((room, CONTACT_MEASURES), np.float32), np.full((3, room), SURE)
    sums[:leaves], odds[2] = fragments.sums, -SURE
    regions = (sums, shapes, parents, measures, odds)
    count = _merge(
        regions, leaves, fragments.ends.copy(), fragments.contacts.copy(), fragments.ids.ndim, *scorer
    )
    sums[0], shapes[0] = sums[1], shapes[1]  # So that no ratio is 0 over 0.
    joined, weakest, rival = odds[:, :count].clip(-SURE, SURE)
    return RegionTree(
        fragments, sums[:count], shapes[:count], parents[:count], measures[:count], joined, weakest, rival
    )


@compiled()
def _merge(
    regions: tuple[Array, ...],
    count: int,
    ends: Array,
    contacts: Array,
    axes: int,
    linear: Array,
    hidden: Array,
    output: Array,
) -> int:
    """Each region has a linked list of ends of contacts. The heap holds (−odds, contact, newer end)."""
    sums, shapes, parents, measures, odds = regions
    first, following = np.full(len(parents), -1), np.empty(2 * len(ends), np.int64)
    alive, shared = np.ones(len(ends), np.bool_), np.full((len(parents), 2), -1)
    rows, units = np.empty((len(ends), CONTACT_MEASURES), np.float32), np.empty(len(output), np.float32)
    for region in range(1, count):
        _shape(sums[region], axes, shapes[region])
    heap = []
    for contact in range(len(ends)):
        for side in range(2):
            following[2 * contact + side], first[ends[contact, side]] = (
                first[ends[contact, side]],
                2 * contact + side,
            )
        _measure(sums, shapes, ends[contact, 0], ends[contact, 1], contacts[contact], axes, rows[contact])
        heap.append((-_score(rows[contact], linear, hidden, output, units), contact, ends[contact, 1]))
    heapq.heapify(heap)
    while heap:
        against, contact, newer = heapq.heappop(heap)
        one, other = ends[contact, 0], ends[contact, 1]
        if not alive[contact] or max(one, other) != newer:
            continue
        odds[2, one], odds[2, other] = max(odds[2, one], -against), max(odds[2, other], -against)
        if -against < _LEAST_ODDS:
            continue
        union, count, alive[contact], touching = count, count + 1, False, 0
        _unite(sums[one], sums[other], sums[union])
        _take_in(sums[union], contacts[contact])
        _shape(sums[union], axes, shapes[union])
        measures[union], odds[0, union], odds[1, union] = rows[contact], -against, -against
        for part in one, other:
            parents[part], end = union, first[part]
            if 5 * sums[part, SIZE] > sums[union, SIZE]:
                odds[1, union] = min(odds[1, union], odds[1, part])
            while end >= 0:
                own, after = end >> 1, following[end]
                beyond = ends[own, 1 - (end & 1)]
                if alive[own] and shared[beyond, 0] == union:
                    _unite(contacts[shared[beyond, 1]], contacts[own], contacts[shared[beyond, 1]])
                    alive[own] = False
                elif alive[own]:
                    shared[beyond, 0], shared[beyond, 1], ends[own, end & 1] = union, own, union
                    following[end], first[union], touching = first[union], end, touching + 1
                end = after
        end = first[union]
        while end >= 0:
            own, end = end >> 1, following[end]
            alive[own] = touching <= _MOST_CONTACTS
            _measure(sums, shapes, ends[own, 0], ends[own, 1], contacts[own], axes, rows[own])
            heapq.heappush(heap, (-_score(rows[own], linear, hidden, output, units), own, union))
    return count


@compiled(_nrt=False)
def _unite(one: Array, other: Array, union: Array) -> None:
    """Add two rows, of regions or of contacts."""
    for column in range(len(union) - 2):
        union[column] = one[column] + other[column]
    union[DEPTH], union[RELIEF] = max(one[DEPTH], other[DEPTH]), max(one[RELIEF], other[RELIEF])


@compiled(_nrt=False)
def _take_in(union: Array, contact: Array) -> None:
    """Make the contact between the two parts of a region one of its seams."""
    union[CONTACT] = max(union[CONTACT] - 2 * contact[SIZE], 0)
    union[CONTACT_SLOPE] = max(union[CONTACT_SLOPE] - 2 * contact[SLOPE], 0)
    union[CONTACT_VALLEY] = max(union[CONTACT_VALLEY] - 2 * contact[VALLEY], 0)
    union[SEAMS] += contact[SIZE]
    union[SEAM_HINT] += contact[SLOPE] + VALLEY_WEIGHT * contact[VALLEY]


@compiled(fastmath=True, _nrt=False)
def _score(row: Array, linear: Array, hidden: Array, output: Array, units: Array) -> float:
    """`Scorer.__call__` for one row."""
    total = linear[-1]
    for unit in range(len(units)):
        units[unit] = hidden[-1, unit]
    for index in range(len(row)):
        total += row[index] * linear[index]
        for unit in range(len(units)):
            units[unit] += row[index] * hidden[index, unit]
    for unit in range(len(units)):
        total += max(units[unit], np.float32(0)) * output[unit]
    return float(total)


@compiled(_nrt=False)
def _shape(sums: Array, axes: int, shape: Array) -> None:
    size = sums[SIZE]
    z, y, x = sums[MOMENTS] / size, sums[MOMENTS + 1] / size, sums[MOMENTS + 2] / size
    zz, zy, zx = (
        sums[MOMENTS + 3] / size - z * z,
        sums[MOMENTS + 4] / size - z * y,
        sums[MOMENTS + 5] / size - z * x,
    )
    yy, yx, xx = (
        sums[MOMENTS + 7] / size - y * y,
        sums[MOMENTS + 8] / size - y * x,
        sums[MOMENTS + 11] / size - x * x,
    )
    determinant = max(zz * (yy * xx - yx * yx) - zy * (zy * xx - yx * zx) + zx * (zy * yx - yy * zx), 1e-9)
    boundary = sums[OUTLINE] + sums[EDGE] + sums[CONTACT]
    # A ball has a variance of r² / (axes + 2) along each axis, and shows 8 r sides of pixels, or 6π r².
    if axes == 2:
        squared, geometric, mean = size / math.pi, math.sqrt(determinant), (yy + xx) / 2
        across = boundary / 8
    else:
        squared, geometric, mean = (
            (size * 0.75 / math.pi) ** (2 / 3),
            determinant ** (1 / 3),
            (zz + yy + xx) / 3,
        )
        across = math.sqrt(boundary / (6 * math.pi))
    uneven = max(mean / geometric, 1)
    shape[RADIUS] = math.log(squared) / 2
    shape[MISFIT] = math.log(max(1 - squared / ((axes + 2) * geometric), 0) + 0.01)
    shape[ELONGATION] = math.log(uneven + math.sqrt(uneven * uneven - 1))
    shape[ROUGHNESS] = math.log(max(across / math.sqrt((axes + 2) * mean), 0.3))


@compiled(_nrt=False)
def _measure(sums: Array, shapes: Array, one: int, other: int, contact: Array, axes: int, row: Array) -> None:
    """What tells a border from a seam. Roots spread small ratios out, and are quicker than logarithms.

    The last row of the sums and the shapes is room to work in.
    """
    one, other = (one, other) if sums[one, SIZE] <= sums[other, SIZE] else (other, one)
    small, large, union, size = sums[one], sums[other], sums[-1], contact[SIZE]
    _unite(small, large, union)
    _take_in(union, contact)
    _shape(union, axes, shapes[-1])
    around_small, around = (
        small[OUTLINE] + small[EDGE] + small[CONTACT],
        union[OUTLINE] + union[EDGE] + union[CONTACT],
    )
    # The shapes of the two parts and of their union.
    for index, region in enumerate((one, other, len(shapes) - 1)):
        row[index], row[3 + index] = shapes[region, MISFIT], shapes[region, ELONGATION]
    row[6] = (shapes[one, ROUGHNESS] * small[SIZE] + shapes[other, ROUGHNESS] * large[SIZE]) / union[SIZE]
    row[7], row[8], row[9] = (
        shapes[-1, ROUGHNESS],
        shapes[one, RADIUS] - shapes[other, RADIUS],
        math.exp(-shapes[one, RADIUS]),
    )
    # How narrow the neck is, and how much of the boundaries the contact is.
    row[10] = math.sqrt(max(1 - (contact[DEPTH] + 1) / (min(small[DEPTH], large[DEPTH]) + 1), 0))
    lower = min(small[RELIEF], large[RELIEF])
    row[11] = math.sqrt(max(lower - contact[RELIEF], 0) / (lower + 0.5))
    row[12], row[13] = size / around_small, size / (around + size)
    if axes == 3:
        row[12], row[13] = math.sqrt(row[12]), math.sqrt(row[13] / 3)
    row[14], row[15], row[16] = small[OUTLINE] / around_small, union[EDGE] / around, union[CONTACT] / around
    # How plainly the image shows the contact, beside the union's boundary, its inside and its other seams.
    hints = union[OUTLINE_SLOPE] + union[CONTACT_SLOPE] + union[CONTACT_VALLEY]
    boundary = hints / (union[OUTLINE] + union[CONTACT] + 1e-3) + 0.01
    inside = (union[SLOPE] + VALLEY_WEIGHT * union[VALLEY]) / union[SIZE]
    seams = (small[SEAM_HINT] + large[SEAM_HINT] + 3 * inside) / (small[SEAMS] + large[SEAMS] + 3)
    for index, hint in enumerate(
        (contact[SLOPE] / size, contact[VALLEY] / size, contact[RIDGE] / size, inside, seams)
    ):
        row[17 + index] = math.sqrt(hint / (hint + boundary))
    dim, bright = small[BRIGHTNESS] / small[SIZE], large[BRIGHTNESS] / large[SIZE]
    level = abs(union[BRIGHTNESS] / union[SIZE]) + 0.2
    for index, gap in enumerate((min(dim, bright) - contact[BRIGHTNESS] / size, bright - dim)):
        row[22 + index] = gap / (abs(gap) + level / 2)
    row[24] = axes - 2
